"""Tasks, and saved models."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from fauxward.core.rates import Rate
from fauxward.core.results.evaluation import Comparison, Evaluation
from fauxward.core.statements import Statement
from fauxward.core.values import Json

# What a change must touch to alter a subject's result: its own thread; that or the threads of like posts; anything.
DependsOn: TypeAlias = Literal["thread", "posts", "dataset"]


class TaskDescription(TypedDict):
    name: str
    of: str
    about: str
    needs: str
    methods: list[str]
    options: list[str]


class ModelDescription(TypedDict):
    task: str
    of: str
    depends_on: DependsOn
    method: str
    dataset: str
    target: str
    classes: list[str]
    concern: list[str]
    threshold: float
    encoder: str | None
    labels: int
    trained_at: str
    fauxward: str
    request: Json
    typical_words: dict[str, list[str]]
    unreliable: str | None
    evaluation: Evaluation | None
    builds_on: NotRequired[str | None]  # the starter, if validation gave it a say
    about: NotRequired[Json]  # of a starter: what it `learnt_from`, how it `tested` on other data, and where it `fails`


class Card(ModelDescription):
    format: int
    name: str
    version: int


class ModelInfo(Card):
    versions: list[int]
    in_use: int
    errors: dict[str, Rate] | None


class ModelList(TypedDict):
    models: list[ModelInfo]
    starters: list[ModelInfo]


class Trained(ModelInfo):
    promoted: bool
    reason: str | None
    finding: Statement | None


class TrainedModels(TypedDict):
    models: list[Trained]


class Challenge(Comparison):
    """A new `version` against the one `in_use`. `reason` has the words of the `finding`."""

    name: str
    in_use: int
    version: int | None
    promoted: bool
    reason: str
    finding: Statement
    held_out_by: NotRequired[str]


class Deleted(TypedDict):
    deleted: str
    score_runs: int
