"""What loads have recorded about a dataset."""

import json

import polars as pl

from fauxward.graphdb.database import Database


def attribute_types(db: Database, dataset: str) -> dict[str, pl.DataType]:
    """The users' attributes that loads have stored, with their Polars types."""
    text = db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.attributes", dataset=dataset)
    kinds = {str(kind): kind for kind in (pl.Int64(), pl.Float64(), pl.Boolean(), pl.String())}
    return {name: kinds[kind] for name, kind in json.loads(text or "{}").items()}


def label_columns(db: Database, dataset: str) -> list[str]:
    """The users' attributes whose column a load has taken as their label."""
    return list(db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.label_columns", dataset=dataset) or ())


def is_numbered_apart(db: Database, dataset: str) -> bool:
    return bool(db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.numbered_apart", dataset=dataset))


def earlier_readings(db: Database, dataset: str, digests: list[str]) -> dict[str, tuple[str, bool]]:
    """By SHA-256, how those of the inputs that were loaded before were read, and whether they had clashes."""
    found = db.read(
        "MATCH (l:FauxwardLoad {dataset: $dataset}) WHERE l.sha256 IN $digests AND l.reading IS NOT NULL "
        "RETURN l.sha256, l.reading, l.clashes",
        dataset=dataset,
        digests=digests,
    )
    return {digest: (reading, clashes) for digest, reading, clashes in found}


def before_load(db: Database, dataset: str) -> int | None:
    """The dataset's revision before its latest load; None after its first."""
    revision: int | None = db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.before_load", dataset=dataset)
    return revision


def inputs(db: Database, dataset: str) -> list[dict[str, str]]:
    """The name, SHA-256 and time of each input that changed the dataset."""
    query = "MATCH (l:FauxwardLoad {dataset: $dataset}) RETURN l {.name, .sha256, at: toString(l.at)} ORDER BY l.at"
    return [row[0] for row in db.read(query, dataset=dataset)]
