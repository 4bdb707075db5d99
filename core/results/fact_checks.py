"""Fact-checks and their matches."""

from typing import TypedDict

from fauxward.core.results.labels import Labelled
from fauxward.core.values import Row


class ImportedFactChecks(TypedDict):
    """`likely` counts, by dataset, the posts that one of the new or changed fact-checks very probably concerns."""

    read: int
    added: int
    updated: int
    unchanged: int
    left_out: dict[str, int]
    total: int
    likely: dict[str, int]
    notes: list[str]


class FactChecks(TypedDict):
    """With a `dataset`, they are those that may concern it, each with its `posts` and `claims` there."""

    dataset: str | None
    total: int
    fact_checks: list[Row]


class Decided(TypedDict):
    dataset: str
    of: str
    id: str
    fact_check: str
    accepted: bool | None
    by: str
    label: Labelled | None
