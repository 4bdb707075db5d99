"""An estimator fits logits to a matrix. `learner` joins one to the features that make the matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.features.block import Block, Features
from fauxward.ml.method import Learner
from fauxward.ml.state import State, TrainingSplit

NEVER = -20.0  # the logit of a class that training never saw


@dataclass(frozen=True)
class Estimator:
    """The matrix for `fit` has a row for each of the split's training rows. Logits are those for balanced classes."""

    fit: Callable[[Any, TrainingSplit], State]
    predict: Callable[[State, Any], Array]


def learner(
    name: str, estimator: Estimator, inputs: Callable[[Features[Any], Array], Any], *blocks: Block[..., Any]
) -> Learner[Any]:
    """`inputs` gives the matrix of some rows, and `blocks` are those that it needs fitted."""
    return Learner(
        name,
        lambda features, split: estimator.fit(inputs(features, split.train), split),
        lambda state, features, rows: estimator.predict(state, inputs(features, rows)),
        blocks,
    )


def rows_of(block: Block[[], Array]) -> Callable[[Features[Any], Array], Array]:
    """As `inputs`, a block that has a row for each subject."""
    return lambda features, rows: block(features)[rows]


def for_all_classes(logits: Array, state: State) -> Array:
    """scikit-learn gives one logit for two classes, and none for a class that is not among those `seen`."""
    if logits.shape[1] == 1:
        logits = np.hstack([-logits, logits]) / 2
    full = np.full((len(logits), state["classes"]), NEVER)
    full[:, state["seen"]] = logits
    return full
