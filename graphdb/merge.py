"""What the threads should look like once a load is merged with what is stored. Pure functions over tables."""

import numpy as np
import polars as pl

from fauxward.core.tables import CONTENT, positions
from fauxward.core.trees import climb, cycle_heads

STATE = ("is_post", "placeholder", "parent", "thread", "author", *CONTENT)
# How tables say "no parent", unless a record really has that id.
NO_PARENT = ["0", "-1", "-", "NA", "N/A", "#N/A", "NaN", "nan", "None", "none", "null", "NULL", "\\N", "root"]
c = pl.col


def settle_kinds(items: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Decide which rows are posts, and point every comment at a parent.

    A row without a parent is a post, unless it names another row as its thread. But where threads have keys of their
    own (no key is any row's id, and each has one row without a parent), those rows are the posts.
    """
    ids = pl.concat([items["id"], stored["id"]]).implode()
    unused = pl.Series(NO_PARENT).filter(~pl.Series(NO_PARENT).is_in(ids)).implode()
    items = items.with_columns(
        parent=pl.when((c.parent != c.id) & ~c.parent.is_in(unused)).then(c.parent),
        thread=pl.when(~c.thread.is_in(unused) | (c.thread == "0")).then(c.thread),
    )
    undecided = items.filter(c.is_post.is_null(), c.thread.is_not_null())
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


def clashes(items: pl.DataFrame, stored: pl.DataFrame) -> pl.Series:
    """Which rows reuse the id of an earlier record that stands elsewhere. Merging those would lose one of them."""
    place = ["id", "is_post", "parent", "thread"]
    earlier = pl.concat([stored.filter(~c.placeholder).select(place), items.filter("record").select(place)])
    both = items.join(earlier.unique("id", keep="first"), on="id", how="left", suffix="_first", maintain_order="left")
    # A source that knows only the thread puts a comment directly under the post; a better one may then move it.
    vague = c.parent.eq_missing(c.thread) | c.parent_first.eq_missing(c.thread_first)
    elsewhere = c.parent.ne_missing(c.parent_first) & ~(vague & (c.thread == c.thread_first).fill_null(True))
    return both.select(c.record & ((c.is_post != c.is_post_first) | elsewhere).fill_null(False)).to_series()


def merge(items: pl.DataFrame, stored: pl.DataFrame, shared: pl.Series) -> pl.DataFrame:
    """One row for each node that the load touches, with the columns `id`, STATE and `depth`.

    `stored` must hold the nodes that the load names, their posts, and everything below a node that it moves.
    """
    real = stored.filter(~c.placeholder)
    known = pl.concat([real["id"], items.filter("record")["id"]]).implode()
    columns = ["id", *(name for name in STATE if name != "placeholder")]
    nodes = _fold(pl.concat([real.select(columns), items.filter(c.id.is_in(known)).select(columns)]))

    def absent(rows: pl.DataFrame, name: pl.Expr, thread: pl.Expr) -> pl.DataFrame:
        return rows.select(id=name, parent=thread).filter(c.id.is_not_null(), ~c.id.is_in(known))

    none = pl.lit(None, pl.String)
    gaps = pl.concat(
        [
            absent(stored, c.id, c.parent),
            absent(items, c.parent, pl.when(c.thread != c.parent).then(c.thread)),
            absent(shared.to_frame("id"), c.id, none),
        ]
    )
    gaps = pl.concat([gaps, absent(gaps, c.parent, none).join(stored, on="id", how="anti")])
    gaps = gaps.group_by("id").agg(c.parent.drop_nulls().first())
    gaps = gaps.join(stored.select("id", "thread"), on="id", how="left")
    nodes = pl.concat([nodes.with_columns(placeholder=False), _placeholders(gaps)], how="diagonal")
    return _rooted(nodes.sort("id"))


def _placeholders(gaps: pl.DataFrame) -> pl.DataFrame:
    return gaps.with_columns(is_post=c.parent.is_null(), placeholder=True)


def _fold(rows: pl.DataFrame) -> pl.DataFrame:
    """Make one row of each id's copies: the longest text, the newest count of likes, and otherwise the last word."""
    repeated = c.id.is_duplicated()
    liked = c.likes.is_not_null()
    seen = c.likes_seen_at.filter(liked)
    rules = {name: c(name).drop_nulls().last() for name in rows.columns[1:]} | {
        "is_post": c.is_post.first(),
        "parent": pl.coalesce(c.parent.filter(c.parent.ne_missing(c.thread)).first(), c.parent.first()),
        "author": c.author.drop_nulls().first(),
        "text": c.text.sort_by(c.text.str.len_bytes(), maintain_order=True).last(),
        "likes": c.likes.filter(liked).filter(seen.is_null() | (seen == seen.max())).last(),
        "likes_seen_at": seen.max(),
    }
    exact = c.created_at.filter(~c.time_estimated.fill_null(False)).drop_nulls().last()
    rules["created_at"] = pl.coalesce(exact, c.created_at.drop_nulls().first())
    rules["time_estimated"] = pl.when(exact.is_null() & c.time_estimated.any()).then(True)
    return pl.concat([rows.filter(~repeated), rows.filter(repeated).group_by("id").agg(**rules)])


def _rooted(nodes: pl.DataFrame) -> pl.DataFrame:
    """Set each comment's `thread` to the post that its parents lead to, cutting cycles at their lowest id."""
    parent, thread = positions(nodes["parent"], nodes["id"]), positions(nodes["thread"], nodes["id"])
    up = np.where((parent < 0) & ~nodes["is_post"].to_numpy(), thread, parent)  # a stored parent may not be at hand
    root, depth = climb(up)
    if (root < 0).any():
        cut = np.isin(np.arange(len(up)), cycle_heads(up))
        has_post = pl.Series((thread >= 0) & (root[thread] >= 0))
        home = pl.when(has_post).then(c.thread).otherwise(c.id + ":thread")
        nodes = nodes.with_columns(parent=pl.when(pl.Series(cut)).then(home).otherwise(c.parent), cut=cut)
        new = nodes.filter(pl.Series(cut) & ~has_post).select(id=c.parent, parent=pl.lit(None, pl.String))
        return _rooted(pl.concat([nodes, _placeholders(new).join(nodes, on="id", how="anti")], how="diagonal"))
    return nodes.with_columns(thread=pl.when(~c.is_post).then(nodes["id"].gather(root)), depth=depth)
