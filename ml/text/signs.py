"""What a comment's text shows by itself: the paper's six counts, and signs of doubt."""

import polars as pl

from fauxward.core.text import TOKEN, URL

FOREIGN_DISPUTE = (
    r"\b(?:falso|falsa|mentira|bulo|faux|intox|falsch|lüge|фейк|ложь)\b"
    r"|谣|謠|假的|假消息|假新闻|不实|骗人|扯淡|胡说|造假|デマ"
)
FOREIGN_DOUBT = r"\b(?:fuente|quelle)\b|真的吗|真的假的|真的么|是真的|求证|证实|真假|求真相|属实|本当"
DISPUTE = (
    r"\b(?:fake\w*|false\w*|hoax\w*|rumou?r\w*|lies?|liars?|lying|untrue|not true|isn'?t true|debunk\w*|misleading|"
    r"misinformation|disinformation|fabricat\w+|staged|bogus|bullshit|made up|not real|incorrect|denied|denies|"
    r"unconfirmed|not confirmed|unverified|speculat\w+)\b|" + FOREIGN_DISPUTE
)
DOUBT = (
    r"\b(?:is (?:this|that|it) (?:true|real|confirmed)|sources?|proof|evidence|confirm\w*|verif\w+|really\?|"
    r"are you sure|how do (?:you|we|they) know|if (?:this is |it'?s )?true|reports?|reportedly)\b|" + FOREIGN_DOUBT
)
FACT_CHECK = (
    r"snopes|politifact|factcheck|fact[- ]check|fullfact|leadstories|checkyourfact|africacheck|maldita\.es|"
    r"correctiv|boomlive|altnews|piyao|微博辟谣|谣言粉碎机"
)
IMAGE = r"\b(?:photos?|photoshop\w*|pics?|pictures?|images?|videos?|footage|screenshots?|cgi)\b|照片|图片|视频"
EDITED = (
    r"\b(?:photoshop\w*|shopped|doctored|deepfake\w*|ai[- ]generated|edited|cgi|out of context|reverse image|"
    r"old (?:photo|pic|picture|image|video|news|footage)|years? (?:old )?ago|(?:is|was) from (?:19|20)\d\d)\b"
    r"|[pP][sS]的|[pP]图|合成|旧闻|老图|旧图"
)
COUNTED = {
    "words": TOKEN,
    "verity": DISPUTE,
    "image": IMAGE,
    "questions": "[?？]",
    "exclamations": "[!！]",
    "urls": URL,
}

STYLE = {  # of a post
    "links": r"http|\burl\b",
    "digits": r"\d",
    "questions": COUNTED["questions"],
    "exclamations": COUNTED["exclamations"],
    "mentions": "@",
    "hashtags": "#",
    "colons": "[:：]",
    "quotes": '["“]',
    "personal": r"\b(?:i|we|my|our|you|your)\b",
    "urgent": r"breaking|update|just in|urgent",
    "hearsay": r"\breport|sources?\b|\bsays?\b|according|alleg|claim|unconfirmed|believed|appear|\bmay\b|possibl",
}


def count(texts: pl.Series, patterns: dict[str, str]) -> pl.DataFrame:
    text = pl.col("text").fill_null("").str.to_lowercase().str.replace_all("’", "'")
    lowered = texts.to_frame("text").select(text)
    return lowered.select(pl.col("text").str.count_matches(pattern).alias(name) for name, pattern in patterns.items())
