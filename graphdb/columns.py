"""Tables to and from Cypher as one list a column, which is many times faster over Bolt than one record a row."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fauxward.core.progress import track
from fauxward.core.tables import TEXTS, TIME, Array
from fauxward.graphdb.cypher import EACH_NODE, nodes_of
from fauxward.graphdb.database import Database

T = TypeVar("T")
PAGE = 25_000
CONNECTIONS = 3
MISSING = -(2**62)

# collect() drops nulls, so a missing value travels as a stand-in. The casts absorb what was written by hand.
WIRE: dict[pl.DataType, str] = {
    pl.String(): "coalesce(toStringOrNull({}), '')",
    pl.Int64(): f"coalesce(toIntegerOrNull({{}}), {MISSING})",
    pl.Float64(): "coalesce(toFloatOrNull({}), NaN)",
    pl.Boolean(): "coalesce({} = true, false)",
    TIME: f"coalesce(datetime({{}}).epochMillis, {MISSING})",
    TEXTS: "[] + coalesce({}, [])",
    pl.List(pl.Float64): "coalesce({}, [])",
}
Columns = Mapping[str, tuple[str, pl.DataType]]  # name: (Cypher expression, type)


def properties(variable: str, types: Mapping[str, pl.DataType]) -> dict[str, tuple[str, pl.DataType]]:
    return {name: (f"{variable}.{name}", kind) for name, kind in types.items()}


def read_table(db: Database, match: str, columns: Columns, /, **parameters: Any) -> pl.DataFrame:
    """Run `match` and return the given expressions of its rows."""
    lists = ", ".join(f"collect({WIRE[kind].format(code)}) AS `{name}`" for name, (code, kind) in columns.items())
    found = db.read(f"{match} RETURN {lists}", **parameters)[0]
    return pl.DataFrame([_series(name, found[name], kind) for name, (_, kind) in columns.items()])


def _lists(values: list[list[Any]], kind: pl.List) -> pl.Series:
    """Null for an empty one. Polars would take microseconds over each list, so they go in end to end."""
    row = np.repeat(np.arange(len(values)), np.fromiter(map(len, values), np.int64, len(values)))
    flat = pl.DataFrame(
        {"row": row, "value": pl.Series([*chain.from_iterable(values)], dtype=kind.inner, strict=False)}
    )
    rows = pl.DataFrame({"row": np.arange(len(values))})
    return rows.join(flat.group_by("row").agg("value"), on="row", how="left", maintain_order="left")["value"]


def _series(name: str, values: list[Any], kind: pl.DataType) -> pl.Series:
    if isinstance(kind, pl.List):
        return _lists(values, kind).alias(name)
    series = pl.Series(name, values, pl.Int64 if kind == TIME else kind, strict=False)
    if kind == pl.Float64:
        return series.fill_nan(None)
    if kind == pl.Boolean:
        return series
    present = series != ("" if kind == pl.String else MISSING)
    return pl.select(pl.when(present).then(series).cast(kind).alias(name)).to_series()


def ahead(work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """`work` of each item, in order. Several run at once, so that the server and we do not wait for each other."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        pending = (pool.submit(work, item) for item in items)
        started = deque(islice(pending, 2 * CONNECTIONS))  # no more, or a slow consumer would hold every result
        while started:
            yield started.popleft().result()
            started.extend(islice(pending, 1))


def in_pages(read: Callable[[list[Any]], T], keys: Array | pl.Series, what: str, size: int = PAGE) -> Iterator[T]:
    """`read` of each page of keys, in order."""
    starts = track(range(0, max(len(keys), 1), size), f"Reading {what}")
    return ahead(read, (pl.Series(keys[start : start + size]).to_list() for start in starts))


def read_nodes(db: Database, nodes: Array, more: str, columns: Columns, what: str, **parameters: Any) -> pl.DataFrame:
    """Columns of the nodes with these internal ids. The node is `n`, and `more` may match further."""
    match = f"{EACH_NODE} {more}"
    return pl.concat(in_pages(lambda page: read_table(db, match, columns, nodes=page, **parameters), nodes, what))


def all_nodes(db: Database, dataset: str, label: str) -> Array:
    """Internal ids, in the order of the store."""
    return np.sort(np.array(db.value(f"{nodes_of(label)} RETURN collect(id(n))", dataset=dataset), np.int64))


def find_nodes(db: Database, dataset: str, label: str, ids: pl.Series) -> pl.DataFrame:
    """The `id` and internal id, `node`, of those that exist."""
    match = f"UNWIND $ids AS key MATCH (n:{label} {{dataset: $dataset, id: key}})"
    columns = {"id": ("key", pl.String()), "node": ("id(n)", pl.Int64())}
    pages = in_pages(lambda page: read_table(db, match, columns, dataset=dataset, ids=page), ids, "stored ids")
    return pl.concat(pages)


def as_parameters(rows: pl.DataFrame) -> tuple[list[str], dict[str, list[Any]]]:
    """The `name: value` entries of a Cypher map for row `i`, and the parameters that they refer to."""
    entries: list[str] = []
    parameters = {}
    for column in rows:
        value = f"$column{len(entries)}[i]"
        if column.dtype == TIME:
            value = f"CASE WHEN {value} IS NOT NULL THEN datetime({{epochMillis: {value}, timezone: 'Z'}}) END"
        parameters[f"column{len(entries)}"] = (column.to_physical() if column.dtype == TIME else column).to_list()
        entries.append(f"`{column.name}`: {value}")
    return entries, parameters
