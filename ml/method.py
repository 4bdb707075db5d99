"""What a method is, and what it learns from."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
import polars as pl

from fauxward.core.tables import Array
from fauxward.ml.memo import Memo

if TYPE_CHECKING:
    from scipy.sparse import csr_array

State: TypeAlias = dict[str, Any]  # JSON values, arrays, Polars columns, and lists and dicts of them


class Subjects(Memo):
    """The posts or users that a task scores, with all that is known of them except their labels."""

    groups: tuple[str, ...] = ()  # of features, which can be left out one at a time
    keeps_validation = False  # whether a given split's validation labels are never trained on, as in published results

    def __init__(self, table: pl.DataFrame, evidence: Array, lacking: str) -> None:
        super().__init__()
        self.table = table
        self.evidence = evidence  # false where there is nothing at all to go on
        self.lacking = lacking  # what to say then
        self.without: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return self.table.height

    def leaving_out(self, group: str) -> Self:
        view = copy(self)
        view.without = self.without | {group}
        return view

    def familiar(self, rows: Array) -> State:
        """What a model should remember of its training data, to notice later that it is out of its depth."""
        return {}

    def typical(self, y: Array, classes: int) -> list[list[str]]:
        """The words most typical of each class, where there are words."""
        return []

    def caveats(self, featuriser: State, familiar: State) -> pl.Series:
        """Why a score rests on too little, or null."""
        return pl.select(pl.when(pl.Series(~self.evidence)).then(pl.lit(self.lacking))).to_series()

    def contributors(self, row: int) -> pl.DataFrame:
        """The comments or users that one subject's score rests on."""
        raise NotImplementedError

    def variants(self, row: int, kept: "csr_array") -> "Subjects":
        """Copies of one subject, each with only the contributors that a row of the mask `kept` marks."""
        raise NotImplementedError


@dataclass(frozen=True)
class Lesson:
    """`y` is a class for each subject, and -1 outside `train` and `val`, so that no method can see a test label."""

    y: Array
    train: Array
    val: Array
    classes: int
    seed: int
    groups: Array  # subjects with the same number must not inform each other's training features

    @property
    def class_weights(self) -> Array:
        counts = np.bincount(self.y[self.train], minlength=self.classes)
        weights: Array = len(self.train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        return weights


D = TypeVar("D", bound=Subjects)


@dataclass(frozen=True)
class Learner(Generic[D]):
    """`fit` returns plain data, and `predict` turns it into logits. Both get what the method's `prepare` made."""

    name: str
    fit: Callable[[D, Lesson, State], State]
    predict: Callable[[State, D, Array, State], Array]
    applies: Callable[[State], bool] = field(default=lambda featuriser: True)


@dataclass(frozen=True)
class Method(Generic[D]):
    """One or more learners, each trained on `members` splits of the training data. Their logits are blended."""

    name: str
    learners: tuple[Learner[D], ...]
    members: int = 1
    prepare: Callable[[D, Array, "Choices"], State] = field(default=lambda data, rows, choices: {})


@dataclass(frozen=True)
class Choices:
    """What a user can decide about training."""

    seed: int = 0
    encoder: str | None = None
    with_post: bool = False
    precision: float | None = None


def single(
    name: str,
    fit: Callable[[D, Lesson, State], State],
    predict: Callable[[State, D, Array, State], Array],
    **more: Any,
) -> Method[D]:
    return Method(name, (Learner(name, fit, predict),), **more)
