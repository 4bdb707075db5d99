"""The nodes and edges that a load adds or changes: the one description that both Bolt and the offline import write.

Nodes are numbered by a `key`, users first. `Plan.node` maps a key to Neo4j's internal id, or -1 while there is none.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fauxward.core.tables import CONTENT, HAS_IMAGE, PROFILE, Array, Records, positions
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.stored import FLAGS, named_items, stored_items, stored_users
from fauxward.graphdb.write import copies, merge, numbering

c = pl.col
EDGE_PART = 8_000_000  # edges sorted at a time


@dataclass(frozen=True)
class Link:
    """An edge that is written together with its node. `column` holds the other end's key, or -1."""

    type: str
    column: str
    outgoing: bool

    def edges(self, rows: pl.DataFrame) -> pl.DataFrame:
        source, target = ("key", self.column) if self.outgoing else (self.column, "key")
        return rows.filter(c(self.column) >= 0).select(source=source, target=target)


PARENT = Link("REPLIES_TO", "parent_key", outgoing=True)
AUTHOR = Link("WROTE", "author_key", outgoing=False)


@dataclass
class Nodes:
    label: str
    rows: pl.DataFrame
    properties: list[str]
    links: tuple[Link, ...] = ()


@dataclass
class Edges:
    type: str
    rows: pl.DataFrame  # source and target keys, mutual, then properties
    outdated: int = 0  # once `parts` has run: the rows that a later one for the same edge contradicts

    def parts(self) -> Iterator[pl.DataFrame]:
        """The distinct edges by source and target, a few million at a time. Of two copies the last wins.

        A mutual edge is stored in both directions. `mirror` marks the second, which is not counted as a record.
        """
        ends = c("source", "target").to_physical().cast(pl.UInt32)
        rows = self.rows.lazy().with_columns(ends).rename({"mutual": "mirror"})
        if self.rows["mutual"].any():
            low, high = pl.min_horizontal("source", "target"), pl.max_horizontal("source", "target")
            mutual = rows.filter("mirror")
            there = mutual.with_columns(source=low, target=high, mirror=False)
            rows = pl.concat([mutual.with_columns(source=high, target=low), there, rows.filter(~c.mirror)])
        total = np.cumsum(np.bincount(self.rows["source"].to_physical().to_numpy()))
        cuts = np.searchsorted(total, np.arange(EDGE_PART, self.rows.height, EDGE_PART)).tolist()
        for start, end in zip([0, *cuts], [*cuts, 2**32 - 1], strict=True):
            part = rows.filter(c.source.is_between(start, end, closed="left")).collect()
            pair = part["source"].to_numpy().astype(np.uint64) << 32 | part["target"].to_numpy()
            order = np.argsort(pair)
            firsts = np.flatnonzero(np.diff(pair[order], prepend=np.uint64(2**64 - 1)))
            if len(firsts) < part.height and part.width > 3:
                told = part.filter(~c.mirror)
                self.outdated += told.n_unique() - told.n_unique(["source", "target"])
            if len(firsts):
                yield part[np.maximum.reduceat(order, firsts)]


@dataclass
class Plan:
    node: Array
    new: list[Nodes]
    changed: list[Nodes]
    edges: list[Edges]
    labels: pl.DataFrame  # of, id, key, target, class, file, again, and whether a new one makes its row `loaded`
    stray_labels: int  # those of comments, or of ids that nothing has
    attributes: list[str]
    clashes: pl.DataFrame  # items to reject
    loaded: int  # records among items and users that add or change something
    updated: int
    outdated: int  # records that a later state contradicts
    cycles: int

    @property
    def size(self) -> tuple[int, int]:
        """The nodes and the free-standing edges to write."""
        edges = sum(each.rows.height + int(each.rows["mutual"].sum()) for each in self.edges)
        return sum(each.rows.height for each in self.new + self.changed), edges


def make_plan(records: Records, db: Database | None, dataset: str) -> Plan:
    """`db` is None if nothing is stored for the dataset."""
    stored = stored_items(db, dataset, records)
    records = replace(records, items=merge.settle_kinds(records, stored))
    corrected = merge.as_corrected(stored, records.items, records.corrected) if records.corrected else stored
    clash = copies.clashes(records.items, corrected)
    clashes, records = records.items.filter(clash), records.keeping(~clash)
    items = records.items
    nodes = merge.merge(items, corrected, records).sort(~c.is_post, "thread", "depth", "id")
    nodes = _compared(nodes.with_columns(pl.when(name).then(True).alias(name) for name in FLAGS), stored, merge.STATE)

    names = records.follows.schema["source"]
    assert isinstance(names, pl.Categorical)
    others = pl.concat([records.users["id"], nodes["author"].drop_nulls(), records.shares["user"]])
    user_ids = pl.concat([names.categories.to_series().alias("id"), others]).unique(maintain_order=True)
    attributes = [name for name in records.users.columns if name not in ("id", "record", *PROFILE)]
    fields = [*PROFILE, *attributes]
    before = stored_users(db, dataset, user_ids, records.users.select(fields).schema)
    told = pl.concat([before.drop("node"), records.users.select("id", *fields)])
    repeated = c.id.is_duplicated()
    told = pl.concat([told.filter(~repeated), told.filter(repeated).group_by("id").agg(pl.all().drop_nulls().last())])
    users = _compared(user_ids.to_frame().join(told, on="id", how="left", maintain_order="left"), before, fields)
    users = users.with_row_index("key")

    def item_key(ids: pl.Series) -> Array:
        row = positions(ids, nodes["id"])
        return np.where(row < 0, -1, row + users.height)

    moved = c.node.is_null() | c.parent.ne_missing(c.parent_before)
    reassigned = c.author.ne_missing(c.author_before)
    nodes = nodes.with_row_index("key", users.height).with_columns(
        parent_key=pl.when(moved).then(item_key(nodes["parent"])).otherwise(-1),
        author_key=pl.when(reassigned).then(positions(nodes["author"], user_ids)).otherwise(-1),
        reassigned=reassigned,
        thread_key=item_key(nodes["thread"].fill_null(nodes["id"])),
        placeholder=pl.when(c.placeholder).then(True),
    )
    shares = records.shares.select(
        source=positions(records.shares["user"], user_ids),
        target=item_key(records.shares["post"]),
        mutual=False,
        **{name: c(name) for name in ("created_at", "delay", "record_key")},
    )
    labels = records.labels.unique(["of", "id", "target"], keep="last", maintain_order=True)
    subjects = {"user": (users, records.users), "post": (nodes.filter("is_post"), items)}
    keys = pl.concat(
        table.select("id", "key", of=pl.lit(of), loads=~c.differs & c.id.is_in(rows["id"].implode()))
        for of, (table, rows) in subjects.items()
    )
    placed = labels.join(keys, on=["of", "id"], maintain_order="left").with_columns(again=c.file.is_in(records.again))

    def steps(wanted: pl.Expr) -> list[Nodes]:
        rows = nodes.filter(wanted).select(
            "key", "id", "is_post", "placeholder", "thread", "reassigned", *CONTENT, "^.*_key$"
        )
        content, renamed = ["id", "placeholder", *CONTENT], c.name.ne_missing(c.name_before)
        return [
            Nodes("User", users.filter(wanted).select("key", "id", *fields, renamed=renamed), ["id", *fields]),
            Nodes("Post", rows.filter("is_post"), content, (AUTHOR,)),
            Nodes("Comment", rows.filter(~c.is_post), [*content, "thread"], (PARENT, AUTHOR)),
        ]

    loaded, outdated = np.add(
        copies.tally(items.filter("record"), nodes, ["text", "likes", "author", "deleted"]),
        copies.tally(records.users.filter("record"), users, fields, parts=True),
    ).tolist()
    updated = sum(
        table.filter("differs", c.node.is_not_null(), c.id.is_in(rows.filter("record")["id"].implode())).height
        for table, rows in ((nodes, items), (users, records.users))
    )
    return Plan(
        node=pl.concat([users["node"], nodes["node"]]).fill_null(-1).to_numpy(writable=True),
        new=steps(c.node.is_null()),
        changed=steps(c.node.is_not_null() & c.differs),
        edges=[Edges("SHARED", shares), Edges("FOLLOWS", records.follows)],
        labels=placed,
        stray_labels=labels.height - placed.height,
        attributes=attributes,
        clashes=clashes,
        loaded=loaded,
        updated=updated,
        outdated=outdated,
        cycles=int(nodes["cut"].sum()) if "cut" in nodes else 0,
    )


def with_comment_ids(records: Records, db: Database | None, dataset: str, *, before: bool) -> tuple[Records, bool]:
    """Give a prefix to comments that are numbered apart from their posts, and say whether there were any."""
    rows = records.items.filter(c.file.is_in(records.comment_tables))
    if rows.is_empty():
        return records, False
    if not (
        tables := numbering.numbered_apart(records, named_items(db, dataset, rows["id"], posts=True), before=before)
    ):
        return records, False
    return numbering.with_prefix(records, named_items(db, dataset, rows["id"], rows["parent"]), tables), True


def with_later_likes(records: Records, db: Database, dataset: str) -> Records:
    """Add a stream's likes to stored posts and comments. Only those after the stored count was seen are new."""
    stored = named_items(db, dataset, records.likes["id"]).filter(~c.placeholder)
    later = records.likes.join(stored, on="id").filter(c.at > c.likes_seen_at)
    counts = later.group_by("id", "is_post").agg(
        likes=c.likes.first().fill_null(0) + pl.len(), likes_seen_at=c.at.max()
    )
    return replace(records, items=pl.concat([records.items, counts.with_columns(record=False)], how="diagonal"))


def with_images(records: Records, db: Database | None, dataset: str) -> Records:
    """Only the threads whose post has an image, here or in the store."""
    stored = stored_items(db, dataset, records)
    nodes = merge.merge(merge.settle_kinds(records, stored), stored, records)
    wanted = nodes.filter(pl.coalesce(c.thread, c.id).is_in(nodes.filter("is_post", HAS_IMAGE)["id"].implode()))["id"]
    return records.narrowed(wanted)


def _compared(rows: pl.DataFrame, stored: pl.DataFrame, fields: list[str] | tuple[str, ...]) -> pl.DataFrame:
    """Add each row's stored `node` and fields (`*_before`), and whether it `differs` from them."""
    before = stored.select("id", "node", c(fields).name.suffix("_before"))
    both = rows.join(before, on="id", how="left", maintain_order="left")
    changed = (c(name).ne_missing(c(f"{name}_before")) for name in fields)
    return both.with_columns(differs=pl.any_horizontal(c.node.is_null(), *changed))
