"""Two layers of PyG's GCN or GraphSAGE over the whole graph. On a large graph, neighbours are sampled."""

from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, SAGEConv

from fauxward.core.tables import Array
from fauxward.ml import training
from fauxward.ml.attributes import WIDE
from fauxward.ml.graphs import csr_tensor
from fauxward.ml.method import Lesson, Method, State, single
from fauxward.ml.sampling import sample_edges
from fauxward.ml.usergraph import degrees, pattern
from fauxward.ml.users import UserData, prepare_embedding

WHOLE = 5_000_000  # entries of the adjacency matrix up to which nothing is sampled
FAN_OUT = (25, 10)
FULL_BATCH = training.Schedule(batch=10**9, rate=0.01, decay=5e-4, epochs=300, patience=30, least_steps=1)
SAMPLED = training.Schedule(batch=512, rate=0.01, decay=5e-4, epochs=50, patience=5, least_steps=1)


class TwoLayers(nn.Module):
    """Each layer takes a block: a sparse matrix from inputs to outputs, and the outputs' rows among the inputs."""

    def __init__(self, sage: bool, features: int, classes: int, hidden: int = 64) -> None:
        super().__init__()
        layer = partial(SAGEConv, aggr="sum") if sage else partial(GCNConv, normalize=False)
        self.layers = nn.ModuleList([layer(features, hidden), layer(hidden, classes)])
        self.sage, self.drop = sage, nn.Dropout(0.5)

    def forward(self, x: Tensor, blocks: list[tuple[Tensor, Tensor]]) -> Tensor:
        for depth, (layer, (matrix, outputs)) in enumerate(zip(self.layers, blocks, strict=True)):
            x = self.drop(x.relu()) if depth else self.drop(x) if x.size(1) > WIDE else x
            x = layer((x, x[outputs]) if self.sage else x, matrix)
        return x


def block(sage: bool, edges: sparse.csr_array, outputs: Array, degree: Array, own: Array) -> tuple[Tensor, Tensor]:
    """The mean over `edges` for SAGE; for GCN, D^-1/2 (A + I) D^-1/2, scaled up for the edges not sampled.

    `degree` is the true one of each input, and `own` of each output.
    """
    counts = np.diff(edges.indptr)
    values = np.repeat((1 if sage else own / np.sqrt(own + 1)) / counts.clip(1), counts)
    matrix = sparse.csr_array(
        (values if sage else values / np.sqrt(degree[edges.indices] + 1), edges.indices, edges.indptr), edges.shape
    )
    if not sage:
        matrix = matrix + sparse.csr_array((1 / (own + 1), outputs, np.arange(len(own) + 1)), edges.shape)
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float32)
    tensor = csr_tensor(*parts, matrix.shape)
    return tensor.to(training.device()), torch.from_numpy(outputs).to(training.device())


def inputs(data: UserData, featuriser: State) -> Array:
    """The attributes, in rows that sum to one if they are a bag of words. With none, degree and embedding."""
    x = data.attributes(featuriser)
    if x.shape[1] > WIDE:
        return np.asarray(x / np.abs(x).sum(axis=1, keepdims=True).clip(1e-9))
    return np.hstack([x if x.shape[1] else data.embedding(featuriser), np.log1p(data.graph.degree) / 3])


def _sampled(edges: sparse.csr_array, nodes: Array, most: int, random: np.random.Generator) -> sparse.csr_array:
    at, counts = sample_edges(edges.indptr, nodes, most, random)
    return pattern(np.append(0, np.cumsum(counts)), edges.indices[at], edges.shape[1])


def _forward(sage: bool, data: UserData, featuriser: State) -> tuple[training.Forward, int, training.Schedule]:
    x = data.latest("inputs", (featuriser, data.without), lambda: inputs(data, featuriser))
    adjacency = (
        sparse.csr_array(data.graph.adjacency.shape, dtype=bool) if "graph" in data.without else data.graph.adjacency
    )
    degree, everyone, random = degrees(adjacency)[:, 0], np.arange(len(x)), np.random.default_rng(0)

    def whole(network: nn.Module, rows: Array) -> Any:
        first = data.latest(
            "first block", (sage, data.without), lambda: block(sage, adjacency, everyone, degree, degree)
        )
        edges = data.neighbours(rows)
        last = block(sage, edges, data.anchor[rows], degree, degrees(edges)[:, 0])
        return network(torch.from_numpy(x).to(training.device()), [first, last])

    def sampled(network: nn.Module, rows: Array) -> Any:
        edges, outputs, blocks = data.neighbours(rows), data.anchor[rows], []
        own, nodes = degrees(edges)[:, 0], np.arange(len(rows))
        for most in FAN_OUT:
            some = _sampled(edges, nodes, most, random)
            nodes, local = np.unique(np.append(outputs, some.indices), return_inverse=True)
            some = pattern(some.indptr, local[len(outputs) :], len(nodes))
            blocks.append(block(sage, some, local[: len(outputs)], degree[nodes], own))
            edges, outputs, own = adjacency, nodes, degree[nodes]
        return network(torch.from_numpy(x[nodes]).to(training.device()), blocks[::-1])

    return (whole, x.shape[1], FULL_BATCH) if adjacency.nnz <= WHOLE else (sampled, x.shape[1], SAMPLED)


def _method(name: str, sage: bool) -> Method[UserData]:
    def fit(data: UserData, lesson: Lesson, featuriser: State) -> State:
        forward, width, schedule = _forward(sage, data, featuriser)
        weights = training.train(partial(TwoLayers, sage, width, lesson.classes), forward, lesson, schedule)
        return {"weights": weights, "classes": lesson.classes}

    def predict(state: State, data: UserData, rows: Array, featuriser: State) -> Array:
        forward, width, schedule = _forward(sage, data, featuriser)
        network = training.restored(partial(TwoLayers, sage, width, state["classes"]), state["weights"])
        return training.infer(network, forward, training.batches(rows, schedule.batch))

    return single(name, fit, predict, prepare=prepare_embedding)


GCN, SAGE = _method("gcn", sage=False), _method("sage", sage=True)
