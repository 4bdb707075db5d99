"""The default for users: a blend of heads over what a user is, and what their neighbours and theirs are.

A user's own features and their neighbours' are separate columns, so nothing assumes that neighbours are alike.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from fauxward.core.tables import Array
from fauxward.ml import heads
from fauxward.ml.attributes import WIDE
from fauxward.ml.method import Choices, Lesson, Method, State
from fauxward.ml.usergraph import LARGE, average, degrees, spread, unit
from fauxward.ml.users import UserData, prepare_embedding, remember_labels

TOPICS, NARROW = 128, 24  # dimensions that a bag of words is reduced to, and how many of them the trees see


def prepare(data: UserData, rows: Array, choices: Choices) -> State:
    state = prepare_embedding(data, rows, choices)
    if len(state["attributes"]["numeric"]) > WIDE:  # like the graph, the bag of words is known for all users
        x = data.attributes(state)[:: 1 + len(data.graph) // 50_000]
        idf = np.log(1 + len(x) / (1 + np.count_nonzero(x, axis=0))).astype(np.float32)
        centre = unit(x * idf).mean(axis=0)
        basis = data.memo(
            ("topics", data.without), lambda: randomized_svd(unit(x * idf) - centre, TOPICS, random_state=0)[2]
        )
        state["topics"] = {"idf": idf, "centre": centre, "basis": basis.T}
    return state


@dataclass
class Tables:
    """A row a user, free of labels."""

    own: Array  # attributes, and the logs of all links and of those that point out
    onward: Array  # what a user passes to their neighbours: `own`, its square, and its mean one hop further
    topics: Array  # a bag of words, reduced
    smooth: Array  # `topics` under personalised PageRank


def _tables(data: UserData, featuriser: State) -> Tables:
    def build() -> Tables:
        graph, x = data.graph, data.attributes(featuriser)
        topics = smooth = x[:, :0]
        if words := featuriser.get("topics"):
            topics = smooth = (unit(x * words["idf"]) - words["centre"]) @ words["basis"]
            scale, x = (graph.degree + 1) ** -0.5, topics[:, :NARROW]
            for _ in range(9 if graph.adjacency.nnz < LARGE else 1):
                smooth = 0.1 * topics + 0.9 * scale * (spread(graph.adjacency, scale * smooth) + scale * smooth)
        links = np.log1p(np.hstack([graph.degree, degrees(graph.follows)])) * ("graph" not in data.without)
        own = np.hstack([x, links[:, :1]])
        return Tables(np.hstack([x, links]), np.hstack([own, own**2, average(graph.adjacency, own)]), topics, smooth)

    return data.latest("tables", (featuriser, data.without), build)


@dataclass
class Around:
    """A row a subject."""

    neighbours: sparse.csr_array
    plain: Array
    embedded: Array
    topics: Array


def _around(data: UserData, rows: Array, featuriser: State) -> Around:
    def build() -> Around:
        tables, neighbours = _tables(data, featuriser), data.neighbours(rows)
        own = data.own(tables.own, rows)
        own[:, -2:-1] = np.log1p(degrees(neighbours))
        mean, square, further = np.split(average(neighbours, tables.onward), 3, axis=1)
        plain = np.hstack([own, mean, own[:, :-1] - mean, np.sqrt((square - mean**2).clip(0)), further])
        topics = tables.topics[:0]
        if "topics" in featuriser:
            scale, mine = (data.graph.degree + 1) ** -0.5, (degrees(neighbours) + 1) ** -0.5
            passed = spread(neighbours, scale * tables.smooth) + mine * data.own(tables.smooth, rows) * bool(
                neighbours.nnz
            )
            topics = unit(0.1 * data.own(tables.topics, rows) + 0.9 * mine * passed)
        return Around(neighbours, plain, average(neighbours, data.embedding(featuriser)), topics)

    return data.latest("around", (featuriser, data.without, rows), build)


def _votes(state: State, data: UserData, rows: Array, featuriser: State) -> Array:
    """The training labels one and two hops away. A subject's own label is taken out, though it would come back."""

    def build() -> Array:
        users, labels = data.labelled(state, featuriser)
        prior, size = labels.sum(axis=0) / max(len(labels), 1), len(data.graph)
        held = np.zeros((size, labels.shape[1]), np.float32)
        np.add.at(held, users, labels)
        near = np.asarray(data.graph.adjacency[users].T @ labels, np.float32)
        weight = 1 / data.graph.degree.clip(1)  # a path through a hub says little
        sums = spread(_around(data, rows, featuriser).neighbours, np.hstack([held, near, near * weight, weight]))
        first, second, damped = np.split(sums[:, :-1], 3, axis=1)
        mine = data.own(held, rows)
        second = (second - mine * degrees(_around(data, rows, featuriser).neighbours)).clip(0)
        columns = []
        for counts, pull in ((first, 1), (second, 3), ((damped - mine * sums[:, -1:]).clip(0), 0.05)):
            total = counts.sum(axis=1, keepdims=True)
            columns += [((counts + pull * prior) / (total + pull))[:, len(prior) == 2 :], np.log1p(total / pull)]
        return np.hstack(columns)

    return data.latest(
        "votes", (featuriser, data.without, rows, state["anchors"].tobytes(), state["y"].tobytes()), build
    )


def _inputs(state: State, data: UserData, rows: Array, featuriser: State) -> heads.Inputs:
    around = _around(data, rows, featuriser)
    columns, embedded = np.hstack([around.plain, _votes(state, data, rows, featuriser)]), around.embedded
    return heads.Inputs(columns, embedded[:, :32], np.hstack([unit(embedded), embedded]), 0.8 / columns.shape[1] ** 0.5)


def _taught(data: UserData, lesson: Lesson, featuriser: State) -> tuple[State, heads.Inputs]:
    state = remember_labels(data, lesson)
    return state, _inputs(state, data, lesson.train, featuriser)


def _fit_trees(x: Array, lesson: Lesson) -> State:
    """More labels carry more and deeper trees."""
    larger = {"max_iter": 400, "learning_rate": 0.03, "max_depth": 6} if len(x) > 4000 else {"max_iter": 100}
    return heads.fit_trees(x, lesson, **larger)


TOPICS_HEAD = heads.linear_learner("topics", lambda data, rows, state: _around(data, rows, state).topics, strength=3)
LEARNERS = (
    *heads.three_heads(_taught, _inputs, _fit_trees),
    replace(TOPICS_HEAD, applies=lambda featuriser: "topics" in featuriser),
)
METHOD = Method("ensemble", LEARNERS, members=5, prepare=prepare)
