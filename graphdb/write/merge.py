"""What the threads should look like once a load is merged with what is stored. Pure functions over tables."""

import numpy as np
import polars as pl

from fauxward.core.tables import CONTENT, Records, positions
from fauxward.core.trees import climb, cycle_heads
from fauxward.graphdb.write.copies import fold

STATE = ("is_post", "placeholder", "parent", "thread", "author", *CONTENT)
# How tables say "no parent", unless a record really has that id.
NO_PARENT = ["0", "-1", "-", "NA", "N/A", "#N/A", "NaN", "nan", "None", "none", "null", "NULL", "\\N", "root"]
c = pl.col


def settle_kinds(records: Records, stored: pl.DataFrame) -> pl.DataFrame:
    """Decide which rows are posts, and point every comment at a parent.

    A row without a parent is a post, unless it names another row as its thread. But where threads have keys of their
    own (no key is any row's id, and each has one row without a parent), those rows are the posts, unless the
    table's header says that they are comments.
    """
    items = records.items
    ids = pl.concat([items["id"], stored["id"]]).implode()
    unused = pl.Series(NO_PARENT).filter(~pl.Series(NO_PARENT).is_in(ids)).implode()
    items = items.with_columns(
        parent=pl.when((c.parent != c.id) & ~c.parent.is_in(unused)).then(c.parent),
        thread=pl.when(~c.thread.is_in(unused) | (c.thread == "0")).then(c.thread),
    )
    undecided = items.filter(c.is_post.is_null(), c.thread.is_not_null(), ~c.file.is_in(records.comment_tables))
    tops = undecided.filter(c.parent.is_null()).unique(["id", "thread"])
    if (
        tops.height
        and (tops.height > 1 or undecided["parent"].is_in(tops["id"].implode()).any())
        and tops["thread"].is_unique().all()
        and not tops["thread"].is_in(ids).any()
        and not undecided["parent"].is_in(tops["thread"].implode()).any()
    ):
        items = items.with_columns(c.thread.replace(tops["thread"], tops["id"]))
    own_thread = c.thread.eq_missing(c.id)
    items = items.with_columns(c.is_post.fill_null(own_thread | (c.parent.is_null() & c.thread.is_null())))
    return items.with_columns(
        parent=pl.when(~c.is_post).then(pl.coalesce(c.parent, c.thread)),
        thread=pl.when(~c.is_post & ~own_thread).then(c.thread),
    )


def as_corrected(stored: pl.DataFrame, items: pl.DataFrame, files: list[int]) -> pl.DataFrame:
    """What is stored, as it would stand if these files had been read the first time as they are now."""
    rows = items.filter("record", c.file.is_in(files)).unique("id", keep="first")
    known = stored.filter(~c.placeholder).update(rows.select("id", "author"), on="id")
    known = known.update(rows.select("id", "is_post", "parent", "thread"), on="id", include_nulls=True)
    return pl.concat([stored.filter("placeholder"), known])


def merge(items: pl.DataFrame, stored: pl.DataFrame, records: Records) -> pl.DataFrame:
    """One row for each node that the load touches, with the columns `id`, STATE and `depth`.

    `stored` must hold the nodes that the load names, their posts, and everything below a node that it moves.
    """
    real = stored.filter(~c.placeholder)
    known = pl.concat([real["id"], items.filter("record")["id"]]).implode()
    columns = ["id", *(name for name in STATE if name != "placeholder")]
    told, again = items.filter(c.id.is_in(known)), c.file.is_in(records.again).fill_null(False)
    # What is stored has come since a file's earlier load, so it is the later word.
    nodes = fold(pl.concat(rows.select(columns) for rows in (told.filter(again), real, told.filter(~again))))

    def absent(rows: pl.DataFrame, name: pl.Expr, thread: pl.Expr) -> pl.DataFrame:
        return rows.select(id=name, parent=thread).filter(c.id.is_not_null(), ~c.id.is_in(known))

    none = pl.lit(None, pl.String)
    gaps = pl.concat(
        [
            absent(stored, c.id, c.parent),
            absent(items, c.parent, pl.when(c.thread != c.parent).then(c.thread)),
            absent(records.shares, c.post, none),
        ]
    )
    gaps = pl.concat([gaps, absent(gaps, c.parent, none).join(stored, on="id", how="anti")])
    gaps = gaps.group_by("id").agg(c.parent.drop_nulls().first())
    gaps = gaps.join(stored.select("id", "thread"), on="id", how="left")
    nodes = pl.concat([nodes.with_columns(placeholder=False), _placeholders(gaps)], how="diagonal")
    return _rooted(nodes.sort("id"))


def _placeholders(gaps: pl.DataFrame) -> pl.DataFrame:
    return gaps.with_columns(is_post=c.parent.is_null(), placeholder=True)


def _rooted(nodes: pl.DataFrame) -> pl.DataFrame:
    """Set each comment's `thread` to the post that its parents lead to, cutting cycles at their lowest id."""
    parent, thread = positions(nodes["parent"], nodes["id"]), positions(nodes["thread"], nodes["id"])
    up = np.where((parent < 0) & ~nodes["is_post"].to_numpy(), thread, parent)  # a stored parent may not be at hand
    root, depth = climb(up)
    if (root < 0).any():
        cut = np.isin(np.arange(len(up)), cycle_heads(up))
        has_post = pl.Series((thread >= 0) & (root[thread] >= 0))
        own_post = pl.when(has_post).then(c.thread).otherwise(c.id + ":thread")
        nodes = nodes.with_columns(parent=pl.when(pl.Series(cut)).then(own_post).otherwise(c.parent), cut=cut)
        new = nodes.filter(pl.Series(cut) & ~has_post).select(id=c.parent, parent=pl.lit(None, pl.String))
        return _rooted(pl.concat([nodes, _placeholders(new).join(nodes, on="id", how="anti")], how="diagonal"))
    return nodes.with_columns(thread=pl.when(~c.is_post).then(nodes["id"].gather(root)), depth=depth)
