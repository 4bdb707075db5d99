"""What is known of one user, for the analyst's eye."""

import polars as pl

from fauxward.core.results.review import Profile
from fauxward.graphdb.columns import read_table
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.query import plain

USER = "MATCH (n) WHERE id(n) = $node"
ACTS = {  # kept apart, because someone who replies to a false post is often its debunker
    "wrote": "MATCH (n)-[:WROTE]->(p:Post)",
    "shared": "MATCH (n)-[:SHARED]->(p:Post)",
    "replied to": "MATCH (n)-[:WROTE]->(c:Comment) MATCH (p:Post {dataset: n.dataset, id: c.thread})",
}


def profile(db: Database, node: int) -> Profile:
    found = db.read(
        f"{USER} RETURN properties(n), COUNT {{ (n)-[:FOLLOWS]->() }}, COUNT {{ (n)<-[:FOLLOWS]-() }}", node=node
    )[0]
    return {"properties": plain(found[0]), "follows": found[1], "followers": found[2]}


def activity(db: Database, node: int, target: str | None) -> pl.DataFrame:
    """A row for each `act` and post, with the post's label."""
    text = pl.String()
    columns = {
        "id": ("p.id", text),
        "text": ("left(p.text, 200)", text),
        "label": ("head([(p)-[:LABELLED]->(l:Label {target: $target}) | l.class])", text),
    }
    return pl.concat(
        read_table(db, f"{USER} {match} WITH DISTINCT p", columns, node=node, target=target).with_columns(
            act=pl.lit(act)
        )
        for act, match in ACTS.items()
    )


def neighbours(db: Database, dataset: str, ids: list[str], most: int) -> pl.DataFrame:
    """Up to `most` follows each way of each user: source, target, and the other user's id, name and label."""
    text = pl.String()
    columns = {
        "source": ("startNode(r).id", text),
        "target": ("endNode(r).id", text),
        "id": ("m.id", text),
        "name": ("m.name", text),
        "label": ("head([(m)-[:LABELLED]->(l:Label) | l.class])", text),
    }
    match = """UNWIND $ids AS key MATCH (n:User {dataset: $dataset, id: key})
    CALL (n) { MATCH (n)-[r:FOLLOWS]->(m) RETURN r, m LIMIT $most UNION ALL MATCH (n)<-[r:FOLLOWS]-(m)
    RETURN r, m LIMIT $most }"""
    return read_table(db, match, columns, dataset=dataset, ids=ids, most=most)


def sharers(db: Database, post: int, most: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A post's author and its earliest sharers, and the follows among them."""
    text = pl.String()
    users = read_table(
        db,
        f"{USER} MATCH (n)<-[r:WROTE|SHARED]-(u) WITH u, r ORDER BY r:SHARED, r.delay, r.created_at LIMIT $most",
        {
            "id": ("u.id", text),
            "name": ("u.name", text),
            "node": ("id(u)", pl.Int64()),
            "wrote": ("r:WROTE", pl.Boolean()),
        },
        node=post,
        most=most,
    ).unique("id", keep="first", maintain_order=True)
    match = "UNWIND $nodes AS i MATCH (a)-[:FOLLOWS]->(b) WHERE id(a) = i AND id(b) + 0 IN $nodes"
    edges = read_table(db, match, {"source": ("a.id", text), "target": ("b.id", text)}, nodes=users["node"].to_list())
    return users.drop("node"), edges
