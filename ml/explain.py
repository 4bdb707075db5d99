"""Why a model gave a score: what happens to it without each comment, sharer or neighbour, and each feature group."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit

from fauxward.core.results.scores import Evidence, GroupEffect
from fauxward.core.tables import Array, spans
from fauxward.core.values import Row
from fauxward.ml.data.posts import PostGraph
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.linalg import batches, pattern
from fauxward.ml.model import Model

Odds: TypeAlias = Callable[[sparse.csr_array], Array]  # `odds`, for one subject
CITED = 5
NOTHING: Evidence = {
    "predicted": None,
    "concern": None,
    "probabilities": {},
    "evidence": [],
    "counter_evidence": [],
    "other_posts": [],
    "feature_groups": {},
}
CELLS = 200_000  # contributors over all the variants that are scored at once
GROUPS = 1000
AROUND = 40  # posts of the graph, the nearest to the one explained, over which its variants are scored


def _log_odds(model: Model, p: Array) -> Array:
    return np.asarray(logit(p[:, model.target.mask].sum(axis=1).clip(1e-12, 1 - 1e-12)))


def odds(model: Model, data: Subjects, row: int, kept: sparse.csr_array, graph: PostGraph | None = None) -> Array:
    """The log odds of concern for one subject, with only the contributors that each row of the mask marks.

    In a `graph` they rest on the nearest posts only, so they are for comparing with each other.
    """
    variants = data.variants(row, kept, alone=model.depends_on != "dataset")
    if graph is not None:
        ((copies, _),), around = variants, graph.around(row, AROUND)
        everyone = np.ones((len(copies), len(around)), bool)
        return _log_odds(
            model, model.over_graph(graph.copies(around, model.evidence(copies), everyone))[:: len(around)]
        )
    return np.concatenate([_log_odds(model, model.probabilities(*variant)) for variant in variants])


def _shortlist(odds_of: Odds, size: int) -> Array:
    """The contributors worth leaving out one by one, which costs a pass over all the others for each.

    Of too many, groups are scored by themselves, and those with the highest and lowest odds are split further.
    """
    candidates, most = np.arange(size), max(CELLS // size, 2 * CITED)
    while len(candidates) > most:
        cuts = np.linspace(0, len(candidates), min(len(candidates), GROUPS) + 1).astype(int)
        order = np.argsort(odds_of(pattern(cuts, candidates, size)))
        each_way = most // 2 if len(candidates) <= GROUPS else GROUPS // 8
        chosen = np.sort(np.append(order[:each_way], order[-each_way:]))
        candidates = candidates[spans(cuts[chosen], np.diff(cuts)[chosen])]
    return candidates


def _effects(odds_of: Odds, size: int, base: float) -> Array:
    """How much each contributor raises the odds; NaN for those not tried."""
    effects, tried = np.full(size, np.nan), _shortlist(odds_of, size)
    for some in batches(tried, max(1, CELLS // size)):
        effects[some] = base - odds_of(sparse.csr_array(np.arange(size) != some[:, None]))
    return effects


def _other_posts(model: Model, graph: PostGraph, row: int, base: float) -> list[Row]:
    """The posts near it that move its score most, each by being left out of the graph."""
    around = graph.around(row, AROUND)
    kept = ~np.eye(len(around), dtype=bool)
    kept[0] = True
    found = _log_odds(model, model.over_graph(graph.copies(around, {}, kept))[:: len(around)])
    posts = graph.table[around].select("id", "author", "text", effect=expit(base) - expit(base - found[0] + found))
    return (
        posts.filter(pl.col("effect").abs() > 1e-4).sort(pl.col("effect").abs(), descending=True).head(CITED).to_dicts()
    )


def _without(model: Model, graph: PostGraph, whole: Subjects, row: int, group: str) -> float:
    """How much a group of features of its own thread, or the other posts, raises a post's odds in the graph."""
    around = graph.around(row, AROUND)
    kept = np.ones((2, len(around)), bool)
    kept[1, 1:] = group != "other posts"
    own = {
        name: np.vstack([graph.evidence[name][[row]], values]) for name, values in model.evidence(whole, group).items()
    }
    with_it, without_it = _log_odds(model, model.over_graph(graph.copies(around, own, kept))[:: len(around)])
    return float(with_it - without_it)


def explain(model: Model, data: Subjects, row: int, graph: PostGraph | None = None) -> Evidence:
    """`evidence` moved the score towards what was predicted, and `counter_evidence` away from it.

    An `effect` is how much higher the probability of concern is with that contributor than without. A model that passes
    evidence between posts needs their `graph`.
    """
    people, odds_of = data.contributors(row), partial(odds, model, data, row, graph=graph)
    everyone = sparse.csr_array(np.ones((1, people.height), bool))
    ((whole, rows),) = data.variants(row, everyone, alone=model.depends_on != "dataset")
    p = model.probabilities(whole, rows) if graph is None else model.over_graph(graph)[[row]]
    base, predicted = float(_log_odds(model, p)[0]), model.decide(p)[0]
    if graph is None:
        start, own = base, [group for group in model.method.groups(data) if group != "other posts"]
        moved = {group: base - float(_log_odds(model, model.probabilities(whole, rows, group))[0]) for group in own}
    else:
        start = float(odds_of(everyone)[0])
        moved = {group: _without(model, graph, whole, row, group) for group in data.groups}
    effects = _effects(odds_of, people.height, start) if people.height else np.zeros(0)
    toward = pl.col("effect") * (1 if model.target.mask[predicted] else -1)
    people = people.with_columns(effect=expit(base) - expit(base - effects)).drop_nans("effect")
    total = sum(map(abs, moved.values())) or 1
    groups: dict[str, GroupEffect] = {
        group: {"share": round(abs(change) / total, 4), "effect": round(float(expit(base) - expit(base - change)), 6)}
        for group, change in sorted(moved.items(), key=lambda item: -abs(item[1]))
    }
    return {
        "predicted": model.target.classes[predicted],
        "concern": float(expit(base)),
        "probabilities": dict(zip(model.target.classes, p[0].tolist(), strict=True)),
        "evidence": people.filter(toward > 1e-9).sort(toward, descending=True).head(CITED).to_dicts(),
        "counter_evidence": people.filter(toward < -1e-9).sort(toward).head(CITED).to_dicts(),
        "other_posts": [] if graph is None else _other_posts(model, graph, row, base),
        "feature_groups": groups,
    }
