"""Plain tables of threads, edges, shares or users, known by the usual names of their columns."""

import re
from collections.abc import Callable, Mapping

import polars as pl

from fauxward.core.errors import InputError
from fauxward.ingest import columns
from fauxward.ingest.format import Format, feed, header_of
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import LINE, Table

INDEX = re.compile(r"_\d+|unnamed_\d+|index|level_0|index_level_0")
ITEM_FIELDS = {"parent_id": "parent", "thread_id": "thread", "group": "event"}


def _plain(
    name: str,
    usual: Mapping[str, str],
    required: tuple[str, ...],
    likely: Callable[[Source, dict[str, str]], bool],
    read: Callable[[Source, Table, dict[str, str], Sink], None],
) -> Format:
    def matches(source: Source) -> bool:
        found = columns.find(header_of(source), usual, source.options.map)
        return all(field in found for field in required) and likely(source, found)

    def read_table(source: Source, sink: Sink) -> None:
        table = source.table
        found = columns.find(header_of(source), usual, source.options.map)
        for field in required:
            if table is None or field not in found:
                raise InputError(f"{source.name} has no column for {field}. Name it with --map {field}=COLUMN.")
        assert table
        sink.mapped |= {field for field, column in source.options.map.items() if columns.tidy(column) in found.values()}
        read(source, table, found, sink)

    return Format(name, matches, read_table)


def _others(table: Table, found: dict[str, str]) -> list[str]:
    return [name for name in table.header if name not in found.values() and not INDEX.fullmatch(name)]


def _read_threads(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    if others := _others(table, found):
        settled = found.keys() | source.options.map.keys()
        linked = any(re.search("repl|parent|answer|respon", name) and "count" not in name for name in others)
        for field, unsure in (("text", True), ("parent_id", "thread_id" not in settled or linked)):
            if unsure and field not in settled:
                raise InputError(
                    f"{source.name} has no column that is known to hold {field}, and these unknown ones: "
                    f"{', '.join(others)}. Name it with --map {field}=COLUMN, or say there is none with --map {field}=."
                )
        sink.note(f"Columns left out, unless --map names them: {', '.join(others)}.")
    fields: dict[str, str | pl.Expr] = {ITEM_FIELDS.get(field, field): column for field, column in found.items()}
    if found.get("media") == "images":  # may be a count instead of addresses
        is_count = pl.col("images").str.contains(r"^\d+$")
        fields |= {"images": pl.when(is_count).then("images"), "media": pl.when(~is_count).then("images")}
    feed("items", table, fields, sink)


def _read_edges(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    fields: dict[str, str | pl.Expr] = dict(found)
    if fields.pop("type", None):  # Gephi's
        fields["mutual"] = pl.col(found["type"]).str.strip_chars().str.to_lowercase() == "undirected"
    if not sink.options.weights:
        fields.pop("weight", None)
    feed("follows", table, fields, sink)


def _read_users(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    attributes = {columns.attribute(name): name for name in _others(table, found)}
    if "label" in found and "label" not in source.options.map and _labels_are_names(table, found["label"]):
        found = {"name": found["label"]} | {field: column for field, column in found.items() if field != "label"}
        sink.note("The column label differs for every user, as in Gephi's tables, so it was read as their names.")
    feed("users", table, attributes | found, sink)


def _labels_are_names(table: Table, column: str) -> bool:
    labels = table.sample[column].drop_nulls()
    return len(labels) > 20 and labels.n_unique() > 0.9 * len(labels)


def _is_threads(source: Source, found: dict[str, str]) -> bool:
    return bool(found.keys() & {"text", "parent_id", "thread_id"})


def _is_shares(source: Source, found: dict[str, str]) -> bool:
    table = source.table
    return table is not None and not _others(table, found)


def _is_users(source: Source, found: dict[str, str]) -> bool:
    """Running text marks a table of posts whose columns have unknown names, which must not load as users."""
    table = source.table
    if table is None or found["id"] != "id":
        return True
    unknown = table.sample.drop(LINE, *found.values(), "description", "bio", "location", strict=False)
    return not any((cells.str.count_matches(r"\S\s+\S|\p{Han}{3}") > 1).sum() > len(cells) / 3 for cells in unknown)


THREADS = _plain("threads", columns.THREADS, ("id",), _is_threads, _read_threads)
EDGES = _plain(
    "edges", columns.EDGES, ("source", "target"), lambda source, _: "text" not in header_of(source), _read_edges
)
SHARES = _plain(
    "shares",
    columns.SHARES,
    ("user", "post"),
    _is_shares,
    lambda _, table, found, sink: feed("shares", table, found, sink),
)
USERS = _plain("users", columns.USERS, ("id",), _is_users, _read_users)
FORMATS = EDGES, SHARES, THREADS, USERS
