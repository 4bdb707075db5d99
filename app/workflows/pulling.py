"""Tables from Neo4j, through the cache."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.tables import HAS_IMAGE, Array, Network, Threads, positions
from fauxward.graphdb import analyses
from fauxward.graphdb.claims import members
from fauxward.graphdb.read import network as pull
from fauxward.graphdb.read.threads import pull_posts, pull_threads


def posts(workspace: Base, dataset: str, *, images_only: bool = False) -> pl.DataFrame:
    found: pl.DataFrame = workspace.cache.get(dataset, "posts", lambda: {"posts": pull_posts(workspace.db, dataset)})[
        "posts"
    ]
    return found.filter(HAS_IMAGE) if images_only else found


def threads(workspace: Base, dataset: str, ids: Sequence[str] | None = None, *, images_only: bool = False) -> Threads:
    if ids is None:
        found = Threads(**workspace.cache.get(dataset, "threads", lambda: vars(pull_threads(workspace.db, dataset))))
    else:
        workspace.db.require(dataset)
        found = pull_threads(workspace.db, dataset, ids)
    return found.select(found.posts.select(HAS_IMAGE).to_series().to_numpy()) if images_only else found


def claims(workspace: Base, dataset: str) -> pl.DataFrame:
    """Which post asserts or denies which claim."""
    run = analyses.last_run(workspace.db, dataset, "claims")
    found = workspace.cache.get(
        dataset, "claims", lambda: {"rows": members(workspace.db, dataset)}, version=run and run["number"]
    )
    rows: pl.DataFrame = found["rows"]
    return rows


def follows(workspace: Base, dataset: str, *, weights: bool = False) -> Network:
    """The whole follower graph, without attributes."""

    def read() -> dict[str, object]:
        found = pull.pull_network(workspace.db, pull.user_nodes(workspace.db, dataset), weights=weights)
        return {name: value for name, value in vars(found).items() if value is not None}

    return Network(**workspace.cache.get(dataset, "weighted follows" if weights else "follows", read))


def users(workspace: Base, dataset: str) -> pl.DataFrame:
    """All users with their attributes."""
    found = workspace.cache.get(
        dataset,
        "users",
        lambda: {"users": pull.pull_users(workspace.db, dataset, pull.user_nodes(workspace.db, dataset))},
    )
    rows: pl.DataFrame = found["users"]
    return rows


def network(workspace: Base, dataset: str, *, weights: bool = False, always: bool = False) -> Network:
    """Users with their attributes, and their follows.

    A user is also linked to the authors that they replied to or shared: `always`, or where those links outnumber the
    follows, so that a few follows cannot stand for the whole graph.
    """
    graph = follows(workspace, dataset, weights=weights)
    links = workspace.cache.get(
        dataset, "interactions", lambda: pull.pull_interactions(workspace.db, dataset, graph.users)
    )
    if len(links["targets"]) > (0 if always else len(graph.targets)):
        joined = workspace.cache.get(
            dataset, f"all links {weights}", lambda: _joined(graph, Network(graph.users, **links))
        )
        graph = Network(graph.users, **joined)
    return with_attributes(workspace, dataset, graph)


def with_attributes(workspace: Base, dataset: str, graph: Network) -> Network:
    rows = users(workspace, dataset)
    if not rows["node"].equals(graph.users["node"]):  # someone wrote in between
        rows = graph.users.join(rows.drop("id"), on="node", how="left", maintain_order="left")
    return replace(graph, users=rows)


def _joined(follows: Network, others: Network) -> dict[str, Array]:
    """Each edge of either once. One that is no follow weighs 1."""

    def edges(graph: Network) -> pl.DataFrame:
        source = np.repeat(np.arange(graph.users.height, dtype=np.int32), np.diff(graph.starts))
        weight = np.ones(len(source), np.float32) if graph.weights is None else graph.weights
        return pl.DataFrame({"source": source, "target": graph.targets, "weight": weight})

    both = pl.concat([edges(follows), edges(others).join(edges(follows), on=["source", "target"], how="anti")])
    both = both.sort("source", "target")
    starts = np.searchsorted(both["source"], np.arange(follows.users.height + 1))
    weights = {} if follows.weights is None or not len(follows.targets) else {"weights": both["weight"].to_numpy()}
    return {"starts": starts, "targets": both["target"].to_numpy(), **weights}


def spreading(workspace: Base, dataset: str, posts_: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    """Who wrote or shared which post, as rows of the given tables, sorted by post with the author first."""

    def read() -> dict[str, pl.DataFrame]:
        return {"rows": pull.pull_spreading(workspace.db, posts(workspace, dataset)["node"].to_numpy())}

    return as_rows(workspace.cache.get(dataset, "spreading", read)["rows"], posts_, users)


def replying(workspace: Base, dataset: str, posts_: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    """For each comment, the `post` of its thread and the `user` who wrote it, as rows of the given tables."""
    found = threads(workspace, dataset)
    post = positions(found.posts["id"], posts_["id"])[found.comments["post"].to_numpy()]
    rows = pl.DataFrame({"post": post, "user": positions(found.comments["author"], users["id"])})
    return rows.filter(pl.col("post") >= 0, pl.col("user") >= 0)


def as_rows(rows: pl.DataFrame, posts_: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(post=positions(rows["post"], posts_["node"]), user=positions(rows["user"], users["node"]))
    return rows.filter(pl.col("post") >= 0, pl.col("user") >= 0).sort("post", ~pl.col("wrote"), "delay", "user")
