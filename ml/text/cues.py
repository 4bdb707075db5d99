"""Turns of phrase that say how a reply or a post stands to a claim. Quoted words and negated ones do not count."""

import polars as pl

from fauxward.core.text import URL
from fauxward.ml.text import signs

c = pl.col
QUOTED = r"(?s)\b[rm]t:? ?@\w+.*|[“\"]\.?@\w+[^”\"]*[”\"]?|(?m:^ *(?:>|&gt;)[^\n]*)|//@.*"
FALSE = (
    r"fake\w*|false|hoax\w*|lies?|lying|liars?|untrue|bogus|bullshit|bs|made[- ]up|staged|photoshop\w*|shopped|"
    r"doctored|fabricat\w+|debunked|myth|scam|nonsense|rubbish|misinformation|disinformation|misleading"
)
TRUE = r"true|real|correct|accurate|confirmed|legit|genuine|authentic"
NOT = r"(?:\bnot|n't|\bisnt|\baint|\bno|\bnever|\bnor|\bnothing)"
SUPPOSING = r"(?:if|whether|hope|wish|is|was)"
BETWEEN = r"(?: (?:a|an|even|at all|really|actually|exactly|been|be|entirely|quite|think|it's|it|this|that|is))*"
# In this order, each phrase is replaced by a word that no later pattern takes for its opposite.
REWRITES = {
    rf"{NOT}{BETWEEN} (?:{FALSE}|rumou?r|joke)\b": " _vouches ",
    rf"{NOT}(?: yet| been)* confirmed\b": " unconfirmed ",
    rf"{NOT}{BETWEEN} (?:{TRUE})\b": " _untrue ",
    rf"\b{SUPPOSING} (?:this|that|it)(?:'s| is| was| were)?(?: \w+)? (?:{TRUE}|fake)\b": " _whether ",
    r"\bif true\b": " _whether ",
}
OF_REPLIES = {
    "false": rf"\b(?:{FALSE}|_untrue)\b",
    "refutes": (
        r"\b(?:never|didn'?t|did not|hasn'?t|has not) (?:even )?(?:happen|said|say|exist)\w*|"
        r"\b(?:no|zero|without|any) (?:real |actual )?(?:evidence|proof|basis|truth)\b|\bno such\b|"
        r"\bmak(?:e|es|ing) (?:\w+ )?up\b|\b(?:denie[ds]|refuted|disproven?|disproved|retract\w*|invented|satire|"
        r"propaganda|clickbait|wrong|incorrect|inaccurate|correction)\b|\bfacts (?:straight|right)\b|"
        r"\b(?:don'?t|do not) (?:believe|buy)\b|\bstop (?:spreading|posting)\b|\bdelete this\b"
    ),
    "exposes": r"\b(?:fake\w*|false|hoax\w*|myth|staged|photoshop\w*|doctored|debunk\w*|_untrue)\b",
    "fact_check": signs.FACT_CHECK,
    "edited": signs.EDITED,
    "unconfirmed": r"\b(?:rumou?rs?|unconfirmed|unverified|speculat\w+|alleged\w*|doubt\w*|fishy|s[ck]eptic\w*)\b",
    "vouches": (
        rf"_vouches|\b(?:it'?s|it is|this is|that'?s|that is|they'?re|is) (?:\w+ly |so |very |all |100% )?(?:{TRUE})\b|"
        r"\bcan confirm\b|\bi was there\b|\bi saw (?:it|this)\b|\b(?:really|did) happen\w*|^(?:confirmed|true)\b"
    ),
    "agrees": r"^(?:yes|yep|yeah|yup|exactly|agreed?|i agree|indeed|correct|absolutely|you'?re right|you are right)\b",
    "disagrees": r"^(?:no|nope|nah|wrong|not|actually)\b|\byou(?:'re|r| are) wrong\b",
    "negates": r"\b(?:not|no|never|nothing)\b|n't",
    "asks_source": r"_whether|\b(?:sources?|proof|evidence|link|confirm\w*|verif\w+|really|sure|true|real)\b[^.!]*\?",
    "asks": r"\?",
    "ends_asking": r"\?\W*(?:(?:http|#\w+)\s*)*$",
    "question_word": r"^(?:what|why|how|who|where|when|which|is|are|was|were|do|does|did|can|could|has|have|any\w*)\b",
    "thanks": r"\b(?:thanks?|thx)\b",
    "link": r"\bhttp\b",
    "exclaims": "!",
}
OBJECTS = (c.false | c.refutes | c.fact_check | c.edited).alias("objects")
# A post that says of a claim that it is false, as a debunk or an official denial does.
DENIAL = (
    r"^\W*(?:false|fake|hoax|debunked|fact[- ]?check|myth|no,)|_untrue|\b(?:debunk\w*|untrue|refute[ds]|"
    r"den(?:y|ie[ds]) (?:\w+ )?(?:that|reports?|claims?|rumou?rs?)|"
    r"false (?:alarm|claims?|reports?|rumou?rs?)|falsely claim\w*|no (?:evidence|truth)|contrary to|despite (?:\w+ )?"
    r"(?:reports|rumou?rs|claims))\b|\b(?:is|are|was|were|'s) (?:a |an |all |\w+ly )?(?:fake|false|hoax|myth|"
    r"photoshopped|doctored)\b|辟谣|不实|系谣言|是谣言|假消息"
)


def own_words(texts: pl.Series) -> pl.Series:
    """In lower case, without what is quoted from someone else, names and addresses, and with negations resolved."""
    text = c.text.fill_null("").str.to_lowercase().str.replace_all("’", "'").str.replace_all(QUOTED, " ")
    text = text.str.replace_all(r"\.?@\w+", " ").str.replace_all(rf"{URL}|\burl\b", "http")
    for phrase, word in REWRITES.items():
        text = text.str.replace_all(phrase, word)
    return texts.to_frame("text").select(text.str.strip_chars()).to_series()


def debunks(posts: pl.Series) -> pl.Series:
    """A question, such as "is this fake?", says nothing either way."""
    return own_words(posts).str.replace_all(r"[^.!?]*\?", " ").str.contains(DENIAL)


def quotes(texts: pl.Series) -> pl.Series:
    return texts.fill_null("").str.to_lowercase().str.contains(QUOTED)


def found(own: pl.Series, patterns: dict[str, str]) -> pl.DataFrame:
    """Whether each of `own_words` shows each pattern."""
    return own.to_frame("text").select(c.text.str.contains(pattern).alias(name) for name, pattern in patterns.items())
