"""Why a model gave a score: what happens to it without each comment, sharer or neighbour, and each feature group."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit

from fauxward.core.results.scores import Evidence, GroupEffect
from fauxward.core.tables import Array, spans
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.linalg import batches, pattern
from fauxward.ml.model import Model

CITED = 5
NOTHING: Evidence = {
    "predicted": None,
    "concern": None,
    "probabilities": {},
    "evidence": [],
    "counter_evidence": [],
    "feature_groups": {},
}
CELLS = 200_000  # contributors over all the variants that are scored at once
GROUPS = 1000


def _log_odds(model: Model, p: Array) -> Array:
    return np.asarray(logit(p[:, model.target.mask].sum(axis=1).clip(1e-12, 1 - 1e-12)))


def odds(model: Model, data: Subjects, row: int, kept: sparse.csr_array) -> Array:
    """The log odds of concern for one subject, with only the contributors that each row of the mask marks."""
    variants = data.variants(row, kept, alone=model.method.depends_on == "thread")
    return np.concatenate([_log_odds(model, model.probabilities(*variant)) for variant in variants])


def _shortlist(model: Model, data: Subjects, row: int, size: int) -> Array:
    """The contributors worth leaving out one by one, which costs a pass over all the others for each.

    Of too many, groups are scored by themselves, and those with the highest and lowest odds are split further.
    """
    candidates, most = np.arange(size), max(CELLS // size, 2 * CITED)
    while len(candidates) > most:
        cuts = np.linspace(0, len(candidates), min(len(candidates), GROUPS) + 1).astype(int)
        order = np.argsort(odds(model, data, row, pattern(cuts, candidates, size)))
        each_way = most // 2 if len(candidates) <= GROUPS else GROUPS // 8
        chosen = np.sort(np.append(order[:each_way], order[-each_way:]))
        candidates = candidates[spans(cuts[chosen], np.diff(cuts)[chosen])]
    return candidates


def _effects(model: Model, data: Subjects, row: int, size: int, base: float) -> Array:
    """How much each contributor raises the odds; NaN for those not tried."""
    effects, tried = np.full(size, np.nan), _shortlist(model, data, row, size)
    for some in batches(tried, max(1, CELLS // size)):
        kept = sparse.csr_array(np.arange(size) != some[:, None])
        effects[some] = base - odds(model, data, row, kept)
    return effects


def explain(model: Model, data: Subjects, row: int) -> Evidence:
    """`evidence` moved the score towards what was predicted, and `counter_evidence` away from it.

    An `effect` is how much higher the probability of concern is with that contributor than without.
    """
    people = data.contributors(row)
    everyone = sparse.csr_array(np.ones((1, people.height), bool))
    ((whole, rows),) = data.variants(row, everyone, alone=model.method.depends_on == "thread")
    p = model.probabilities(whole, rows)
    base, predicted = float(_log_odds(model, p)[0]), model.decide(p)[0]
    effects = _effects(model, data, row, people.height, base) if people.height else np.zeros(0)
    toward = pl.col("effect") * (1 if model.target.mask[predicted] else -1)
    people = people.with_columns(effect=expit(base) - expit(base - effects)).drop_nans("effect")
    moved = {group: base - float(_log_odds(model, model.probabilities(whole, rows, group))[0]) for group in data.groups}
    total = sum(map(abs, moved.values())) or 1
    groups: dict[str, GroupEffect] = {
        group: {"share": round(abs(change) / total, 4), "effect": float(expit(base) - expit(base - change))}
        for group, change in sorted(moved.items(), key=lambda item: -abs(item[1]))
    }
    return {
        "predicted": model.target.classes[predicted],
        "concern": float(expit(base)),
        "probabilities": dict(zip(model.target.classes, p[0].tolist(), strict=True)),
        "evidence": people.filter(toward > 1e-9).sort(toward, descending=True).head(CITED).to_dicts(),
        "counter_evidence": people.filter(toward < -1e-9).sort(toward).head(CITED).to_dicts(),
        "feature_groups": groups,
    }
