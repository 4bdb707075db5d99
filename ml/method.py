"""What a method is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fauxward.core.results.models import DependsOn
from fauxward.core.tables import Array
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.features.block import Block, Features
from fauxward.ml.state import State, TrainingSplit

D = TypeVar("D", bound=Subjects)


@dataclass(frozen=True)
class Learner(Generic[D]):
    """`fit` returns plain data, and `predict` turns that into the logits of some rows.

    Args:
        blocks: those that it needs fitted, in order.
        applies: whether to train it at all, on this data and split.
    """

    name: str
    fit: Callable[[Features[D], TrainingSplit], State]
    predict: Callable[[State, Features[D], Array], Array]
    blocks: tuple[Block[..., Any], ...] = ()
    applies: Callable[[D, TrainingSplit], bool] = lambda data, split: True


@dataclass(frozen=True)
class Method(Generic[D]):
    """One or more learners, each trained on `members` splits of the training data. Their logits are blended.

    `depends_on` says what a subject's score is made from. If only from its own `thread`, a change elsewhere is not
    scored again, an explanation reads that thread alone, and Ray scores the threads in parts.
    """

    name: str
    learners: tuple[Learner[D], ...]
    members: int = 1
    depends_on: DependsOn = "dataset"
