"""What `analyse` found, and claims."""

from typing import TYPE_CHECKING, NamedTuple, TypedDict

from fauxward.core.results.labels import LabelEntry
from fauxward.core.statements import Statement
from fauxward.core.values import Row

if TYPE_CHECKING:
    import polars as pl


class Order(NamedTuple):
    column: str
    title: str


ORDERS = {
    "priority": Order("weight", "Priority"),
    "posts": Order("posts", "Most posts"),
    "reach": Order("reach", "Most reach"),
    "denials": Order("denials", "Most denials"),
    "new": Order("first_seen", "Newest"),
}


class Summary(TypedDict):
    """`limits` says what could not be read, and `claims` has the leading few."""

    dataset: str
    found: list[Statement]
    limits: list[Statement]
    claims: list[Row]


class Analysed(Summary):
    analysed: dict[str, int]  # by analysis or starter, for how many subjects a result was written


class Claims(TypedDict):
    dataset: str
    order: str
    total: int
    claims: list[Row]


class Claim(TypedDict):
    """`claim` is its row of the list. `curve` has the posts and the reach so far, `at` each time.

    `groups` are those that pushed it, and `clusters` those that it reached, in order, in a graph of `edges`.
    """

    claim: Row
    first_post: Row | None
    curve: list[Row]
    carriers: list[Row]
    denials: list[Row]
    questions: list[Row]
    pictures: list[Row]
    fact_checks: list[Row]
    groups: list[Row]
    clusters: list[Row]
    edges: str | None
    posts: "pl.DataFrame"
    target: str
    labels: list[LabelEntry]
    disputed: dict[str, dict[str, str]]
