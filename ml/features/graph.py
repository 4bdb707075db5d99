"""Blocks over the users' graph, for every task that has one. Each has a row for each user."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml.data.usergraph import KNOWN_USERS, LARGE
from fauxward.ml.features.block import Block, Features, block
from fauxward.ml.linalg import degrees, spmm, unit
from fauxward.ml.state import State, TrainingSplit

ON_GRAPH = attrgetter("graph")
DIMENSIONS = 64


@block("graph", kept_on=ON_GRAPH)
def adjacency(features: Features[Any]) -> sparse.csr_array:
    return features.data.graph.adjacency


@block("graph", kept_on=ON_GRAPH)
def follows(features: Features[Any]) -> sparse.csr_array:
    return features.data.graph.follows


def _fit_known_users(features: Features[Any], split: TrainingSplit) -> State:
    graph = features.data.graph
    return {"ids": graph.users["id"], "degree": graph.degree[:, 0]}


@block(fit=_fit_known_users, name=KNOWN_USERS, kept_on=ON_GRAPH)
def known_rows(features: Features[Any]) -> Array:
    """What a model learns of users holds only for them, so it keeps their ids. This is where each stands now, or -1."""
    rows: Array = features.data.graph.rows_of(features.state(known_rows))
    return rows


def embedding_block(embed: Callable[[Features[Any]], Array]) -> Block[[], Array]:
    """An embedding that is made once, in training. A user who is new since then gets the mean of their neighbours."""

    @block("embedding", fit=lambda features, split: embed(features), kept_on=ON_GRAPH)
    def embedding(features: Features[Any]) -> Array:
        graph, rows = features.data.graph, known_rows(features)
        x = np.zeros((len(graph), DIMENSIONS), np.float32)
        x[rows[rows >= 0]] = features.state(embedding)[rows >= 0]
        if len(new := np.setdiff1d(np.arange(len(graph)), rows, assume_unique=True)):
            x[new] = unit(spmm(graph.adjacency[new], x))
        return x

    return embedding


def spectral(matrix: sparse.csr_array, shift: float = 0) -> Array:
    """Unit vectors from the leading eigenvectors of the regularised, normalised adjacency, by subspace iteration.

    With no `shift`, large negative eigenvalues count too, so accounts that link to the same others end up close even
    if they never link to each other.
    """

    def directions(x: Array) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh((x.T @ x).astype(np.float64))
        return values[::-1].clip(1e-6 * values[-1] + 1e-30), vectors[:, ::-1]

    degree = degrees(matrix)
    scale = (degree + max(float(degree.mean()), 1)) ** -0.5
    x: Array = np.random.default_rng(0).standard_normal((len(degree), DIMENSIONS), np.float32)
    for step in track(range(20 if matrix.nnz < LARGE else 6), "Embedding the graph"):
        if step and not step % 2:
            values, vectors = directions(x)
            x = x @ (vectors / np.sqrt(values)).astype(np.float32)
        passed = scale * spmm(matrix, scale * x)
        x = passed + shift * x if shift else passed
    values, vectors = directions(x)
    weights = values**-0.25  # leaves each direction weighted by its eigenvalue
    return unit(x @ (vectors * weights).astype(np.float32)).astype(np.float16)


def smoothed_shares(counts: Array, prior: Array, strength: float) -> tuple[Array, Array]:
    """Each row's shares of the classes, as if `strength` more votes had followed the prior; and its total of votes."""
    total = counts.sum(axis=1, keepdims=True)
    return (counts + strength * prior) / (total + strength), total
