"""Two layers of GCN or GraphSAGE over the whole graph. On a large graph, neighbours are sampled."""

from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from fauxward.core.tables import Array
from fauxward.ml.data.sampling import sample_edges
from fauxward.ml.data.users import UserData
from fauxward.ml.estimators.network import Schedule, Setup, network_learner
from fauxward.ml.features.attributes import WIDE
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.graph import ON_GRAPH, adjacency, known_rows
from fauxward.ml.features.users import attributes, embedding, neighbours
from fauxward.ml.linalg import degrees, device, pattern
from fauxward.ml.method import Method
from fauxward.ml.nn import GCN, GraphSAGE
from fauxward.ml.nn.node_network import Hop

WHOLE = 5_000_000  # entries of the adjacency matrix up to which nothing is sampled
FAN_OUT = (25, 10)
FULL_BATCH = Schedule(batch=10**9, rate=0.01, decay=5e-4, epochs=300, patience=30, least_steps=1)
SAMPLED = Schedule(batch=512, rate=0.01, decay=5e-4, epochs=50, patience=5, least_steps=1)
Kind = type[GCN] | type[GraphSAGE]


def build(kind: Kind, in_channels: int, classes: int) -> nn.Module:
    """A bag of words gets dropout on the input too, as in the papers."""
    return kind(in_channels, classes, input_dropout=0.5 if in_channels > WIDE else 0)


@block(kept_on=ON_GRAPH)
def _inputs(features: Features[UserData]) -> Array:
    """The attributes, in rows that sum to one if they are a bag of words. With none, degree and embedding."""
    x = attributes(features)
    if x.shape[1] > WIDE:
        return np.asarray(x / np.abs(x).sum(axis=1, keepdims=True).clip(1e-9))
    return np.hstack([x if x.shape[1] else embedding(features), np.log1p(features.data.graph.degree) / 3])


@block(kept_on=ON_GRAPH)
def _whole_hop(features: Features[UserData], kind: Kind) -> Hop:
    edges = adjacency(features)
    degree = degrees(edges)[:, 0]
    return kind.hop(edges, np.arange(len(degree)), degree, degree)


def _sampled(edges: sparse.csr_array, nodes: Array, most: int, random: np.random.Generator) -> sparse.csr_array:
    at, counts = sample_edges(edges.indptr, nodes, most, random)
    return pattern(np.append(0, np.cumsum(counts)), edges.indices[at], edges.shape[1])


def _setup(kind: Kind, features: Features[UserData]) -> Setup:
    """The last hop runs over the subjects' own edges, which an explanation may have cut."""
    x, graph, anchor = _inputs(features), adjacency(features), features.data.anchor
    degree, random = degrees(graph)[:, 0], np.random.default_rng(0)

    def whole(network: nn.Module, rows: Array) -> Any:
        edges = neighbours(features, rows)
        last = kind.hop(edges, anchor[rows], degree, degrees(edges)[:, 0])
        return network(torch.from_numpy(x).to(device()), [_whole_hop(features, kind), last])

    def sampled(network: nn.Module, rows: Array) -> Any:
        edges, outputs, hops = neighbours(features, rows), anchor[rows], []
        output_degree, nodes = degrees(edges)[:, 0], np.arange(len(rows))
        for most in FAN_OUT:  # from the outputs back to the inputs
            some = _sampled(edges, nodes, most, random)
            nodes, local = np.unique(np.append(outputs, some.indices), return_inverse=True)
            local_outputs, local_inputs = np.split(local, [len(outputs)])
            local_edges = pattern(some.indptr, local_inputs, len(nodes))
            hops.append(kind.hop(local_edges, local_outputs, degree[nodes], output_degree))
            edges, outputs, output_degree = graph, nodes, degree[nodes]
        return network(torch.from_numpy(x[nodes]).to(device()), hops[::-1])

    network = partial(build, kind, x.shape[1])
    return Setup(network, whole, FULL_BATCH) if graph.nnz <= WHOLE else Setup(network, sampled, SAMPLED)


def _method(name: str, kind: Kind) -> Method[UserData]:
    return Method(name, (network_learner(name, partial(_setup, kind), attributes, known_rows, embedding),))


GCN_METHOD, SAGE_METHOD = _method("gcn", GCN), _method("sage", GraphSAGE)
