"""Baselines for users: label propagation, and attributes without the graph."""

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.data.users import UserData
from fauxward.ml.estimators.estimator import learner
from fauxward.ml.estimators.linear import linear
from fauxward.ml.estimators.trees import BOOSTED_TREES
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.graph import ON_GRAPH, known_rows
from fauxward.ml.features.users import attributes, labels, neighbours
from fauxward.ml.linalg import spmm
from fauxward.ml.method import Learner, Method
from fauxward.ml.state import State

HOPS, ALPHA = 10, 0.8


@block(kept_on=ON_GRAPH)
def _passed_mass(features: Features[UserData]) -> Array:
    """What each user passes on in the last hop of F = αÃF + Y, where every class has the same total weight in Y."""
    graph, labelled = features.data.graph, labels(features)
    scale = graph.degree.clip(1) ** -0.5
    seeds = np.zeros((len(graph), labelled.classes.shape[1]), np.float32)
    seeds[labelled.users] = labelled.classes / labelled.classes.sum(axis=0).clip(1)
    mass = seeds
    for _ in range(HOPS - 1):
        mass = ALPHA * scale * spmm(graph.adjacency, scale * mass) + seeds
    return np.asarray(scale * mass)


def _propagate(state: State, features: Features[UserData], rows: Array) -> Array:
    mass = spmm(neighbours(features, rows), _passed_mass(features)) + 1e-12
    return np.asarray(np.log(0.01 + mass / mass.sum(axis=1, keepdims=True)))


def _own_attributes(features: Features[UserData], rows: Array) -> Array:
    """With a column of zeros, since scikit-learn refuses a matrix that has none."""
    return np.hstack([features.data.own(attributes(features), rows), np.zeros((len(rows), 1), np.float32)])


PROPAGATION = Learner("label-propagation", lambda features, split: {}, _propagate, (known_rows, labels))
LABEL_PROPAGATION = Method("label-propagation", (PROPAGATION,))
ATTRIBUTES = Method(
    "attributes",
    (
        learner("linear", linear(1), _own_attributes, attributes),
        learner("trees", BOOSTED_TREES, _own_attributes, attributes),
    ),
)
