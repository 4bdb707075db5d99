"""The columnar tables that ingest, graphdb and ml exchange."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fauxward.core import schema
from fauxward.core.images import OUTCOME

Array: TypeAlias = NDArray[Any]
TIME = pl.Datetime("ms", "UTC")
TEXTS = pl.List(pl.String)
EXACT_TIME = pl.when(~pl.col("time_estimated")).then("created_at")  # an estimated time counts as unknown
TYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "time": TIME,
    "texts": TEXTS,
    "numbers": pl.List(pl.Float64),
}


def columns_of(properties: Iterable[schema.Property]) -> pl.Schema:
    return pl.Schema({each.name: TYPES[each.type] for each in properties})


CONTENT = columns_of(schema.CONTENT + schema.OF_POSTS)  # besides an id and a place in the thread
# An item is a post or a comment. `is_post` is null where the file leaves that to `parent` and `thread`.
ITEM = pl.Schema(
    {"id": pl.String(), "is_post": pl.Boolean(), "parent": pl.String(), "thread": pl.String(), "author": pl.String()}
    | dict(CONTENT)
)
PROFILE = columns_of(schema.PROFILE)  # besides an id and any attributes
SHARE = pl.Schema({"user": pl.String(), "post": pl.String()} | dict(columns_of(schema.SHARED.properties)))
HAS_IMAGE = ((pl.col("images") > 0) | (pl.col("media").list.len() > 0)).fill_null(False)
LABEL = pl.Schema({"of": pl.String(), "id": pl.String(), "target": pl.String(), "class": pl.String()})
PLACE = pl.Schema({"file": pl.UInt32(), "line": pl.UInt32()})  # where a row stood; `file` is a place in a list
MEDIA = pl.Schema({"id": pl.String(), **OUTCOME})  # an item's id, and what became of a file that its `media` names


@dataclass
class Records:
    """Everything that one load read from its files.

    `items` and `users` have a column `record`: false marks a side fact (an author's profile, a thread's annotation),
    which is merged like a record but not counted as one. `items` and `labels` also have PLACE.
    """

    items: pl.DataFrame
    users: pl.DataFrame
    shares: pl.DataFrame
    follows: pl.DataFrame  # source and target (categorical, to keep a large graph small), mutual, perhaps weight
    labels: pl.DataFrame
    concern: dict[str, list[str]]  # classes of concern by target
    # Deleted at the source: a post's `id`, the `user` and `record_key` of a follow or share, or a `user` alone.
    withdrawn: pl.DataFrame
    likes: pl.DataFrame  # single likes from a stream, of posts that the load lacks: `id` and `at`
    label_columns: list[str] = field(default_factory=list)  # the attributes' names of columns that labelled users
    comment_tables: list[int] = field(default_factory=list)  # the files whose header says that rows answer posts
    again: list[int] = field(default_factory=list)  # the files that were loaded before, and read in the same way
    corrected: list[int] = field(default_factory=list)  # those that were loaded before, but read in another way
    media: pl.DataFrame = field(default_factory=MEDIA.to_frame)  # may have rows of items that were since left out

    def keeping(self, wanted: pl.Expr | pl.Series) -> "Records":
        """Without the other items, the labels that those gave, and the profiles of authors who are then unknown."""
        kept, dropped = self.items.filter(wanted), self.items.filter(~wanted)
        if dropped.is_empty():
            return self
        present = pl.concat([kept["author"], self.shares["user"]]).implode()
        gone = pl.col("id").is_in(dropped["author"].implode()) & ~pl.col("id").is_in(present)
        users = self.users.filter(pl.col("record") | ~gone)
        return replace(self, items=kept, users=users, labels=without_labels_of(dropped, kept, self.labels))

    def narrowed(self, ids: pl.Series) -> "Records":
        """Only these posts and comments, with their shares, their labels and the profiles of those who took part."""
        wanted = pl.col("id").is_in(ids.implode())
        records = replace(self, shares=self.shares.filter(pl.col("post").is_in(ids.implode()))).keeping(wanted)
        present = pl.concat([records.items["author"], records.shares["user"]]).implode()
        return replace(
            records,
            users=records.users.filter(pl.col("record") | pl.col("id").is_in(present)),
            labels=records.labels.filter((pl.col("of") == "user") | wanted),
        )

    def count(self) -> int:
        return (
            sum(int(rows["record"].sum()) for rows in (self.items, self.users))
            + self.shares.height
            + self.follows.height
        )


@dataclass
class Threads:
    """Posts with their comments, which are sorted by post.

    A comment's `post` is a row of `posts`. Its `parent` is a row of `comments`, or -1 for the post itself.
    """

    posts: pl.DataFrame
    comments: pl.DataFrame

    def ages(self) -> pl.Series:
        """Seconds from each comment's post to it, or from the first comment if the post's time is unknown."""
        posted = self.posts.select(EXACT_TIME).to_series().gather(self.comments["post"])
        start = pl.coalesce(posted, EXACT_TIME.min().over("post"))
        return self.comments.select((EXACT_TIME - start).dt.total_milliseconds() / 1000).to_series()

    def select(self, posts: Array, comments: Array | None = None) -> "Threads":
        """Keep the rows that the masks mark. A comment that loses its parent answers the post instead."""
        post, parent = self.comments["post"].to_numpy(), self.comments["parent"].to_numpy()
        kept = posts[post] if comments is None else posts[post] & comments
        row = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        moved = self.comments.with_columns(post=(np.cumsum(posts) - 1)[post], parent=row[parent])
        return Threads(self.posts.filter(posts), moved.filter(kept))


@dataclass
class Network:
    """Users and who follows whom, as compressed rows: user `u` follows `targets[starts[u]:starts[u + 1]]`."""

    users: pl.DataFrame
    starts: Array
    targets: Array
    weights: Array | None = None


def without_labels_of(dropped: pl.DataFrame, kept: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """The labels that neither stood in a dropped item's row, nor are of a post whose every record was dropped."""
    c, rows = pl.col, dropped.select("id", *PLACE)
    lost = rows["id"].filter(~rows["id"].is_in(kept.filter("record")["id"].implode()))
    posts = labels.filter(c.of == "post", ~c.id.is_in(lost.implode()))
    users = labels.filter(c.of == "user")
    return pl.concat(
        [
            posts.join(rows, on=["id", *PLACE], how="anti", maintain_order="left"),
            users.join(rows, on=[*PLACE], how="anti", maintain_order="left"),
        ]
    )


def conform(frame: pl.DataFrame, wanted: pl.Schema) -> pl.DataFrame:
    """Give the frame the wanted columns, null where it lacks one, ahead of its own others."""
    filled = frame.with_columns(
        pl.col(name).cast(kind) if name in frame else pl.repeat(None, pl.len(), dtype=kind).alias(name)
        for name, kind in wanted.items()
    )
    return filled.select(*wanted, pl.exclude(*wanted))


def positions(values: pl.Series, among: pl.Series) -> Array:
    """Where each value stands in `among`, whose values are distinct; -1 if nowhere."""
    index = among.to_frame("value").with_row_index("row")
    found = values.cast(among.dtype).to_frame("value").join(index, on="value", how="left", maintain_order="left")
    return found["row"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges `starts[i]` to `starts[i] + lengths[i]`, end to end."""
    offsets = np.cumsum(lengths) - lengths
    rows: Array = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return rows
