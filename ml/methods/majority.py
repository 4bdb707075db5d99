"""Always the commonest class: the floor that every method must beat."""

from dataclasses import replace
from typing import Any

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.features.block import Features
from fauxward.ml.method import Learner, Method
from fauxward.ml.state import State, TrainingSplit


def _fit(features: Features[Any], split: TrainingSplit) -> State:
    return {"logits": np.log(np.bincount(split.y[split.y >= 0], minlength=split.classes) + 1e-3)}


def _predict(state: State, features: Features[Any], rows: Array) -> Array:
    return np.tile(state["logits"], (len(rows), 1))


METHOD: Method[Any] = Method("majority", (Learner("majority", _fit, _predict),))
BY_THREAD = replace(METHOD, depends_on="thread")
