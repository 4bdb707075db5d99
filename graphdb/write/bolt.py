"""Write a plan over Bolt. Each batch leaves a whole graph, so running an interrupted load again finishes it."""

from collections.abc import Callable

import numpy as np
import polars as pl

from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.core.values import Arguments
from fauxward.graphdb import clusters, erasure
from fauxward.graphdb.columns import as_parameters, properties, read_nodes
from fauxward.graphdb.cypher import EACH_NODE, types_where
from fauxward.graphdb.database import Database, Write
from fauxward.graphdb.write.plan import Edges, Nodes, Plan

c = pl.col
BATCH = 20_000
BATCH_VALUES = 400_000
EACH = "UNWIND range(0, $count - 1) AS i"
RELABEL = {  # a placeholder post may turn out to be a comment, and the other way round
    "Comment": "REMOVE n:Post, n.revision SET n:Comment",
    "Post": "REMOVE n:Comment, n.thread SET n:Post",
}
INCIDENTAL = types_where(lambda edge: edge.origin == "derived" or edge.type == "REPLIES_TO")


def write_plan(db: Database, dataset: str, plan: Plan) -> list[int]:
    """Returns how many edges of each of `plan.edges` were new or changed."""
    was_stored, vacated = plan.node >= 0, []
    with progress("Writing to Neo4j", sum(plan.size)) as advance:
        # Users go in the order of their index. Changes go deepest first: until a moved comment itself is written,
        # a rerun still finds what is under it.
        new = [(each, each.rows if each.links else each.rows.sort("id"), _create) for each in plan.new]
        for nodes, rows, put in new + [(each, each.rows.reverse(), _update) for each in plan.changed]:
            for batch in rows.iter_slices(min(BATCH, BATCH_VALUES // len(nodes.properties))):
                with db.write(dataset) as write:
                    vacated += _unlink(write, nodes, batch, plan.node) if put is _update else []
                    put(write, nodes, batch, plan.node)
                    for link in nodes.links:
                        _connect(write, link.type, link.edges(batch), plan.node)
                    write.stamp(plan.node[batch["thread_key"].unique()].tolist() if "thread_key" in batch else None)
                advance(batch.height)
        written = [_write_edges(db, dataset, edges, plan.node, was_stored, advance) for edges in plan.edges]
    _drop_unused(db, dataset, sorted(set(vacated)))
    return written


def _values(nodes: Nodes, rows: pl.DataFrame, *, keep_nulls: bool) -> tuple[list[str], str, Arguments]:
    """Map entries for row `i`, a clause that sets a wide table's attributes, and the parameters of both."""
    values = rows.select(name for name in nodes.properties if keep_nulls or rows[name].count())
    if values.width < 50:
        entries, parameters = as_parameters(values)
        return entries, "", {"count": rows.height, **parameters}
    entries, parameters = as_parameters(values.select(pl.selectors.datetime(), "id"))
    rest = values.drop(pl.selectors.datetime()).to_dicts()
    return entries, "SET n += $rest[i]", {"count": rows.height, "rest": rest, **parameters}


def _create(write: Write, nodes: Nodes, rows: pl.DataFrame, node: Array) -> None:
    entries, rest, parameters = _values(nodes, rows, keep_nulls=False)
    create = f"{EACH} CREATE (n:{nodes.label} {{dataset: $dataset, {', '.join(entries)}}}) {rest}"
    node[rows["key"]] = write.run(f"{create} RETURN collect(id(n))", **parameters)[0][0]


def _update(write: Write, nodes: Nodes, rows: pl.DataFrame, node: Array) -> None:
    entries, rest, parameters = _values(nodes, rows, keep_nulls=True)
    change = f"SET n += {{{', '.join(entries)}}} {rest} {RELABEL.get(nodes.label, '')}"
    write.run(f"{EACH} MATCH (n) WHERE id(n) = $nodes[i] {change}", nodes=node[rows["key"]].tolist(), **parameters)


def _unlink(write: Write, nodes: Nodes, rows: pl.DataFrame, node: Array) -> list[int]:
    """Before nodes change: take away the parents and authors that they lose, and return those.

    The threads that they leave, or that show a changed user's name, are stamped.
    """

    def run(cypher: str, keys: pl.Series) -> list[int]:
        found: list[int] = write.run(f"{EACH_NODE} {cypher}", nodes=node[keys].tolist())[0][0]
        return found

    if nodes.label == "User":
        write.stamp(run("MATCH (n)-[:WROTE]->(p:Post) RETURN collect(id(p))", rows.filter("renamed")["key"]))
        return []
    moved = (rows if nodes.label == "Post" else rows.filter(c.parent_key >= 0))["key"]
    left = run("MATCH (p:Post {dataset: $dataset, id: n.thread}) RETURN collect(DISTINCT id(p))", moved)
    write.stamp(left)
    parents = run("MATCH (n)-[r:REPLIES_TO]->(p) DELETE r RETURN collect(id(p))", moved)
    authors = run("MATCH (n)<-[r:WROTE]-(u) DELETE r RETURN collect(id(u))", rows.filter("reassigned")["key"])
    return left + parents + authors


def _drop_unused(db: Database, dataset: str, nodes: list[int]) -> None:
    """Delete those of the placeholders and former authors of which nothing is known any more."""
    cluster = clusters.property_of(db, dataset)
    unused = (
        f"{EACH_NODE} AND n.dataset = $dataset "
        f"AND (n.placeholder OR n:User AND all(key IN keys(n) WHERE key IN ['dataset', 'id', '{cluster}'])) "
        f"AND NOT (n)<--() AND NOT (n)-[:!({INCIDENTAL})]->() RETURN collect(id(n))"
    )
    while nodes and (found := db.value(unused, nodes=nodes, dataset=dataset)):
        threads = db.value(f"{EACH_NODE} WITH n AS w {erasure.THREAD_OF}", nodes=found, dataset=dataset)
        erasure.delete(db, dataset, found)
        with db.write(dataset) as write:
            write.stamp(threads)
        nodes = sorted({*nodes, *threads} - set(found))


def _connect(write: Write, kind: str, edges: pl.DataFrame, node: Array) -> None:
    if edges.height:
        entries, parameters = as_parameters(edges.drop("source", "target"))
        write.run(
            f"{EACH} MATCH (a) WHERE id(a) = $sources[i] WITH a, i MATCH (b) WHERE id(b) = $targets[i] "
            f"CREATE (a)-[:{kind} {{{', '.join(entries)}}}]->(b)",
            count=edges.height,
            sources=node[edges["source"]].tolist(),
            targets=node[edges["target"]].tolist(),
            **parameters,
        )


def _write_edges(
    db: Database, dataset: str, edges: Edges, node: Array, was_stored: Array, advance: Callable[[float], None]
) -> int:
    written = 0
    for part in edges.parts():
        types = part.drop("source", "target", "mirror").schema
        sources = np.unique(part["source"])
        ends = {name: (f"id({v})", pl.Int64()) for name, v in (("a", "n"), ("b", "m"), ("edge", "r"))}
        match = f"MATCH (n)-[r:{edges.type}]->(m)"
        stored = read_nodes(db, node[sources[was_stored[sources]]], match, ends | properties("r", types), "edges")
        both = part.with_columns(a=node[part["source"]], b=node[part["target"]]).join(
            stored.unique(["a", "b"]), on=["a", "b"], how="left", suffix="_before", maintain_order="left"
        )
        differs = (c(name).is_not_null() & c(name).ne_missing(c(f"{name}_before")) for name in types)
        both = both.filter(pl.any_horizontal(c.edge.is_null(), *differs))
        both = both.with_columns(pl.coalesce(name, f"{name}_before") for name in types)
        for batch in both.iter_slices(BATCH):
            with db.write(dataset) as write:
                _connect(write, edges.type, batch.filter(c.edge.is_null()).select("source", "target", *types), node)
                if (old := batch.drop_nulls("edge")).height:
                    entries, parameters = as_parameters(old.select(*types))
                    change = f"{EACH} MATCH ()-[r]->() WHERE id(r) = $edges[i] SET r += {{{', '.join(entries)}}}"
                    write.run(change, count=old.height, edges=old["edge"].to_list(), **parameters)
                write.stamp(node[batch["target"].unique()].tolist() if edges.type == "SHARED" else None)
            advance(batch.height)
        written += both.height - int(both["mirror"].sum())
    return written
