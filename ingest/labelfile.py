"""A table of people's labels."""

from pathlib import Path
from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.ingest import cells, columns, files
from fauxward.ingest.options import Options
from fauxward.ingest.sink import ROUNDED
from fauxward.ingest.source import Source
from fauxward.ingest.tables import LINE, open_table

USUAL = {
    "id": "id post_id user_id tweet_id",
    "class": "label class verdict",
    "by": "by labelled_by labeller reviewer annotator",
    "note": "note notes comment",
    "evidence": "evidence evidence_link link",
}


def read_labels(path: Path) -> pl.DataFrame:
    """The rows that have a class. One bad row refuses the whole table, since labels are too precious to drop."""

    def refuse(line: int, reason: str, _: Any = None) -> None:
        raise InputError(f"{path}, line {line}: {reason}. No label was added.")

    with files.reading(str(path)):
        table = open_table(Source(str(path), lambda: path.open("rb"), Options()))
        found = columns.find(table.header if table else [], USUAL, {})
        if not table or not {"id", "class"} <= found.keys():
            raise InputError(f"{path} needs the columns id and label, and may have by, note and evidence.")
        empty = pl.DataFrame(schema={LINE: pl.UInt32, **dict.fromkeys(USUAL, pl.String)})
        rows = pl.concat([empty, *(batch.select(LINE, **found) for batch in table.batches(refuse))], how="diagonal")
    ids, rounded = cells.ids(rows["id"])
    rows = rows.with_columns(ids, cells.classes(rows["class"]), rounded=rounded).drop_nulls("class")
    for line, id in rows.filter(pl.col("rounded") | pl.col("id").is_null()).select(LINE, "id").iter_rows():
        refuse(line, f"the id {ROUNDED if id else 'is missing'}")
    return rows.drop(LINE, "rounded")
