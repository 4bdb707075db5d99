"""Write a table as the kind of file that its name asks for. No cell ever runs as a formula."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from fauxward.core.errors import InputError, unknown
from fauxward.core.files import replacing

KINDS = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")
SHEET_ROWS, SHEET_TEXT = 1_048_575, 32_767
FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
HARMLESS = r"^[-+@][\w.-]*$"  # with no bracket, bar or mark there is nothing to call


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in KINDS:
        raise unknown("kind of table", path.suffix, KINDS)


def write_table(table: pl.DataFrame, path: Path, *, exact_ids: bool = False) -> None:
    """With `exact_ids`, an id such as `-abc` is left as it is in a CSV file, so that it can be joined on."""
    check_table_path(path)
    with replacing(path) as draft:
        draft.write_bytes(table_bytes(table, path.suffix.lower(), exact_ids=exact_ids))


def table_bytes(table: pl.DataFrame, kind: str, *, exact_ids: bool = False) -> bytes:
    file = io.BytesIO()
    flat = table.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(" "))
    if kind == ".parquet":
        table.write_parquet(file)
    elif kind in (".json", ".jsonl"):
        (table.write_json if kind == ".json" else table.write_ndjson)(file)
    elif kind == ".xlsx":
        _write_sheet(flat, file)
    else:

        def defused(text: pl.Expr) -> pl.Expr:
            risky = text.str.contains(FORMULA) & ~(text.str.contains(HARMLESS) & exact_ids)
            return pl.when(risky).then("'" + text).otherwise(text)

        flat.columns = pl.select(defused(pl.lit(pl.Series(flat.columns, dtype=pl.String)))).to_series().to_list()
        flat = flat.with_columns(defused(pl.col(pl.String)).name.keep())
        flat.write_csv(file, separator="," if kind == ".csv" else "\t", quote_style="non_numeric")
    return file.getvalue()


def _write_sheet(table: pl.DataFrame, file: io.BytesIO) -> None:
    from xlsxwriter import Workbook

    if table.height > SHEET_ROWS:
        raise InputError(f"A workbook holds {SHEET_ROWS:,} rows, and this has {table.height:,}. Use .csv or .parquet.")
    table = table.with_columns(pl.selectors.datetime().dt.replace_time_zone(None))
    with Workbook(
        file, {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    ) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, column in enumerate(table):
            sheet.write_string(0, number, column.name)
            for row, value in enumerate(column, 1):
                if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15):
                    sheet.write_string(row, number, str(value)[:SHEET_TEXT])
                elif value is not None:
                    sheet.write(row, number, value)


def from_rows(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """A query's result as a table. A column of mixed or nested values becomes JSON text."""

    def series(name: str) -> pl.Series:
        values = [row[name] for row in rows]
        kinds = {type(value) for value in values} - {type(None)}
        if kinds in ({int}, {bool}, {str}, {float}, {int, float}):
            return pl.Series(name, values, pl.Float64 if float in kinds else None)
        texts = [value if value is None or isinstance(value, str) else orjson.dumps(value).decode() for value in values]
        return pl.Series(name, texts, pl.String)

    return pl.DataFrame([series(name) for name in columns])


def write_lines(lines: pl.Series, path: Path) -> int:
    with replacing(path) as draft:
        draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return len(lines)
