"""The one evaluation: methods side by side on held-out folds, as a report of plain values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml import metrics
from fauxward.ml.method import Choices, Method, State, Subjects
from fauxward.ml.model import Model, Target
from fauxward.ml.splits import Fold, Split, near_copies

MOST_GROUPS = 30


@dataclass
class Trial:
    """What is held fixed while methods are compared."""

    data: Subjects
    target: Target
    y: Array
    split: Split
    folds: list[Fold]
    choices: Choices
    tested_on: Subjects | None = None  # the same subjects at an earlier moment
    moments: dict[str, Callable[[], Subjects]] = field(default_factory=dict)  # for the curve of early detection
    elsewhere: Callable[[str, str | None], list[tuple[State, Array, Array]]] | None = None  # runs folds on a cluster

    @property
    def rows(self) -> Array:
        return np.concatenate([fold.test for fold in self.folds])

    def run_fold(self, method: Method[Any], without: str | None, fold: Fold) -> tuple[State, Array, Array]:
        """The fold's model, and the classes and probabilities that it gives to the test rows."""
        data, tested = (
            each.leaving_out(without) if without else each for each in (self.data, self.tested_on or self.data)
        )
        model = Model.fit(method, data, self.target, self.y, fold, self.split, self.choices)
        return model.state, *answer(model, tested, fold.test)

    def run(self, method: Method[Any], without: str | None = None) -> tuple[list[Model], Array, Array]:
        """The same for all folds, pooled."""
        folds = track(self.folds, f"Evaluating {method.name}{f' without {without}' if without else ''}")
        results = (
            self.elsewhere(method.name, without)
            if self.elsewhere
            else [self.run_fold(method, without, f) for f in folds]
        )
        states, said, p = zip(*results, strict=True)
        return [Model(method, self.target, state) for state in states], np.concatenate(said), np.concatenate(p)

    def point(self, said: Array, p: Array, where: Array | slice = slice(None)) -> dict[str, Any]:
        return metrics.point(self.y[self.rows][where], said[where], p[where], self.target.mask)


def answer(model: Model, data: Subjects, rows: Array) -> tuple[Array, Array]:
    """A subject with no evidence yet is still counted, as the commonest class."""
    seen = np.bincount(model.state["validation"]["y"], minlength=len(model.target.classes)) + 1e-3
    p, said = np.tile(seen / seen.sum(), (len(rows), 1)), np.full(len(rows), seen.argmax())
    known = data.evidence[rows]
    p[known] = model.probabilities(data, rows[known])
    said[known] = model.decide(p[known])
    return said, p


def evaluate(trial: Trial, methods: Sequence[Method[Any]], *, ablations: bool = False) -> dict[str, Any]:
    """The first method is the one that the verdict, the ablations and the early curve are about."""
    y, mask, classes = trial.y[trial.rows], trial.target.mask, len(trial.target.classes)
    weights, fresh, groups = metrics.resamples(len(y), classes), _without_copies(trial), _groups(trial)
    results: dict[str, Any] = {}
    draws: dict[str, dict[str, Array]] = {}
    report: dict[str, Any] = {}
    for method in methods:
        models, said, p = trial.run(method)
        found = draws[method.name] = metrics.figures(*metrics.with_prior(y, said, p), mask, weights)
        if len(np.unique(p.round(9), axis=0)) <= len(models):  # constant in each fold; pooling would fake a ranking
            found["auc"] = np.full(len(weights), 0.5)
        results[method.name] = {
            **{name: metrics.number(values[0]) for name, values in found.items()},
            "intervals": {name: metrics.interval(values[1:]) for name, values in found.items()},
            "confusion": np.bincount(y * classes + said, minlength=classes**2).reshape(classes, classes).tolist(),
            **metrics.curves(p[:, mask].sum(axis=1), mask[y]),
            "groups": {name: trial.point(said, p, where) for name, where in groups.items()},
            "without_near_duplicates": trial.point(said, p, fresh) if fresh.any() and not fresh.all() else None,
        }
        if method is methods[0] and trial.moments:
            report["early"] = {moment: _at(trial, models, make()) for moment, make in trial.moments.items()}
    if ablations:
        report["ablations"] = {group: trial.point(*trial.run(methods[0], group)[1:]) for group in trial.data.groups}
    return {
        "target": trial.target.name,
        "classes": trial.target.classes,
        "concern": trial.target.concern,
        "split": trial.split.kind,
        "group_by": trial.split.by,
        "protocol": str(trial.split),
        "folds": len(trial.folds),
        "tested": len(y),
        "near_duplicates": int((~fresh).sum()),
        "methods": results,
        **report,
        "beats_chance": _beats_chance(draws[methods[0].name]),
        "verdict": _verdict(draws),
    }


def _at(trial: Trial, models: list[Model], data: Subjects) -> dict[str, Any]:
    answers = [answer(model, data, fold.test) for model, fold in zip(models, trial.folds, strict=True)]
    said, p = map(np.concatenate, zip(*answers, strict=True))
    return trial.point(said, p) | {"without_evidence": int((~data.evidence[trial.rows]).sum())}


def _groups(trial: Trial) -> dict[str, Array]:
    """The test rows of each of the largest events, stories or authors, or else of each fold."""
    table, by = trial.data.table, trial.split.by or "event"
    if by in table and (names := table[by].gather(trial.rows)).count():
        largest = names.drop_nulls().value_counts().sort("count", by, descending=[True, False])[by][:MOST_GROUPS]
        return {name: names.eq_missing(name).to_numpy() for name in largest}
    fold_of = np.repeat(np.arange(len(trial.folds)), [len(fold.test) for fold in trial.folds])
    return {fold.name: fold_of == number for number, fold in enumerate(trial.folds)}


def _without_copies(trial: Trial) -> Array:
    """Which test posts have no near copy among their fold's training posts."""
    claim = near_copies(trial.data.table, np.flatnonzero(trial.y >= 0))
    trained = (fold.train if fold.val is None else np.append(fold.train, fold.val) for fold in trial.folds)
    return np.concatenate(
        [~np.isin(claim[fold.test], claim[rows]) for fold, rows in zip(trial.folds, trained, strict=True)]
    )


def _beats_chance(draws: dict[str, Array]) -> bool:
    return bool(np.quantile(draws["mcc"][1:], 0.025) > 0)


def _verdict(draws: dict[str, dict[str, Array]]) -> list[str]:
    """Plain words, from 95% intervals of paired differences."""
    (name, own), *others = draws.items()
    lines = []
    if not _beats_chance(own):
        lines.append(f"{name} does not beat chance here (MCC {own['mcc'][0]:.2f}). Do not rely on its scores.")
    for other, theirs in others:
        gain = own["macro_f1"] - theirs["macro_f1"]
        figures = f"macro-F1 {own['macro_f1'][0]:.3f} against {theirs['macro_f1'][0]:.3f}"
        if gain[0] <= 0:
            lines.append(f"{name} does not beat {other} ({figures}).")
        elif np.quantile(gain[1:], 0.025) <= 0:
            lines.append(f"{name} does not clearly beat {other} ({figures}, which could be luck).")
    return lines or [f"{name} beats chance{' and every other method tried' if others else ''} on this split."]
