"""Tables to and from Cypher as one list a column, which is many times faster over Bolt than one record a row."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fauxward.core.progress import progress
from fauxward.core.tables import TEXTS, TIME, Array
from fauxward.graphdb import schema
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


def _series(name: str, values: list[Any], kind: pl.DataType) -> pl.Series:
    series = pl.Series(name, values, pl.Int64 if kind == TIME else kind, strict=False)
    if kind == pl.Float64:
        return series.fill_nan(None)
    if kind == pl.Boolean:
        return series
    present = series.list.len() > 0 if kind.is_nested() else series != ("" if kind == pl.String else MISSING)
    return pl.select(pl.when(present).then(series).cast(kind).alias(name)).to_series()


def in_pages(read: Callable[[list[Any]], T], keys: Array | pl.Series, what: str, size: int = PAGE) -> Iterator[T]:
    """`read` of each page of keys, in order. Several run at once, so that the server works while we decode."""
    starts = range(0, max(len(keys), 1), size)
    with progress(f"Reading {what}", len(starts)) as advance, ThreadPoolExecutor(CONNECTIONS) as pool:
        pending = (pool.submit(read, pl.Series(keys[start : start + size]).to_list()) for start in starts)
        ahead = deque(islice(pending, 2 * CONNECTIONS))  # no further, or a slow consumer would hold every page
        while ahead:
            yield ahead.popleft().result()
            ahead.extend(islice(pending, 1))
            advance(1)


def read_nodes(db: Database, nodes: Array, more: str, columns: Columns, what: str, **parameters: Any) -> pl.DataFrame:
    """Columns of the nodes with these internal ids. The node is `n`, and `more` may match further."""
    match = f"{schema.EACH_NODE} {more}"
    return pl.concat(in_pages(lambda page: read_table(db, match, columns, nodes=page, **parameters), nodes, what))


def all_nodes(db: Database, dataset: str, label: str) -> Array:
    """Internal ids, in the order of the store."""
    return np.sort(np.array(db.value(f"{schema.nodes(label)} RETURN collect(id(n))", dataset=dataset), np.int64))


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
