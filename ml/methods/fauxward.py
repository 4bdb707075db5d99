"""FauxWard as in the paper. It reads the comments, and never the post."""

from functools import partial

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml import training
from fauxward.ml.diffpool import BLOCK, FauxWard
from fauxward.ml.graphs import GraphSet, reply_graphs
from fauxward.ml.lsa import fit_lsa, lsa
from fauxward.ml.method import Choices, Lesson, Method, State, single
from fauxward.ml.threads import ThreadData

SCHEDULE = training.Schedule(rate=2e-3, epochs=40, patience=4)


def prepare(data: ThreadData, rows: Array, choices: Choices) -> State:
    return {"lsa": fit_lsa(data.texts.terms, data.texts_in(rows), choices.seed)}


def featurise(data: ThreadData, featuriser: State) -> GraphSet:
    """Node features: 100 for the vocabulary, polarity, endorsement, the six counts, and the source node's flag."""

    def build() -> GraphSet:
        columns = np.hstack([data.feature(group) for group in ("polarity", "endorsement", "counts")])
        table = data.texts.latest("tripled", (featuriser,), lambda: 3 * lsa(featuriser["lsa"], data.texts.terms))
        return reply_graphs(data, table, columns)

    return data.latest("reply graphs", (featuriser, data.without), build)


def fit_network(graphs: GraphSet, lesson: Lesson) -> State:
    build = partial(FauxWard, graphs.width, lesson.classes)
    weights = training.train(build, lambda network, rows: network(graphs.batch(rows, block=BLOCK)), lesson, SCHEDULE)
    return {"weights": weights, "classes": lesson.classes}


def run_network(state: State, graphs: GraphSet, rows: Array) -> Array:
    network = training.restored(partial(FauxWard, graphs.width, state["classes"]), state["weights"])
    return training.infer(network, lambda network, rows: network(graphs.batch(rows, block=BLOCK)), graphs.parts(rows))


METHOD: Method[ThreadData] = single(
    "fauxward",
    lambda data, lesson, featuriser: fit_network(featurise(data, featuriser), lesson),
    lambda state, data, rows, featuriser: run_network(state, featurise(data, featuriser), rows),
    prepare=prepare,
)
