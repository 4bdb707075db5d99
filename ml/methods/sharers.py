"""Methods for a post from its sharers."""

from dataclasses import replace

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.estimators.estimator import learner, rows_of
from fauxward.ml.estimators.heads import Table, three_heads
from fauxward.ml.estimators.linear import linear
from fauxward.ml.estimators.network import Setup, network_learner
from fauxward.ml.estimators.trees import BOOSTED_TREES
from fauxward.ml.features import sharers
from fauxward.ml.features.block import Features
from fauxward.ml.features.graph import known_rows
from fauxward.ml.linalg import unit
from fauxward.ml.method import Learner, Method
from fauxward.ml.methods import hetero
from fauxward.ml.methods.fauxward import SCHEDULE
from fauxward.ml.nn import FauxWard
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.text.ngrams import common_columns, weigh

MOST_ACCOUNTS = 200_000
ACCOUNTS_HEAD = linear(10)


def _columns(features: Features[SharerData], rows: Array) -> Array:
    return np.hstack([sharers.wider_statistics(features)[rows], sharers.label_votes(features, rows)])


def _training_columns(features: Features[SharerData], split: TrainingSplit) -> Array:
    return np.hstack([sharers.wider_statistics(features)[split.train], sharers.out_of_fold_votes(features, split)])


def _vectors(features: Features[SharerData], rows: Array) -> Array:
    mean = sharers.mean_embedding(features, rows)
    return np.hstack([mean, unit(mean)])


def _fit_accounts(features: Features[SharerData], split: TrainingSplit) -> State:
    bags = sharers.account_bags(features, split.train)
    users, idf = common_columns(bags, MOST_ACCOUNTS)
    return {"users": users, "idf": idf, "head": ACCOUNTS_HEAD.fit(weigh(bags, users, idf), split)}


def _predict_accounts(state: State, features: Features[SharerData], rows: Array) -> Array:
    x = weigh(sharers.account_bags(features, rows), known_rows(features)[state["users"]], state["idf"])
    return ACCOUNTS_HEAD.predict(state["head"], x)


def _network(features: Features[SharerData]) -> Setup:
    return Setup.for_graphs(FauxWard, sharers.own_graphs(features), SCHEDULE)


TABLE = Table(
    columns=_columns,
    training_columns=_training_columns,
    vectors=_vectors,
    weight=lambda columns: 0.12,
    for_trees=lambda features, rows: np.zeros((len(rows), 0), np.float32),
    blocks=(sharers.attributes, known_rows, sharers.embedding, sharers.label_votes),
)
ACCOUNTS = Learner("accounts", _fit_accounts, _predict_accounts, (known_rows,))
NETWORK = replace(hetero.FOR_POSTS, applies=hetero.is_affordable)
ENSEMBLE = Method("ensemble", (*three_heads(TABLE, BOOSTED_TREES), ACCOUNTS, NETWORK), members=5)
GCNN = Method("gcnn", (network_learner("gcnn", _network, sharers.attributes),))
STATISTICS = Method(
    "statistics", (learner("trees", BOOSTED_TREES, rows_of(sharers.own_statistics), sharers.attributes),)
)
