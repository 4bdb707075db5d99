"""What the users, posts and claims of the whole graph bring to a network, for the tasks `sharers` and `users`."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.data.users import UserData
from fauxward.ml.data.wholegraph import FOLLOWS, REPLIED_TO, WROTE, Edges
from fauxward.ml.features import sharers, users
from fauxward.ml.features.block import Features, block, zeros
from fauxward.ml.features.graph import adjacency
from fauxward.ml.linalg import batches, degrees, row_means, spmm, unit
from fauxward.ml.state import State, TrainingSplit

ON_WHOLE = attrgetter("whole")
CHUNK = 100_000  # users whose edges are copied at once
EMBEDDING_SCALE = 3.0  # beside standardised columns
SMOOTHING = 0.01  # the label mass that is taken to follow the prior


@block(kept_on=ON_WHOLE)
def _every(features: Features[Any]) -> dict[str, Any]:
    """All users and all posts as the subjects of their tasks, whose blocks then serve either task."""
    whole = features.data.whole
    return {"user": UserData(whole.graph), "post": SharerData(whole.posts, whole.spreading, whole.graph)}


def every(features: Features[Any], kind: str) -> Features[Any]:
    return replace(features, data=_every(features)[kind])


def _in_chunks(features: Features[Any]) -> list[Array]:
    return batches(np.arange(len(features.data)), CHUNK)


def _columns(features: Features[Any], rows: Array) -> Array:
    if isinstance(features.data, SharerData):
        return sharers.wider_statistics(features)[rows]
    return users.surroundings(features, rows)


def _vectors(features: Features[Any], rows: Array) -> Array:
    if isinstance(features.data, SharerData):
        return unit(sharers.mean_embedding(features, rows))
    topics = [users.smooth_topics(features, rows)] if features.state(users.topics) else []
    return np.hstack([unit(users.neighbour_embedding(features, rows)), *topics])


def _fit_scales(features: Features[Any], split: TrainingSplit) -> State:
    """Like the embedding, they come from the whole graph and no labels."""
    scales = {}
    for kind, data in _every(features).items():
        if len(data):
            columns = _columns(every(features, kind), np.arange(0, len(data), 1 + len(data) // CHUNK))
            deviation = columns.std(axis=0)
            scales[kind] = {"mean": columns.mean(axis=0), "scale": np.where(deviation > 1e-6, deviation, np.inf)}
    return scales


def traits(features: Features[Any], kind: str, rows: Array) -> Array:
    """[rows, columns]: what some users or posts are, and where they lie in the graph. No label is in it."""
    scales = features.state(node_traits)[kind]
    standardised = ((_columns(features, rows) - scales["mean"]) / scales["scale"]).clip(-4, 4)
    return np.hstack([standardised, EMBEDDING_SCALE * _vectors(features, rows)], dtype=np.float32)


@block(fit=_fit_scales, kept_on=ON_WHOLE)
def node_traits(features: Features[Any]) -> dict[str, Array]:
    """The `traits` of all nodes by their type. A claim has the mean of its posts', and the log of their number."""
    found = {}
    for kind in features.state(node_traits):
        nodes = every(features, kind)
        found[kind] = np.vstack([traits(nodes, kind, rows) for rows in _in_chunks(nodes)])
    if "post" in found:
        posts = features.data.whole.posts_of_claims
        found["claim"] = np.hstack([row_means(posts, found["post"]), np.log1p(degrees(posts))])
    return found


def label_mass(features: Features[Any], counts: Array) -> Array:
    """[users, 4 * classes]: the labels counted at each user, and how much of them is there after 1, 2 and 4 steps.

    A step is one follow either way, or one post in common. Both are damped by the degrees at either end.
    """
    links, posts = adjacency(features), _every(features)["post"]
    link_scale = (features.data.graph.degree + 1) ** -0.5
    post_scale = (posts.posts_of[:, None].astype(np.float32) + 1) ** -0.5
    steps = [counts / (1 + counts.sum(axis=1, keepdims=True))]
    for _ in range(4):
        by_follows = link_scale * spmm(links, link_scale * steps[-1])
        by_posts = post_scale * (posts.members.T @ row_means(posts.members, post_scale * steps[-1]))
        steps.append(by_follows + by_posts)
    return np.hstack([*steps[:3], steps[4]], dtype=np.float32)


def _as_shares(mass: Array, prior: Array) -> Array:
    """For each run of as many columns as classes: how far the classes' shares are from the prior, and the total."""
    runs = mass.shape[1] // len(prior)
    summing = np.eye(runs, dtype=np.float32).repeat(len(prior), axis=0)  # a product is far faster than a short sum
    total = mass @ summing + SMOOTHING
    excess = (mass - (total - SMOOTHING) @ summing.T * np.tile(prior, runs)) / (total @ summing.T)
    return np.hstack([3 * excess, np.log(total / SMOOTHING) / 2])


def votes(features: Features[Any], rows: Array, mass: Array, prior: Array, *, own: bool = False) -> Array:
    """[rows, columns]: the `label_mass` among a post's sharers or a user's neighbours, and if `own`, at that user."""
    if isinstance(features.data, SharerData):
        return _as_shares(row_means(features.data.members[rows], mass), prior)
    at_user = features.data.own(mass[:, : len(prior)], rows) * own
    return _as_shares(np.hstack([at_user, row_means(users.neighbours(features, rows), mass)]), prior)


def node_votes(features: Features[Any], mass: Array, prior: Array) -> dict[str, Array]:
    """The `votes` of all nodes by their type. Claims have none: no test ever has a label of the same claim."""
    found = {"claim": np.zeros((len(features.data.whole.claims), 0), np.float32)}
    for kind in features.state(node_traits):
        nodes = every(features, kind)
        found[kind] = np.vstack([votes(nodes, rows, mass, prior, own=True) for rows in _in_chunks(nodes)])
    return found


def _no_edges(edges: Edges) -> Edges:
    return {edge_type: zeros(matrix) for edge_type, matrix in edges.items()}


@block("graph", ablate=_no_edges, kept_on=ON_WHOLE)
def incoming(features: Features[Any]) -> Edges:
    """Every type of edge in both directions, as [targets, sources]. The reverse has the name that PyG gives it."""
    whole, edges = features.data.whole, {}
    for (source, relation, target), matrix in {FOLLOWS: whole.follows, **whole.activity}.items():
        edges[source, relation, target] = matrix.T.tocsr()
        edges[target, f"rev_{relation}", source] = matrix
    return edges


def subject_edges(features: Features[Any], kind: str) -> tuple[Edges, Array]:
    """The edges into the subjects, and each subject's row in them. An explanation's variants have fewer."""
    data, edges = features.data, incoming(features)
    if data.kept is None:
        return edges, data.anchor
    node, copies, found = data.anchor[:1], np.zeros(len(data), int), {}
    for edge_type, matrix in edges.items():
        source, _, target = edge_type
        if target != kind:
            continue
        if source == "claim" or edge_type == REPLIED_TO:
            found[edge_type] = matrix[node][copies]
        elif source == "user":
            found[edge_type] = sparse.csr_array(data.kept.multiply(matrix[node].toarray()))
        else:  # a neighbour who is left out takes away the posts that they wrote
            by_neighbours = (data.graph.adjacency[node] @ edges[WROTE].T).multiply(matrix[node])
            by_kept = (data.kept @ edges[WROTE].T).multiply(by_neighbours.toarray())
            found[edge_type] = (matrix[node] - by_neighbours)[copies] + by_kept
        found[edge_type].eliminate_zeros()
    return found, np.arange(len(data))
