"""Which fact-checks are nearest to each post, and which of them very probably concern it.

A pair's score mixes the cosine of their sentence vectors with that of their words. Its likeness is that score, less
something if the post is about as near to many other fact-checks, or says too little to state a claim.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml import shipped
from fauxward.ml.linalg import batches, unit
from fauxward.ml.pretrained import ENGLISH, MULTILINGUAL, SECOND_ENGLISH, Pretrained
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.english import is_english
from fauxward.ml.text.transformer import Transformer
from fauxward.ml.text.word_index import WordIndex, as_prose, stems_of

c = pl.col
LIKELY = 0.33  # the least likeness
MEANING, WORDS = 0.6, 0.4  # their shares of a score
RIVAL = 5  # the rank of the fact-check whose score shows how near a post comes by its topic alone
RIVAL_SCORES, RIVAL_SHARE = (0.15, 0.4), 0.7  # the range in which that score costs likeness, and how much
STEMS, FULLNESS = (1, 3, 6, 20), (0.2, 0.6, 0.82, 1)  # the share of its likeness that a post of so many stems keeps
NEARLY_ALL = 0.99  # the share of English fact-checks from which English posts go to the English encoders alone
# To the multilingual encoder, all texts in languages that it does not know are like gibberish, and so like each other.
GIBBERISH = ["xqzv wmbt kjhg prlf dnsk", "ukulu mbana tokiwe zanda"]
UNREADABLE = 0.35, 0.6  # the cosines with gibberish at which a vector starts to count less, and counts for nothing
DIGITS = 4
CHUNK = 10_000  # posts that are encoded together
PAIRS_AT_ONCE = 4_000_000
MATCHES = pl.Schema(
    {
        "post": pl.String(),
        "fact_check": pl.String(),
        "rank": pl.Int64(),
        "likeness": pl.Float64(),
        "likely": pl.Boolean(),
    }
)


def match(
    posts: pl.DataFrame,
    checks: pl.DataFrame,
    vector_folder: Path | None,
    nearest: int = 5,
    checks_folder: Path | None = None,
) -> pl.DataFrame:
    """The `nearest` fact-checks of each post that has words, as MATCHES. No post's rows depend on the other posts.

    Dates have no say, since a rumour can come back years after it was checked. With a `checks_folder`, the
    fact-checks' vectors are cached apart from the posts', and so outlast an erasure.
    """
    texts = posts["text"].drop_nulls().unique(maintain_order=True)
    if texts.is_empty() or checks.is_empty():
        return MATCHES.to_frame()
    search, found = (
        _Search(checks, vector_folder, checks_folder or vector_folder),
        [MATCHES.to_frame().rename({"post": "text"})],
    )
    for start in track(range(0, len(texts), CHUNK), "Matching fact-checks"):
        read = _read(texts[start : start + CHUNK]).filter(c.prose.str.contains(r"[\p{L}\p{N}]"))
        found += [search.nearest(some, nearest) for some in read.partition_by("english")]
    return posts.select("text", post="id").join(pl.concat(found), "text", maintain_order="left_right").drop("text")


def _read(texts: pl.Series) -> pl.DataFrame:
    """Posts or fact-checks, in the forms in which they are compared."""
    prose = as_prose(texts)
    english = _in_english(prose)
    return pl.DataFrame({"text": texts, "prose": prose, "english": english, "stems": stems_of(prose, english)})


def _in_english(prose: pl.Series) -> Array:
    """Each text by itself. Capitals do not pass for names among foreign letters, and "lol" is too short to tell."""
    foreign_letters = prose.str.contains(r"[\p{L}--a-zA-Z]")
    short = ~foreign_letters & (prose.str.count_matches(r"\S+") < 3)
    judged = prose.str.to_lowercase().zip_with(foreign_letters, prose)
    return np.asarray(short.to_numpy() | is_english(judged, np.arange(len(prose))))


class _Search:
    """Fact-checks, ready to be searched. An encoder reads them only when a post needs it."""

    def __init__(self, checks: pl.DataFrame, vector_folder: Path | None, checks_folder: Path | None) -> None:
        checks = checks.select(pl.col("id", "title", "claim").cast(pl.String).fill_null("")).sort("id")
        read = _read(checks["title"] + " " + checks["claim"])
        self.ids, self.prose, self.english = checks["id"], read["prose"], read["english"].to_numpy()
        title, claim = (stems_of(as_prose(checks[part]), self.english) for part in ("title", "claim"))
        self.words = WordIndex(title.list.concat(claim))
        self.vector_folder, self.checks_folder = vector_folder, checks_folder

    @cached_property
    def english_vectors(self) -> Array:
        return _english_vectors(self.prose, self.prose, self.checks_folder)

    @cached_property
    def multilingual_vectors(self) -> Array:
        return _multilingual_vectors(self.prose, self.checks_folder)

    def nearest(self, posts: pl.DataFrame, count: int) -> pl.DataFrame:
        """The matches of posts that are all in English, or all not. Each post is given by its `text`."""
        tops = [_top(scores, max(count, RIVAL)) for scores in self._scores(posts)]
        found, scores = (np.vstack(parts) for parts in zip(*tops, strict=True))
        likeness = _likeness(scores, posts["stems"].list.len().to_numpy())[:, :count]
        rows, places = np.indices(likeness.shape).reshape(2, -1)
        columns = {
            "text": posts["text"].gather(rows),
            "fact_check": self.ids.gather(found[rows, places]),
            "rank": places + 1,
            "likeness": likeness.ravel(),
        }
        return pl.DataFrame(columns).with_columns(likely=c.likeness >= LIKELY)

    def _scores(self, posts: pl.DataFrame) -> Iterator[Array]:
        """[posts, fact-checks], a few posts at a time."""
        readable = self.english | (self.english.mean() >= NEARLY_ALL)
        in_english = readable & posts["english"][0]
        encodings = []
        if in_english.any():
            ours = _english_vectors(posts["text"], posts["prose"], self.vector_folder)
            encodings.append((ours, self.english_vectors, in_english))
        if not in_english.all():
            ours = _multilingual_vectors(posts["prose"], self.vector_folder)
            encodings.append((ours, self.multilingual_vectors, ~in_english))
        for rows in batches(np.arange(posts.height), 1 + PAIRS_AT_ONCE // len(self.ids)):
            words = self.words.scores(posts["stems"].gather(rows))
            meaning = words.copy()  # the same words mean the same, whatever an encoder makes of them
            for ours, theirs, applies in encodings:
                np.maximum(meaning, ours[rows] @ theirs.T, out=meaning, where=applies)
            yield MEANING * meaning + WORDS * words


@lru_cache(6)
def _encoder(model: Pretrained, vector_folder: Path | None) -> Transformer:
    """Kept, because a tokenizer can take a second to load."""
    return Transformer(model, vector_folder)


def _english_vectors(texts: pl.Series, prose: pl.Series, vector_folder: Path | None) -> Array:
    """Two encoders' vectors side by side, so that a product is the mean of their cosines.

    The first reads the texts as the other analyses give them to it, and so finds their vectors in the cache.
    """
    first = _encoder(ENGLISH, vector_folder).encode(cleaned(texts)) - shipped.english_centre()
    second = _encoder(SECOND_ENGLISH, vector_folder).encode(prose)
    return unit(np.hstack([unit(vectors.astype(np.float32)) for vectors in (first, second)]))


def _multilingual_vectors(prose: pl.Series, vector_folder: Path | None) -> Array:
    """Of unit length; or shorter, down to zeros, for texts that the encoder cannot read."""
    encoded = _encoder(MULTILINGUAL, vector_folder).encode(pl.concat([pl.Series(GIBBERISH), prose]))
    gibberish, vectors = np.split(unit(encoded.astype(np.float32)), [len(GIBBERISH)])
    trust = np.interp(vectors @ unit(gibberish.mean(axis=0, keepdims=True)).T, UNREADABLE, (1, 0))
    return np.asarray(vectors * trust, np.float32)


def _top(scores: Array, count: int) -> tuple[Array, Array]:
    """The columns of each row's highest scores, and those scores. Of equal ones the first column comes first."""
    rows, columns, highest = np.arange(len(scores)), [], []
    scores = scores.round(DIGITS)
    for _ in range(min(count, scores.shape[1])):
        columns.append(scores.argmax(axis=1))
        highest.append(scores[rows, columns[-1]])
        scores[rows, columns[-1]] = -np.inf
    return np.stack(columns, axis=1), np.stack(highest, axis=1).astype(np.float64)


def _likeness(scores: Array, stems: Array) -> Array:
    """From each post's scores in falling order, and the number of its stems."""
    low, high = RIVAL_SCORES
    rival = scores[:, RIVAL - 1].clip(low, high) if scores.shape[1] >= RIVAL else np.full(len(scores), low)
    fullness = np.interp(stems, STEMS, FULLNESS)
    likeness = (scores - RIVAL_SHARE * (rival[:, None] - low)) * fullness[:, None]
    return np.asarray(likeness.clip(0, 1).round(DIGITS))
