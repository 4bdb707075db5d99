"""4CAT's CSV exports."""

from dataclasses import replace

import polars as pl

from fauxward.ingest.format import Fields, all_links, counted, feed_several, table_format
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables.reader import Table

c = pl.col


def _last_part(address: pl.Expr) -> pl.Expr:
    return address.str.split("/").list.last()


def _read(source: Source, table: Table, sink: Sink) -> None:
    def first(*names: str) -> pl.Expr:
        return pl.coalesce(
            *(name for name in names if name in table.header), pl.repeat(None, pl.len(), dtype=pl.String)
        )

    def count(*names: str) -> pl.Expr:
        return counted(first(*names))

    parent, thread = first("parent", "parent_id", "replied_tweet_id"), first("thread_id")
    videos: list[tuple[str, Fields, pl.Expr | None]] = []
    if "replied_to_post" in table.header:  # a link by handle, whose last part is the key in the parent's address
        batches = list(table.batches(sink.reject))  # a parent may come after its reply
        table = replace(table, read=lambda *_: iter(batches))
        ids = pl.concat([pl.Series(dtype=pl.String), *(b[name] for b in batches for name in ("id", "thread_id"))])
        uris = ids.drop_nulls().unique(maintain_order=True).to_frame("uri").with_columns(key=_last_part(c.uri))
        uris = uris.unique("key", keep="last")
        link = c.replied_to_post
        absent = link.str.replace(r"^https://bsky.app/profile/(.+)/post/", "at://${1}/app.bsky.feed.post/")
        parent = _last_part(link).replace_strict(uris["key"], uris["uri"], default=absent, return_dtype=pl.String)
    elif {"chat", "reply_to"} <= set(table.header):  # Telegram: the thread is the chat, and an id is `<chat>-<number>`
        parent, thread = c.id.str.extract(r"^(.*-)\d+$").fill_null("") + c.reply_to.str.strip_suffix(".0"), first()
    elif {"post_id", "is_comment_on_comment"} <= set(table.header):  # TikTok: the thread is the parent
        parent, thread = c.thread_id, c.post_id
        video: Fields = {"id": "post_id", "is_post": pl.lit(True), "text": "post_body", "url": "post_url"}
        videos = [("items", video, c.post_id.is_first_distinct() & first("post_body").is_not_null())]
    elif not {"parent", "parent_id", "replied_tweet_id"} & set(table.header):
        sink.note("This 4CAT export names no parents, so every reply hangs directly under its thread's post.")
    is_repost = first("is_retweet").str.to_lowercase().is_in(["yes", "true"]).fill_null(False)
    fields: Fields = {
        "id": "id",
        "parent": parent,
        "thread": thread,
        "author": first("author_id", "author"),
        "created_at": first("unix_timestamp", "timestamp"),
        "text": "body",
        "likes": count("like_count", "likes", "num_likes", "score")
        + count("retweet_count", "repost_count").fill_null(0),
        "likes_seen_at": "collected_at",
        "url": first("link", *(["url"] if "num_likes" in table.header else [])),
        "links": all_links(table),
        "media": first("images", "image_url", "image_urls"),
        "community": first("subreddit", "chat"),
        "label": "label",
    }
    profiles: Fields = {
        "id": first("author_id", "author"),
        "record": pl.lit(False),
        "name": first("author_username", "author"),
    }
    feed_several(
        table,
        sink,
        ("items", fields, ~is_repost),
        *videos,
        ("users", profiles, first("author_id", "author").is_first_distinct()),
        skip={"a repost whose original is not named": is_repost},
    )


FORMAT = table_format(
    "4cat",
    lambda header: {"id", "thread_id", "body"} <= header and header & {"unix_timestamp", "replied_to_post"},
    _read,
)
