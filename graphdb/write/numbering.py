"""Tables from a database number posts and comments each from 1. Ids must be unique, so such comments get a prefix."""

from dataclasses import replace

import polars as pl

from fauxward.core.tables import PLACE, Records
from fauxward.graphdb.write.merge import NO_PARENT

c = pl.col
PREFIX = "comment-"


def numbered_apart(records: Records, stored: pl.DataFrame, *, before: bool) -> list[int]:
    """The tables of comments whose ids are not of one series with the posts'. `before`: an earlier load had one."""
    if not records.comment_tables:
        return []
    items, fields = records.items.filter("record"), ["id", "author", "text"]
    looks_like_post = c.is_post.fill_null(c.parent.is_null() & c.thread.is_null())
    posts = pl.concat(
        [items.filter(looks_like_post).select(fields), stored.filter("is_post", ~c.placeholder).select(fields)]
    ).unique("id", keep="first")
    tables = items.filter(c.file.is_in(records.comment_tables)).join(posts, on="id", how="left", suffix="_of_post")
    named = c.id.is_in(posts["id"].implode())
    same = ((c.text == c.text_of_post) | (c.author == c.author_of_post)).fill_null(False)
    signs = tables.group_by("file").agg(
        holds_posts=c.thread.is_null().any() | (2 * same.sum() > named.sum()),
        shares_ids=named.any(),
        own_ids_are_threads=(c.id.is_in(c.thread.implode()) & (c.thread != c.id)).any(),
    )
    signs = signs.filter(~c.holds_posts)
    reread = c.file.is_in(records.again + records.corrected)  # what its ids meet are its own rows
    found = before or signs.select((c.own_ids_are_threads | (c.shares_ids & ~reread)).any()).item()
    return signs["file"].to_list() if found else []


def with_prefix(records: Records, stored: pl.DataFrame, tables: list[int]) -> Records:
    """Rename the tables' comments, apart from those that are already stored under their bare ids."""
    inside = c.file.is_in(tables)
    bare = stored.filter(~c.is_post, ~c.placeholder).select(key=pl.concat_str("thread", "id", separator=" "))["key"]

    def key(name: str) -> pl.Expr:
        return pl.concat_str("thread", name, separator=" ")

    def renamed(name: str) -> pl.Expr:
        return pl.when(key(name).is_in(bare.implode())).then(name).otherwise(PREFIX + c(name))

    is_comment = (c.parent != c.id) & key("parent").is_in(key("id").filter(inside).implode())
    is_post = (c.parent == c.thread) | c.parent.is_in(NO_PARENT)
    items = records.items.with_columns(
        id=pl.when(inside).then(renamed("id")).otherwise("id"),
        parent=pl.when(~inside).then("parent").when(is_comment | ~is_post).then(renamed("parent")),
        is_post=pl.when(inside).then(False).otherwise("is_post"),
    )
    names = items.filter(inside).select(*PLACE, renamed="id")
    labels = records.labels.join(names, on=[*PLACE], how="left", maintain_order="left")
    return replace(records, items=items, labels=labels.with_columns(id=pl.coalesce("renamed", "id")).drop("renamed"))
