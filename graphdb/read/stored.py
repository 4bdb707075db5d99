"""The stored nodes that a load has to be merged with."""

from typing import Any

import numpy as np
import polars as pl

from fauxward.core.tables import CONTENT, TIME, Array, Records, conform
from fauxward.graphdb.columns import find_nodes, in_pages, properties, read_nodes
from fauxward.graphdb.cypher import EACH_NODE
from fauxward.graphdb.database import Database

c = pl.col
FLAGS = ("time_estimated", "deleted")  # stored only where they are true
ITEM_COLUMNS = {
    "id": ("n.id", pl.String()),
    "node": ("id(n)", pl.Int64()),
    "is_post": ("n:Post", pl.Boolean()),
    "placeholder": ("n.placeholder", pl.Boolean()),
    "parent": ("head([(n)-[:REPLIES_TO]->(p) | p.id])", pl.String()),
    "thread": ("n.thread", pl.String()),
    "author": ("head([(n)<-[:WROTE]-(u) | u.id])", pl.String()),
} | properties("n", CONTENT)


def below(db: Database, nodes: list[int]) -> Array:
    """Internal ids of all replies under the nodes. DISTINCT lets Neo4j search breadth first, at any depth."""
    found = db.value(
        f"{EACH_NODE} MATCH (n)<-[:REPLIES_TO*]-(c:Comment) WITH DISTINCT c RETURN collect(id(c))",
        nodes=nodes,
    )
    return np.sort(np.array(found, np.int64))


def _items(db: Database, nodes: Array) -> pl.DataFrame:
    rows = read_nodes(db, nodes, "", ITEM_COLUMNS, "stored threads")
    return rows.with_columns(pl.when(name).then(True).alias(name) for name in FLAGS)


def named_items(db: Database | None, dataset: str, *ids: pl.Series, posts: bool = False) -> pl.DataFrame:
    """The posts and comments with these ids, or only the `posts`."""
    if db is None:
        return pl.DataFrame(schema={name: kind for name, (_, kind) in ITEM_COLUMNS.items()})
    wanted = pl.concat(ids).drop_nulls().unique().sort()
    found = find_nodes(db, dataset, "Post", wanted)
    if not posts:
        rest = wanted.filter(~wanted.is_in(found["id"].implode()))
        found = pl.concat([found, find_nodes(db, dataset, "Comment", rest)])
    return _items(db, found["node"].sort().to_numpy())


def stored_items(db: Database | None, dataset: str, records: Records) -> pl.DataFrame:
    """The posts and comments that the records name, their posts, and the replies under any that may move."""
    if db is None:
        return named_items(db, dataset)
    items = records.items
    stored = named_items(db, dataset, *items["id", "parent", "thread"], records.shares["post"], records.labels["id"])
    told = pl.concat(
        [
            items.filter("record").select("id", told=pl.coalesce(c.parent, c.thread)),
            items.join(stored.filter("placeholder", "is_post"), left_on="parent", right_on="id", how="semi").select(
                id=c.parent, told=c.thread
            ),
        ]
    )
    moving = stored.join(told, on="id").filter(pl.when(c.told != c.id).then("told").ne_missing(c.parent))
    stored = pl.concat([stored, _items(db, below(db, moving["node"].unique().to_list()))]).unique("node")
    unread = stored.filter(~c.thread.is_in(stored["id"].implode()))["thread"]
    return pl.concat([stored, named_items(db, dataset, unread)])


def user_rows(db: Database, nodes: Array, types: pl.Schema) -> pl.DataFrame:
    """`id`, `node` and the given properties of these user nodes."""
    wire = pl.Schema({name: pl.Int64() if kind == TIME else kind for name, kind in types.items()})
    if len(types) < 50:
        columns = {name: (f"n.`{name}`", kind) for name, kind in types.items()}
        columns |= {f"{name} known": (f"n.`{name}` IS NOT NULL", k) for name, k in types.items() if k == pl.Boolean}
        columns = {"id": ("n.id", pl.String()), "node": ("id(n)", pl.Int64()), **columns}
        rows = read_nodes(db, nodes, "", columns, "users")
        flags = (pl.when(f"{name} known").then(name).alias(name) for name, k in types.items() if k == pl.Boolean)
        return rows.with_columns(flags).select("id", "node", *types)

    def read(page: list[Any]) -> pl.DataFrame:  # with many properties, looking each one up would be quadratic
        found = db.value(
            f"{EACH_NODE} RETURN collect(n {{.*, node: i, created_at: datetime(n.created_at).epochMillis}})",
            nodes=page,
        )
        return pl.DataFrame(found, schema={"id": pl.String, "node": pl.Int64, **wire}, strict=False)

    return conform(pl.concat(in_pages(read, nodes, "users", 500)), types).select("id", "node", *types)


def stored_users(db: Database | None, dataset: str, ids: pl.Series, types: pl.Schema) -> pl.DataFrame:
    if db is None:
        return pl.DataFrame(schema={"id": pl.String, "node": pl.Int64, **types})
    return user_rows(db, find_nodes(db, dataset, "User", ids)["node"].to_numpy(), types)
