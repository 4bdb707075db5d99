"""WICO Graph and MediaEval 2020: a folder a post, with its sharers and the follows among them."""

import re
from collections.abc import Iterator, Sequence

from fauxward.ingest.format import Format, guarded, header_of, take_all
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import cells
from fauxward.ingest.tables.reader import LINE
from fauxward.ingest.textfile import HEAD

COLUMNS = "id", "time", "friends", "followers"
HEADER = ",".join(COLUMNS) + "\n"
PUBLISHED = re.compile(HEADER + r"(?:[-\d]++(?:,[-\d]++){3}\n?)*+")
CLASSES = {
    "5g_conspiracy_graphs": "5g",
    "5g_corona_conspiracy": "5g",
    "other_graphs": "other",
    "other_conspiracy": "other",
    "non_conspiracy_graphs": "none",
    "non_conspiracy": "none",
}


def _is_post(group: str, folder: str) -> bool:
    return folder.isdigit() or group.lower() in (*CLASSES, "test_graphs")


def _matches(source: Source) -> bool:
    group, folder, name = source.parts[-3:]
    if name == "nodes.csv":
        return source.head.startswith(HEADER) or (_is_post(group, folder) and set(COLUMNS) <= set(header_of(source)))
    return name == "edges.txt" and _is_post(group, folder)


def _follow(ends: list[str], sink: Sink) -> None:
    follower, followed = ends
    sink.follow(source=follower, target=followed)


def _sharers(source: Source, sink: Sink) -> Iterator[tuple[int, Sequence[str]]]:
    """There are thousands of these small files, so those that are still as published skip the forgiving reader."""
    if len(source.head) < HEAD and PUBLISHED.fullmatch(source.head):
        yield from enumerate((line.split(",") for line in source.head.split()[1:]), 2)
    elif source.table:
        for batch in source.table.batches(sink.reject):
            delays = cells.numbers(batch["time"], whole=True).fill_null(batch["time"])
            yield from zip(batch[LINE], batch.with_columns(time=delays).select(COLUMNS).iter_rows(), strict=True)


def _read(source: Source, sink: Sink) -> None:
    group, folder, name = source.parts[-3:]
    if name == "edges.txt":
        with source.text() as lines:
            for sink.line, line in enumerate(lines, 1):
                if ends := line.split():
                    guarded(_follow, ends, sink)
        return
    label = CLASSES.get(group.lower())
    post = f"{label}-{folder}" if label else folder  # the numbers repeat across classes
    authors: list[str] = []

    def take(row: Sequence[str], sink: Sink) -> None:
        user, delay, friends, followers = row
        if float(delay) == 0 and not authors:
            authors.append(user)
        else:
            sink.share(user=user, post=post, delay=delay)
        sink.profile(user, log2_friends=friends, log2_followers=followers)

    take_all(_sharers(source, sink), take, sink)
    sink.item(id=post, is_post=True, author=next(iter(authors), None), split="test" if group == "test_graphs" else None)
    if label:
        sink.label("post", post, "conspiracy", label)
        sink.concern["conspiracy"] = ["5g", "other"]


FORMAT = Format("wico", _matches, _read, by_path=True)
