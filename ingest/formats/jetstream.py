"""Bluesky's Jetstream. A delete names only a record's key, so events are held until every file of the load is read."""

from collections import Counter
from datetime import UTC, datetime

from fauxward.core.values import Json
from fauxward.ingest.format import dig, json_format
from fauxward.ingest.formats.bluesky import fields_of, time_of
from fauxward.ingest.sink import Sink

POST, LIKE, REPOST, FOLLOW = "app.bsky.feed.post", "app.bsky.feed.like", "app.bsky.feed.repost", "app.bsky.graph.follow"


def _take(event: Json, sink: Sink) -> None:
    if event["kind"] == "account" and event["account"].get("status") == "deleted":
        sink.withdrawn.append({"user": str(event["did"])})
        sink.skip("a deletion, applied")
        return
    commit = event["commit"] if event["kind"] == "commit" else {}
    if (kind := commit.get("collection")) not in (POST, LIKE, REPOST, FOLLOW):
        sink.skip("an event of another kind")
        return
    did, key, time = event["did"], commit["rkey"], int(event["time_us"])
    uri, arrived = f"at://{did}/{kind}/{key}", datetime.fromtimestamp(time / 1e6, UTC)
    fields: Json | None = None
    if commit["operation"] != "delete":
        record = commit["record"]
        if kind == POST:
            fields = fields_of(uri, record, arrived) | {
                "edited_at": arrived if commit["operation"] == "update" else None
            }
        elif kind == FOLLOW:
            fields = {"source": did, "target": record["subject"], "record_key": key}
        else:
            created_at = min(time_of(record.get("createdAt")) or arrived, arrived)
            fields = {"user": did, "post": str(record["subject"]["uri"]), "created_at": created_at, "record_key": key}
    latest = sink.state.setdefault("jetstream", {})
    sink.finishers["jetstream"] = _finish
    if uri in latest:
        sink.skip("replaced or deleted by a later event")
    if uri not in latest or latest[uri][0] <= time:
        latest[uri] = time, kind, fields


def _finish(sink: Sink) -> None:
    latest = sink.state.pop("jetstream")
    until = max(time for time, _, _ in latest.values()) // 1000
    likes = Counter(fields["post"] for _, kind, fields in latest.values() if fields and kind in (LIKE, REPOST))
    for uri, (time, kind, fields) in latest.items():
        if fields and kind in (LIKE, REPOST) and fields["post"] not in latest:
            sink.likes.append((fields["post"], time // 1000))
        if fields is None:
            sink.skip("a deletion, applied")
            did, _, key = uri.removeprefix("at://").split("/", 2)
            if kind != LIKE:
                sink.withdrawn.append({"id": uri} if kind == POST else {"user": did, "record_key": key})
        elif kind == POST:
            sink.item(**fields, likes=likes[uri], likes_seen_at=until)
        elif kind == LIKE:
            sink.skip("a like, counted if its post is in the dataset")
        else:
            (sink.follow if kind == FOLLOW else sink.share)(**fields)


FORMAT = json_format("jetstream", lambda record: "time_us" in record and dig(record, "did"), _take)
