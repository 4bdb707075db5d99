"""Counts of what a dataset holds."""

from collections import Counter

from fauxward.core import schema
from fauxward.graphdb.cypher import nodes_of
from fauxward.graphdb.database import Database

ORPHANS = "sum(CASE WHEN n.placeholder THEN COUNT { (n)<-[:REPLIES_TO]-(c WHERE c.placeholder IS NULL) } ELSE 0 END)"


def count(db: Database, dataset: str) -> dict[str, int]:
    """All that the schema has counted. Placeholders are apart, and an orphan is a comment whose parent is one."""
    counts, placeholders = Counter[str](), Counter[str]()
    for kind in (kind for kind in schema.NODES if kind.counted_as):
        edges = [edge for edge in schema.EDGES if edge.counted_as and kind.label in edge.sources]
        sums = {edge.counted_as: f"sum(COUNT {{ (n)-[:{edge.type}]->() }})" for edge in edges}
        if schema.PLACEHOLDER in kind.properties:
            sums |= {"orphans": ORPHANS, f"placeholder_{kind.counted_as}": "count(n.placeholder)"}
        columns = "".join(f", {code} AS {name}" for name, code in sums.items())
        found = dict(db.read(f"{nodes_of(kind.label)} RETURN count(n) AS all{columns}", dataset=dataset)[0].items())
        counts[str(kind.counted_as)] = found.pop("all") - found.get(f"placeholder_{kind.counted_as}", 0)
        (placeholders if schema.PLACEHOLDER in kind.properties else counts).update(found)
    return {**counts, **placeholders}


def count_with_images(db: Database, dataset: str) -> dict[str, int]:
    """The same counts for the posts with an image, their comments, and the users who wrote or shared any of them."""
    found = db.read(
        f"""{nodes_of("Post", "p")} AND (p.images > 0 OR size(p.media) > 0)
        MATCH (p)<-[:REPLIES_TO*0..]-(n) WITH DISTINCT n WITH collect(n) AS items
        WITH items, COLLECT {{ UNWIND items AS n MATCH (n)<-[:WROTE|SHARED]-(u) RETURN DISTINCT u }} AS users
        RETURN size([n IN items WHERE n:Post]) AS posts,
            size([n IN items WHERE n:Comment AND n.placeholder IS NULL]) AS comments,
            size(users) AS users,
            COUNT {{ UNWIND users AS u MATCH (u)-[:FOLLOWS]->() }} AS follows,
            COUNT {{ UNWIND items AS n MATCH (n)<-[:SHARED]-() }} AS shares,
            COUNT {{ UNWIND items AS n MATCH (n {{placeholder: true}})<-[:REPLIES_TO]-(c WHERE c.placeholder IS NULL) }}
                AS orphans,
            0 AS placeholder_posts,
            size([n IN items WHERE n.placeholder]) AS placeholder_comments""",
        dataset=dataset,
    )
    return dict(found[0].items())


def authors_in_graph(db: Database, dataset: str) -> tuple[int, int]:
    """How many of the posts' authors follow or are followed, and how many authors there are."""
    inside, authors = db.read(
        f"{nodes_of('Post')} MATCH (n)<-[:WROTE]-(u) WITH DISTINCT u "
        "RETURN count(CASE WHEN EXISTS { (u)-[:FOLLOWS]-() } THEN 1 END), count(u)",
        dataset=dataset,
    )[0]
    return inside, authors


def has_interactions(db: Database, dataset: str) -> bool:
    """Whether anything was replied to or shared."""
    query = f"{nodes_of('Post')} AND EXISTS {{ (n)<-[:REPLIES_TO|SHARED]-() }} RETURN true LIMIT 1"
    return bool(db.value(query, dataset=dataset))


def post_ids(db: Database, dataset: str) -> list[str]:
    return list(db.value(f"{nodes_of('Post')} RETURN collect(n.id)", dataset=dataset))
