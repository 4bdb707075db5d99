"""Two layers of the graph convolution of Kipf and Welling (2017)."""

import numpy as np
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GCNConv

from fauxward.core.tables import Array
from fauxward.ml.nn.adjacency import Adjacency
from fauxward.ml.nn.node_network import Hop, NodeNetwork


class GCN(NodeNetwork):
    """Each layer is H' = Ã H W + b, with Ã = D^-1/2 (A + I) D^-1/2. `NodeNetwork` has the shapes."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int = 64,
        dropout: float = 0.5,
        input_dropout: float = 0,
    ) -> None:
        widths = (in_channels, hidden_channels), (hidden_channels, out_channels)
        super().__init__([GCNConv(*each, normalize=False) for each in widths], dropout, input_dropout)

    def convolve(self, conv: nn.Module, x: Tensor, hop: Hop) -> Tensor:
        h: Tensor = conv(x, hop.adj_t)
        return h

    @staticmethod
    def adjacency(edge_index: Tensor, num_nodes: int) -> Adjacency:
        return Adjacency.normalised(edge_index, num_nodes)

    @staticmethod
    def hop(edges: sparse.csr_array, outputs: Array, input_degree: Array, output_degree: Array) -> Hop:
        """An edge's weight is scaled up for those of its output that were not sampled."""
        sampled = np.diff(edges.indptr)
        of_output = output_degree / np.sqrt(output_degree + 1) / sampled.clip(1)
        weights = np.repeat(of_output, sampled) / np.sqrt(input_degree[edges.indices] + 1)
        neighbours = sparse.csr_array((weights, edges.indices, edges.indptr), edges.shape)
        loops = sparse.csr_array((1 / (output_degree + 1), outputs, np.arange(len(outputs) + 1)), edges.shape)
        return Hop.of(neighbours + loops, outputs)
