"""Blend learners' logits into calibrated probabilities, and choose the threshold, all on validation data."""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from fauxward.core.errors import InputError
from fauxward.core.tables import Array
from fauxward.ml.state import State
from fauxward.ml.validation.metrics import macro_f1

LARGE = 50  # subjects of a group
LEVELLED = 0.5


def _tamed(logits: Array) -> Array:
    tamed: Array = log_softmax(logits, axis=-1).clip(-12)
    return tamed


def fit_blend(logits: Array, y: Array, prior: Array) -> State:
    """A weight for each learner and a bias for each class, by log loss. `logits` is [learners, subjects, classes].

    A mild pull towards equal weights keeps a small or cleanly separated validation set from giving certainty.
    """
    learners, _, classes = logits.shape
    z, truth = _tamed(logits), np.eye(classes)[y]
    if not len(y) or np.ptp(z, axis=1).max() < 1e-9:
        return {"weights": np.zeros(learners) if len(y) else np.full(learners, 1 / learners), "bias": np.log(prior)}
    start = np.append(np.full(learners, 1 / learners), np.log(prior))
    pull = np.append(np.full(learners, 2.0 * learners), np.full(classes, 0.5))

    def loss(values: Array) -> tuple[float, Array]:
        log_p = log_softmax(np.tensordot(values[:learners], z, 1) + values[learners:], axis=1)
        error = np.exp(log_p) - truth
        gradient = np.append((z * error).sum(axis=(1, 2)), error.sum(axis=0)) + 2 * pull * (values - start)
        return (pull * (values - start) ** 2).sum() - (log_p * truth).sum(), gradient

    best = minimize(loss, start, jac=True, bounds=[(0.02 / learners, None)] * learners + [(None, None)] * classes).x
    return {"weights": best[:learners], "bias": best[learners:]}


def blend(state: State, logits: Array) -> Array:
    return np.asarray(softmax(np.tensordot(state["weights"], _tamed(logits), 1) + state["bias"], axis=1))


def sides(p: Array, concern: Array) -> tuple[Array, Array]:
    """The likeliest class of concern, and the likeliest other class."""
    return np.where(concern, p, -1).argmax(axis=1), np.where(concern, -1, p).argmax(axis=1)


def decide(p: Array, concern: Array, threshold: float) -> Array:
    return np.where(p[:, concern].sum(axis=1) >= threshold, *sides(p, concern))


def levelled(p: Array, events: Array, usual: Array, times: pl.Series | None = None) -> Array:
    """Probabilities with a part taken out of what sets each event's mean log apart from the `usual` one.

    Much of that difference is in an event's words and size, and not in its share of rumours. With `times`, the mean
    for each subject is over those up to its time.
    """
    log_p = np.log(p.clip(1e-9))
    table = pl.DataFrame(log_p - usual, orient="row").with_columns(event=events, time=0 if times is None else times)
    excess = pl.exclude("event", "time")
    # Those of one time share the total after the last of them.
    totals = table.with_columns(count=1).group_by("event", "time").agg(excess.sum()).sort("time", nulls_last=True)
    totals = totals.with_columns(excess.cum_sum().over("event"))
    found = table.select("event", "time").join(totals, ["event", "time"], nulls_equal=True, maintain_order="left")
    means = found.select(pl.exclude("event", "time", "count") / (pl.col("count") + LARGE)).to_numpy()
    return np.asarray(softmax(log_p - LEVELLED * means, axis=1))


def large_groups(y: Array, concern: Array, groups: Array) -> list[Array]:
    """Their rows, if a few large groups with both kinds of class hold nearly all rows; otherwise none."""
    names, sizes = np.unique(groups, return_counts=True)
    large = [groups == name for name in names[sizes >= max(LARGE, len(y) // 20)]]
    large = [rows for rows in large if 0.1 <= concern[y[rows]].mean() <= 0.9]
    return large if len(large) >= 2 and sum(rows.sum() for rows in large) >= 0.8 * len(y) else []


def best_threshold(p: Array, y: Array, concern: Array, groups: Array) -> float:
    """Where validation holds a few large groups, the mean of their own best thresholds.

    A threshold for the pool would lean on the groups' different base rates, which say nothing about a new group.
    """
    large = large_groups(y, concern, groups) or [np.ones(len(y), bool)]
    return float(np.mean([_best_threshold(p[rows], y[rows], concern) for rows in large]))


def _best_threshold(p: Array, y: Array, concern: Array) -> float:
    """The threshold with the best macro-F1. Decisions near it count in part, so a lucky gap does not win."""
    score = logit(p[:, concern].sum(axis=1).clip(1e-9, 1 - 1e-9))
    if not len(y) or np.ptp(score) < 1e-9:
        return 0.5
    classes, (flagged, passed) = p.shape[1], sides(p, concern)
    width = 0.4 * score.std() * len(y) ** -0.2

    def quality(cut: float) -> float:
        share = expit((score - cut) / width)
        confusion = sum(np.bincount(y * classes + k, w, classes**2) for k, w in ((flagged, share), (passed, 1 - share)))
        return float(macro_f1(np.reshape(confusion, (classes, classes))))

    return float(expit(max(np.linspace(score.min(), score.max(), 200), key=quality)))


def threshold_for_precision(p: Array, y: Array, concern: Array, wanted: float) -> float:
    """The lowest threshold at which the validation data reaches the wanted precision."""
    score = p[:, concern].sum(axis=1)
    order = np.argsort(-score)
    precision = np.cumsum(concern[y[order]]) / np.arange(1, len(y) + 1)
    usable = (np.diff(score[order], append=-1) < 0) & (np.arange(len(y)) >= 4)  # five alerts at the least
    if not (enough := np.flatnonzero(usable & (precision >= wanted))).size:
        best = precision[usable].max(initial=0)
        raise InputError(
            f"No threshold reaches a precision of {wanted} on the validation data; the best is {best:.2f}."
        )
    return float(score[order[enough[-1]]])
