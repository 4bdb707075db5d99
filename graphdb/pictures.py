"""Pictures, which all datasets share. An image keeps its picture unless a person moves it."""

import polars as pl

from fauxward.graphdb import library
from fauxward.graphdb.columns import read_table
from fauxward.graphdb.database import Database

PREFIX = "picture-"  # with which every picture's id begins
PLACED = {
    "image": ("m.id", pl.String()),
    "picture": ("k.id", pl.String()),
    "kind": ("k.kind", pl.String()),
    "ignored": ("toInteger(k.ignored)", pl.Int64()),
}


def placed(db: Database) -> pl.DataFrame:
    """A row for each image that has a picture. `ignored` is null unless a person has said."""
    rows = read_table(db, "MATCH (m:Image {fauxward: true})-[:OF]->(k:Picture)", PLACED)
    return rows.cast({"ignored": pl.Boolean}).sort("image")


def unplaced(db: Database) -> list[str]:
    return sorted(db.value("MATCH (m:Image {fauxward: true}) WHERE NOT (m)-[:OF]->() RETURN collect(m.id)"))


def heir(db: Database, id: str) -> str | None:
    """The picture with this id, or that into which it was merged."""
    found: str | None = db.value("MATCH (k:Picture {fauxward: true, id: $id}) RETURN k.id", id=id)
    return found or db.value("MATCH (k:Picture {fauxward: true}) WHERE $id IN k.merged RETURN k.id", id=id)


def place(db: Database, rows: pl.DataFrame, by: str | None = None) -> None:
    """Move each `image` into its `picture`, which is made with its `kind` if it is new."""
    with library.editing(db, "pictures") as write:
        write.run(
            "UNWIND $rows AS row MATCH (m:Image {fauxward: true, id: row.image}) "
            "FOREACH (old IN [(m)-[old:OF]->() | old] | DELETE old) "
            "MERGE (k:Picture {fauxward: true, id: row.picture}) ON CREATE SET k.kind = row.kind "
            "CREATE (m)-[:OF {by: $by}]->(k)",
            rows=rows.select("image", "picture", "kind").to_dicts(),
            by=by,
        )


def absorb(db: Database, picture: str, others: list[str], by: str) -> None:
    with library.editing(db, "pictures") as write:
        for other in others:
            write.run(
                "MATCH (k:Picture {fauxward: true, id: $picture}), (o:Picture {fauxward: true, id: $other}) "
                "SET k.merged = coalesce(k.merged, []) + coalesce(o.merged, []) + o.id "
                "FOREACH (m IN [(m)-[:OF]->(o) | m] | CREATE (m)-[:OF {by: $by}]->(k)) DETACH DELETE o",
                picture=picture,
                other=other,
                by=by,
            )


def ignore(db: Database, picture: str, *, ignored: bool) -> None:
    with library.editing(db, "pictures") as write:
        write.run(
            "MATCH (k:Picture {fauxward: true, id: $picture}) SET k.ignored = $ignored",
            picture=picture,
            ignored=ignored,
        )
