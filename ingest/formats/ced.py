"""Weibo CED: a file for each post and one for its reposts, both named `<n>_<post>_<author>.json`."""

import re

from fauxward.core.values import Json
from fauxward.ingest.format import Format, each, guarded
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables.reader import LINE

NAME = re.compile(r"\d+_([^_]+)_([^_]+)\.json")
CLASSES = {"rumor-repost": "rumour", "non-rumor-repost": "non-rumour"}


def _matches(source: Source) -> bool:
    folder, name = source.parts[-2:]
    return bool(NAME.fullmatch(name)) and (folder.endswith(("microblog", "repost")) or '"mid"' in source.head)


def _read(source: Source, sink: Sink) -> None:
    folder, name = source.parts[-2:]
    post, author = NAME.findall(name)[0]

    def take_post(record: Json, sink: Sink) -> None:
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

    if not isinstance(replies := source.document, list):
        guarded(take_post, source.document, sink)
        return
    sink.items(
        id=each(replies, "mid"),
        is_post=False,
        parent=each(replies, "parent"),
        thread=post,
        author=each(replies, "uid"),
        text=each(replies, "text"),
        # China time; a few dates have no year
        created_at=[f"{date}+08:00" if str(date)[:4].isdigit() else None for date in each(replies, "date")],
        **{LINE: list(range(1, len(replies) + 1))},
    )
    if folder in CLASSES:
        sink.label("post", post, "rumour", CLASSES[folder])
        sink.concern["rumour"] = ["rumour"]


FORMAT = Format("ced", _matches, _read, by_path=True)
