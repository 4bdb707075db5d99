"""Blocks for the task `comments`. Unless one says otherwise, it has a row for each comment."""

import numpy as np
import polars as pl
import torch

from fauxward.core.tables import Array
from fauxward.ml.data.batching import GraphSet, undirected
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.features.block import Features, block, no_edges
from fauxward.ml.features.texts import lsa_vectors, sentence_vectors, text_counts, text_doubts, text_polarity
from fauxward.ml.linalg import csr_product, signed_log

c = pl.col


@block()
def polarity(features: Features[ThreadData]) -> Array:
    return text_polarity(features).take(features.data.text_of, axis=0)


@block()
def counts(features: Features[ThreadData]) -> Array:
    """The logs of the paper's six counts, of which the first is the words and the second the words of dispute."""
    return text_counts(features).take(features.data.text_of, axis=0)


@block("endorsement")
def endorsement(features: Features[ThreadData]) -> Array:
    return signed_log(features.data.comments["likes"].fill_null(0).to_numpy().astype(np.float32))[:, None]


@block("timing")
def timing(features: Features[ThreadData]) -> Array:
    """The log of the minutes since the post, and whether that is known."""
    minutes = features.data.threads.ages().to_numpy() / 60
    return np.column_stack([np.log1p(np.nan_to_num(minutes).clip(0)) / 3, ~np.isnan(minutes)]).astype(np.float32)


@block("graph")
def depth(features: Features[ThreadData]) -> Array:
    return features.data.depth


@block("graph")
def places(features: Features[ThreadData]) -> Array:
    """Whether it answers the post, the log of its depth, and whether the post's author wrote it."""
    data = features.data
    by_author = (data.comments["author"] == data.table["author"].gather(data.post)).fill_null(False).to_numpy()
    return np.column_stack([data.parent < 0, np.log1p(data.depth), by_author]).astype(np.float32)


@block("graph")
def reply_counts(features: Features[ThreadData]) -> Array:
    return np.bincount(features.data.parent + 1, minlength=len(features.data.post) + 1)[1:]


def _nodes(data: ThreadData) -> tuple[Array, Array]:
    """A graph has its source node first, then its comments in order of time. Each source's node, and each comment's."""
    return data.starts + np.arange(len(data.starts)), np.arange(len(data.post)) + data.post + 1


@block("graph", ablate=no_edges)
def reply_edges(features: Features[ThreadData]) -> Array:
    """[2, comments], from each comment's node to the one that it answers."""
    data = features.data
    sources, nodes = _nodes(data)
    return np.stack([nodes, np.where(data.parent < 0, sources[data.post], nodes[data.parent])])


def _reply_graphs(features: Features[ThreadData], vectors: Array, columns: Array) -> GraphSet:
    """`vectors` has a row for each distinct text, and `columns` for each comment. A source node has only its flag."""
    starts, nodes = _nodes(features.data)
    x = np.zeros((starts[-1], columns.shape[1] + 1), np.float32)
    x[nodes, :-1], x[starts[:-1], -1] = columns, 1
    row_of = np.full(starts[-1], -1)
    row_of[nodes] = features.data.text_of
    table = vectors if len(vectors) else np.zeros((1, vectors.shape[1]), vectors.dtype)
    return GraphSet(starts, undirected(reply_edges(features), starts[-1]), x, table, row_of)


@block()
def paper_graphs(features: Features[ThreadData]) -> GraphSet:
    """The paper's node features: 100 for the vocabulary, polarity, endorsement, six counts, and the source's flag."""
    columns = np.hstack([polarity(features), endorsement(features), counts(features)])
    return _reply_graphs(features, lsa_vectors(features), columns)


@block()
def sentence_graphs(features: Features[ThreadData]) -> GraphSet:
    """Likes are left out: they are counted late, and would teach a network what a young thread lacks."""
    columns = np.hstack([polarity(features), counts(features), timing(features), places(features)])
    return _reply_graphs(features, sentence_vectors(features), 0.25 * columns)


@block()
def mean_vectors(features: Features[ThreadData]) -> Array:
    """A row a thread: the mean sentence vector, in which long comments and those near the post count most."""
    data = features.data
    weight = (counts(features)[:, 0] + 0.1) / (1 + depth(features))
    share = weight / np.bincount(data.post, weight, len(data))[data.post]
    starts, texts, vectors = map(torch.from_numpy, (data.starts, data.text_of, sentence_vectors(features)))
    sums = csr_product(starts, texts, torch.from_numpy(share).half(), vectors)
    return np.asarray(torch.nn.functional.normalize(sums.float()).numpy())


@block()
def thread_shape(features: Features[ThreadData]) -> Array:
    """A row a thread: its size, the shape of its tree, its pace, and the mean of each comment feature except likes."""
    data, mood, (minutes, is_timed) = features.data, polarity(features), timing(features).T
    comments = data.comments.select("post", "author", depth=places(features)[:, 1], replies=reply_counts(features))
    comments = comments.with_columns(minutes=pl.when(pl.Series(is_timed > 0)).then(minutes))
    summary = comments.group_by("post").agg(
        c.depth.max(),
        (c.replies.max() / pl.len()).alias("hub"),
        (c.replies > 0).mean(),
        (c.author.n_unique() / pl.len()),
        *(c.minutes.quantile(share).alias(str(share)) for share in (0, 0.25, 0.5, 0.9)),
    )
    columns = np.zeros((len(data), summary.width - 1))
    columns[summary["post"]] = summary.drop("post").fill_null(0).to_numpy()
    is_blank, doubts = counts(features)[:, :1] == 0, text_doubts(features)[data.text_of]
    each = np.hstack([counts(features), mood, np.abs(mood), places(features), is_blank, doubts], dtype=np.float32)
    return np.column_stack([np.log1p(data.sizes), columns, data.mean(each)])
