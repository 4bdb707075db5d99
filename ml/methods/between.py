"""The second step of the default for comments: evidence passes between posts that say like things."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import softmax

from fauxward.core.tables import EXACT_TIME, Array
from fauxward.ml.data.posts import PostGraph
from fauxward.ml.estimators.gaussian import fit_process
from fauxward.ml.estimators.network import Schedule, Setup, network_learner
from fauxward.ml.features.block import Features
from fauxward.ml.features.posts import edges, node_features, smoothed_logits, topics
from fauxward.ml.linalg import batches
from fauxward.ml.method import FEW_LABELS, Learner, Method
from fauxward.ml.nn import PostNetwork
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.validation.splits import FEW_GROUPS

SCHEDULE = Schedule(batch=10**9, rate=1e-2, decay=3e-2, epochs=1, least_steps=60)  # all rows at once, and no stopping
SOME_LABELS = 100  # from which validation can weigh one learner against another
HOURS = 2  # within which posts of an event tend to be of one kind
# What is tried: the starter's say; how much of the rest lies in topic and time; how much in the post's own thread.
PRIORS = np.array([*product((0, 1), (0.5, 2), (0, 1))])


def _network(features: Features[PostGraph]) -> Setup:
    x = node_features(features)
    return Setup(
        lambda classes: PostNetwork(x.size(1), classes, cached=True),
        lambda network, rows: network(x, *edges(features))[rows],
        SCHEDULE,
    )


def _points(features: Features[PostGraph], rows: Array) -> State:
    graph = features.data
    hours = graph.table[rows].select(EXACT_TIME.dt.epoch("s") / 3600)
    starter = graph.evidence.get("starter", np.zeros_like(graph.evidence["logits"]))
    return {
        "topics": topics(features)[rows],
        "hours": hours.to_series().to_numpy(),
        "own": graph.evidence["logits"][rows],
        "starter": starter[rows],
    }


def _kernels(points: State, known: State, label: int) -> list[Array]:
    """For one class: what every prior has, and the three parts that the columns of PRIORS weigh."""
    near_in_time = np.nan_to_num(np.exp(-np.abs(points["hours"][:, None] - known["hours"]) / HOURS))
    starter, own = (np.outer(points[name][:, label], known[name][:, label]) for name in ("starter", "own"))
    return [np.ones_like(own), 0.1 * starter, 2 * points["topics"] @ known["topics"].T + near_in_time, 2 * own]


def _fit_difference(features: Features[PostGraph], split: TrainingSplit) -> State:
    """Each class against the rest. The priors are averaged by how well each predicts the labels that are left out."""
    known, weights, says = _points(features, split.train), [], []
    for label in range(split.classes):
        kernels, amounts = _kernels(known, known, label), np.column_stack([np.ones(len(PRIORS)), PRIORS])
        start, y = known["starter"][:, label], split.y[split.train] == label
        fitted = [fit_process(np.tensordot(each, kernels, 1), each[1] * start, y) for each in amounts]
        trust = softmax([each.left_out for each in fitted])
        weights.append((trust[:, None] * amounts).T @ np.array([each.weights for each in fitted]))
        says.append(trust @ PRIORS[:, 0])
    return {"known": known, "weights": np.array(weights), "starter": np.array(says), "balance": split.class_weights}


def _difference(state: State, features: Features[PostGraph], rows: Array) -> Array:
    def logits(points: State, label: int) -> Array:
        learnt = np.einsum("kij,kj->i", _kernels(points, state["known"], label), state["weights"][label])
        return np.asarray(-np.logaddexp(0, -learnt - state["starter"][label] * points["starter"][:, label]))

    parts = (_points(features, some) for some in batches(rows, 10_000))
    found = [np.column_stack([logits(points, label) for label in range(len(state["weights"]))]) for points in parts]
    return np.asarray(np.vstack(found) + np.log(state["balance"]))


def _is_weighable(graph: PostGraph, split: TrainingSplit) -> bool:
    """A few events cannot tell how to weigh learners for the next one, so there the network is on its own."""
    labels = len(split.train)
    return labels >= SOME_LABELS and (labels < FEW_LABELS or len(np.unique(split.groups[split.train])) > FEW_GROUPS)


OWN = Learner[PostGraph]("own thread", lambda *_: {}, lambda _, features, rows: features.data.evidence["logits"][rows])
AVERAGED = Learner[PostGraph]("averaged", lambda *_: {}, lambda _, features, rows: smoothed_logits(features)[rows])
NETWORK = network_learner("network", _network, node_features)
DIFFERENCE = Learner(
    "difference", _fit_difference, _difference, applies=lambda graph, split: len(split.train) < FEW_LABELS
)
METHOD = Method(
    "between posts",
    (
        replace(OWN, applies=_is_weighable),
        replace(AVERAGED, applies=_is_weighable),
        replace(NETWORK, applies=lambda graph, split: len(split.train) >= FEW_LABELS),
        DIFFERENCE,
    ),
)
