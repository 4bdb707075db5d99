"""Some nodes of the whole graph with their sampled neighbours, as a batch for `HeteroNetwork`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fauxward.core.tables import Array
from fauxward.ml.data.sampling import sample_edges
from fauxward.ml.data.wholegraph import EdgeType
from fauxward.ml.linalg import device

BY_WEIGHT = "_by_weight"  # ends the name of a relation whose mean is weighted


class Batch(NamedTuple):
    x_dict: dict[str, Tensor]
    edge_index_dict: dict[EdgeType, Tensor]
    edge_weight_dict: dict[EdgeType, Tensor]
    batch_size: dict[str, int]


@dataclass(frozen=True)
class Seeds:
    """Nodes of one type that get logits: their inputs, their rows in the edges, and the mask that each is under."""

    x: Array
    rows: Array
    masks: Array


@dataclass(frozen=True)
class Neighbourhoods:
    """A node's inputs are its `traits`, then its `votes` under the mask of the seed that it is sampled for.

    Args:
        traits: by the type of node, [nodes, columns].
        votes: likewise, [masks, nodes, columns]. Each mask hides some of the labels.
        edges: by the type of edge, [targets, sources].
        edge_types: those that the network takes.
    """

    traits: Mapping[str, Array]
    votes: Mapping[str, Array]
    edges: Mapping[EdgeType, sparse.csr_array]
    edge_types: Sequence[EdgeType]

    def x(self, kind: str, nodes: Array, masks: Array) -> Array:
        return np.hstack([self.traits[kind][nodes], self.votes[kind][masks, nodes]])

    def sample(self, seeds: Mapping[str, Seeds], most: int, random: np.random.Generator | None) -> Batch:
        """Up to `most` neighbours of each seed by each type of edge. In each type of node, the seeds come first."""
        x, edge_index, edge_weight = {}, {}, {}
        for kind, traits in self.traits.items():
            keys, targets, size = {}, {}, max(len(traits), 1)
            for edge_type in self.edge_types:
                source, relation, target = edge_type
                if source == kind and target in seeds:
                    matrix, own = self.edges[source, relation.removesuffix(BY_WEIGHT), target], seeds[target]
                    at, counts = sample_edges(matrix.indptr, own.rows, most, random)
                    targets[edge_type] = np.repeat(np.arange(len(counts)), counts)
                    keys[edge_type] = own.masks[targets[edge_type]] * size + matrix.indices[at]
                    if relation.endswith(BY_WEIGHT):
                        edge_weight[edge_type] = _tensor(matrix.data[at])
            distinct, places = np.unique(np.concatenate([np.zeros(0, int), *keys.values()]), return_inverse=True)
            first = [seeds[kind].x] if kind in seeds else []
            x[kind] = _tensor(np.vstack([*first, self.x(kind, distinct % size, distinct // size)]))
            places += len(x[kind]) - len(distinct)
            for edge_type, target_rows in targets.items():
                sources, places = np.split(places, [len(target_rows)])
                edge_index[edge_type] = _tensor(np.stack([sources, target_rows]))
        return Batch(x, edge_index, edge_weight, {kind: len(own.rows) for kind, own in seeds.items()})


def edge_types_of(edges: Mapping[EdgeType, sparse.csr_array], kinds: Sequence[str]) -> list[EdgeType]:
    """Those with any edge into these types of node. Weights that differ get a type of their own beside the plain one,
    so that a network learns how far they help."""
    found = []
    for (source, relation, target), matrix in edges.items():
        if matrix.nnz and target in kinds:
            found.append((source, relation, target))
            if matrix.data.min() != matrix.data.max():
                found.append((source, relation + BY_WEIGHT, target))
    return found


def _tensor(values: Array) -> Tensor:
    return torch.from_numpy(values).to(device())
