"""TextBlob's polarity for many texts at once.

It is the mean over a text's assessed phrases, and a plain word outside its lexicon ends any phrase. So texts are cut at
such words, and TextBlob reads each distinct piece once.
"""

import re
from functools import cache

import numpy as np
import polars as pl

from fauxward.core.tables import Array, positions

c = pl.col
PLAIN = r"^(?:[@#]?[a-z0-9]{3,}[,.?]*|https?://[\w./-]*[a-z0-9])\s*$"
CHUNK = 200_000


@cache
def _lexicon() -> tuple[str, list[str], list[str]]:
    """A pattern for the emoticons, the first run of letters of each known word, and all words that matter."""
    from textblob import _text, en

    words = [word.lower() for word in en.sentiment]
    starts = {start for word in words for start in re.findall("[a-z]+", word)[:1]}
    faces = [r"\s*".join(map(pl.escape_regex, face.lower())) for faces in _text.EMOTICONS.values() for face in faces]
    return "|".join(faces), sorted(starts), [*words, *en.sentiment.negations]


def _may_count(text: pl.Expr) -> pl.Expr:
    faces, starts, _ = _lexicon()
    words = text.str.to_lowercase().str.replace_all("n't", " ").str.extract_all("[a-z]+")
    return words.list.eval(pl.element().is_in(starts)).list.any() | text.str.to_lowercase().str.contains(
        f"{faces}|\\(\\s*!"
    )


def _pieces(texts: pl.DataFrame) -> pl.DataFrame:
    words = texts.filter(_may_count(c.text)).select("row", word=c.text.str.extract_all(r"\S+\s*")).explode("word")
    lower = c.word.str.to_lowercase()
    is_plain = lower.str.contains(PLAIN) & ~lower.str.strip_chars().str.strip_chars("@#,.?").is_in(_lexicon()[2])
    # An exclamation mark strengthens the last phrase however far back it is, so nothing is cut before one.
    exclaimed = pl.when(c.word.str.contains("!", literal=True)).then("row").backward_fill().eq_missing(c.row)
    words = words.with_columns(cut=is_plain & ~exclaimed).with_columns(piece=c.cut.cum_sum()).filter(~c.cut)
    return (
        words.group_by("row", "piece", maintain_order=True)
        .agg(c.word)
        .select("row", text=c.word.list.join("").str.strip_chars())
    )


def polarity(texts: pl.Series) -> Array:
    from textblob.en import sentiment

    table = texts.to_frame("text").with_row_index("row")
    pieces = pl.concat([_pieces(table[start : start + CHUNK]) for start in range(0, max(len(texts), 1), CHUNK)])
    distinct = pieces.select(c.text.unique()).filter(_may_count(c.text))["text"]
    assessed = ([value for _, value, _, _ in sentiment(text).assessments] for text in distinct)
    found = np.array([*((sum(values), len(values)) for values in assessed), (0, 0)])[
        positions(pieces["text"], distinct)
    ]
    total, count = (np.bincount(pieces["row"], column, len(texts)) for column in found.T)
    return np.asarray(total / count.clip(1), np.float32)
