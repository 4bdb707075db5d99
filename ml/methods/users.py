"""The default for users: heads over what a user and their neighbours are, label propagation and a network, blended.

A user's own features and their neighbours' are separate columns, so nothing assumes that neighbours are alike.
"""

from dataclasses import replace

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.data.usergraph import LARGE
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
from fauxward.ml.methods import hetero, plain_users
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


def _propagation_applies(data: UserData, split: TrainingSplit) -> bool:
    """It adds nothing to the topics of a bag of words, and on a large graph too little for its ten passes."""
    return split.derived_labels or (data.graph.adjacency.nnz < LARGE and not is_bag_of_words(data.graph.users))


def _network_applies(data: UserData, split: TrainingSplit) -> bool:
    """Without posts it sees little that the heads do not, and would triple the time to train."""
    return hetero.is_affordable(data, split) and data.whole is not None and not data.whole.spreading.is_empty()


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
# With labels from posts, the heads would learn each post's sharers by heart. The network's masks hide whole posts.
HEADS = tuple(replace(each, applies=lambda data, split: not split.derived_labels) for each in GRAPH_LEARNERS)
PROPAGATION = replace(plain_users.PROPAGATION, applies=_propagation_applies)
NETWORK = replace(hetero.FOR_USERS, applies=_network_applies)
METHOD = Method("ensemble", (*HEADS, TOPICS, PROPAGATION, NETWORK), members=5)
