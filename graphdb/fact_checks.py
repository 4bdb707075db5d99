"""Fact-checks, which all datasets share."""

from collections.abc import Sequence

import polars as pl

from fauxward.core import schema
from fauxward.core.progress import track
from fauxward.core.tables import columns_of
from fauxward.graphdb import library
from fauxward.graphdb.columns import as_parameters, properties, read_table
from fauxward.graphdb.database import Database

BATCH = 10_000
COLUMNS = columns_of(each for each in schema.FACT_CHECK.properties if each != schema.OURS)


def stored(db: Database, ids: Sequence[str] | None = None) -> pl.DataFrame:
    match = (
        "MATCH (f:FactCheck {fauxward: true})"
        if ids is None
        else "UNWIND $ids AS id MATCH (f:FactCheck {fauxward: true, id: id})"
    )
    return read_table(db, match, properties("f", COLUMNS), ids=sorted(set(ids or ()))).sort("id")


def count(db: Database) -> int:
    return int(db.value("MATCH (f:FactCheck {fauxward: true}) RETURN count(f)"))


def write(db: Database, rows: pl.DataFrame) -> None:
    for batch in track([*rows.iter_slices(BATCH)], "Storing fact-checks"):
        entries, parameters = as_parameters(batch.select(*COLUMNS))
        with library.editing(db, "fact-checks") as write:
            write.run(
                f"UNWIND range(0, size($ids) - 1) AS i MERGE (f:FactCheck {{fauxward: true, id: $ids[i]}}) "
                f"SET f += {{{', '.join(entries)}}}",
                ids=batch["id"].to_list(),
                **parameters,
            )


def drop(db: Database, ids: list[str]) -> None:
    """Their matches go first and in batches, since every post may have one."""
    edges = "UNWIND $ids AS id MATCH (:FactCheck {fauxward: true, id: id})<-[r]-()"
    while db.value(f"{edges} RETURN true LIMIT 1", ids=ids):
        with library.editing(db, "fact-checks") as write:
            write.run(f"{edges} WITH r LIMIT {10 * BATCH} DELETE r", ids=ids)
    with library.editing(db, "fact-checks") as write:
        write.run("UNWIND $ids AS id MATCH (f:FactCheck {fauxward: true, id: id}) DETACH DELETE f", ids=ids)
