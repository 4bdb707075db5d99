"""Why a model gave a score: what happens to it without each comment, sharer or neighbour, and each feature group."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit, logit

from fauxward.core.tables import Array
from fauxward.ml.method import Subjects
from fauxward.ml.model import Model

CITED = 5
NOTHING: dict[str, Any] = {
    "predicted": None,
    "concern": None,
    "probabilities": {},
    "evidence": [],
    "counter_evidence": [],
    "feature_groups": {},
}
CELLS = 200_000  # contributors over all variants of one round
FEWEST_VARIANTS, MOST_VARIANTS = 12, 400


def odds(model: Model, data: Subjects, rows: Array) -> Array:
    """The log odds of concern."""
    return np.asarray(logit(model.probabilities(data, rows)[:, model.target.mask].sum(axis=1).clip(1e-12, 1 - 1e-12)))


def _effects(model: Model, data: Subjects, row: int, size: int, base: float) -> Array:
    """How much each contributor raises the odds. If they are too many to try one by one, they are left out in groups,
    and the groups that matter most each way are split further; the rest get NaN."""
    tries = int(np.clip(CELLS // size, FEWEST_VARIANTS, MOST_VARIANTS))
    effects, candidates = np.full(size, np.nan), np.arange(size)
    while True:
        groups = np.array_split(candidates, len(candidates) if len(candidates) <= 2 * tries else tries)
        kept = np.ones((len(groups), size), bool)
        for number, group in enumerate(groups):
            kept[number, group] = False
        moved = base - odds(model, data.variants(row, kept), np.arange(len(groups)))
        if len(groups) == len(candidates):
            effects[candidates] = moved
            return effects
        order, each_way = np.argsort(moved), max(1, len(groups) // 8)
        candidates = np.sort(np.concatenate([groups[number] for number in (*order[:each_way], *order[-each_way:])]))


def explain(model: Model, data: Subjects, row: int) -> dict[str, Any]:
    """`evidence` moved the score towards what was predicted, and `counter_evidence` away from it.

    An `effect` is how much higher the probability of concern is with that contributor than without.
    """
    people = data.contributors(row)
    whole = data.variants(row, np.ones((1, people.height), bool))
    p = model.probabilities(whole, np.arange(1))
    base, predicted = float(odds(model, whole, np.arange(1))[0]), model.decide(p)[0]
    effects = _effects(model, whole, 0, people.height, base) if people.height else np.zeros(0)
    toward = pl.col("effect") * (1 if model.target.mask[predicted] else -1)
    people = people.with_columns(effect=expit(base) - expit(base - effects)).drop_nans("effect")
    moved = {group: base - float(odds(model, whole.leaving_out(group), np.arange(1))[0]) for group in data.groups}
    total = sum(map(abs, moved.values())) or 1
    return {
        "predicted": model.target.classes[predicted],
        "concern": float(expit(base)),
        "probabilities": dict(zip(model.target.classes, p[0].tolist(), strict=True)),
        "evidence": people.filter(toward > 1e-9).sort(toward, descending=True).head(CITED).to_dicts(),
        "counter_evidence": people.filter(toward < -1e-9).sort(toward).head(CITED).to_dicts(),
        "feature_groups": {
            group: {"share": round(abs(change) / total, 4), "effect": float(expit(base) - expit(base - change))}
            for group, change in sorted(moved.items(), key=lambda item: -abs(item[1]))
        },
    }
