"""Write a plan as the CSV files of Neo4j's offline import, in which a node's key becomes its internal id."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from fauxward.core.progress import progress
from fauxward.core.tables import TEXTS, TIME
from fauxward.graphdb.write.plan import Edges, Plan

c = pl.col
SEPARATOR = "\x1f"  # between the values of a list
TYPES = {pl.Int64(): "long", pl.Float64(): "double", pl.Boolean(): "boolean", TIME: "datetime", TEXTS: "string[]"}
DATETIME = "%Y-%m-%dT%H:%M:%S%.3fZ"
ENDS = {"source": ":START_ID", "target": ":END_ID"}


def write_files(folder: Path, dataset: str, plan: Plan) -> tuple[list[str], list[int]]:
    """Returns the import's arguments, and the number of distinct edges in each of `plan.edges`."""
    folder.mkdir()
    arguments = ["--id-type=actual", "--array-delimiter=U+001F", "--multiline-fields=true"]
    arguments += [f"--read-buffer-size={_buffer(plan)}", f"--report-file={folder / 'report'}"]

    def put(kind: str, name: str, parts: Iterable[pl.DataFrame], special: dict[str, str]) -> None:
        with (path := folder / f"{len(arguments)}.csv").open("wb") as file:
            for part in (part for part in parts if part.height):
                _typed(part, special).write_csv(
                    file, include_header=not file.tell(), quote_style="non_numeric", datetime_format=DATETIME
                )
                advance(part.height)
            if file.tell():
                arguments.append(f"--{kind}={name}={path}")

    counts: Counter[str] = Counter()

    def counted(edges: Edges) -> Iterator[pl.DataFrame]:
        """The mirror of a mutual edge is written, but is no record."""
        for part in edges.parts():
            counts[edges.type] += part.height - int(part["mirror"].sum())
            yield part.drop("mirror")

    with progress("Preparing the import", sum(plan.size)) as advance:
        for nodes in plan.new:
            values = nodes.rows.select("key", *(name for name in nodes.properties if nodes.rows[name].count()))
            stamp = {"revision": pl.lit(0, pl.Int64)} if nodes.label == "Post" else {}
            put("nodes", nodes.label, [values.with_columns(dataset=pl.lit(dataset), **stamp)], {"key": ":ID"})
            for link in nodes.links:
                put("relationships", link.type, [link.edges(nodes.rows)], ENDS)
        for edges in plan.edges:
            put("relationships", edges.type, counted(edges), ENDS)
    plan.node = np.arange(len(plan.node))
    return arguments, [counts[edges.type] for edges in plan.edges]


def _buffer(plan: Plan) -> int:
    """It must hold the longest row, with its quotes doubled. A larger one can double the import's time."""
    texts, lists = c(pl.String).str.len_bytes(), c(TEXTS).list.join(SEPARATOR).str.len_bytes()
    tables = (each.rows.select(each.properties) for each in plan.new)
    longest = max(rows.select(pl.sum_horizontal(texts.max(), lists.max())).item() for rows in tables)
    return 2**20 + 2 * int(longest)


def _typed(rows: pl.DataFrame, special: dict[str, str]) -> pl.DataFrame:
    def column(name: str, kind: pl.DataType) -> pl.Expr:
        values = c(name).list.join(SEPARATOR) if kind == TEXTS else c(name)
        return values.alias(special.get(name) or f"{name}:{TYPES.get(kind, 'string')}")

    return rows.select(column(name, kind) for name, kind in rows.schema.items())
