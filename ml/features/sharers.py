"""Blocks for the task `sharers`. A post's own graph has a node for each row of `SharerData.spreading`."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.data.batching import GraphSet, undirected
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.features.attributes import fit_attributes, transform_attributes
from fauxward.ml.features.block import Features, block, no_edges
from fauxward.ml.features.graph import adjacency, embedding_block, follows, known_rows, smoothed_shares, spectral
from fauxward.ml.linalg import batches, degrees, row_means, spmm, unit
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.validation.splits import stratified_group_folds

c = pl.col
MOST_ATTRIBUTES = 12
VOTE_FOLDS = 10
LANDMARKS = 5000  # training posts whose places in the embedding are remembered


@block("graph", ablate=no_edges)
def own_edges(features: Features[SharerData]) -> Array:
    return features.data.edges


@block("timing")
def delays(features: Features[SharerData]) -> Array:
    return np.asarray(np.log1p(features.data.spreading["delay"].fill_null(0).to_numpy().clip(0)) / 5)


def _fit_attributes(features: Features[SharerData], split: TrainingSplit) -> State:
    data = features.data
    return fit_attributes(data.graph.users, np.unique(data.members[split.train].indices))


@block("attributes", fit=_fit_attributes)
def attributes(features: Features[SharerData]) -> Array:
    users = features.data.graph.users[features.data.user]
    return transform_attributes(features.state(attributes), users)[:, :MOST_ATTRIBUTES]


@block()
def nodes(features: Features[SharerData]) -> Array:
    """Whether the user wrote the post, the log of the delay, the logs of follows out and in within it, attributes."""
    spreading = features.data.spreading
    links = [np.log1p(np.bincount(ends, minlength=spreading.height)) for ends in own_edges(features)]
    columns = [spreading["wrote"].to_numpy(), delays(features), *links, attributes(features)]
    return np.column_stack(columns).astype(np.float32)


@block()
def own_graphs(features: Features[SharerData]) -> GraphSet:
    data = features.data
    return GraphSet(data.starts, undirected(own_edges(features), len(data.post)), nodes(features))


def _statistics(features: Features[SharerData], more: list[Array]) -> Array:
    """A row a post: the shape of its own graph, and summaries of its nodes' features and of `more` columns."""
    data, x, (source, target) = features.data, nodes(features), own_edges(features)
    own = sparse.csr_array((np.ones(len(source), np.float32), (source, target)), (len(x), len(x)))
    balance = [x[:, 4] - x[:, 5]] if x.shape[1] > 5 else []  # such as friends against followers
    table = pl.from_numpy(np.column_stack([x[:, 1:], *balance, *more]))
    values = c(table.columns)
    table = table.with_columns(
        post=data.post, out=own.sum(axis=1), mutual=own.multiply(own.T).sum(axis=1), alone=x[:, 2:4].sum(axis=1) == 0
    )
    summary = table.group_by("post").agg(
        pl.len().log1p(),
        c.out.mean(),
        c.mutual.sum() / (c.out.sum() + 1),
        c.alone.mean(),
        *(getattr(values, name)().name.suffix(name) for name in ("first", "mean", "std", "median")),
        *(values.quantile(share).name.suffix(str(share)) for share in (0.1, 0.9)),
    )
    columns = np.zeros((len(data), summary.width - 1), np.float32)
    columns[summary["post"]] = summary.drop("post").fill_null(0).to_numpy()
    return columns


@block()
def own_statistics(features: Features[SharerData]) -> Array:
    return _statistics(features, [])


@block()
def wider_statistics(features: Features[SharerData]) -> Array:
    """With the sharers' links in the whole graph, and how many posts each of them shared."""
    user = features.data.user
    return _statistics(
        features, [np.log1p(degrees(adjacency(features))[user, 0]), np.log1p(features.data.posts_of[user])]
    )


@block()
def _joint_spectral(features: Features[SharerData]) -> Array:
    """Users are embedded in one graph with the posts, so that sharing the same post brings them close."""
    data = features.data
    joint = sparse.block_array([[data.graph.adjacency, data.members.T], [data.members, None]], format="csr")
    return spectral(joint, shift=0.5)[: len(data.graph)]


embedding = embedding_block(_joint_spectral)


@block()
def mean_embedding(features: Features[SharerData], rows: Array) -> Array:
    return row_means(features.data.members[rows], embedding(features))


def _remember(features: Features[SharerData], split: TrainingSplit, rows: Array) -> State:
    """How many of these posts of each class each user shared, and where some of the posts lie in the embedding."""
    members, classes = features.data.members[rows], np.eye(split.classes, dtype=np.float32)[split.y[rows]]
    users = np.flatnonzero(np.bincount(members.indices))
    some = slice(None, None, 1 + len(rows) // LANDMARKS)
    places = unit(mean_embedding(features, rows[some]))
    return {"users": users, "counts": (members.T @ classes)[users], "places": places, "labels": classes[some]}


@block("labels")
def _vote_counts(features: Features[SharerData], memory: State, rows: Array) -> Array:
    """[6, posts, classes]: the classes of what else the sharers, those they follow and their neighbours shared, and of
    the posts that lie near in the embedding."""
    data, users = features.data, known_rows(features)[memory["users"]]
    own = np.zeros((len(data.graph), memory["counts"].shape[1]), np.float32)
    own[users[users >= 0]] = memory["counts"][users >= 0]
    scale = (data.graph.degree + 1) ** -0.5
    one_hop = spmm(adjacency(features), own * scale)
    two_hops = spmm(adjacency(features), one_hop * scale**2)
    per_user = own / (1 + own.sum(axis=1, keepdims=True))
    tables = own, per_user, spmm(follows(features), own), one_hop * scale, two_hops * scale
    members, places = data.members[rows], batches(unit(mean_embedding(features, rows)), 256)
    nearby = np.vstack([np.exp(8 * (some @ memory["places"].T - 1)) @ memory["labels"] for some in places])
    return np.stack([*(row_means(members, table) for table in tables), nearby / 10])


def _votes(features: Features[SharerData], memory: State, rows: Array) -> Array:
    columns = []
    for counts in _vote_counts(features, memory, rows):
        shares, total = smoothed_shares(counts, memory["labels"].mean(axis=0), 0.05)
        columns += [shares, np.log(total + 0.05)]
    return np.hstack(columns)


@block(fit=lambda features, split: _remember(features, split, split.train), name="labels", per_member=True)
def label_votes(features: Features[SharerData], rows: Array) -> Array:
    """A row a post: the votes of the training posts that a member remembers."""
    return _votes(features, features.state(label_votes), rows)


@block()
def out_of_fold_votes(features: Features[SharerData], split: TrainingSplit) -> Array:
    """`label_votes` for the training posts, where each would count its own label. So each fold asks only the others."""
    fold_of = stratified_group_folds(split.y[split.train], split.groups[split.train], VOTE_FOLDS, split.seed)
    if len(np.unique(fold_of)) == 1:
        fold_of = np.arange(len(fold_of)) % VOTE_FOLDS
    votes = [
        _votes(features, _remember(features, split, split.train[fold_of != fold]), split.train[fold_of == fold])
        for fold in np.unique(fold_of)
    ]
    place = np.argsort(np.argsort(fold_of, kind="stable"))
    return np.vstack(votes)[place]


@block("labels")
def account_bags(features: Features[SharerData], rows: Array) -> sparse.csr_array:
    """A post as a bag of its sharers and the accounts that they follow, whose weights only labels can give."""
    members = features.data.members[rows].astype(np.float32)
    return members + members @ follows(features)
