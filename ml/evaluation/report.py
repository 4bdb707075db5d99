"""The one evaluation: methods side by side on held-out folds, as a report of plain values."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from fauxward.core.results.evaluation import EarlyFigures, Evaluation, MethodFigures
from fauxward.core.statements import Statement, statement
from fauxward.core.tables import Array
from fauxward.ml.evaluation.trial import Trial, predict
from fauxward.ml.method import Method
from fauxward.ml.model import Model
from fauxward.ml.validation import metrics
from fauxward.ml.validation.splits import near_copies

MOST_GROUPS = 30


def evaluate(trial: Trial, methods: Sequence[Method[Any]], *, ablations: bool = False) -> Evaluation:
    """The first method is the one that the verdict, the ablations and the early curve are about."""
    y, mask, classes = trial.y[trial.rows], trial.target.mask, len(trial.target.classes)
    weights, fresh, groups = metrics.resamples(len(y), classes), _without_copies(trial), _groups(trial)
    results: dict[str, MethodFigures] = {}
    draws: dict[str, dict[str, Array]] = {}
    early: dict[str, EarlyFigures] = {}
    for method in methods:
        models, y_pred, p = trial.run(method)
        found = draws[method.name] = metrics.figures(*metrics.with_prior(y, y_pred, p), mask, weights)
        if len(np.unique(p.round(9), axis=0)) <= len(models):  # constant in each fold; pooling would fake a ranking
            found["auc"] = np.full(len(weights), 0.5)
        figures = {
            **{name: metrics.number(values[0]) for name, values in found.items()},
            "intervals": {name: metrics.interval(values[1:]) for name, values in found.items()},
            "confusion": np.bincount(y * classes + y_pred, minlength=classes**2).reshape(classes, classes).tolist(),
            **metrics.curves(p[:, mask].sum(axis=1), mask[y]),
            "groups": {name: trial.point(y_pred, p, where) for name, where in groups.items()},
            "without_near_duplicates": trial.point(y_pred, p, fresh) if fresh.any() and not fresh.all() else None,
        }
        results[method.name] = cast(MethodFigures, figures)
        if method is methods[0]:
            early = {moment: _at(trial, models, moment) for moment in trial.moments}
    findings = _findings(draws)
    report: Evaluation = {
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
        "findings": findings,
        "verdict": [each["text"] for each in findings],
    }
    if early:
        report["early"] = early
    if ablations:
        report["ablations"] = {
            group: trial.point(*trial.run(methods[0], group)[1:]) for group in methods[0].groups(trial.data)
        }
    return report


def _at(trial: Trial, models: list[Model], moment: str) -> EarlyFigures:
    data = trial.data.at(moment)
    predictions = [predict(model, data, fold.test) for model, fold in zip(models, trial.folds, strict=True)]
    y_pred, p = map(np.concatenate, zip(*predictions, strict=True))
    return {**trial.point(y_pred, p), "without_evidence": int((~data.has_evidence[trial.rows]).sum())}


def _groups(trial: Trial) -> dict[str, Array]:
    """The test rows of each of the largest events, stories or authors, or else of each fold."""
    table, by = trial.data.table, "event" if trial.split.by in (None, "claim") else trial.split.by
    if by in table and (names := table[by].gather(trial.rows)).count():
        largest = names.drop_nulls().value_counts().sort("count", by, descending=[True, False])[by][:MOST_GROUPS]
        return {name: names.eq_missing(name).to_numpy() for name in largest}
    fold_of = np.repeat(np.arange(len(trial.folds)), [len(fold.test) for fold in trial.folds])
    return {fold.name: fold_of == number for number, fold in enumerate(trial.folds)}


def _without_copies(trial: Trial) -> Array:
    """Which test posts have no near copy among their fold's training posts."""
    copy_of = near_copies(trial.data.table, np.flatnonzero(trial.y >= 0))
    trained = (fold.train if fold.val is None else np.append(fold.train, fold.val) for fold in trial.folds)
    return np.concatenate(
        [~np.isin(copy_of[fold.test], copy_of[rows]) for fold, rows in zip(trial.folds, trained, strict=True)]
    )


def _findings(draws: dict[str, dict[str, Array]]) -> list[Statement]:
    """From 95% intervals of paired differences. Each array has the data's own figure first, then the draws'."""
    (name, own), *others = draws.items()
    findings = []
    if np.quantile(own["mcc"][1:], 0.025) <= 0:
        findings.append(statement("at_chance", method=name, mcc=float(own["mcc"][0])))
    for other, theirs in others:
        gain = own["macro_f1"] - theirs["macro_f1"]
        if gain[0] <= 0 or np.quantile(gain[1:], 0.025) <= 0:
            kind, mine, its = "behind" if gain[0] <= 0 else "level", own["macro_f1"][0], theirs["macro_f1"][0]
            findings.append(statement(kind, method=name, other=other, own=float(mine), theirs=float(its)))
    return findings or [statement("beats_all" if others else "beats_chance", method=name)]
