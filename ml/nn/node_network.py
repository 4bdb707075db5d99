"""What the networks for nodes share: two layers, over a whole graph or over sampled neighbourhoods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fauxward.core.tables import Array
from fauxward.ml.linalg import device
from fauxward.ml.nn.adjacency import Adjacency


class Hop(NamedTuple):
    """One layer's bipartite edges: a weighted matrix from its inputs to its outputs, and the outputs' own inputs."""

    adj_t: Tensor
    outputs: Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, outputs: Array) -> "Hop":
        arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float32)
        starts, sources, weights = (torch.from_numpy(array) for array in arrays)
        adj_t = Adjacency(starts, sources, weights, matrix.shape[1]).to_sparse()
        return cls(adj_t.to(device()), torch.from_numpy(outputs).to(device()))


class NodeNetwork(nn.Module):
    """Shapes: x [N, in_channels], edge_index [2, E] -> logits [N, out_channels].

    In place of `edge_index` it takes a `Hop` for each layer, and then gives the logits of the last one's outputs.
    """

    def __init__(self, convs: Sequence[nn.Module], dropout: float, input_dropout: float) -> None:
        super().__init__()
        self.convs = nn.ModuleList(convs)
        self.dropout, self.input_dropout = nn.Dropout(dropout), nn.Dropout(input_dropout)

    def forward(self, x: Tensor, edge_index: Tensor | Sequence[Hop]) -> Tensor:
        if isinstance(edge_index, Tensor):
            whole = Hop(self.adjacency(edge_index, len(x)).to_sparse(), torch.arange(len(x), device=x.device))
            edge_index = [whole, whole]
        first, second = edge_index
        h = self.convolve(self.convs[0], self.input_dropout(x), first).relu()
        return self.convolve(self.convs[1], self.dropout(h), second)

    def convolve(self, conv: nn.Module, x: Tensor, hop: Hop) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def adjacency(edge_index: Tensor, num_nodes: int) -> Adjacency:
        """The weights of a whole graph's edges."""
        raise NotImplementedError

    @staticmethod
    def hop(edges: sparse.csr_array, outputs: Array, input_degree: Array, output_degree: Array) -> Hop:
        """The weights of some or all of the outputs' edges. The degrees are those in the whole graph."""
        raise NotImplementedError
