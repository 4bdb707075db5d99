"""The graph of posts: each with what its own thread shows, joined to the posts that are most like it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core import statements
from fauxward.core.tables import Array
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.state import State
from fauxward.ml.text.encoders import cleaned

LEAST = 0.1  # the likeness from which two posts are joined; their edge weighs the rest
ALIKE = 0.3  # the likeness from which another post can stand in for a post's replies
BREAKING = 0.06  # events left out of a starter's training have 0.08 to 0.15, and mixed news or a year's topic 0.04
FEWEST = 30  # posts, to tell that by


@dataclass(frozen=True)
class Neighbours:
    """
    Args:
        weights: a row for each post, and a column for each post that it takes evidence from.
        closeness: how alike its nearest posts are, at several ranks. A story that many tell is more often a rumour.
        vectors: its meaning, less what all posts of its event have in common.
    """

    weights: sparse.csr_array
    closeness: Array
    vectors: Array

    def as_arrays(self) -> dict[str, Array]:
        matrix = {name: getattr(self.weights, name) for name in ("data", "indices", "indptr")}
        return matrix | {"closeness": self.closeness, "vectors": self.vectors}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Neighbours":
        matrix = arrays["data"], arrays["indices"], arrays["indptr"]
        return cls(sparse.csr_array(matrix, (len(arrays["vectors"]),) * 2), arrays["closeness"], arrays["vectors"])

    def __getitem__(self, rows: Array) -> "Neighbours":
        return Neighbours(self.weights[rows][:, rows], self.closeness[rows], self.vectors[rows])


class PostGraph(Subjects):
    """`evidence` has arrays with a row a post, which depend on that post's thread alone:

    `logits` by a model's own learners, `starter_logits` by those of the starter that it builds on, if any, the `signs`
    in the post and its replies, and the post's `vector`.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        evidence: State,
        neighbours: Neighbours,
        *,
        earlier_only: bool = False,
        is_whole: bool = True,
    ) -> None:
        super().__init__(table, np.ones(table.height, bool), "no_comments")
        self.evidence, self.neighbours, self.earlier_only = evidence, neighbours, earlier_only
        self.is_whole = is_whole  # whether it has all posts of its events

    @property
    def has_text(self) -> Array:
        return (cleaned(self.table["text"]) != "").to_numpy()

    @property
    def events(self) -> Array:
        return self.table["event"].rank("dense").fill_null(0).to_numpy()

    def caveats_beside(self, own: pl.Series, model: State) -> pl.Series:
        """A post's `own` caveat, unless it is for want of comments that a post like it makes up for.

        A model of `breaking_news` needs no comments, but the post's text, and an event of the kind that it knows.
        """
        is_wanting = (own == statements.WORDING[self.no_evidence]) & pl.Series(self.has_text)
        if "breaking_news" not in model:
            has_one_like_it = pl.Series(self.neighbours.weights.max(axis=1).toarray() >= ALIKE - LEAST)
            return pl.select(pl.when(~(is_wanting & has_one_like_it)).then(own)).to_series()
        is_other = pl.Series(self.like_breaking_news(model["breaking_news"]) < BREAKING)
        return pl.select(
            pl.coalesce(
                pl.when(~is_wanting).then(own),
                pl.when(pl.Series(~self.has_text)).then(statements.column("no_text")),
                pl.when(is_other).then(statements.column("out_of_depth")),
            )
        ).to_series()

    def like_breaking_news(self, direction: Array) -> Array:
        """For each post: how far its event keeps to one subject, times how far that lies in the `direction` of news."""
        found, events, has_text = np.zeros(len(self)), self.events, self.has_text
        for event in np.flatnonzero(np.bincount(events[has_text]) >= FEWEST):
            mean = self.evidence["vector"][(events == event) & has_text].mean(axis=0, dtype=np.float32)
            found[events == event] = np.linalg.norm(mean) * (mean @ direction)
        return found

    def with_evidence(self, **more: Array) -> "PostGraph":
        return PostGraph(
            self.table, self.evidence | more, self.neighbours, earlier_only=self.earlier_only, is_whole=self.is_whole
        )

    def around(self, row: int, most: int) -> Array:
        """The post, and then those that it draws on most, directly or through others."""
        weights, reached = self.neighbours.weights, np.zeros(len(self))
        step = weights[[row]]
        for share in (4, 2, 1):
            reached[step.indices] += share * step.data / step.data.sum()
            step = step @ weights
        reached[row] = np.inf
        return np.argsort(-reached, kind="stable")[: min(most, np.count_nonzero(reached))]

    def copies(self, rows: Array, first: State, kept: Array) -> "PostGraph":
        """The graph among `rows`, once for each row of `kept`, which marks the posts that keep their edges.

        `first` has the evidence of the first of the `rows` in each copy.
        """
        some, every = self.neighbours[rows], np.tile(rows, len(kept))
        mask = sparse.diags_array(kept.ravel().astype(np.float32))
        weights = sparse.csr_array(
            mask @ sparse.kron(sparse.eye_array(len(kept), dtype=np.float32), some.weights) @ mask
        )
        evidence = {name: values[every] for name, values in self.evidence.items()}
        for name, values in first.items():
            evidence[name][:: len(rows)] = values
        neighbours = replace(
            some, weights=weights, closeness=self.neighbours.closeness[every], vectors=self.neighbours.vectors[every]
        )
        return PostGraph(self.table[every], evidence, neighbours, is_whole=False)
