"""A table of people's labels: someone's spreadsheet, or our own export of labels."""

from pathlib import Path
from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.tables import conform
from fauxward.ingest import files
from fauxward.ingest.options import Options
from fauxward.ingest.sink import ROUNDED
from fauxward.ingest.source import Source
from fauxward.ingest.tables import cells, columns
from fauxward.ingest.tables.reader import LINE, open_table

c = pl.col
USUAL = {
    "id": "id post_id user_id tweet_id",
    "class": "label class verdict",
    "by": "by labelled_by labeller reviewer annotator",
    "note": "note notes comment",
    "evidence": "evidence evidence_link link",
    "target": "target",
    "of": "of",
}
EXPORTED = {"source": "source", "at": "at", "undone": "undone"}  # read only where all of them are there
COPIED = {"claim": "claim", "in_force": "in_force"}  # what an export says of a claim's label on a post
DEFUSED = r"^'(\s*[=+\-@＝＋－＠])"  # what an export puts before a cell that a spreadsheet would run


def read_labels(path: Path, encoding: str) -> pl.DataFrame:
    """The rows that have a class and were not undone, with the columns of USUAL, `source`, `at` and `claim`.

    One bad row refuses the whole table, since labels are too precious to drop.
    """

    def refuse(line: int, reason: str, _: Any = None) -> None:
        raise InputError(f"{path}, line {line}: {reason}. No label was added.")

    with files.reading(str(path)):
        table = open_table(Source(str(path), lambda: path.open("rb"), Options(encoding=encoding)))
        header = table.header if table else []
        found = columns.find(header, USUAL | (EXPORTED | COPIED if set(EXPORTED) <= set(header) else {}), {})
        if not table or not {"id", "class"} <= found.keys():
            raise InputError(f"{path} needs the columns id and label, and may have by, note, evidence and target.")
        rows = conform(table.whole(found, refuse), pl.Schema(dict.fromkeys(USUAL | EXPORTED | COPIED, pl.String())))
    rows = rows.with_columns(c(pl.String).str.replace(DEFUSED, "$1").str.strip_chars().replace("", None))
    ids, rounded = cells.ids(rows["id"])
    rows = rows.with_columns(ids, cells.classes(rows["class"]), c("of", "source").str.to_lowercase(), rounded=rounded)
    rows = rows.drop_nulls("class").filter(~_is_true(c.undone), c.source.ne_missing("claim") | _is_true(c.in_force))
    for line, id in rows.filter(c.rounded | c.id.is_null()).select(LINE, "id").iter_rows():
        refuse(line, f"the id {ROUNDED if id else 'is missing'}")
    for line, of in rows.filter(~c.of.is_in(["post", "user"])).select(LINE, "of").iter_rows():
        refuse(line, f"'of' is post or user, not '{of}'")
    source = pl.when(c.source.is_in(["file", "claim"])).then(pl.lit("file")).otherwise(pl.lit("person"))
    return rows.with_columns(cells.times(rows["at"]), source=source).drop(LINE, "rounded", "undone", "in_force")


def _is_true(cell: pl.Expr) -> pl.Expr:
    return cell.str.to_lowercase().is_in(["true", "1"]).fill_null(False)
