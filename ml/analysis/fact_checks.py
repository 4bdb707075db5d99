"""Which fact-checks are nearest to each post, and which of them very probably concern it.

A pair's score mixes the cosine of their sentence vectors with that of their words. Its likeness is that score, less
something if the post is about as near to many other fact-checks, or says too little to state a claim.
"""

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
LIKELY = 0.42  # the least likeness
MEANING, WORDS = 0.6, 0.4  # their shares of a score
CANDIDATES = 20
PROMISING = 0.35  # the best score from which a post's candidates are also read by the second English encoder
RIVAL = 5  # the rank of the fact-check whose score shows how near a post comes by its topic alone
RIVAL_SCORES, RIVAL_SHARE = (0.25, 0.45), 0.6  # the range in which that score costs likeness, and how much
ENOUGH_STEMS = 4
FEW_FOREIGN = 0.01  # the share of foreign fact-checks for which English posts are not encoded a second time
# To the multilingual encoder, all texts in languages that it does not know are like gibberish, and so like each other.
GIBBERISH = ["xqzv wmbt kjhg prlf dnsk", "ukulu mbana tokiwe zanda"]
UNREADABLE = (
    0.35,
    0.6,
)  # the cosines with gibberish at which a text's vector starts to count less, and counts for nothing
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


def match(posts: pl.DataFrame, checks: pl.DataFrame, vector_folder: Path | None, nearest: int = 5) -> pl.DataFrame:
    """The `nearest` fact-checks of each post that has words, as MATCHES. No post's rows depend on the other posts.

    Dates have no say, since a rumour can come back years after it was checked.
    """
    texts = posts["text"].drop_nulls().unique(maintain_order=True)
    if texts.is_empty() or checks.is_empty():
        return MATCHES.to_frame()
    search, found = _Search(checks, vector_folder), [MATCHES.to_frame().rename({"post": "text"})]
    for start in track(range(0, len(texts), CHUNK), "Matching fact-checks"):
        read = _read(texts[start : start + CHUNK]).filter(c.prose.str.contains(r"[\p{L}\p{N}]"))
        found += [search.nearest(some, nearest) for some in read.partition_by("english")]
    return posts.select("text", post="id").join(pl.concat(found), "text", maintain_order="left_right").drop("text")


def _read(texts: pl.Series) -> pl.DataFrame:
    """Posts or fact-checks, in the forms in which they are compared."""
    prose = as_prose(texts)
    english = is_english(prose, np.arange(len(prose)))
    return pl.DataFrame({"text": texts, "prose": prose, "english": english, "stems": stems_of(prose, english)})


class _Search:
    """Fact-checks, ready to be searched. An encoder reads them only when a post needs it."""

    def __init__(self, checks: pl.DataFrame, vector_folder: Path | None) -> None:
        checks = checks.sort("id").with_columns(text=pl.concat_str("title", "claim", separator=" ", ignore_nulls=True))
        self.ids, self.checks, self.vector_folder = checks["id"], _read(checks["text"]), vector_folder
        self.foreign = ~self.checks["english"].to_numpy()
        self.words = WordIndex(self.checks["stems"])
        self.vectors: dict[Pretrained, Array] = {}

    def nearest(self, posts: pl.DataFrame, count: int) -> pl.DataFrame:
        """The matches of posts that are all in English, or all not. They are given by `text`."""
        found, scores = self._scored(posts, min(max(count, CANDIDATES), len(self.ids)))
        order = np.lexsort((found, -scores.round(5)))
        found, scores = np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)
        likeness = _likeness(scores, posts["stems"].list.len().to_numpy())[:, :count]
        rows, places = np.indices(likeness.shape).reshape(2, -1)
        columns = {
            "text": posts["text"].gather(rows),
            "fact_check": self.ids.gather(found[rows, places]),
            "rank": places + 1,
            "likeness": likeness.ravel(),
        }
        return pl.DataFrame(columns).with_columns(likely=c.likeness >= LIKELY)

    def _scored(self, posts: pl.DataFrame, count: int) -> tuple[Array, Array]:
        """Each post's candidates and their scores, both [posts, count], in no order."""
        english = posts["english"][0]
        multilingual = self.foreign & (self.foreign.mean() > FEW_FOREIGN) if english else np.ones_like(self.foreign)
        found, meaning, words = self._candidates(posts, multilingual, count)
        promising = (MEANING * meaning + WORDS * words).max(axis=1) >= PROMISING
        if len(rows := np.flatnonzero(promising & ~multilingual[found].all(axis=1))):
            ours, theirs = self._encoded(SECOND_ENGLISH, posts["prose"].gather(rows)), self._checks_by(SECOND_ENGLISH)
            second = np.stack([np.einsum("ij,ij->i", ours, theirs[column]) for column in found[rows].T], axis=1)
            meaning[rows] = np.where(multilingual[found[rows]], meaning[rows], (meaning[rows] + second) / 2)
        return found, MEANING * meaning + WORDS * words

    def _candidates(self, posts: pl.DataFrame, multilingual: Array, count: int) -> tuple[Array, Array, Array]:
        """The rows of each post's best fact-checks, and its cosines with them: by meaning, and by words."""
        encodings = [
            (self._encoded(model, texts), self._checks_by(model), applies)
            for model, texts, applies in (
                (ENGLISH, cleaned(posts["text"]), ~multilingual),  # as other analyses have cached them
                (MULTILINGUAL, posts["prose"], multilingual),
            )
            if applies.any()
        ]
        found = np.empty((posts.height, count), np.int64)
        meaning, words = np.empty((2, posts.height, count))
        for rows in batches(np.arange(posts.height), 1 + PAIRS_AT_ONCE // len(self.ids)):
            by_words = self.words.cosines(posts["stems"].gather(rows))
            by_meaning = by_words.copy()  # the same words mean the same, whatever an encoder makes of them
            for ours, theirs, applies in encodings:
                np.maximum(by_meaning, ours[rows] @ theirs.T, out=by_meaning, where=applies)
            found[rows] = np.argpartition(MEANING * by_meaning + WORDS * by_words, -count)[:, -count:]
            meaning[rows], words[rows] = (np.take_along_axis(each, found[rows], 1) for each in (by_meaning, by_words))
        return found, meaning, words

    def _checks_by(self, model: Pretrained) -> Array:
        if model not in self.vectors:
            self.vectors[model] = self._encoded(model, self.checks["prose"])
        return self.vectors[model]

    def _encoded(self, model: Pretrained, texts: pl.Series) -> Array:
        """Vectors of unit length; or shorter, down to zeros, for texts that the multilingual encoder cannot read."""
        encoder = Transformer(model, self.vector_folder)
        vectors = encoder.encode(texts).astype(np.float32)
        vectors = unit(vectors - shipped.english_centre() if model is ENGLISH else vectors)
        if model is MULTILINGUAL:
            gibberish = unit(encoder.encode(pl.Series(GIBBERISH)).mean(axis=0, dtype=np.float32, keepdims=True))
            vectors *= np.interp(vectors @ gibberish.T, UNREADABLE, (1, 0))
        return vectors


def _likeness(scores: Array, stems: Array) -> Array:
    """From each post's scores in falling order, and the number of its stems."""
    low, high = RIVAL_SCORES
    rival = scores[:, RIVAL - 1].clip(low, high) if scores.shape[1] >= RIVAL else np.full(len(scores), low)
    fullness = np.minimum((stems + 1) / (ENOUGH_STEMS + 1), 1)
    likeness = (scores - RIVAL_SHARE * (rival[:, None] - low)) * fullness[:, None]
    return np.asarray(likeness.clip(0, 1).round(4))
