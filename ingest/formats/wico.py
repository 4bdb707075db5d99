"""WICO Graph and MediaEval 2020: a folder a post, with its sharers and the follows among them."""

import csv
from typing import Any

from fauxward.ingest.columns import tidy
from fauxward.ingest.format import Format, guarded
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source

CLASSES = {
    "5g_conspiracy_graphs": "5g",
    "5g_corona_conspiracy": "5g",
    "other_graphs": "other",
    "other_conspiracy": "other",
    "non_conspiracy_graphs": "none",
    "non_conspiracy": "none",
}


def _matches(source: Source) -> bool:
    group, folder, name = source.parts[-3:]
    if name == "nodes.csv":
        return tidy(source.head.partition("\n")[0]) == "id_time_friends_followers"
    return name == "edges.txt" and (folder.isdigit() or group.lower() in (*CLASSES, "test_graphs"))


def _read(source: Source, sink: Sink) -> None:
    group, folder, name = source.parts[-3:]
    with source.text() as lines:
        if name == "edges.txt":
            for sink.line, line in enumerate(lines, 1):
                if ends := line.split():
                    guarded(
                        lambda ends, sink: sink.follow(**dict(zip(("source", "target"), ends, strict=True))), ends, sink
                    )
            return
        rows = list(csv.reader(lines, delimiter=";" if ";" in source.head[:30] else ","))
    label = CLASSES.get(group.lower())
    post = f"{label}-{folder}" if label else folder  # the numbers repeat across classes
    authors: list[str] = []

    def take(row: list[Any], sink: Sink) -> None:
        user, delay, friends, followers = row
        if float(delay) == 0 and not authors:
            authors.append(user)
        else:
            sink.share(user=user, post=post, delay=delay)
        sink.profile(user, log2_friends=friends, log2_followers=followers)

    for sink.line, row in enumerate(rows[1:], 2):
        if any(row):
            guarded(take, row, sink)
    sink.item(id=post, is_post=True, author=next(iter(authors), None), split="test" if group == "test_graphs" else None)
    if label:
        sink.label("post", post, "conspiracy", label)
        sink.concern["conspiracy"] = ["5g", "other"]


FORMAT = Format("wico", _matches, _read, by_path=True)
