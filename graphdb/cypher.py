"""Cypher that several modules share, and that which follows from the schema."""

from collections.abc import Callable

from fauxward.core.schema import EDGES, NODES, Edge, Node

EACH_NODE = "UNWIND $nodes AS i MATCH (n) WHERE id(n) = i"  # by internal id
# Neo4j gives a deleted node's internal id to a new one, so a write by an id that was read earlier checks the key too.
EACH_SUBJECT = (
    "UNWIND range(0, size($nodes) - 1) AS i MATCH (n) WHERE id(n) = $nodes[i] "
    "WITH * WHERE n.id = $ids[i] AND n.dataset = $dataset AND $kind IN labels(n)"
)


def nodes_of(label: str, variable: str = "n") -> str:
    """Match a dataset's nodes. Without the test of `id`, Neo4j would scan every dataset rather than use the index."""
    return f"MATCH ({variable}:{label} {{dataset: $dataset}}) WHERE {variable}.id IS NOT NULL"


def labels_where(test: Callable[[Node], bool]) -> str:
    """As `A|B`."""
    return "|".join(each.label for each in NODES if test(each))


def types_where(test: Callable[[Edge], bool]) -> str:
    return "|".join(each.type for each in EDGES if test(each))


# Deletes the dataset's nodes that go with their last post, and have lost it, together with what is theirs.
FORSAKEN = " UNION ".join(
    f"{nodes_of(kind.label)} AND NOT (n)<--(:Post) "
    f"FOREACH (l IN [(n)-->(l:{labels_where(lambda node: node.erasure == 'with its subject')}) | l] | DETACH DELETE l) "
    "DETACH DELETE n"
    for kind in NODES
    if kind.erasure == "with its last post" and kind.scope == "dataset"
)


def _index(kind: Node) -> str:
    head = f"fauxward_{kind.label.removeprefix('Fauxward').lower()} IF NOT EXISTS FOR (n:{kind.label})"
    if kind.key:
        return f"CREATE CONSTRAINT {head} REQUIRE ({', '.join(f'n.{name}' for name in kind.key)}) IS UNIQUE"
    return f"CREATE INDEX {head} ON (n.{kind.index})"


CONSTRAINTS = [_index(kind) for kind in NODES if kind.key or kind.index]

# Neo4j commits a transaction of its own for each new name, which would look like someone else's write and
# drop the caches. So our names are made with the schema, by these procedures.
NAMES = {
    "createLabel": [kind.label for kind in NODES] + [kind.pending for kind in NODES if kind.whole],
    "createRelationshipType": [kind.type for kind in EDGES],
    "createProperty": sorted({each.name for kind in (*NODES, *EDGES) for each in kind.properties}),
}
