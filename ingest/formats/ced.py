"""Weibo CED: a file for each post and one for its reposts, both named `<n>_<post>_<author>.json`."""

import re
from typing import Any

from fauxward.ingest.format import Format, guarded
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source

NAME = re.compile(r"\d+_([^_]+)_([^_]+)\.json")
CLASSES = {"rumor-repost": "rumour", "non-rumor-repost": "non-rumour"}


def _matches(source: Source) -> bool:
    folder, name = source.parts[-2:]
    return bool(NAME.fullmatch(name)) and (folder.endswith(("microblog", "repost")) or '"mid"' in source.head)


def _read(source: Source, sink: Sink) -> None:
    folder, name = source.parts[-2:]
    post, author = NAME.findall(name)[0]

    def take_post(record: dict[str, Any], sink: Sink) -> None:
        # The author's profile is left out: only rumours lack it, so its absence would give the label away.
        sink.item(
            id=post,
            is_post=True,
            author=author,
            text=record["text"],
            created_at=record.get("time"),
            likes=record.get("likes"),
            images=record.get("pics"),
            url=f"https://weibo.com/{author}/{post}",
        )

    def take_reply(record: dict[str, Any], sink: Sink) -> None:
        date = record.get("date") or ""
        sink.item(
            id=record["mid"],
            is_post=False,
            parent=record.get("parent"),
            thread=post,
            author=record.get("uid"),
            text=record.get("text"),
            created_at=f"{date}+08:00" if date[:4].isdigit() else None,  # China time; a few dates have no year
        )

    if not isinstance(source.document, list):
        guarded(take_post, source.document, sink)
        return
    for sink.line, reply in enumerate(source.document, 1):
        guarded(take_reply, reply, sink)
    if folder in CLASSES:
        sink.label("post", post, "rumour", CLASSES[folder])
        sink.concern["rumour"] = ["rumour"]


FORMAT = Format("ced", _matches, _read, by_path=True)
