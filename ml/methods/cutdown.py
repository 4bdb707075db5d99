"""The recipe of a MediaEval 2022 working note, for comparison. It throws away every edge to an unlabelled user."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from fauxward.core.tables import Array
from fauxward.ml import training
from fauxward.ml.method import Lesson, State, single
from fauxward.ml.methods.gnn import FULL_BATCH, TwoLayers, block
from fauxward.ml.usergraph import degrees
from fauxward.ml.users import UserData, prepare_ids, remember_labels

RUNS = 3
SCHEDULE = replace(FULL_BATCH, epochs=60)


def predict(state: State, data: UserData, rows: Array, featuriser: State) -> Array:
    """Train on the labelled users' subgraph, predict that of the others, merge, and train again on all of them.

    Of several runs, the one whose two training accuracies differ least is kept. The users to predict shape the second
    network, so all of this happens when scoring.
    """
    labelled, indicators = data.labelled(state, featuriser)
    if not len(labelled):
        return np.zeros((len(rows), state["classes"]))
    y, asked = indicators.argmax(axis=1), data.anchor[rows]
    x = np.hstack([data.attributes(featuriser), np.ones((len(data.graph), 1), np.float32)])
    build = partial(TwoLayers, False, x.shape[1], state["classes"])

    def cut(users: Array) -> training.Forward:
        edges = data.graph.adjacency[users][:, users]
        degree = degrees(edges)[:, 0]
        layer, features = block(False, edges, np.arange(len(users)), degree, degree), torch.from_numpy(x[users])
        return lambda network, rows: network(features.to(training.device()), [layer, layer])[rows]

    def learn(forward: training.Forward, y: Array, seed: int) -> tuple[torch.nn.Module, Array, float]:
        everyone = np.arange(len(y))
        lesson = Lesson(y, everyone, everyone[:0], state["classes"], seed, everyone)
        network = training.restored(build, training.train(build, forward, lesson, SCHEDULE))
        logits = training.infer(network, forward, [everyone])
        return network, logits, float((logits.argmax(axis=1) == y).mean())

    first, second, merged = cut(labelled), cut(asked), cut(np.append(labelled, asked))
    runs = []
    for seed in range(state["seed"], state["seed"] + RUNS):
        network, _, accuracy = learn(first, y, seed)
        guessed = training.infer(network, second, [np.arange(len(asked))]).argmax(axis=1)
        _, logits, again = learn(merged, np.append(y, guessed), seed)
        runs.append((abs(accuracy - again), logits[len(y) :]))
    return min(runs, key=lambda run: run[0])[1]


METHOD = single(
    "cutdown",
    lambda data, lesson, _: remember_labels(data, lesson) | {"seed": lesson.seed},
    predict,
    prepare=prepare_ids,
)
