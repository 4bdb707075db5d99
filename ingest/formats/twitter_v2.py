"""X's API v2: twarc2's pages, its flattened tweets, and twarc-csv."""

from typing import Any

import polars as pl

from fauxward.core.values import Json
from fauxward.ingest.format import (
    Fields,
    counted,
    dig,
    feed_several,
    guarded,
    json_format,
    table_format,
    total,
    unescaped,
)
from fauxward.ingest.formats.twitter import full_addresses, link_to
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables.reader import Table

c = pl.col


def _take(record: Json, sink: Sink) -> None:
    """A page keeps users and media beside its tweets; a flattened tweet has them inside."""
    if _is_includes(record):
        record = {"data": [], "includes": record}
    included = record.get("includes") or {}
    users = {user["id"]: user for user in included.get("users", ())}
    media = {each["media_key"]: each for each in included.get("media", ())}
    tweets = {dig(each, "id"): each for each in included.get("tweets", ())}
    seen_at = dig(record, "__twarc", "retrieved_at")

    def take(tweet: Json, sink: Sink) -> None:
        references = {each["type"]: each for each in tweet.get("referenced_tweets") or ()}
        user = tweet.get("author") or users.get(tweet.get("author_id")) or {}
        author, metrics = tweet.get("author_id") or user.get("id"), tweet.get("public_metrics") or {}
        if original := references.get("retweeted"):
            sink.share(user=author, post=original["id"], created_at=tweet.get("created_at"))
        else:
            attached = dig(tweet, "attachments", "media") or [
                media.get(key, {}) for key in dig(tweet, "attachments", "media_keys") or ()
            ]
            # An edit gets an id of its own. All versions are stored as one tweet, under the first id.
            versions = [str(each) for each in tweet.get("edit_history_tweet_ids") or [tweet["id"]]]
            sink.aliases |= dict.fromkeys(versions[1:], versions[0])
            is_edit = str(tweet["id"]) in versions[1:]
            links = _links(tweet)
            if "replied_to" in references and (quoted := references.get("quoted")):
                links += _links(tweets.get(quoted["id"], quoted))
            sink.item(
                id=versions[0] if is_edit else tweet["id"],
                edited_at=tweet.get("created_at") if is_edit else None,
                time_estimated=is_edit,
                is_post="replied_to" not in references,
                parent=dig(references, "replied_to", "id"),
                thread=tweet.get("conversation_id"),
                author=author,
                created_at=tweet.get("created_at"),
                text=unescaped(dig(tweet, "note_tweet", "text") or tweet["text"]),
                likes=total(metrics.get("like_count"), metrics.get("retweet_count")),
                likes_seen_at=None if str(tweet["id"]) in versions[:-1] else seen_at,
                url=link_to(tweet["id"]),
                links=links,
                media=[each["url"] for each in attached if each.get("type") == "photo" and each.get("url")],
            )
        _profile(author, user, sink)
        for reference in references.values():
            if "text" in reference:
                guarded(take, reference, sink)

    if "data" not in record and record.keys() & {"meta", "errors"}:
        sink.skip("a page without tweets")
        return
    data = record.get("data", record)
    for tweet in [*(data if isinstance(data, list) else [data]), *included.get("tweets", ())]:
        guarded(take, tweet, sink)
    for id, user in users.items() if not data else ():  # their tweets are in another file
        _profile(id, user, sink)


def _links(tweet: Json) -> list[str]:
    """A long tweet has the rest of its links in its note."""
    return full_addresses(dig(tweet, "note_tweet", "entities", "urls")) + full_addresses(dig(tweet, "entities", "urls"))


def _profile(id: Any, user: Json, sink: Sink) -> None:
    if user.get("username"):
        counts = user.get("public_metrics") or {}
        sink.profile(
            id,
            name=user.get("username"),
            created_at=user.get("created_at"),
            verified=user.get("verified"),
            followers=counts.get("followers_count"),
            friends=counts.get("following_count"),
            statuses=counts.get("tweet_count"),
        )


def _is_includes(record: Json) -> bool:
    """academictwitteR saves what a page includes in a file of its own."""
    users = record.get("users")
    return isinstance(users, list) and "id" not in record and any(dig(user, "username") for user in users[:1])


def _is_v2(record: Json) -> bool:
    if _is_includes(record):
        return True
    data = record.get("data", record)
    tweet = data[0] if isinstance(data, list) and data else data
    if not isinstance(tweet, dict) or "text" not in tweet or "id" not in tweet:
        return False
    return tweet is not record or bool(
        tweet.keys() & {"public_metrics", "referenced_tweets", "edit_history_tweet_ids", "__twarc"}
    )


def _read_csv(source: Source, table: Table, sink: Sink) -> None:
    def column(name: str) -> pl.Expr:
        return c(name) if name in table.header else pl.repeat(None, pl.len(), dtype=pl.String)

    def count(name: str) -> pl.Expr:
        return counted(column(f"public_metrics_{name}_count"))

    original, parent = column("referenced_tweets_retweeted_id"), c.referenced_tweets_replied_to_id
    text = c.text.str.replace_many(["\\n", "&lt;", "&gt;", "&amp;"], ["\n", "<", ">", "&"])
    tweets: Fields = {
        "id": "id",
        "is_post": parent.is_null(),
        "parent": parent,
        "thread": "conversation_id",
        "author": "author_id",
        "created_at": "created_at",
        "text": text,
        "likes": count("like") + count("retweet").fill_null(0),
        "likes_seen_at": "twarc_retrieved_at",
        "url": link_to("") + c.id,
        "links": "entities_urls",
        "media": column("attachments_media")
        .str.extract_all(r'"url": "[^"]+')
        .list.filter(~pl.element().str.contains("//video.", literal=True))
        .list.join(" ")
        .str.replace_all('"url": "', ""),
    }
    profiles: Fields = {
        "id": "author_id",
        "record": pl.lit(False),
        "name": "author_username",
        "created_at": "author_created_at",
        "verified": "author_verified",
        "followers": "author_public_metrics_followers_count",
        "friends": "author_public_metrics_following_count",
        "statuses": "author_public_metrics_tweet_count",
    }
    shares: Fields = {"user": "author_id", "post": original, "created_at": "created_at"}
    parts = ("items", tweets, original.is_null()), ("shares", shares, original.is_not_null())
    feed_several(table, sink, *parts, ("users", profiles, column("author_id").is_first_distinct()))


JSON = json_format("twarc2", _is_v2, _take)
CSV = table_format("twarc-csv", lambda header: {"id", "text", "referenced_tweets_replied_to_id"} <= header, _read_csv)
