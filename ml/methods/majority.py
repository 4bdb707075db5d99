"""Always the commonest class: the floor that every method must beat."""

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.method import Lesson, State, Subjects, single


def fit(data: Subjects, lesson: Lesson, featuriser: State) -> State:
    return {"logits": np.log(np.bincount(lesson.y[lesson.y >= 0], minlength=lesson.classes) + 1e-3)}


def predict(state: State, data: Subjects, rows: Array, featuriser: State) -> Array:
    return np.tile(state["logits"], (len(rows), 1))


METHOD = single("majority", fit, predict)
