"""What is held fixed while methods are compared, and one method run on its folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from fauxward.core.progress import track
from fauxward.core.results.evaluation import Figures
from fauxward.core.tables import Array
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.method import Method
from fauxward.ml.model import Model, Target
from fauxward.ml.state import State, TrainOptions
from fauxward.ml.validation import metrics
from fauxward.ml.validation.splits import Fold, Split

FoldResult: TypeAlias = tuple[State, Array, Array]  # the model, and its classes and probabilities for the test rows


@dataclass
class Trial:
    data: Subjects
    target: Target
    y: Array
    split: Split
    folds: list[Fold]
    options: TrainOptions
    tested_on: Subjects | None = None  # the same subjects at an earlier moment
    moments: tuple[str, ...] = ()  # for the curve of early detection
    run_remotely: Callable[[str, str | None], list[FoldResult]] | None = None  # all folds of a method, on Ray

    @property
    def rows(self) -> Array:
        return np.concatenate([fold.test for fold in self.folds])

    def run_fold(self, method: Method[Any], without: str | None, fold: Fold) -> FoldResult:
        model = Model.fit(method, self.data, self.target, self.y, fold, self.split, self.options, without)
        return model.state, *predict(model, self.tested_on or self.data, fold.test, without)

    def run(self, method: Method[Any], without: str | None = None) -> tuple[list[Model], Array, Array]:
        """Each fold's model, and the classes and probabilities of all the test rows, pooled."""
        if self.run_remotely:
            results = self.run_remotely(method.name, without)
        else:
            title = f"Evaluating {method.name}{f' without {without}' if without else ''}"
            results = [self.run_fold(method, without, fold) for fold in track(self.folds, title)]
        states, y_pred, p = zip(*results, strict=True)
        return [Model(method, self.target, state) for state in states], np.concatenate(y_pred), np.concatenate(p)

    def point(self, y_pred: Array, p: Array, where: Array | slice = slice(None)) -> Figures:
        return metrics.point(self.y[self.rows][where], y_pred[where], p[where], self.target.mask)


def predict(model: Model, data: Subjects, rows: Array, without: str | None = None) -> tuple[Array, Array]:
    """Classes and probabilities. A subject with no evidence yet is still counted, as the commonest class."""
    seen = np.bincount(model.state["validation"]["y"], minlength=len(model.target.classes)) + 1e-3
    p, y_pred = np.tile(seen / seen.sum(), (len(rows), 1)), np.full(len(rows), seen.argmax())
    known = model.can_score(data)[rows]
    p[known] = model.probabilities(data, rows[known], without)
    y_pred[known] = model.decide(p[known])
    return y_pred, p
