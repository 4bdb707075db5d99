"""How methods and models did on held-out data."""

from typing import NotRequired, TypedDict

from fauxward.core.statements import Statement


class Figures(TypedDict):
    tested: int
    accuracy: float | None
    macro_f1: float | None
    auc: float | None
    mcc: float | None


class EarlyFigures(Figures):
    without_evidence: int


class Roc(TypedDict):
    """Counts at each threshold, the highest first."""

    threshold: list[float]
    hits: list[int]
    false_alarms: list[int]


class Calibration(TypedDict):
    """For each bin of scores: their mean, the share that was of concern, and how many."""

    predicted: list[float]
    true: list[float]
    count: list[int]


class Curves(TypedDict):
    ece: float | None
    roc: Roc
    calibration: Calibration


class MethodFigures(Curves):
    accuracy: float | None
    macro_f1: float | None
    auc: float | None
    mcc: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None
    intervals: dict[str, list[float | None]]
    confusion: list[list[int]]
    groups: dict[str, Figures]
    without_near_duplicates: Figures | None


class Evaluation(TypedDict):
    """`verdict` has the words of the `findings`."""

    target: str
    classes: list[str]
    concern: list[str]
    split: str
    group_by: str | None
    protocol: str
    folds: int
    tested: int
    near_duplicates: int
    methods: dict[str, MethodFigures]
    findings: list[Statement]
    verdict: list[str]
    early: NotRequired[dict[str, EarlyFigures]]
    ablations: NotRequired[dict[str, Figures]]


class DatasetEvaluation(Evaluation):
    task: str
    dataset: str
    as_of: str | None


class Comparison(TypedDict):
    held_out: int
    models: dict[str, Figures]
