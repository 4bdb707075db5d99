"""Blocks for the tasks `users` and `posts`: what a user is, and what their neighbours and theirs are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from fauxward.core.tables import Array
from fauxward.ml.data.usergraph import LARGE
from fauxward.ml.data.users import UserData
from fauxward.ml.features.attributes import WIDE, fit_attributes, transform_attributes
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.graph import ON_GRAPH, embedding_block, known_rows, smoothed_shares, spectral
from fauxward.ml.linalg import degrees, row_means, spmm, unit
from fauxward.ml.state import State, TrainingSplit

TOPICS, NARROW = 128, 24  # dimensions that a bag of words is reduced to, and how many of them count as attributes
RESTART = 0.1  # of personalised PageRank


def _fit_attributes(features: Features[UserData], split: TrainingSplit) -> State:
    anchors = features.data.anchor[split.train]
    return fit_attributes(features.data.graph.users, anchors[anchors >= 0])


@block("attributes", fit=_fit_attributes, kept_on=ON_GRAPH)
def attributes(features: Features[UserData]) -> Array:
    """A row a user."""
    return transform_attributes(features.state(attributes), features.data.graph.users)


@block(kept_on=ON_GRAPH)
def _spectral(features: Features[UserData]) -> Array:
    return spectral(features.data.graph.adjacency)


embedding = embedding_block(_spectral)


@block("graph")
def neighbours(features: Features[UserData], rows: Array) -> sparse.csr_array:
    """A row a subject, a column a user."""
    return features.data.neighbours(rows)


@block("graph", kept_on=ON_GRAPH)
def link_counts(features: Features[UserData]) -> Array:
    """A row a user: the logs of all their links, and of those that point out."""
    graph = features.data.graph
    return np.asarray(np.log1p(np.hstack([graph.degree, degrees(graph.follows)])))


def _fit_topics(features: Features[UserData], split: TrainingSplit) -> State | None:
    """Like the graph, a bag of words is known for all users, so all of them are used, and no labels."""
    if len(features.state(attributes)["numeric"]) <= WIDE:
        return None
    x = attributes(features)[:: 1 + len(features.data.graph) // 50_000]
    idf = np.log(1 + len(x) / (1 + np.count_nonzero(x, axis=0))).astype(np.float32)
    centre = unit(x * idf).mean(axis=0)
    return {"idf": idf, "centre": centre, "basis": randomized_svd(unit(x * idf) - centre, TOPICS, random_state=0)[2].T}


@block(fit=_fit_topics, kept_on=ON_GRAPH)
def topics(features: Features[UserData]) -> Array:
    """A row a user: their bag of words, reduced."""
    state = features.state(topics)
    return np.asarray((unit(attributes(features) * state["idf"]) - state["centre"]) @ state["basis"])


@block(kept_on=ON_GRAPH)
def _ranked_topics(features: Features[UserData]) -> Array:
    """`topics` under personalised PageRank."""
    graph, own = features.data.graph, topics(features)
    scale, ranked = (graph.degree + 1) ** -0.5, own
    for _ in range(9 if graph.adjacency.nnz < LARGE else 1):
        ranked = RESTART * own + (1 - RESTART) * scale * (spmm(graph.adjacency, scale * ranked) + scale * ranked)
    return ranked


@block()
def smooth_topics(features: Features[UserData], rows: Array) -> Array:
    """A row a subject. PageRank's last step runs over the subject's own edges, which an explanation may have cut."""
    data, edges, ranked = features.data, neighbours(features, rows), _ranked_topics(features)
    own_scale = (degrees(edges) + 1) ** -0.5
    passed = spmm(edges, (data.graph.degree + 1) ** -0.5 * ranked)
    if edges.nnz:
        passed = passed + own_scale * data.own(ranked, rows)
    return unit(RESTART * data.own(topics(features), rows) + (1 - RESTART) * own_scale * passed)


@block(kept_on=ON_GRAPH)
def _profiles(features: Features[UserData]) -> Array:
    """A row a user: their attributes or leading topics, then `link_counts`."""
    x = topics(features)[:, :NARROW] if features.state(topics) else attributes(features)
    return np.hstack([x, link_counts(features)])


@block(kept_on=ON_GRAPH)
def _messages(features: Features[UserData]) -> Array:
    """What a user passes to their neighbours: their profile, its square, and its mean one hop further."""
    profile = _profiles(features)[:, :-1]
    return np.hstack([profile, profile**2, row_means(features.data.graph.adjacency, profile)])


@block()
def surroundings(features: Features[UserData], rows: Array) -> Array:
    """A row a subject: its profile; the neighbours' mean, its distance from it, their deviation; the second hop."""
    edges, own = neighbours(features, rows), features.data.own(_profiles(features), rows)
    own[:, -2:-1] = np.log1p(degrees(edges))
    mean, mean_square, further = np.split(row_means(edges, _messages(features)), 3, axis=1)
    deviation = np.sqrt((mean_square - mean**2).clip(0))
    return np.hstack([own, mean, own[:, :-1] - mean, deviation, further])


@block()
def neighbour_embedding(features: Features[UserData], rows: Array) -> Array:
    return row_means(neighbours(features, rows), embedding(features))


@dataclass(frozen=True)
class Labelled:
    users: Array
    classes: Array  # a one-hot row for each of them


def _fit_labels(features: Features[UserData], split: TrainingSplit) -> State:
    return {"anchors": features.data.anchor[split.train], "y": split.y[split.train], "classes": split.classes}


def _no_labels(labelled: Labelled) -> Labelled:
    return Labelled(labelled.users[:0], labelled.classes[:0])


@block("labels", fit=_fit_labels, per_member=True, ablate=_no_labels, kept_on=ON_GRAPH)
def labels(features: Features[UserData]) -> Labelled:
    """The training labels that a member remembers, as far as their users are in this graph."""
    state = features.state(labels)
    rows = np.append(known_rows(features), -1)[state["anchors"]]
    return Labelled(rows[rows >= 0], np.eye(state["classes"], dtype=np.float32)[state["y"][rows >= 0]])


@block()
def label_votes(features: Features[UserData], rows: Array) -> Array:
    """A row a subject: the classes' shares among the labels one hop away, two hops away, and two with hubs damped.

    Every path of two hops that returns to a training user would carry that user's own label, so those are subtracted.
    """
    data, labelled, edges = features.data, labels(features), neighbours(features, rows)
    graph, prior = data.graph, labelled.classes.sum(axis=0) / max(len(labelled.classes), 1)
    at_user = np.zeros((len(graph), len(prior)), np.float32)
    np.add.at(at_user, labelled.users, labelled.classes)
    beside_user = np.asarray(graph.adjacency[labelled.users].T @ labelled.classes, np.float32)
    damping = 1 / graph.degree.clip(1)
    sums = spmm(edges, np.hstack([at_user, beside_user, beside_user * damping, damping]))
    first, second, damped = np.split(sums[:, :-1], 3, axis=1)
    own = data.own(at_user, rows)
    second, damped = (second - own * degrees(edges)).clip(0), (damped - own * sums[:, -1:]).clip(0)
    columns = []
    for counts, strength in ((first, 1), (second, 3), (damped, 0.05)):
        shares, total = smoothed_shares(counts, prior, strength)
        independent = shares[:, 1:] if len(prior) == 2 else shares  # of two shares, one tells the other
        columns += [independent, np.log1p(total / strength)]
    return np.hstack(columns)
