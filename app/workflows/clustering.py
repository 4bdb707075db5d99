"""Divide the accounts into clusters. A cluster keeps its number while it keeps most of its members."""

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.tables import Network, positions
from fauxward.graphdb import analyses, clusters, runs
from fauxward.graphdb.read import stats
from fauxward.ml.analysis import lineage
from fauxward.workflows import acting, pulling

c = pl.col
VERSION = 1
GROWTH = 0.05  # of the data, from which `analyse` finds the clusters anew


def graph_of(workspace: Base, dataset: str) -> Network:
    """The users' graph. Where shares outnumber its edges, a shared post with no known author is a node, after them."""
    graph = pulling.network(workspace, dataset)
    users = graph.users.select("id", "node", "name")
    shared = acting.on_posts(workspace, dataset).filter(c.author.is_null())
    if shared.height <= len(graph.targets):
        return Network(users, graph.starts, graph.targets)
    shared = shared.with_columns(row=positions(shared["user"], users["id"])).filter(c.row >= 0).sort("post", "row")
    sizes = shared["post"].unique_counts().to_numpy()
    starts = np.append(graph.starts, graph.starts[-1] + np.cumsum(sizes, dtype=np.int64))
    targets = np.append(graph.targets, shared["row"].to_numpy().astype(graph.targets.dtype))
    return Network(pl.concat([users, users.clear(len(sizes))]), starts, targets)


def edges_of(workspace: Base, dataset: str, graph: Network) -> str | None:
    """Which kind a graph's edges are, in words."""
    if (follows := len(pulling.follows(workspace, dataset).targets)) == len(graph.targets):
        return "follows" if follows else None
    return "follows, replies and shares" if follows else "replies and shares"


def stored(workspace: Base, dataset: str) -> pl.DataFrame:
    """The `user` and `cluster` of those who have one."""
    if (version := analyses.numbers(workspace.db, dataset, clusters.ANALYSIS)) == [0]:
        return pl.DataFrame(schema={"user": pl.String, "cluster": pl.Int64})
    found = workspace.cache.get(
        dataset, "clusters", lambda: {"rows": clusters.stored(workspace.db, dataset)}, version=version
    )
    rows: pl.DataFrame = found["rows"]
    return rows


def update(workspace: Base, dataset: str, *, tolerance: float = GROWTH) -> int:
    """Returns how many users got another cluster. Nothing is done while the data's size is within the `tolerance`."""
    db = workspace.db
    with workspace.lock("analysis-clusters", dataset):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, clusters.ANALYSIS)
        before = last.get("size") if last and last.get("version") == VERSION else None
        if last and before is not None and runs.outdated(db, dataset, last, stamp, "dataset") == []:
            return 0
        counts = workspace.cache.get(dataset, "stats False", lambda: {"counts": stats.count(db, dataset)})["counts"]
        size = counts["follows"] + counts["shares"] + counts["comments"]
        if before is not None and abs(size - before) < tolerance * before:
            return 0
        from fauxward.ml.analysis.clusters import assign

        graph, earlier = graph_of(workspace, dataset), stored(workspace, dataset)
        users = graph.users.with_columns(new=assign(graph)).drop_nulls("id")
        moved = _numbered(users, earlier).join(earlier, left_on="id", right_on="user", how="left", suffix="_before")
        moved = moved.filter(c.cluster.ne_missing(c.cluster_before))
        run = {"version": VERSION, "size": size, "edges": edges_of(workspace, dataset, graph), **stamp.as_inputs()}
        clusters.write(db, dataset, moved.sort("node"), run)
    return moved.height


def _numbered(users: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    members = users.filter(c.new >= 0).select("new", user="id")
    heirs = lineage.heirs(lineage.overlaps(members, earlier.rename({"cluster": "old"})))
    numbers = members.select("new").unique().join(heirs, "new", "left").sort("new")
    fresh = max(earlier["cluster"].unique(), default=0) + c.old.is_null().cum_sum()
    return users.join(numbers.select("new", cluster=c.old.fill_null(fresh)), "new", "left")
