"""Baselines for users: label propagation, and attributes without the graph."""

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml import heads
from fauxward.ml.method import Method, State, single
from fauxward.ml.usergraph import spread
from fauxward.ml.users import UserData, prepare_attributes, prepare_ids, remember_labels

HOPS, ALPHA = 10, 0.8


def propagate(state: State, data: UserData, rows: Array, featuriser: State) -> Array:
    """F = αÃF + Y, with every class given the same total weight."""
    scale = data.graph.degree.clip(1) ** -0.5

    def settle() -> Array:
        users, labels = data.labelled(state, featuriser)
        seeds = np.zeros((len(scale), labels.shape[1]), np.float32)
        seeds[users] = labels / labels.sum(axis=0).clip(1)
        mass = seeds
        for _ in range(HOPS - 1):
            mass = ALPHA * scale * spread(data.graph.adjacency, scale * mass) + seeds
        return mass

    mass = spread(data.neighbours(rows), scale * data.latest("mass", (state, data.without), settle)) + 1e-12
    return np.asarray(np.log(0.01 + mass / mass.sum(axis=1, keepdims=True)))


def _attributes(data: UserData, rows: Array, featuriser: State) -> Array:
    return np.hstack([data.own(data.attributes(featuriser), rows), np.zeros((len(rows), 1), np.float32)])


LABEL_PROPAGATION = single(
    "label-propagation", lambda data, lesson, _: remember_labels(data, lesson), propagate, prepare=prepare_ids
)
ATTRIBUTES = Method(
    "attributes",
    (heads.linear_learner("linear", _attributes, strength=1), heads.trees_learner("trees", _attributes)),
    prepare=prepare_attributes,
)
