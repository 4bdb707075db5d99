"""The FauxWard network (Shang, Zhang, Zhang and Wang, 2020)."""

from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import DenseGCNConv

from fauxward.ml.graphs import propagate

BLOCK = 16


def sparse_diff_pool(x: Tensor, adjacency: Tensor, logits: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
    """H' = Cᵀ H and A' = Cᵀ Ã C for each graph of a block-diagonal batch, where C = softmax(logits).

    Ã C is a sparse product. Cᵀ is block-sparse: each graph fills whole blocks of BLOCK rows, with zeros in x and Ã
    past its end, and the blocks' products are summed by graph. So memory grows with the nodes, not with their square
    or with the largest graph.

    Shapes: x [N, F], adjacency [N, N], logits [N, K] -> [B, K, F], [B, K, K].
    """
    assignment = logits.T.contiguous().softmax(dim=0).T.contiguous()  # a softmax along short rows is slow
    transposed, owner = assignment.view(-1, BLOCK, logits.size(1)).transpose(1, 2), batch[::BLOCK]

    def pooled(rows: Tensor) -> Tensor:
        products = transposed @ rows.view(len(owner), BLOCK, -1)
        return rows.new_zeros(int(owner[-1]) + 1, *products.shape[1:]).index_add_(0, owner, products)

    return pooled(x), pooled(propagate(adjacency, assignment))


class FauxWard(nn.Module):
    """Graph convolution H' = ReLU(Ã H W), cluster pooling, a second convolution, mean readout, a dense layer."""

    def __init__(self, features: int, classes: int, hidden: int = 64, clusters: int = 8, dropout: float = 0.3) -> None:
        super().__init__()
        self.convolve = nn.Linear(features, hidden)
        self.assign = nn.Linear(hidden, clusters)
        self.convolve_clusters = DenseGCNConv(hidden, hidden)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, classes))

    def forward(self, graphs: Data) -> Tensor:
        """The batch must be made with `block=BLOCK`."""
        h = propagate(graphs.adj_t, self.convolve(graphs.x)).relu_()
        h, adjacency = sparse_diff_pool(h, graphs.adj_t, self.assign(h), graphs.batch)
        return self.read_out(h, adjacency, graphs.sizes)

    def read_out(self, h: Tensor, adjacency: Tensor, sizes: Tensor) -> Tensor:
        """Pooling sums over nodes. Dividing by the root of their number keeps large threads in range."""
        scale = (h.size(1) / sizes).sqrt().view(-1, 1, 1)
        logits: Tensor = self.head(self.convolve_clusters(h * scale, adjacency).relu().mean(dim=1))
        return logits
