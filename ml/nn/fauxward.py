"""The FauxWard network (Shang, Zhang, Zhang and Wang, 2020)."""

import torch
from torch import Tensor, nn
from torch_geometric import EdgeIndex
from torch_geometric.nn import DenseGCNConv

from fauxward.ml.nn.adjacency import Adjacency, is_undirected, plain

BLOCK = 16  # rows; each graph is padded to a multiple of it


class FauxWard(nn.Module):
    """Graph convolution H = ReLU(Ã X W), cluster pooling (DiffPool), a second convolution, mean readout, a dense head.

    Args:
        in_channels: features of a node.
        out_channels: classes.
        hidden_channels: width of both convolutions.
        num_clusters: how many nodes each graph is pooled to.
        dropout: before the head.

    Shapes: x [N, in_channels], edge_index [2, E], batch [N], ascending -> logits [graphs, out_channels].
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_channels: int = 64,
        num_clusters: int = 8,
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        self.conv = nn.Linear(in_channels, hidden_channels)
        self.assign = nn.Linear(hidden_channels, num_clusters)
        self.cluster_conv = DenseGCNConv(hidden_channels, hidden_channels)
        self.head = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(hidden_channels, hidden_channels),
            nn.ReLU(),
            nn.Linear(hidden_channels, out_channels),
        )

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> Tensor:
        batch = x.new_zeros(len(x), dtype=torch.long) if batch is None else batch
        sizes = batch.bincount()
        row, graph_of_block = _padded_rows(batch, sizes)
        num_rows = len(graph_of_block) * BLOCK
        padded_edges = row[plain(edge_index)]
        if is_undirected(edge_index):
            padded_edges = EdgeIndex(padded_edges, is_undirected=True)
        adjacency = Adjacency.normalised(padded_edges, num_rows, x.new_zeros(num_rows).index_fill_(0, row, 1))
        h = x.new_zeros(num_rows, self.conv.out_features).index_copy_(0, row, self.conv(x))
        h = (adjacency @ h).relu_()
        h, cluster_adjacency = sparse_diff_pool(h, adjacency, self.assign(h), graph_of_block, len(sizes))
        return self.read_out(h, cluster_adjacency, sizes)

    def read_out(self, h: Tensor, adjacency: Tensor, sizes: Tensor) -> Tensor:
        """Pooling sums over nodes. Dividing by the root of their number keeps large threads in range."""
        scale = (h.size(1) / sizes.clamp(min=1)).sqrt().view(-1, 1, 1)
        logits: Tensor = self.head(self.cluster_conv(h * scale, adjacency).relu().mean(dim=1))
        return logits


def _padded_rows(batch: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Each node's row once every graph fills whole blocks, and the graph of each block."""
    blocks = (sizes + BLOCK - 1) // BLOCK
    padding = blocks * BLOCK - sizes
    padding_before = padding.cumsum(0) - padding
    return torch.arange(len(batch), device=batch.device) + padding_before[batch], torch.repeat_interleave(blocks)


def sparse_diff_pool(
    x: Tensor, adjacency: Adjacency, logits: Tensor, graph_of_block: Tensor, num_graphs: int
) -> tuple[Tensor, Tensor]:
    """H' = Cᵀ H and A' = Cᵀ Ã C for each graph of a padded batch, where C = softmax(logits).

    Ã C is a sparse product. Cᵀ is block-sparse: x and Ã are zero in the padding, and the blocks' products are summed
    by graph. So memory grows with the nodes, not with their square or with the largest graph.

    Shapes: x [N, F], adjacency [N, N], logits [N, K] -> [graphs, K, F], [graphs, K, K].
    """
    assignment = logits.T.contiguous().softmax(dim=0).T.contiguous()  # a softmax along short rows is slow
    transposed = assignment.view(-1, BLOCK, logits.size(1)).transpose(1, 2)

    def pooled(rows: Tensor) -> Tensor:
        products = transposed @ rows.view(len(graph_of_block), BLOCK, -1)
        return rows.new_zeros(num_graphs, *products.shape[1:]).index_add_(0, graph_of_block, products)

    return pooled(x), pooled(adjacency @ assignment)
