"""The recipe of a MediaEval 2022 working note, for comparison. It throws away every edge to an unlabelled user."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from fauxward.core.tables import Array
from fauxward.ml.data.users import UserData
from fauxward.ml.estimators.network import Setup, fit_network, run_network
from fauxward.ml.features.block import Features
from fauxward.ml.features.graph import known_rows
from fauxward.ml.features.users import attributes, labels
from fauxward.ml.linalg import degrees, device
from fauxward.ml.method import Learner, Method
from fauxward.ml.methods.gnn import FULL_BATCH, build
from fauxward.ml.nn import GCN
from fauxward.ml.state import State, TrainingSplit

RUNS = 3
SCHEDULE = replace(FULL_BATCH, epochs=60)


def _on_subgraph(features: Features[UserData], users: Array) -> Setup:
    edges = features.data.graph.adjacency[users][:, users]
    degree = degrees(edges)[:, 0]
    hop = GCN.hop(edges, np.arange(len(users)), degree, degree)
    x = torch.from_numpy(np.hstack([attributes(features)[users], np.ones((len(users), 1), np.float32)])).to(device())
    return Setup(partial(build, GCN, x.size(1)), lambda network, rows: network(x, [hop, hop])[rows], SCHEDULE)


def _predict(state: State, features: Features[UserData], rows: Array) -> Array:
    """Train on the labelled users' subgraph, predict that of the others, merge, and train again on all of them.

    Of several runs, the one whose two training accuracies differ least is kept. The users to predict shape the second
    network, so all of this happens when scoring.
    """
    labelled, unlabelled = labels(features), features.data.anchor[rows]
    y, classes = labelled.classes.argmax(axis=1), labelled.classes.shape[1]
    if not len(y):
        return np.zeros((len(rows), classes))

    def train(setup: Setup, y: Array, seed: int) -> tuple[State, Array, float]:
        trained = fit_network(setup, TrainingSplit.whole(y, classes, seed))
        logits = run_network(setup, trained, np.arange(len(y)))
        return trained, logits, float((logits.argmax(axis=1) == y).mean())

    subsets = labelled.users, unlabelled, np.append(labelled.users, unlabelled)
    first, second, merged = (_on_subgraph(features, users) for users in subsets)
    runs = []
    for seed in range(state["seed"], state["seed"] + RUNS):
        trained, _, accuracy = train(first, y, seed)
        y_pred = run_network(second, trained, np.arange(len(unlabelled))).argmax(axis=1)
        _, logits, merged_accuracy = train(merged, np.append(y, y_pred), seed)
        runs.append((abs(accuracy - merged_accuracy), logits[len(y) :]))
    return min(runs, key=lambda run: run[0])[1]


LEARNER = Learner("cutdown", lambda features, split: {"seed": split.seed}, _predict, (attributes, known_rows, labels))
METHOD = Method("cutdown", (LEARNER,))
