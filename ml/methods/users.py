"""The default for users: a blend of heads over what a user is, and what their neighbours and theirs are.

A user's own features and their neighbours' are separate columns, so nothing assumes that neighbours are alike.
"""

from dataclasses import replace

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.data.users import UserData
from fauxward.ml.estimators import trees
from fauxward.ml.estimators.estimator import Estimator, learner
from fauxward.ml.estimators.heads import Table, three_heads
from fauxward.ml.estimators.linear import linear
from fauxward.ml.features import users
from fauxward.ml.features.attributes import is_bag_of_words
from fauxward.ml.features.block import Features
from fauxward.ml.features.graph import known_rows
from fauxward.ml.linalg import unit
from fauxward.ml.method import Method
from fauxward.ml.state import State, TrainingSplit

MANY_LABELS = 4000


def _columns(features: Features[UserData], rows: Array) -> Array:
    return np.hstack([users.surroundings(features, rows), users.label_votes(features, rows)])


def _vectors(features: Features[UserData], rows: Array) -> Array:
    mean = users.neighbour_embedding(features, rows)
    return np.hstack([unit(mean), mean])


def _fit_trees(x: Array, split: TrainingSplit) -> State:
    """More labels carry more and deeper trees."""
    if len(x) > MANY_LABELS:
        return trees.fit_boosted(x, split, max_iter=400, learning_rate=0.03, max_depth=6)
    return trees.fit_boosted(x, split, max_iter=100)


TABLE = Table(
    columns=_columns,
    training_columns=lambda features, split: _columns(features, split.train),  # the votes leave out a user's own label
    vectors=_vectors,
    weight=lambda columns: 0.8 / columns**0.5,
    for_trees=lambda features, rows: users.neighbour_embedding(features, rows)[:, :32],
    blocks=(users.attributes, known_rows, users.embedding, users.topics, users.labels),
)
GRAPH_LEARNERS = three_heads(TABLE, Estimator(_fit_trees, trees.logits))
TOPICS = replace(
    learner("topics", linear(3), users.smooth_topics, users.attributes, users.topics),
    applies=lambda data, split: is_bag_of_words(data.graph.users),
)
METHOD = Method("ensemble", (*GRAPH_LEARNERS, TOPICS), members=5)
