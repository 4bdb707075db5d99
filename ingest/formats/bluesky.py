"""Bluesky's API: threads, feeds, lists of posts, and follows. Users go by their DID, since handles change."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from fauxward.core.values import Json
from fauxward.ingest.format import dig, guarded, json_format, total
from fauxward.ingest.sink import Sink


def fields_of(uri: str, record: Json, arrived: datetime | None) -> Json:
    """A post from its record. Its own date is whatever the author's app said, so the time it arrived caps it."""
    did, _, key = uri.removeprefix("at://").split("/")
    embed = _embed(record)
    images = embed.get("images") or embed.get("items") or ()  # a gallery has items
    pictures = [dig(each, "image", "ref", "$link") or dig(each, "image", "cid") for each in images]
    claimed = time_of(record.get("createdAt"))
    return {
        "id": uri,
        "is_post": not record.get("reply"),
        "parent": dig(record, "reply", "parent", "uri"),
        "thread": dig(record, "reply", "root", "uri"),
        "author": did,
        "created_at": min((time for time in (claimed, arrived) if time), default=None),
        "text": record.get("text"),
        "url": f"https://bsky.app/profile/{did}/post/{key}",
        "links": _links(record),
        "media": [f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{cid}@jpeg" for cid in pictures if cid],
    }


def _embed(record: Json) -> Json:
    """The images or the card, which lie one level down if the post also quotes another."""
    return next((each for each in (dig(record, "embed", "media"), record.get("embed")) if isinstance(each, dict)), {})


def _links(record: Json) -> list[str]:
    features = [feature for facet in record.get("facets") or () for feature in facet.get("features", ())]
    return [link for each in (*features, _embed(record).get("external")) if (link := dig(each, "uri"))]


def time_of(text: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)


def _profile(actor: Json, sink: Sink) -> str:
    did: str = actor["did"]
    sink.profile(did, name=actor.get("handle"), created_at=time_of(actor.get("createdAt")))
    return did


def _as_sent(value: Any) -> Any:
    """The Python client, atproto, saves `likeCount` as `like_count` and `$link` as `link`, and fills in nulls."""
    if isinstance(value, dict):
        return {_key(key): _as_sent(inner) for key, inner in value.items() if inner is not None}
    return [_as_sent(each) for each in value] if isinstance(value, list) else value


@lru_cache(1000)
def _key(name: str) -> str:
    return "$link" if name == "link" else re.sub("_([a-z])", lambda found: found[1].upper(), name)


def _take(record: Any, sink: Sink) -> None:
    pending = [record]

    def take(view: Json, sink: Sink) -> None:
        view = _as_sent(view) if "py_type" in view or "reposted_by" in view else view
        if view.get("notFound") or view.get("blocked") or view.get("detached"):
            sink.skip("a post that is blocked or gone")
        elif "uri" in view and "author" in view:
            fields = fields_of(view["uri"], view.get("value") or view["record"], time_of(view.get("indexedAt")))
            for embed in view.get("embeds") or [view.get("embed")]:
                quoted = dig(embed, "record", "record") or dig(embed, "record")
                if dig(quoted, "value"):
                    pending.append(quoted)
                    fields["links"] += [] if fields["is_post"] else _links(quoted["value"])
            sink.item(**fields, likes=total(view.get("likeCount"), view.get("repostCount")))
            _profile(view["author"], sink)
        elif "subject" in view:
            subject = _profile(view["subject"], sink)
            for actor in view.get("follows", ()):
                sink.follow(source=subject, target=_profile(actor, sink))
            for actor in view.get("followers", ()):
                sink.follow(source=_profile(actor, sink), target=subject)
        elif "repostedBy" in view:
            for actor in view["repostedBy"]:
                sink.share(user=_profile(actor, sink), post=view["uri"])
        elif view.keys() & {"thread", "post", "feed", "posts"}:
            inner = [view.get("thread"), view.get("post"), view.get("parent"), *(view.get("reply") or {}).values()]
            inner += [each for key in ("replies", "feed", "posts") for each in view.get(key) or ()]
            pending.extend(each for each in reversed(inner) if each and "did" not in each)
            if sharer := dig(view, "reason", "by"):
                sink.share(
                    user=_profile(sharer, sink), post=view["post"]["uri"], created_at=view["reason"].get("indexedAt")
                )
        else:
            raise KeyError("post")

    while pending:
        guarded(take, pending.pop(), sink)


def _is_bluesky(record: Json) -> bool:
    listed = next(
        (record[key][0] for key in ("feed", "posts") if isinstance(record.get(key), list) and record[key]), record
    )
    post = dig(record, "thread", "post") or dig(listed, "post") or listed
    return bool(
        dig(post, "author", "did") or dig(record, "subject", "did") or record.keys() & {"repostedBy", "reposted_by"}
    )


FORMAT = json_format("bluesky", _is_bluesky, _take)
