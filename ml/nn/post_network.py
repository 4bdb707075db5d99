"""The network that passes evidence between posts."""

import torch
from torch import Tensor, nn

from fauxward.ml.nn.adjacency import Adjacency, plain

HOPS, TELEPORT = 8, 0.3
LOOP = 0.1  # the weight of a post's edge to itself, so that a weak edge carries little


def transitions(edge_index: Tensor, edge_weight: Tensor | None, num_nodes: int) -> Adjacency:
    """Each node's weighted mean over itself and its sources."""
    loops = torch.arange(num_nodes, device=edge_index.device).expand(2, -1)
    weights = torch.ones(edge_index.size(1), device=edge_index.device) if edge_weight is None else edge_weight
    edges, weights = torch.cat([plain(edge_index), loops], 1), torch.cat([weights, weights.new_full([num_nodes], LOOP)])
    totals = weights.new_zeros(num_nodes).index_add_(0, edges[1], weights)
    return Adjacency.of(edges, weights / totals[edges[1]], (num_nodes, num_nodes))


def pagerank(adjacency: Adjacency, x: Tensor) -> Tensor:
    """Personalised PageRank, as in PyG's `APPNP` (Gasteiger et al. 2019)."""
    h = x
    for _ in range(HOPS):
        h = torch.lerp(adjacency @ h, x, TELEPORT)
    return h


class PostNetwork(nn.Module):
    """PageRank(MLP([X, PageRank(X)])): each post is judged beside its neighbours, and the judgements are averaged.

    Shapes: x [N, in_channels], edge_index [2, E], edge_weight [E] -> logits [N, out_channels].
    With `cached`, as in PyG, it keeps what it has computed of the first graph that it is given.
    """

    def __init__(
        self, in_channels: int, out_channels: int, hidden_channels: int = 32, dropout: float = 0.3, cached: bool = False
    ) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(2 * in_channels, hidden_channels),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden_channels, out_channels),
        )
        self.cached = cached
        self._cache: tuple[Adjacency, Tensor] | None = None

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        if self._cache is None or not self.cached:
            adjacency = transitions(edge_index, edge_weight, len(x))
            self._cache = adjacency, torch.cat([x, pagerank(adjacency, x)], dim=1)
        adjacency, inputs = self._cache
        return pagerank(adjacency, self.mlp(inputs))
