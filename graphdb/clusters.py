"""Each user's cluster, as a property of the user."""

import polars as pl

from fauxward.core.progress import track
from fauxward.core.values import Json
from fauxward.graphdb.columns import all_nodes, read_nodes
from fauxward.graphdb.cypher import EACH_NODE, EACH_SUBJECT, nodes_of
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.datasets import attribute_types

ANALYSIS = "clusters"
BATCH = 100_000
RUN = "(r:AnalysisRun {dataset: $dataset, analysis: $analysis})"


def property_of(db: Database, dataset: str) -> str:
    """Where the clusters are stored. Before the first run that is a property which no user has."""
    found = db.value(f"MATCH {RUN} RETURN r.property", dataset=dataset, analysis=ANALYSIS)
    return str(found or "found_cluster")


def _free_property(db: Database, dataset: str) -> str:
    """A `cluster` that came from a file, or was set through Cypher, is never overwritten."""
    if db.value(f"MATCH {RUN} RETURN true", dataset=dataset, analysis=ANALYSIS):
        return property_of(db, dataset)
    is_taken = db.value(f"{nodes_of('User')} AND n.cluster IS NOT NULL RETURN true LIMIT 1", dataset=dataset)
    return "found_cluster" if is_taken or "cluster" in attribute_types(db, dataset) else "cluster"


def stored(db: Database, dataset: str) -> pl.DataFrame:
    """The `user` and `cluster` of those who have one."""
    name = property_of(db, dataset)
    columns = {"user": ("n.id", pl.String()), "cluster": (f"n.{name}", pl.Int64())}
    return read_nodes(db, all_nodes(db, dataset, "User"), f"AND n.{name} IS NOT NULL", columns, "clusters")


def write(db: Database, dataset: str, rows: pl.DataFrame, run: Json) -> None:
    """The rows have `id`, `node` and `cluster`. Until the last batch, the run says that it is not whole."""
    name, batches = _free_property(db, dataset), [*rows.iter_slices(BATCH)] or [rows]
    for batch in track(batches, "Storing clusters"):
        with db.write(dataset) as write:
            write.run(
                f"{EACH_SUBJECT} SET n.{name} = $clusters[i]",
                nodes=batch["node"].to_list(),
                ids=batch["id"].to_list(),
                clusters=batch["cluster"].to_list(),
                kind="User",
            )
            write.renew(ANALYSIS, {"property": name} | (run if batch is batches[-1] else {"size": None}))


def make_way(db: Database, dataset: str) -> None:
    """Move the clusters aside, before a load gives users an attribute of that name."""
    if property_of(db, dataset) == "cluster":
        nodes = all_nodes(db, dataset, "User")
        for start in range(0, len(nodes), BATCH):
            with db.write(dataset) as write:
                moved = "AND n.cluster IS NOT NULL SET n.found_cluster = n.cluster REMOVE n.cluster"
                write.run(f"{EACH_NODE} {moved}", nodes=nodes[start : start + BATCH].tolist())
        with db.write(dataset) as write:
            write.renew(ANALYSIS, {"property": "found_cluster"})
