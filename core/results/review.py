"""The queue, a post and a user."""

from typing import TYPE_CHECKING, TypedDict

from fauxward.core.rates import Rate
from fauxward.core.results.labels import LabelEntry
from fauxward.core.results.scores import Score, ScoreRun
from fauxward.core.statements import Statement
from fauxward.core.values import Json, Row

if TYPE_CHECKING:
    import polars as pl

STATES = ("unreviewed", "reviewed", "flagged", "disputed", "new", "all")


def orders(of: str, run: ScoreRun | None) -> list[str]:
    """The orders that a queue can have, the default first."""
    plain = "priority" if of == "post" else "none"
    if not run:
        return [plain, "uncertainty"] if of == "post" else [plain]
    return [plain, "score", "uncertainty"] if "unreliable" in run else ["score", plain, "uncertainty"]


class Audit(Rate):
    model: str
    labels: int
    accuracy: float


class Queue(TypedDict):
    of: str
    order: str
    target: str
    run: ScoreRun | None
    stale: str | None
    unreliable: str | None
    caveats: list[Statement]
    total: int
    items: list[Row]
    audit: Audit | None


class Judgements(TypedDict):
    """`caveats` are all that speaks against relying on the `score`."""

    target: str
    score: Score | None
    stale: str | None
    caveats: list[Statement]
    random: bool
    scores: list[Score]
    labels: list[LabelEntry]
    disputed: dict[str, dict[str, str]]


class Reason(Statement):
    """`quotes` are the most telling of the replies or posts that it rests on. A known image's has no `dataset`."""

    quotes: list[Row]


class Post(Judgements):
    """In `comments`, `parent` is a row of that table, or -1 for the post. `reasons` are those of its priority, and
    `images` has a row for each address in its `media`."""

    post: Row
    reasons: list[Reason]
    images: list[Row]
    fact_checks: list[Row]
    comments: "pl.DataFrame"
    sharers: "pl.DataFrame"
    follows: "pl.DataFrame"


class Profile(TypedDict):
    properties: Json
    follows: int
    followers: int


class User(Profile, Judgements):
    """`evidence` has the words of the `reasons`. `record` sums up the claims that it `spread`."""

    id: str
    evidence: list[str]
    reasons: list[Statement]
    activity: "pl.DataFrame"
    record: Row | None
    spread: "pl.DataFrame"
    cluster: int | None
    group: Row | None
    rests_on: str | None
    rests_on_neighbours: bool
