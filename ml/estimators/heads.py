"""Three views of one table of features: a linear model, a kernel and trees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.estimators.estimator import Estimator
from fauxward.ml.estimators.linear import KERNEL, linear
from fauxward.ml.features.block import Block, Features
from fauxward.ml.method import Learner
from fauxward.ml.state import State, TrainingSplit


@dataclass(frozen=True)
class Table:
    """How the heads get their rows.

    Args:
        columns: features on scales of their own, for some rows.
        training_columns: the same for a split's training rows, where those must not see their own labels.
        vectors: a dense embedding, which the linear model and the kernel take as it is.
        weight: of a standardised column beside those vectors, given the number of columns.
        for_trees: further columns that only the trees take.
    """

    columns: Callable[[Features[Any], Array], Array]
    training_columns: Callable[[Features[Any], TrainingSplit], Array]
    vectors: Callable[[Features[Any], Array], Array]
    weight: Callable[[int], float]
    for_trees: Callable[[Features[Any], Array], Array]
    blocks: tuple[Block[..., Any], ...]


def three_heads(table: Table, trees: Estimator) -> tuple[Learner[Any], ...]:
    return _smooth_head("linear", linear(0.5), table), _smooth_head("kernel", KERNEL, table), _tree_head(trees, table)


def _smooth_head(name: str, estimator: Estimator, table: Table) -> Learner[Any]:
    def inputs(scaler: State, features: Features[Any], rows: Array, columns: Array) -> Array:
        standardised = ((columns - scaler["mean"]) / scaler["scale"]).clip(-6, 6)
        return np.hstack([table.vectors(features, rows), np.float32(table.weight(columns.shape[1])) * standardised])

    def fit(features: Features[Any], split: TrainingSplit) -> State:
        columns = table.training_columns(features, split)
        deviation = columns.std(axis=0)
        scaler = {
            "mean": columns.mean(axis=0),
            "scale": np.where(deviation > 1e-6, deviation, np.inf).astype(np.float32),
        }
        return {"scaler": scaler, "head": estimator.fit(inputs(scaler, features, split.train, columns), split)}

    def predict(state: State, features: Features[Any], rows: Array) -> Array:
        return estimator.predict(state["head"], inputs(state["scaler"], features, rows, table.columns(features, rows)))

    return Learner(name, fit, predict, table.blocks)


def _tree_head(estimator: Estimator, table: Table) -> Learner[Any]:
    def fit(features: Features[Any], split: TrainingSplit) -> State:
        x = np.hstack([table.training_columns(features, split), table.for_trees(features, split.train)])
        return {"head": estimator.fit(x, split)}

    def predict(state: State, features: Features[Any], rows: Array) -> Array:
        return estimator.predict(
            state["head"], np.hstack([table.columns(features, rows), table.for_trees(features, rows)])
        )

    return Learner("trees", fit, predict, table.blocks)
