"""Pull who shared what, and when."""

import polars as pl

from fauxward.core.tables import TIME
from fauxward.graphdb.columns import all_nodes, read_nodes
from fauxward.graphdb.database import Database

COLUMNS = {
    "user": ("n.id", pl.String()),
    "post": ("p.id", pl.String()),
    "created_at": ("r.created_at", TIME),
    "delay": ("r.delay", pl.Int64()),
    "posted": ("CASE WHEN r.created_at IS NULL AND p.time_estimated IS NULL THEN p.created_at END", TIME),
}


def pull_shares(db: Database, dataset: str) -> pl.DataFrame:
    """`user`, `post` (which may be a comment) and `at`: the share's own time, or its delay after an exact one."""
    if not db.value("MATCH ()-[r:SHARED]->() RETURN count(r)"):
        return pl.DataFrame(schema={"user": pl.String, "post": pl.String, "at": TIME})
    rows = read_nodes(db, all_nodes(db, dataset, "User"), "MATCH (n)-[r:SHARED]->(p)", COLUMNS, "shares")
    at = pl.coalesce("created_at", pl.col("posted") + pl.duration(seconds="delay", time_unit="ms"))
    return rows.select("user", "post", at=at)
