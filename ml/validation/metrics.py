"""Figures from pooled predictions. Functions of a confusion matrix also take a stack of them, for the bootstrap."""

from typing import Any

import numpy as np
from scipy import sparse

from fauxward.core.results.evaluation import Curves, Figures
from fauxward.core.tables import Array

RESAMPLES, BINS = 400, 10
PRIOR = 2  # imaginary subjects in a draw: for two classes, Jeffreys' half in each cell


def _ratio(top: Array, bottom: Array) -> Array:
    ratio: Array = top / np.maximum(bottom, 1e-12)
    return ratio


def macro_f1(confusion: Array) -> Array:
    support = confusion.sum(axis=-1) + confusion.sum(axis=-2)
    return _ratio(_ratio(2 * np.diagonal(confusion, 0, -2, -1), support).sum(axis=-1), (support > 0).sum(axis=-1))


def mcc(confusion: Array) -> Array:
    true, predicted, total = confusion.sum(axis=-1), confusion.sum(axis=-2), confusion.sum(axis=(-2, -1))
    agreement = np.trace(confusion, 0, -2, -1) * total - (true * predicted).sum(axis=-1)
    return _ratio(agreement, np.sqrt((total**2 - (true**2).sum(axis=-1)) * (total**2 - (predicted**2).sum(axis=-1))))


def _tally(weights: Array, keys: Array, size: int) -> Array:
    """For each row of `weights`, the sum of the weights of each key."""
    return np.asarray(weights @ sparse.csr_array((np.ones(len(keys)), (np.arange(len(keys)), keys)), (len(keys), size)))


def auc(score: Array, truth: Array, weights: Array) -> Array:
    """NaN where one side is missing."""
    levels, rank = np.unique(score, return_inverse=True)
    hits, misses = (_tally(weights * side, rank, len(levels)) for side in (truth, ~truth))
    pairs = hits.sum(axis=1) * misses.sum(axis=1)
    return np.where(pairs > 0, _ratio((hits * (misses.cumsum(axis=1) - misses / 2)).sum(axis=1), pairs), np.nan)


def resamples(size: int, classes: int, seed: int = 0) -> Array:
    """Weights for the data itself, then for each Poisson bootstrap draw. The last columns are for `with_prior`."""
    draws = int(np.clip(4_000_000 // max(size, 1), 50, RESAMPLES))
    means = np.append(np.ones(size), np.full(classes**2, PRIOR / classes**2))
    return np.vstack([np.arange(len(means)) < size, np.random.default_rng(seed).poisson(means, (draws, len(means)))])


def with_prior(y: Array, y_pred: Array, p: Array) -> tuple[Array, Array, Array]:
    """Add an imaginary subject for each cell of the confusion matrix, which only the draws count.

    Without those, a few subjects that all came out right would give the interval 1 to 1.
    """
    classes = p.shape[1]
    true, predicted = np.divmod(np.arange(classes**2), classes)
    return np.append(y, true), np.append(y_pred, predicted), np.vstack([p, np.eye(classes)[predicted]])


def figures(y: Array, y_pred: Array, p: Array, concern: Array, weights: Array) -> dict[str, Array]:
    """Each figure under each row of weights. Precision to false negative rate are about the classes of concern."""
    classes = p.shape[1]
    confusion = _tally(weights, y * classes + y_pred, classes**2).reshape(-1, classes, classes)
    right, alarm, miss, hit = _tally(weights, concern[y] * 2 + concern[y_pred], 4).T
    each = np.array([auc(p[:, k], y == k, weights) for k in (range(classes) if classes > 2 else [1])])
    return {
        "accuracy": _ratio(np.trace(confusion, 0, 1, 2), weights.sum(axis=1)),
        "macro_f1": macro_f1(confusion),
        "auc": np.ma.masked_invalid(each).mean(axis=0).filled(np.nan),
        "mcc": mcc(confusion),
        "precision": _ratio(hit, hit + alarm),
        "recall": _ratio(hit, hit + miss),
        "f1": _ratio(2 * hit, 2 * hit + alarm + miss),
        "false_positive_rate": _ratio(alarm, alarm + right),
        "false_negative_rate": _ratio(miss, miss + hit),
    }


def number(value: Any) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def point(y: Array, y_pred: Array, p: Array, concern: Array) -> Figures:
    """With one class there is only an accuracy, since always giving that class would be perfect."""
    found = {name: number(values[0]) for name, values in figures(y, y_pred, p, concern, np.ones((1, len(y)))).items()}
    if len(np.unique(y)) < 2:
        return {"tested": len(y), "accuracy": found["accuracy"], "macro_f1": None, "auc": None, "mcc": None}
    return {
        "tested": len(y),
        "accuracy": found["accuracy"],
        "macro_f1": found["macro_f1"],
        "auc": found["auc"],
        "mcc": found["mcc"],
    }


def interval(draws: Array) -> list[float | None]:
    known = draws[~np.isnan(draws)]
    return [number(bound) for bound in np.quantile(known, (0.025, 0.975))] if len(known) else [None, None]


def curves(score: Array, truth: Array) -> Curves:
    """The ROC curve and the calibration of the summed probability of concern."""
    cuts = np.unique(np.append(np.quantile(score, np.linspace(0, 1, 101)), [0, 1.0001]))[::-1]
    hits, alarms = (len(side) - np.searchsorted(side, cuts) for side in (np.sort(score[truth]), np.sort(score[~truth])))
    bin = np.minimum((score * BINS).astype(int), BINS - 1)
    count, predicted, true = (np.bincount(bin, weights, BINS) for weights in (None, score, truth))
    used = count > 0
    return {
        "ece": number(np.abs(predicted - true).sum() / len(score)),
        "roc": {"threshold": cuts.round(5).tolist(), "hits": hits.tolist(), "false_alarms": alarms.tolist()},
        "calibration": {
            "predicted": (predicted[used] / count[used]).round(4).tolist(),
            "true": (true[used] / count[used]).round(4).tolist(),
            "count": count[used].tolist(),
        },
    }
