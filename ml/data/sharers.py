"""The task `sharers`: posts with the follower graph of those who wrote and shared them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions, spans
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.data.tables import Tables
from fauxward.ml.data.usergraph import UserGraph
from fauxward.ml.data.wholegraph import WholeGraph
from fauxward.ml.linalg import pattern
from fauxward.ml.state import State

c = pl.col
EDGE_CHUNK = 10_000_000


class SharerData(Subjects):
    """`spreading` has a row for each post and user (`post`, `user`, `wrote`, `delay`), sorted by post.

    `anchor` is each post's row in the `whole` graph. For an explanation's variants, `kept` has their users.
    """

    groups = ("attributes", "timing", "graph", "embedding", "labels")

    def __init__(
        self, posts: pl.DataFrame, spreading: pl.DataFrame, graph: UserGraph, whole: WholeGraph | None = None
    ) -> None:
        self.spreading, self.graph, self.whole, self.anchor = spreading, graph, whole, np.arange(posts.height)
        self.kept: sparse.csr_array | None = None
        self.post, self.user = spreading["post"].to_numpy(), spreading["user"].to_numpy()
        self.starts = np.searchsorted(self.post, np.arange(posts.height + 1))
        self.members = pattern(self.starts, self.user, len(graph))  # posts by users
        self.posts_of = np.bincount(self.user, minlength=len(graph))  # how many posts each user wrote or shared
        super().__init__(posts, np.diff(self.starts) > 0, "no_sharers")

    @cached_property
    def edges(self) -> Array:
        """The follows within each post's own graph, as [2, E] between rows of `spreading`."""
        follows, keys = self.graph.follows, pl.Series(self.post * len(self.graph) + self.user)
        out = np.diff(follows.indptr)[self.user]
        cuts = np.searchsorted(np.cumsum(out), np.arange(EDGE_CHUNK, out.sum(), EDGE_CHUNK))
        pairs = []
        for rows in np.split(np.arange(len(out)), cuts):
            source = np.repeat(rows, out[rows])
            followed = follows.indices[spans(follows.indptr[self.user[rows]], out[rows])]
            target = positions(pl.Series(self.post[source] * len(self.graph) + followed), keys)
            pairs.append(np.stack([source[target >= 0], target[target >= 0]]))
        return np.hstack(pairs)

    def doubts(self, model: State) -> dict[str, Array]:
        shares = np.bincount(self.post, ~self.spreading["wrote"].to_numpy(), len(self))
        return {"only_author": shares == 0, "other_graph": np.full(len(self), self.graph.is_unknown_to(model))}

    def contributors(self, row: int) -> pl.DataFrame:
        rows = self.spreading.filter(c.post == row)
        return self.graph.users.select("id", "name")[rows["user"]].with_columns(rows["wrote"])

    def variants(self, row: int, kept: sparse.csr_array, *, alone: bool) -> Iterator[tuple["SharerData", Array]]:
        copy, member = kept.nonzero()
        spreading = self.spreading.filter(c.post == row)[member].with_columns(post=copy)
        data = SharerData(self.table[np.full(kept.shape[0], row)], spreading, self.graph, self.whole)
        data.posts_of, data.anchor, data.kept = self.posts_of, np.full(len(data), self.anchor[row]), data.members
        yield data, np.arange(kept.shape[0])


def subjects(tables: Tables, ids: Sequence[str] | None) -> SharerData:
    whole = WholeGraph(UserGraph(tables.network(interactions=False)), tables, interactions=False)
    return SharerData(whole.posts, whole.spreading, whole.graph, whole)
