"""Which post or comment shows which image, why others could not be had, and the known images."""

import numpy as np
import polars as pl

from fauxward.core import schema
from fauxward.core.progress import track
from fauxward.core.tables import TIME, Array, columns_of
from fauxward.graphdb import library
from fauxward.graphdb.columns import as_parameters, find_nodes, properties, read_nodes, read_table
from fauxward.graphdb.cypher import EACH_NODE, nodes_of
from fauxward.graphdb.database import Database

c = pl.col
BATCH = 5000
KNOWN = columns_of((schema.Property("note"), *schema.PUBLISHED))  # what is said of a known image
ITEM = {
    "id": ("n.id", pl.String()),
    "is_post": ("n:Post", pl.Boolean()),
    "post": ("coalesce(n.thread, n.id)", pl.String()),
}
ADDRESS = {
    **ITEM,
    "node": ("id(n)", pl.Int64()),
    "address": ("address", pl.String()),
    "image": ("head([(n)-[:SHOWS {address: address}]->(m) | m.id])", pl.String()),
    "problem": (
        "head([k IN range(0, size(coalesce(n.failed_media, [])) - 1) "
        "WHERE n.failed_media[k] = address | n.failed_why[k]])",
        pl.String(),
    ),
    "passing": ("address IN n.retry_media", pl.Boolean()),
}
SIGHTING = {
    **ITEM,
    **properties("n", {"text": pl.String(), "created_at": TIME, "time_estimated": pl.Boolean()}),
    "author": ("head([(n)<-[:WROTE]-(u) | u.id])", pl.String()),
    "address": ("s.address", pl.String()),
    "image": ("m.id", pl.String()),
}
# An image whose address is no longer in `media` stays until all the new ones are had: it may be the only copy.
RECORD = """
UNWIND $items AS item MATCH (n) WHERE id(n) = item.node
WITH * WHERE n.id = item.id AND n.dataset = $dataset AND n.media IS NOT NULL
SET n.failed_media = item.failed_media, n.failed_why = item.failed_why, n.retry_media = item.retry_media
FOREACH (had IN item.had | MERGE (m:Image {fauxward: true, id: had.image})
    MERGE (n)-[:SHOWS {address: had.address}]->(m))
WITH n, item MATCH (n)-[s:SHOWS]->(m)
WHERE NOT {address: s.address, image: m.id} IN item.had AND (item.has_all OR s.address IN n.media)
DELETE s
"""


def addresses(db: Database, dataset: str, ids: pl.Series | None = None) -> pl.DataFrame:
    """A row for each address in the `media` of the posts and comments, or of those with the ids, with ADDRESS."""

    def nodes(label: str) -> Array:
        if ids is not None:
            return find_nodes(db, dataset, label, ids)["node"].to_numpy()
        found = db.value(f"{nodes_of(label)} AND n.media IS NOT NULL RETURN collect(id(n))", dataset=dataset)
        return np.array(found, np.int64)

    both = np.sort(np.concatenate([nodes(label) for label in schema.ITEMS]))
    rows = read_nodes(db, both, "UNWIND n.media AS address", ADDRESS, "addresses")
    return rows.unique(["node", "address"], maintain_order=True)


def record(db: Database, dataset: str, rows: pl.DataFrame) -> None:
    """Store what has become of `addresses`. The rows are all those of their posts and comments."""
    failed, had = c.problem.is_not_null(), c.image.is_not_null()
    items = rows.group_by("node", "id").agg(
        failed_media=c.address.filter(failed),
        failed_why=c.problem.filter(failed),
        retry_media=c.address.filter(failed & c.passing),
        had=pl.struct("address", "image").filter(had),
        has_all=had.all(),
    )
    lists = "failed_media", "failed_why", "retry_media"
    items = items.with_columns(pl.when(c(name).list.len() > 0).then(name) for name in lists)
    for batch in track([*items.iter_slices(BATCH)], "Storing images"):
        with db.write(dataset) as write:
            write.run(RECORD, items=batch.to_dicts())
            write.run("MATCH (d:FauxwardDataset {name: $dataset}) SET d.images = $revision")


def count_failed(db: Database, nodes: list[int]) -> int:
    """How many of these posts have an image that could not be had."""
    return int(db.value(f"{EACH_NODE} RETURN count(n.failed_media)", nodes=nodes))


def had_from(db: Database) -> pl.DataFrame:
    """The `image` that each `address` gave, in any dataset."""
    match = "MATCH (m:Image {fauxward: true})<-[s:SHOWS]-() WITH s.address AS address, min(m.id) AS image"
    return read_table(db, match, {name: (name, pl.String()) for name in ("address", "image")})


def revisions(db: Database) -> dict[str, int]:
    """For each dataset that has had images, the write that last gave it some."""
    found = db.read("MATCH (d:FauxwardDataset) WHERE d.images IS NOT NULL RETURN d.name, d.images ORDER BY d.name")
    return {record[0]: record[1] for record in found}


def sightings(db: Database, dataset: str) -> pl.DataFrame:
    """A row for each image that a post or comment shows, with SIGHTING."""
    match = "MATCH (:Image {fauxward: true})<-[:SHOWS]-(n {dataset: $dataset}) RETURN collect(DISTINCT id(n))"
    nodes = np.sort(np.array(db.value(match, dataset=dataset), np.int64))
    return read_nodes(db, nodes, "MATCH (n)-[s:SHOWS]->(m)", SIGHTING, "images").sort("id", "address")


def known(db: Database) -> pl.DataFrame:
    columns = {"image": ("m.id", pl.String()), **properties("m", KNOWN)}
    return read_table(db, "MATCH (m:Image {fauxward: true, known: true})", columns).sort("image")


def add_known(db: Database, rows: pl.DataFrame) -> None:
    """The rows have `image` and KNOWN."""
    for batch in rows.iter_slices(BATCH):
        entries, parameters = as_parameters(batch.select(*KNOWN))
        with library.editing(db, "pictures") as write:
            write.run(
                "UNWIND range(0, size($ids) - 1) AS i MERGE (m:Image {fauxward: true, id: $ids[i]}) "
                f"SET m += {{known: true, {', '.join(entries)}}}",
                ids=batch["image"].to_list(),
                **parameters,
            )


def drop_known(db: Database, ids: list[str]) -> None:
    with library.editing(db, "pictures") as write:
        write.run("UNWIND $ids AS id MATCH (m:Image {fauxward: true, id: id}) SET m = m {.fauxward, .id}", ids=ids)


def sweep(db: Database) -> list[str]:
    """Delete the images that nothing shows and are not known, and the pictures then empty. Returns those that stay."""
    for forsaken in (
        "MATCH (n:Image {fauxward: true}) WHERE n.known IS NULL AND NOT (n)<-[:SHOWS]-()",
        "MATCH (n:Picture {fauxward: true}) WHERE NOT (n)<-[:OF]-()",
    ):
        while db.value(f"{forsaken} RETURN true LIMIT 1"):
            with library.editing(db, "pictures") as write:
                write.run(f"{forsaken} WITH n LIMIT {BATCH} DETACH DELETE n")
    return list(db.value("MATCH (m:Image {fauxward: true}) RETURN collect(m.id)"))
