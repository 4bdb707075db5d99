"""The network of the default method for comments."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from fauxward.ml.nn.adjacency import Adjacency


class ReplyNetwork(nn.Module):
    """H = ReLU(X W); H += ReLU(Ã H V); then a softmax-weighted mean of H over each graph, and a linear head.

    Shapes: x [N, in_channels], edge_index [2, E], batch [N] -> logits [graphs, out_channels].
    """

    def __init__(self, in_channels: int, out_channels: int, hidden_channels: int = 128, dropout: float = 0.5) -> None:
        super().__init__()
        self.embed = nn.Linear(in_channels, hidden_channels)
        self.conv = nn.Linear(hidden_channels, hidden_channels)
        self.attend = nn.Linear(hidden_channels, 1)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden_channels, out_channels))

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> Tensor:
        batch = x.new_zeros(len(x), dtype=torch.long) if batch is None else batch
        num_graphs = int(batch.max()) + 1
        h = self.embed(x).relu_()
        h = h + self.conv(Adjacency.normalised(edge_index, len(x)) @ h).relu_()
        weight = softmax(self.attend(h), batch, num_nodes=num_graphs)
        logits: Tensor = self.head(scatter(weight * h, batch, dim_size=num_graphs))
        return logits
