"""Pull threads out of Neo4j."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fauxward.core.tables import CONTENT, Threads, positions
from fauxward.core.trees import climb
from fauxward.graphdb.columns import all_nodes, find_nodes, properties, read_nodes
from fauxward.graphdb.cypher import nodes_of
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.stored import below

c = pl.col
BOTH = {
    "node": ("id(n)", pl.Int64()),
    "id": ("n.id", pl.String()),
    "placeholder": ("n.placeholder", pl.Boolean()),
    "author": ("u.id", pl.String()),
}
AUTHOR = "OPTIONAL MATCH (n)<-[:WROTE]-(u)"
POST = {
    **BOTH,
    **properties("n", CONTENT),
    "revision": ("n.revision", pl.Int64()),
    "shares": ("COUNT { (n)<-[:SHARED]-() }", pl.Int64()),
    "author_name": ("u.name", pl.String()),
    **{f"author_{name}": (f"u.{name}", pl.Int64()) for name in ("followers", "friends", "statuses", "verified")},
}
COMMENT = {
    **BOTH,
    **properties("n", {name: CONTENT[name] for name in ("text", "created_at", "likes", "time_estimated")}),
    "links": ("reduce(text = '', link IN n.links | text + link + ' ')", pl.String()),
    "parent": ("id(p)", pl.Int64()),
}


def pull_posts(db: Database, dataset: str, ids: Sequence[str] | None = None) -> pl.DataFrame:
    """The dataset's posts, or those with the given ids, sorted by id."""
    if ids is None:
        nodes = all_nodes(db, dataset, "Post")
    else:
        nodes = find_nodes(db, dataset, "Post", pl.Series(ids, dtype=pl.String))["node"].to_numpy()
    return read_nodes(db, nodes, AUTHOR, POST, "posts").unique("node", keep="first").sort("id")


def pull_threads(db: Database, dataset: str, ids: Sequence[str] | None = None) -> Threads:
    """Threads follow the edges, so what was added through Cypher is pulled too."""
    posts = pull_posts(db, dataset, ids)
    nodes = all_nodes(db, dataset, "Comment") if ids is None else below(db, posts["node"].to_list())
    comments = read_nodes(db, nodes, f"MATCH (n)-[:REPLIES_TO]->(p) {AUTHOR}", COMMENT, "comments")
    if not comments["node"].is_sorted() or (comments["node"].diff() == 0).any():  # two parents or authors, by hand
        comments = comments.unique("node", keep="first", maintain_order=True)
    parent = positions(comments["parent"], pl.concat([posts["node"], comments["node"]]))
    root, depth = (values[posts.height :] for values in climb(np.append(np.full(posts.height, -1), parent)))
    comments = (
        comments.with_columns(post=root, depth=depth, parent=np.maximum(parent - posts.height, -1))
        .with_row_index("was")
        .filter(c.post.is_between(0, posts.height - 1))
        .sort("post", "created_at", "id", nulls_last=True)
    )
    row = np.full(len(parent) + 1, -1)
    row[comments["was"]] = np.arange(comments.height)
    return Threads(posts, comments.with_columns(parent=row[comments["parent"]]).drop("was", "node"))


def changed_posts(db: Database, dataset: str, revision: int) -> list[str]:
    """The posts whose threads the gateway changed after a revision."""
    ids: list[str] = db.value(
        f"{nodes_of('Post')} AND n.revision > $after RETURN collect(n.id)", dataset=dataset, after=revision
    )
    return ids
