"""Targets and labels."""

from typing import TypedDict


class Target(TypedDict):
    target: str
    of: str
    classes: dict[str, int]
    concern: list[str]


# `class` is a keyword, so these are written as calls.
LabelEntry = TypedDict(
    "LabelEntry",
    {
        "target": str,
        "class": str | None,
        "source": str,
        "claim": str | None,
        "by": str,
        "at": str,
        "note": str | None,
        "evidence": str | None,
        "revision": int,
        "in_force": bool,
        "undone": bool,
    },
)
Labelled = TypedDict(
    "Labelled",
    {"id": str, "class": str, "of": str, "target": str, "by": str, "dataset": str, "labelled": int, "entry": int},
)
TakenBack = TypedDict("TakenBack", {"entry": int, "target": str, "class": str | None})


class Undone(TypedDict):
    id: str
    undone: TakenBack | None
    history: list[LabelEntry]


class ImportedLabels(TypedDict):
    dataset: str
    of: str
    target: str
    labelled: int
    unchanged: int
    outdated: int
