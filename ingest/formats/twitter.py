"""X in the shape of API v1.1, which Zeeschuimer's captures also hold."""

from typing import Any

from fauxward.core.values import Json
from fauxward.ingest.format import dig, json_format, total, unescaped
from fauxward.ingest.sink import Sink


def id_of(value: Any, name: str = "id") -> Any:
    return value.get(f"{name}_str") or value.get(name) if value else None


def link_to(id: Any) -> str:
    return f"https://x.com/i/status/{id}"


def full_addresses(urls: Any) -> list[str]:
    """What X's short links stand for, and where that leads if it is a short link too. The API's versions are alike."""
    found = []
    for link in urls or ():
        found += [link.get("expanded_url") or link.get("url"), link.get("unwound_url") or dig(link, "unwound", "url")]
    return [address for address in found if address]


def _links(tweet: Json) -> list[str]:
    return full_addresses(dig(tweet.get("extended_tweet") or tweet, "entities", "urls"))


def take_tweet(tweet: Json, sink: Sink, **known: Any) -> None:
    """Put one tweet into the sink, without those inside it. `known` overrides its fields."""
    full = tweet.get("extended_tweet") or tweet
    id, user = id_of(tweet) or tweet["id_str"], tweet.get("user") or {}
    author = id_of(user) or tweet.get("user_id_str")
    parent = id_of(tweet, "in_reply_to_status_id")
    entities = full.get("entities") or {}
    media = (full.get("extended_entities") or entities).get("media") or ()
    links = _links(tweet)
    if parent:  # to answer with a quote is to point to what that links to
        links += [dig(tweet, "quoted_status_permalink", "expanded") or "", *_links(tweet.get("quoted_status") or {})]
    fields = {
        "id": id,
        "is_post": parent is None,
        "parent": parent,
        "thread": tweet.get("conversation_id_str"),
        "author": author,
        "created_at": tweet.get("created_at"),
        "text": unescaped(full.get("full_text") or full.get("text")),
        "likes": total(tweet.get("favorite_count"), tweet.get("retweet_count")),
        "url": link_to(id),
        "links": links,
        "media": [m.get("media_url_https") or m["media_url"] for m in media if m.get("type", "photo") == "photo"],
    }
    sink.item(**fields | known)
    _profile(author, user, sink)


def _profile(id: Any, user: Json, sink: Sink) -> None:
    counts = {name: user.get(f"{name}_count") for name in ("followers", "friends", "statuses")}
    sink.profile(
        id, name=user.get("screen_name"), created_at=user.get("created_at"), verified=user.get("verified"), **counts
    )


def _take(tweet: Json, sink: Sink, **known: Any) -> None:
    if tweet.keys() & {"delete", "limit", "scrub_geo", "status_withheld", "warning"}:
        sink.skip("a notice from the stream")
    elif "statuses" in tweet:
        for each in tweet["statuses"]:
            _take(each, sink, **known)
    elif original := tweet.get("retweeted_status"):
        sharer = id_of(tweet.get("user")) or tweet.get("user_id_str")
        sink.share(user=sharer, post=id_of(original), created_at=tweet.get("created_at"))
        _profile(sharer, tweet.get("user") or {}, sink)
        _take(original, sink, **known)
    else:
        take_tweet(tweet, sink, **known)
        if quoted := tweet.get("quoted_status"):
            _take(quoted, sink, **known)


def _as_v1(result: Any) -> Json | None:
    """A tweet of the web site's own API; None for a tombstone."""
    result = dig(result, "tweet") or result
    if not (legacy := dig(result, "legacy")):
        return None
    account = dig(result, "core", "user_results", "result") or {"legacy": result.get("user")}
    user = {"id_str": account.get("rest_id"), **(account.get("legacy") or {}), **(account.get("core") or {})}
    note = dig(result, "note_tweet", "note_tweet_results", "result") or {}  # all of a long tweet
    entities = legacy.get("entities") or {}
    urls = [*(dig(note, "entity_set", "urls") or ()), *(entities.get("urls") or ())]
    return {
        **legacy,
        "entities": entities | {"urls": urls or _card(result)},
        "id_str": result.get("rest_id") or legacy["id_str"],
        "user": user,
        "full_text": note.get("text") or legacy.get("full_text"),
        "retweeted_status": _as_v1(dig(legacy, "retweeted_status_result", "result")),
        "quoted_status": _as_v1(dig(result, "quoted_status_result", "result")),
    }


def _card(result: Json) -> list[Json]:
    """The link of a card, which stays when its author takes it out of the text. Beside a short one is its site."""
    card = dig(result, "card", "legacy", "binding_values") or ()
    values = {dig(each, "key"): dig(each, "value", "string_value") for each in card}
    address, site = values.get("card_url") or "", values.get("domain")
    if "://t.co/" in address and site:
        address = f"https://{site}"
    return [{"url": address}] if address.startswith("http") else []


def _take_captured(capture: Json, sink: Sink) -> None:
    if not (tweet := _as_v1(capture.get("data", capture))):
        raise KeyError("legacy")
    if "retweeted_status_result" in tweet and not tweet["retweeted_status"]:
        sink.skip("a repost whose original is not named")
    else:
        _take(tweet, sink, likes_seen_at=capture.get("timestamp_collected"))


def _is_v1(record: Json) -> bool:
    is_tweet = isinstance(record.get("user"), dict) and record.keys() & {
        "id_str",
        "in_reply_to_status_id",
        "retweet_count",
    }
    return bool(is_tweet) or "search_metadata" in record


V1 = json_format("twitter", _is_v1, _take)
ZEESCHUIMER = json_format(
    "zeeschuimer",
    lambda r: dig(r, "data", "legacy") or dig(r, "data", "tweet", "legacy") or r.get("legacy"),
    _take_captured,
)
