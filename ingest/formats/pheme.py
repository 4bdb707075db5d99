"""PHEME and RumourEval 2019: a folder a thread, and a file a tweet or Reddit comment."""

import re
from collections import Counter

from fauxward.core.values import Json
from fauxward.ingest.format import Format, guarded
from fauxward.ingest.formats.reddit import fields_of, unfetched
from fauxward.ingest.formats.twitter import id_of, take_tweet
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source

CLASSES = {"rumours": "rumour", "non-rumours": "non-rumour"}
KEYS = {"train-key.json": "train", "dev-key.json": "val", "final-eval-key.json": "test"}
SOURCE = ("source-tweet", "source-tweets")
REDUNDANT = ("structure.json", "raw.json")  # the first misses replies; the second repeats them


def _is_pheme(source: Source) -> bool:
    folder, name = source.parts[-2:]
    in_thread = folder in (*SOURCE, "reactions", "replies") and name.endswith(".json")
    return in_thread or (
        name in ("annotation.json", *REDUNDANT)
        and bool(re.fullmatch(r"\w+", folder))
        and (name != "raw.json" or "reddit" in source.parts[-3])
    )


def _is_rumoureval(source: Source) -> bool:
    inside = any(re.match(r"twitter-en|reddit-(dev|test|training)", part) for part in source.parts[-5:-2])
    return source.parts[-1] in KEYS or (inside and _is_pheme(source))


def _read(source: Source, sink: Sink) -> None:
    name = source.parts[-1]
    if name in KEYS:
        guarded(lambda key, sink: _take_key(key, KEYS[name], sink), source.document, sink)
    elif name == "annotation.json":
        guarded(
            lambda note, sink: _take_annotation(note, source.parts[-3], source.parts[-2], sink), source.document, sink
        )
    elif name not in REDUNDANT:
        guarded(lambda record, sink: _take(record, source, sink), source.document, sink)


def _take(record: Json, source: Source, sink: Sink) -> None:
    outer, group, thread, folder, _ = source.parts[-5:]
    known: Json = {"is_post": folder in SOURCE, "thread": thread}
    if known["is_post"]:
        known["id"] = thread
        if group in CLASSES or outer.startswith("twitter-en"):
            known["event"] = (outer if group in CLASSES else group).removesuffix("-all-rnr-threads")
    if "kind" not in record:
        if not known["is_post"] and str(id_of(record)) == thread:
            sink.repeat()  # the source again, among its own replies
        else:
            take_tweet(record, sink, **known)
    elif record["kind"] == "more":
        _expect(thread, unfetched(record["data"]), sink, stub=True)
        sink.skip("a stub for replies that were not fetched")
    else:  # Reddit, under the bare ids that the keys use
        fields = fields_of(record["data"]["children"][0]["data"] if record["kind"] == "Listing" else record["data"])
        bare = {name: fields[name][3:] for name in ("id", "parent") if fields.get(name)}
        sink.item(**fields | bare | known)
        _expect(thread, int(not known["is_post"]), sink, stub=False)
    if known["is_post"] and group in CLASSES:
        sink.label("post", thread, "rumour", CLASSES[group])
        sink.concern["rumour"] = ["rumour"]


def _expect(thread: str, count: int, sink: Sink, *, stub: bool) -> None:
    """Count a Reddit thread's replies, fetched or not. The greatest count is the one that is stored."""
    replies, with_stubs = sink.state.setdefault("replies", (Counter(), set()))
    replies[thread] += count
    if stub or thread in with_stubs:
        with_stubs.add(thread)
        sink.item(id=thread, is_post=True, record=False, expected_comments=replies[thread])


def _take_annotation(note: Json, group: str, thread: str, sink: Sink) -> None:
    sink.item(id=thread, is_post=True, record=False, story=note.get("category"))
    if group == "rumours":
        flags = {name: str(note.get(name)) == "1" for name in ("misinformation", "true")}
        sink.label(
            "post",
            thread,
            "veracity",
            "false" if flags["misinformation"] else "true" if flags["true"] else "unverified",
        )
        sink.concern["veracity"] = ["false"]


def _take_key(key: Json, split: str, sink: Sink) -> None:
    for thread, veracity in key["subtaskbenglish"].items():
        sink.item(id=thread, is_post=True, record=False, split=split)
        sink.label("post", thread, "veracity", veracity.lower())
    sink.concern["veracity"] = ["false"]


PHEME = Format("pheme", _is_pheme, _read, by_path=True)
RUMOUREVAL = Format("rumoureval", _is_rumoureval, _read, by_path=True)
