"""Two layers of GraphSAGE with mean aggregation (Hamilton, Ying and Leskovec, 2017)."""

import numpy as np
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from fauxward.core.tables import Array
from fauxward.ml.nn.adjacency import Adjacency, plain
from fauxward.ml.nn.node_network import Hop, NodeNetwork


class GraphSAGE(NodeNetwork):
    """Each layer is h' = W h + V mean(h of the neighbours) + b. `NodeNetwork` has the shapes."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int = 64,
        dropout: float = 0.5,
        input_dropout: float = 0,
    ) -> None:
        widths = (in_channels, hidden_channels), (hidden_channels, out_channels)
        super().__init__(
            [SAGEConv(*each, aggr="sum") for each in widths], dropout, input_dropout
        )  # weights make the mean

    def convolve(self, conv: nn.Module, x: Tensor, hop: Hop) -> Tensor:
        h: Tensor = conv((x, x[hop.outputs]), hop.adj_t)
        return h

    @staticmethod
    def adjacency(edge_index: Tensor, num_nodes: int) -> Adjacency:
        edges = plain(edge_index)
        return Adjacency.of(edges, 1 / edges[1].bincount(minlength=num_nodes)[edges[1]], (num_nodes, num_nodes))

    @staticmethod
    def hop(edges: sparse.csr_array, outputs: Array, input_degree: Array, output_degree: Array) -> Hop:
        sampled = np.diff(edges.indptr)
        weights = np.repeat(1 / sampled.clip(1), sampled)
        return Hop.of(sparse.csr_array((weights, edges.indices, edges.indptr), edges.shape), outputs)
