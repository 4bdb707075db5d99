"""GEXF and GraphML, for Gephi."""

from pathlib import Path

import networkx
import polars as pl

from fauxward.core.files import replacing

NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def write_graph(nodes: pl.DataFrame, edges: pl.DataFrame, path: Path) -> int:
    """In these formats `label` is a node's caption, so a label's class is written as `class`."""
    nodes, edges = (
        rows.with_columns(pl.col(pl.String).str.replace_all(NOT_IN_XML, "\ufffd")) for rows in (nodes, edges)
    )
    graph = networkx.DiGraph()
    for row in nodes.rename({"label": "class"}).iter_rows(named=True):
        graph.add_node(row.pop("id"), **{name: value for name, value in row.items() if value is not None})
    for row in edges.iter_rows(named=True):
        graph.add_edge(row.pop("source"), row.pop("target"), **row)
    with replacing(path) as draft:
        (networkx.write_gexf if path.suffix.lower() == ".gexf" else networkx.write_graphml)(graph, draft)
    return nodes.height
