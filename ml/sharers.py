"""The task `sharers`: posts with the follower graph of those who wrote and shared them."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions, spans
from fauxward.ml.attributes import attributes
from fauxward.ml.graphs import GraphSet, with_loops
from fauxward.ml.method import State, Subjects
from fauxward.ml.usergraph import UserGraph, pattern

c = pl.col
EDGE_CHUNK = 10_000_000
MOST_ATTRIBUTES = 12


class SharerData(Subjects):
    """`spreading` has a row for each post and user (`post`, `user`, `wrote`, `delay`), sorted by post."""

    groups = ("attributes", "timing", "graph", "embedding", "labels")

    def __init__(self, posts: pl.DataFrame, spreading: pl.DataFrame, graph: UserGraph) -> None:
        self.spreading, self.graph = spreading, graph
        self.post, self.user = spreading["post"].to_numpy(), spreading["user"].to_numpy()
        self.starts = np.searchsorted(self.post, np.arange(posts.height + 1))
        self.members = pattern(self.starts, self.user, len(graph))  # posts by users
        self.posts_of = np.bincount(self.user, minlength=len(graph))  # how many posts each user spread
        super().__init__(posts, np.diff(self.starts) > 0, "nobody is known to have written or shared it")

    @property
    def edges(self) -> tuple[Array, Array]:
        """The follows within each post's own graph, between rows of `spreading`."""

        def find() -> tuple[Array, Array]:
            follows, keys = self.graph.follows, pl.Series(self.post * len(self.graph) + self.user)
            out = np.diff(follows.indptr)[self.user]
            cuts = np.searchsorted(np.cumsum(out), np.arange(EDGE_CHUNK, out.sum(), EDGE_CHUNK))
            pairs = []
            for rows in np.split(np.arange(len(out)), cuts):
                source = np.repeat(rows, out[rows])
                followed = follows.indices[spans(follows.indptr[self.user[rows]], out[rows])]
                target = positions(pl.Series(self.post[source] * len(self.graph) + followed), keys)
                pairs.append((source[target >= 0], target[target >= 0]))
            sources, targets = zip(*pairs, strict=True)
            return np.concatenate(sources), np.concatenate(targets)

        source, target = self.memo("edges", find)
        return (source[:0], target[:0]) if "graph" in self.without else (source, target)

    def nodes(self, featuriser: State) -> Array:
        """For each row of `spreading`: wrote, log delay, log follows out and in within the post, then attributes."""
        delay = np.log1p(self.spreading["delay"].fill_null(0).to_numpy().clip(0)) / 5 * ("timing" not in self.without)
        links = [np.log1p(np.bincount(ends, minlength=len(self.post))) for ends in self.edges]
        known = attributes(featuriser["attributes"], self.graph.users[self.user])[:, :MOST_ATTRIBUTES]
        columns = [self.spreading["wrote"].to_numpy(), delay, *links, known * ("attributes" not in self.without)]
        return np.column_stack(columns).astype(np.float32)

    def graphs(self, featuriser: State) -> GraphSet:
        def build() -> GraphSet:
            return GraphSet(self.starts, with_loops(*self.edges, len(self.post)), self.nodes(featuriser))

        return self.latest("graphs", (featuriser, self.without), build)

    def statistics(self, featuriser: State, *, beyond: bool) -> Array:
        """Of each post's own graph and, with `beyond`, of its sharers' activity elsewhere."""

        def build() -> Array:
            x, (source, target), size = self.nodes(featuriser), self.edges, len(self.post)
            own = sparse.csr_array((np.ones(len(source), np.float32), (source, target)), (size, size))
            more = [x[:, 4] - x[:, 5]] if x.shape[1] > 5 else []  # such as friends against followers
            if beyond:
                links = np.log1p(self.graph.degree[self.user, 0]) * ("graph" not in self.without)
                more += [links, np.log1p(self.posts_of[self.user])]
            nodes = pl.from_numpy(np.column_stack([x[:, 1:], *more]))
            values = c(nodes.columns)
            table = nodes.with_columns(
                post=self.post,
                out=own.sum(axis=1),
                mutual=own.multiply(own.T).sum(axis=1),
                alone=x[:, 2:4].sum(axis=1) == 0,
            )
            summary = table.group_by("post").agg(
                pl.len().log1p(),
                c.out.mean(),
                c.mutual.sum() / (c.out.sum() + 1),
                c.alone.mean(),
                *(getattr(values, name)().name.suffix(name) for name in ("first", "mean", "std", "median")),
                *(values.quantile(share).name.suffix(str(share)) for share in (0.1, 0.9)),
            )
            columns = np.zeros((len(self), summary.width - 1), np.float32)
            columns[summary["post"]] = summary.drop("post").fill_null(0).to_numpy()
            return columns

        return self.latest(f"statistics {beyond}", (featuriser, self.without), build)

    def caveats(self, featuriser: State, familiar: State) -> pl.Series:
        shared = np.bincount(self.post, ~self.spreading["wrote"].to_numpy(), len(self))
        alone = pl.when(pl.Series(shared == 0)).then(pl.lit("nobody is known to have shared it"))
        reasons = super().caveats(featuriser, familiar), alone, self.graph.strangeness(featuriser)
        return pl.select(pl.coalesce(*reasons)).to_series()

    def contributors(self, row: int) -> pl.DataFrame:
        rows = self.spreading.filter(c.post == row)
        return self.graph.users.select("id", "name")[rows["user"]].with_columns(rows["wrote"])

    def variants(self, row: int, kept: sparse.csr_array) -> "SharerData":
        copy, member = kept.nonzero()
        spreading = self.spreading.filter(c.post == row)[member].with_columns(post=copy)
        data = SharerData(self.table[np.full(kept.shape[0], row)], spreading, self.graph)
        data.posts_of = self.posts_of
        data._memo = {key: value for key, value in self._memo.items() if key in ("embedding", "rows")}
        return data
