"""What tells apart posts that are worded alike: their words, what they count, whom they name, and what they negate."""

import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fauxward.core.text import URL, tokens

c, each = pl.col, pl.element()
STEM = 5  # letters
SPELLED = "two three four five six seven eight nine ten eleven twelve".split()
DEAD, HURT = r"dead|died|kill\w*|deaths?|fatalities", r"hurt|injur\w+|wounded|harmed|casualties"
NOBODY = r"\b(?:no[ -]one|nobody|no|zero)\b(?: (?:was|were|is|has|been|got|reported|reports of))*"
FILLER = r"(?:(?:people|persons|more|others?|now|are|were|have|been|confirmed|reported\w*|feared|believed) )*"
REWRITES = {  # in this order, so that each count comes to stand before its noun
    rf"\b(?:{DEAD})\b": "dead",
    rf"{NOBODY} (?:{HURT})\b": "0 hurt 0 dead",
    rf"{NOBODY} dead\b": "0 dead",
    rf"\b(?:{HURT})\b": "hurt",
    r"(\d),(\d\d\d)": "$1$2",
    rf"\b(\d+) {FILLER}": "$1 ",
    r"\b(?:toll \D{0,20}|dead (?:at least )?)(\d+)\b( hurt)?": "$1$2 dead",
}
NEGATION = r"\b(?:(?:is|are|was|were|has|have|did)(?: not|n't| no| never)|not) (?:(?:a|an|the|been|being|yet) )*\w+"


def _plain(text: pl.Expr) -> pl.Expr:
    text = text.fill_null("").str.replace_all(rf"{URL}|\bURL\b|@\w+", " ").str.replace_all("’", "'").str.to_lowercase()
    for value, word in enumerate(SPELLED, start=2):
        text = text.str.replace_all(rf"\b{word}\b", str(value))
    return text.str.replace_all("#", "")


def stems(text: pl.Expr) -> pl.Expr:
    words = tokens(_plain(text)).list.filter(each.str.contains(r"\w") & ~each.is_in(sorted(ENGLISH_STOP_WORDS)))
    return words.list.eval(each.str.head(STEM)).list.unique()


def counts(text: pl.Expr) -> pl.Expr:
    """Such as `12 dead`, also for "kills twelve"; and `0 dead` for "no one was hurt"."""
    text = _plain(text)
    for phrase, words in REWRITES.items():
        text = text.str.replace_all(phrase, words)
    return text.str.extract_all(r"\b\d+ [a-z]{4}").list.unique()


def names(text: pl.Expr) -> pl.Expr:
    """Capitalised words inside a sentence, unless the text is a headline in which most are."""
    text = text.fill_null("")
    found = text.str.extract_all(r"[\p{Ll},] \p{Lu}\p{Ll}{2,}").list.eval(each.str.slice(2, STEM).str.to_lowercase())
    is_headline = text.str.count_matches(r"\b\p{Lu}") > text.str.count_matches(r"\b\p{Ll}")
    return found.list.head(pl.when(is_headline).then(0).otherwise(found.list.len())).list.unique()


def has_negation(text: pl.Expr) -> pl.Expr:
    return _plain(text).str.contains(r"\b(?:no|not|never|none|nobody|without)\b|n't")


def negated(text: pl.Expr) -> pl.Expr:
    """The stems of the words that follow a negation."""
    return _plain(text).str.extract_all(NEGATION).list.eval(each.str.extract(r"(\w+)$").str.head(STEM))
