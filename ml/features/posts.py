"""Blocks for passing evidence between posts: first what a thread brings to the graph, then those over the graph."""

from typing import Any

import numpy as np
import polars as pl
import torch
from scipy import sparse
from torch import Tensor

from fauxward.core.progress import track
from fauxward.core.tables import EXACT_TIME, Array
from fauxward.ml.data.early import MUCH_EARLIER
from fauxward.ml.data.posts import LEAST, Neighbours, PostGraph
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.likeness import Likeness
from fauxward.ml.features.texts import ON_POST_TEXTS, post_vectors, text_doubts
from fauxward.ml.features.threads import counts, depth
from fauxward.ml.linalg import device, unit
from fauxward.ml.nn.post_network import pagerank, transitions
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.text import signs

NEAREST, RANKS = 15, [0, 2, 7, 14]
EARLY_RANKS = [0, 0, 2, 5]  # that are as near among the earlier posts as RANKS are among all
SHARED = ("pictures", "checked_by")  # columns of ids: posts that have one in common are joined, however they are worded
SHARED_WEIGHT, SHARERS = (
    0.3,
    5,
)  # set by hand, as for two posts of one claim; the posts before it that each is joined to


@block("post", ablate=lambda style: np.full_like(style, np.nan), kept_on=ON_POST_TEXTS)
def post_style(features: Features[Any]) -> Array:
    """How a post is written, which carries over to other events better than what it is about. NaN with no text."""
    texts = features.data.post_texts.values
    letters = texts.str.len_chars().to_numpy()
    capitals = texts.str.count_matches(r"\p{Lu}").to_numpy() / letters.clip(1)
    style = np.column_stack([np.log1p(signs.count(texts, signs.STYLE).to_numpy()), np.log1p(letters), capitals])
    return np.where(letters[:, None] > 0, style, np.nan)


@block()
def thread_signs(features: Features[ThreadData]) -> Array:
    """A row a thread: the post's style, the thread's size, and the mean counts of its replies, the nearest most."""
    data, weight = features.data, 1 / (1 + depth(features))
    share = weight / (1 + np.bincount(data.post, weight, len(data)))[data.post]
    means = sparse.csr_array((share.astype(np.float32), np.arange(len(share)), data.starts), (len(data), len(share)))
    replies = means @ np.hstack([counts(features), text_doubts(features)[data.text_of]])
    return np.column_stack([post_style(features), np.log1p(data.sizes), replies]).astype(np.float32)


def find_neighbours(posts: pl.DataFrame, vectors: Array, *, earlier_only: bool = False) -> Neighbours:
    likeness = Likeness.of(posts, vectors, so_far=earlier_only)
    nearest, alike = np.zeros((len(vectors), NEAREST), np.int32), np.zeros((len(vectors), NEAREST), np.float32)
    for rows in track([*likeness.blocks(np.arange(len(vectors)))], "Joining posts"):
        between = likeness.between(rows, rows)
        np.fill_diagonal(between, 0)
        if earlier_only:
            between[~(likeness.seconds[rows, None] >= likeness.seconds[rows])] = 0
        values, columns = torch.from_numpy(between).topk(min(NEAREST, len(rows)))
        alike[rows, : values.size(1)], nearest[rows, : values.size(1)] = values.clamp(min=0), rows[columns.numpy()]
    starts = np.arange(len(vectors) + 1) * NEAREST
    weights = sparse.csr_array(((alike - LEAST).clip(0).ravel(), nearest.ravel(), starts), (len(vectors),) * 2)
    weights = weights.maximum(_shared_edges(posts, earlier_only=earlier_only))
    weights.eliminate_zeros()
    if earlier_only:
        return Neighbours(weights, alike[:, EARLY_RANKS], likeness.vectors)
    return Neighbours(weights.maximum(weights.T), alike[:, RANKS], likeness.vectors)


def _shared_edges(posts: pl.DataFrame, *, earlier_only: bool) -> sparse.csr_array:
    """From each post to the last few with its picture or fact-check. A true picture's reuse gains nothing from it."""
    c, ends = pl.col, [pl.DataFrame(schema={"row": pl.UInt32, "other": pl.UInt32})]
    for column in (name for name in SHARED if name in posts):
        rows = posts.select(key=column, at=EXACT_TIME).with_row_index("row").explode("key").drop_nulls("key")
        for back in range(1, SHARERS + 1):
            pairs = rows.sort("at", "row").with_columns(
                other=c.row.shift(back).over("key"), gap=c.at.diff(back).over("key")
            )
            near = (c.gap < MUCH_EARLIER).fill_null(not earlier_only)
            ends.append(pairs.filter(near, c.other.is_not_null()).select("row", "other"))
    row, other = pl.concat(ends).unique().to_numpy().astype(np.int32).T
    return sparse.csr_array((np.full(len(row), SHARED_WEIGHT, np.float32), (row, other)), (posts.height,) * 2)


def _alone(found: Neighbours) -> Neighbours:
    return Neighbours(sparse.csr_array(found.weights.shape, dtype=np.float32), 0 * found.closeness, found.vectors)


@block("other posts", ablate=_alone, kept_on=ON_POST_TEXTS)
def neighbours(features: Features[ThreadData], earlier_only: bool) -> Neighbours:
    found = find_neighbours(features.data.table, post_vectors(features), earlier_only=earlier_only)
    return _alone(found) if np.isnan(post_style(features)).all() else found  # as when the post is left out


@block()
def edges(features: Features[PostGraph]) -> tuple[Tensor, Tensor]:
    """PyG's `edge_index` and `edge_weight`."""
    found = features.data.neighbours.weights.tocoo()
    edge_index = torch.from_numpy(np.stack([found.col, found.row]).astype(np.int64))
    return edge_index.to(device()), torch.from_numpy(found.data.astype(np.float32)).to(device())


def smoothed(features: Features[PostGraph], x: Array) -> Array:
    """Each post's row, averaged over the graph."""
    adjacency = transitions(*edges(features), len(x))
    return pagerank(adjacency, torch.from_numpy(x.astype(np.float32)).to(device())).cpu().numpy()


@block()
def smoothed_logits(features: Features[PostGraph]) -> Array:
    return smoothed(features, features.data.evidence["logits"])


@block()
def topics(features: Features[PostGraph]) -> Array:
    """What a post and those around it are about."""
    return unit(smoothed(features, features.data.neighbours.vectors))


def _columns(graph: PostGraph) -> Array:
    closeness = np.where(graph.has_text[:, None], graph.neighbours.closeness, np.nan)
    return np.hstack([graph.evidence["logits"], graph.evidence["signs"], closeness])


def _fit_scaler(features: Features[PostGraph], split: TrainingSplit) -> State:
    columns = np.ma.masked_invalid(_columns(features.data)[split.train])
    mean, deviation = columns.mean(axis=0).filled(0), columns.std(axis=0).filled(0)
    return {"mean": mean, "scale": np.where(deviation > 1e-6, deviation, np.inf).astype(np.float32)}


@block(fit=_fit_scaler)
def node_features(features: Features[PostGraph]) -> Tensor:
    """What is unknown counts as usual."""
    scaler = features.state(node_features)
    standardised = ((_columns(features.data) - scaler["mean"]) / scaler["scale"]).clip(-4, 4)
    return torch.from_numpy(np.nan_to_num(standardised).astype(np.float32)).to(device())
