"""What a format is, and the steps that readers share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.values import Json
from fauxward.ingest.sink import TIMES, Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import cells, columns
from fauxward.ingest.tables.reader import FILE, LINE, Table
from fauxward.ingest.textfile import Broken

SHAPE_ERRORS = (KeyError, IndexError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Format:
    name: str
    matches: Callable[[Source], bool]
    read: Callable[[Source, Sink], None]
    by_path: bool = False  # the layout of the folders matters, so --format cannot force it on just any file


def json_format(name: str, is_record: Callable[[Json], Any], take: Callable[[Any, Sink], None]) -> Format:
    """A format of JSON objects, one a file, one a line, or in a list."""
    return Format(
        name,
        lambda source: any(is_record(record) for record in source.sample),
        lambda source, sink: take_all(source.records(), take, sink),
    )


def take_all(records: Iterator[tuple[int, Any]], take: Callable[[Any, Sink], None], sink: Sink) -> None:
    for sink.line, record in records:
        guarded(take, record, sink)


def guarded(take: Callable[[Any, Sink], Any], record: Any, sink: Sink) -> None:
    """Take one record, or reject it if it does not have the expected shape."""
    if isinstance(record, Broken):
        sink.reject(sink.line, record.reason, record.text)
        return
    try:
        take(record, sink)
    except SHAPE_ERRORS as error:
        reason = f"the field {error} is missing" if isinstance(error, KeyError) else f"unexpected shape: {error}"
        sink.reject(sink.line, reason, record)


def dig(value: Any, *keys: str) -> Any:
    """A nested field that may be absent."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def each(records: list[Any], key: str) -> list[Any]:
    """One field of many records."""
    return [record.get(key) if type(record) is dict else None for record in records]


def total(*counts: Any) -> int | None:
    """The sum of those counts that are known."""
    return sum(int(count) for count in counts if count is not None) if counts.count(None) < len(counts) else None


def counted(column: pl.Expr) -> pl.Expr:
    """A table's column of counts, as numbers."""
    return column.map_batches(lambda values: cells.numbers(values, whole=True), pl.Int64)


def all_links(table: Table) -> pl.Expr:
    """What all of a table's columns of links hold. One may have the short addresses, and another the full ones."""
    found = columns.find_all(table.header, columns.THREADS["links"])
    return pl.concat_str(pl.repeat("", pl.len()), *found, separator=" ", ignore_nulls=True)


def unescaped(text: str | None) -> str | None:
    """X and Reddit escape only these three, so anything else that looks like an entity is the author's own text."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if text and "&" in text else text


def header_of(source: Source) -> list[str]:
    return table.header if (table := source.table) and table.headed else []


def table_format(name: str, needs: Callable[[set[str]], Any], read: Callable[[Source, Table, Sink], None]) -> Format:
    """A format of tables that is known by its header."""

    def read_table(source: Source, sink: Sink) -> None:
        if not (table := source.table) or not needs(set(table.header)):
            raise InputError(f"{source.name} lacks the columns of the format {name}.")
        read(source, table, sink)

    return Format(name, lambda source: bool(needs(set(header_of(source)))), read_table)


Fields: TypeAlias = Mapping[str, str | pl.Expr]  # the column, or an expression, for each of our fields


def feed(kind: str, table: Table, fields: Fields, sink: Sink, where: pl.Expr | None = None) -> None:
    """Put a table's rows into the sink."""
    feed_several(table, sink, (kind, fields, where))


def feed_several(
    table: Table, sink: Sink, *parts: tuple[str, Fields, pl.Expr | None], skip: Mapping[str, pl.Expr] = {}
) -> None:
    """The same for a table that holds several kinds of record, in one pass. `skip` counts rows by reason."""

    def present(fields: Fields) -> Fields:
        return {
            field: column for field, column in fields.items() if not isinstance(column, str) or column in table.header
        }

    @cache
    def order() -> str:
        dated = [column for field, column in present(parts[0][1]).items() if field in TIMES]
        columns = (batch.select(column).to_series() for batch in table.batches() for column in dated)
        return sink.options.date_order or cells.date_order(columns)

    for batch in table.batches(sink.reject):
        for reason, test in skip.items():
            sink.skip(reason, batch.filter(test).height)
        for kind, fields, where in parts:
            rows = batch if where is None else batch.filter(where)
            sink.add(kind, rows.select(*(name for name in (LINE, FILE) if name in rows), **present(fields)), order)
