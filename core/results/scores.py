"""Runs of models and analyses, and the evidence for a score."""

from typing import NotRequired, TypedDict

from fauxward.core.values import Row


class Inputs(TypedDict):
    """The dataset's stamp when a run read it. Neo4j keeps no null, so an `outside` that was unknown is absent."""

    store: str
    revision: int
    outside: NotRequired[int | None]


class NewScoreRun(Inputs):
    """Someone's own scores have no `version`."""

    model: str
    task: str
    of: str
    target: str
    classes: list[str]
    concern: list[str]
    threshold: float
    complete: bool
    version: NotRequired[int | None]
    as_of: NotRequired[str | None]
    unreliable: NotRequired[str | None]
    findings: NotRequired[str | None]  # stands for the pictures, fact-checks or claims that its model read


class ScoreRun(NewScoreRun):
    """The last run of a series. `first` is the number of its first, and `base` of its last complete one, or 0."""

    dataset: str
    number: int
    at: str
    scored: int
    first: int
    base: int
    current: bool
    in_use: bool


class AnalysisRun(Inputs):
    """`findings` stands for what else it built on, and `base` is the number of its own last complete run."""

    findings: NotRequired[str]
    base: NotRequired[int]
    edges: NotRequired[str]
    size: NotRequired[int]
    analysis: str
    version: int
    number: int
    at: str


class Corrected(TypedDict):
    dataset: str
    analysis: str
    id: str
    by: str
    values: Row


class Score(TypedDict):
    model: str
    version: int | None
    target: str
    task: str
    as_of: str | None
    at: str
    threshold: float
    classes: list[str]
    of_concern: list[str]
    concern: float | None
    predicted: str | None
    probabilities: list[float] | None
    caveat: str | None
    unreliable: NotRequired[str | None]


class Standing(TypedDict):
    """Whether the queue and the exports show a run's scores, and why not."""

    in_use: bool
    note: str | None


class OwnScores(Standing):
    model: str
    dataset: str
    run: int | None  # its number, if anything was written
    scored: int


class Scored(OwnScores):
    version: int
    as_of: str | None
    flagged: int
    too_little_evidence: int
    output: str | None


class ScoredCategories(Scored):
    runs: list[Scored]  # of a model for each of MediaEval's categories


class Chosen(TypedDict):
    model: str
    dataset: str
    targets: list[str]


class GroupEffect(TypedDict):
    share: float
    effect: float


class Evidence(TypedDict):
    predicted: str | None
    concern: float | None
    probabilities: dict[str, float]
    evidence: list[Row]
    counter_evidence: list[Row]
    other_posts: list[Row]
    feature_groups: dict[str, GroupEffect]


class Explanation(Evidence):
    id: str
    model: str
    version: int
    of_concern: list[str]
    unreliable: str | None
    caveat: str | None
