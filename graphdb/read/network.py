"""Pull users and the edges between them out of Neo4j."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fauxward.core.tables import PROFILE, TIME, Array, Network, positions
from fauxward.graphdb.columns import all_nodes, find_nodes, in_pages, read_nodes
from fauxward.graphdb.cypher import EACH_NODE
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.datasets import attribute_types
from fauxward.graphdb.read.stats import has_interactions
from fauxward.graphdb.read.stored import user_rows

c = pl.col
PAGE_EDGES = 400_000


def user_nodes(db: Database, dataset: str, ids: Sequence[str] | None = None) -> Array:
    if ids is None:
        return all_nodes(db, dataset, "User")
    return np.unique(find_nodes(db, dataset, "User", pl.Series(ids, dtype=pl.String))["node"])


def pull_users(db: Database, dataset: str, nodes: Array) -> pl.DataFrame:
    """Users with their profiles and attributes."""
    return user_rows(db, nodes, pl.Schema(dict(PROFILE) | attribute_types(db, dataset)))


def pull_network(db: Database, nodes: Array, *, weights: bool = False) -> Network:
    """The follows among these user nodes, whose internal ids are sorted. Of the users, only `id` and `node`."""
    integer = pl.Int64()
    columns = {"id": ("n.id", pl.String()), "node": ("i", integer), "out": ("COUNT { (n)-[:FOLLOWS]->() }", integer)}
    users = read_nodes(db, nodes, "", columns, "users")
    nodes, degrees = users["node"].to_numpy(), users["out"].to_numpy()
    row = np.full(int(nodes.max(initial=0)) + 2, -1, np.int32)  # the last entry stands for every node beyond ours
    row[nodes] = np.arange(len(nodes))
    weight = ", collect(coalesce(toFloatOrNull(r.weight), 1.0))" if weights else ""

    def read(page: list[int]) -> tuple[Array, ...]:
        # One list for the whole page, cut by the degrees; if a write got in between, the sources are read as well.
        sources = np.arange(*cuts[page[0] : page[0] + 2])
        match = f"{EACH_NODE} MATCH (n)-[r:FOLLOWS]->(m) RETURN collect(id(m)){weight}"
        found, counts = db.read(match, nodes=nodes[sources].tolist())[0], degrees[sources]
        if len(found[0]) != counts.sum():
            found = db.read(f"{match}, collect(i)", nodes=nodes[sources].tolist())[0]
            counts = np.bincount(row[np.array(found[-1], np.int64)] - sources[0], minlength=len(sources))
        targets = row.take(pl.Series(found[0], dtype=pl.Int64).to_numpy(), mode="clip")
        values = np.array(found[1], np.float32) if weights else np.empty(0, np.float32)
        if (inside := targets >= 0).all():
            return counts, targets, values
        counts = np.bincount(np.repeat(np.arange(len(sources)), counts)[inside], minlength=len(sources))
        return counts, targets[inside], values[inside] if weights else values

    total = np.cumsum(degrees + 4)
    cuts = np.searchsorted(total, np.arange(PAGE_EDGES, total[-1] if len(total) else 0, PAGE_EDGES))
    cuts = np.concatenate([[0], cuts, [len(nodes)]])
    pages = in_pages(read, np.arange(len(cuts) - 1), "follows", 1)
    counts, targets, values = (np.concatenate(parts) for parts in zip(*pages, strict=True))
    return Network(users.drop("out"), np.append(0, np.cumsum(counts)), targets, values if weights else None)


def neighbourhood(db: Database, nodes: Array, hops: int, fan_out: int) -> Array:
    """The nodes within `hops` follows in either direction, taking at most `fan_out` from each user."""
    frontier = reached = np.unique(nodes)
    more = "CALL (n) { MATCH (n)-[:FOLLOWS]-(m:User {dataset: n.dataset}) RETURN DISTINCT m LIMIT $cap }"
    for _ in range(hops):
        found = read_nodes(db, frontier, more, {"node": ("id(m)", pl.Int64())}, "neighbours", cap=fan_out)
        frontier = np.setdiff1d(found["node"], reached)
        reached = np.union1d(reached, frontier)
    return reached


def pull_spreading(db: Database, posts: Array) -> pl.DataFrame:
    """Who wrote or shared each post node: `post` and `user` as internal ids, `wrote`, and `delay` in seconds."""
    columns = {
        "post": ("i", pl.Int64()),
        "user": ("id(u)", pl.Int64()),
        "wrote": ("r:WROTE", pl.Boolean()),
        "delay": ("r.delay", pl.Int64()),
        "at": ("r.created_at", TIME),
        "posted": ("n.created_at", TIME),
    }
    rows = read_nodes(db, posts, "MATCH (n)<-[r:WROTE|SHARED]-(u:User)", columns, "shares")
    delay = pl.when(c.wrote).then(0).otherwise(pl.coalesce(c.delay, (c.at - c.posted).dt.total_seconds()))
    return rows.sort(~c.wrote).unique(["post", "user"], keep="first").select("post", "user", "wrote", delay=delay)


def pull_interactions(db: Database, dataset: str, users: pl.DataFrame) -> dict[str, Array]:
    """An edge from each user to the authors that they replied to or shared."""
    ends = {"source": ("i", pl.Int64()), "target": ("id(m)", pl.Int64())}
    paths = ("-[:WROTE]->()-[:REPLIES_TO]->()", "-[:SHARED]->()")
    nodes = users["node"].to_numpy()[: None if has_interactions(db, dataset) else 0]
    pairs = pl.concat(read_nodes(db, nodes, f"MATCH (n){p}<-[:WROTE]-(m)", ends, "interactions") for p in paths)
    pairs = pairs.with_columns(pl.Series(name, positions(pairs[name], users["node"])) for name in ends)
    pairs = pairs.filter(c.target >= 0, c.source != c.target).unique().sort("source", "target")
    starts = np.searchsorted(pairs["source"], np.arange(users.height + 1))
    return {"starts": starts, "targets": pairs["target"].to_numpy().astype(np.int32)}
