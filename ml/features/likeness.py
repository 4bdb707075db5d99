"""How alike posts are in what they say, from about 0 to 1. Claims and the graph of posts both rest on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize

from fauxward.core.tables import EXACT_TIME, Array
from fauxward.ml.linalg import unit
from fauxward.ml.text import particulars
from fauxward.ml.text.encoders import cleaned

c = pl.col
BLOCK = 5000  # posts that are all compared with each other; memory grows with its square, and not with the dataset's
PRIOR = 5  # posts' worth of doubt that a few posts show what their event has in common
FAR, HALF_LIFE = (
    0.55,
    7200,
)  # the share of likeness that posts keep however far apart; the seconds that cost half the rest
SAME_LINK, OTHER_COUNT, OTHER_NAMES = 0.15, 0.3, 0.8  # the first is added, and the others multiply


@dataclass
class Likeness:
    """A row a post. Posts of different events are never compared.

    Args:
        vectors: their meaning, less what all posts of the event have in common.
        words: their TF-IDF and, with less weight, their links.
        counts: such as `12 dead`; `counted` has only the nouns.
        seconds: NaN where the time is unknown.
    """

    event: Array
    vectors: Array
    words: sparse.csr_array
    counts: sparse.csr_array
    counted: sparse.csr_array
    names: sparse.csr_array
    stems: sparse.csr_array
    seconds: Array

    @classmethod
    def of(cls, posts: pl.DataFrame, vectors: Array, *, so_far: bool = False) -> Self:
        """With `so_far`, what is common and which words are rare is judged for each post by those up to its time."""
        table = posts.select(
            row=pl.int_range(pl.len()),
            event=pl.when(cleaned(posts["text"]) != "").then(c.event.fill_null("").rank("dense")).fill_null(0),
            seconds=EXACT_TIME.dt.epoch("s").cast(pl.Float64),
            stem=particulars.stems(c.text),
            count=particulars.counts(c.text),
            name=particulars.names(c.text),
            link=c.links.list.filter(pl.element().str.contains(r"//[^/]+/.")).list.unique(),
        )
        in_time = table.sort("seconds", "row", nulls_last=True)
        seen = pl.int_range(1, pl.len() + 1) if so_far else pl.len()
        stems = in_time.select("row", "event", "stem", posts=seen.over("event")).explode("stem").drop_nulls("stem")
        stems = stems.with_columns(weight=1 + ((c.posts + PRIOR) / (seen.over("event", "stem") + PRIOR / 5)).log())
        named = table.select("row", "stem", "name").pipe(_shared_columns)
        counts = table.select("row", "count").explode("count").drop_nulls()
        links = _matrix(table.select("row", "link").explode("link").drop_nulls(), "link", table.height)
        words = _unit_rows(_matrix(stems, "stem", table.height)) * 0.5**0.5, _unit_rows(links) * SAME_LINK**0.5
        return cls(
            event=table["event"].to_numpy(),
            vectors=_centred(vectors, in_time, so_far=so_far),
            words=sparse.hstack(words, format="csr"),
            counts=_matrix(counts, "count", table.height),
            counted=_matrix(counts.with_columns(c("count").str.tail(4)), "count", table.height),
            names=named[0],
            stems=named[1],
            seconds=table["seconds"].to_numpy(),
        )

    def between(self, rows: Array, others: Array) -> Array:
        """[rows, others]"""

        def shared(left: sparse.csr_array, right: sparse.csr_array | None = None) -> Array:
            return np.asarray((left[rows] @ (left if right is None else right)[others].T).toarray())

        alike = self.vectors[rows].astype(np.float32) @ self.vectors[others].astype(np.float32).T / 2
        alike += shared(self.words)
        alike[(shared(self.counted) > 0) & (shared(self.counts) == 0)] *= OTHER_COUNT
        has_names = np.diff(self.names.indptr) > 0
        unnamed = (shared(self.names, self.stems) == 0) & (shared(self.stems, self.names) == 0)
        alike[unnamed & has_names[rows, None] & has_names[others]] *= OTHER_NAMES
        start = np.nanmin(self.seconds[rows], initial=np.inf)  # near which single precision is exact enough
        times, other_times = ((self.seconds[each] - start).astype(np.float32) for each in (rows, others))
        gap = np.nan_to_num(np.abs(times[:, None] - other_times), copy=False, nan=HALF_LIFE)
        alike *= FAR + (1 - FAR) / (1 + gap / HALF_LIFE)
        return np.asarray(alike)

    def blocks(self, rows: Array, seed: int = 0) -> Iterator[Array]:
        """The rows that have a text, by event and then by meaning, in sets of at most BLOCK."""
        by_event = pl.DataFrame({"row": rows, "event": self.event[rows]}).filter(c.event > 0)
        for _, some in by_event.group_by("event", maintain_order=True):
            yield from self._divided(some["row"].to_numpy(), seed)

    def _divided(self, rows: Array, seed: int) -> Iterator[Array]:
        if len(rows) <= BLOCK:
            yield rows
            return
        parts = min(3 * len(rows) // BLOCK, 100)
        sample = np.random.default_rng(seed).choice(rows, min(len(rows), 200 * parts), replace=False)
        cells = MiniBatchKMeans(parts, random_state=seed).fit(self.vectors[sample].astype(np.float32))
        chunks = np.array_split(rows, 1 + len(rows) // 50_000)
        cell = np.concatenate([cells.predict(self.vectors[chunk].astype(np.float32)) for chunk in chunks])
        if np.bincount(cell).max() > 0.9 * len(rows):  # copies of one text
            cell = np.arange(len(rows)) // BLOCK
        for number in np.unique(cell):
            yield from self._divided(rows[cell == number], seed)


def _centred(vectors: Array, in_time: pl.DataFrame, *, so_far: bool) -> Array:
    centred = np.zeros_like(vectors)
    for _, event in in_time.filter(c.event > 0).group_by("event"):
        rows = event["row"].to_numpy()
        total, count = (0, 0) if so_far else (vectors[rows].sum(axis=0, dtype=np.float32), len(rows))
        for chunk in np.array_split(rows, 1 + len(rows) // 50_000):
            own = vectors[chunk].astype(np.float32)
            if so_far:
                totals, counts = total + own.cumsum(axis=0), count + np.arange(1, len(own) + 1)[:, None]
                centred[chunk], total, count = unit(own - totals / (counts + PRIOR)), totals[-1], count + len(own)
            else:
                centred[chunk] = unit(own - total / (count + PRIOR))
    centred[~vectors.any(axis=1)] = 0  # the encoder knows none of its words
    return centred


def _shared_columns(table: pl.DataFrame) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Each post's names, and which of anyone's names are among its words."""
    names, stems = (table.select("row", term=name).explode("term").drop_nulls() for name in ("name", "stem"))
    stems = stems.filter(c.term.is_in(names["term"].implode())).with_columns(c.row + table.height)
    both = _matrix(pl.concat([names, stems]), "term", 2 * table.height)
    return both[: table.height], both[table.height :]


def _matrix(entries: pl.DataFrame, column: str, height: int) -> sparse.csr_array:
    """A column for each value, from rows with a `row` and perhaps a `weight`."""
    columns = entries[column].rank("dense").to_numpy().astype(np.int32)
    weights = entries["weight"].to_numpy() if "weight" in entries else np.ones(entries.height)
    ends = entries["row"].to_numpy().astype(np.int32), columns
    return sparse.csr_array((weights.astype(np.float32), ends), (height, columns.max(initial=0) + 1))


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return normalize(matrix) if matrix.shape[0] else matrix
