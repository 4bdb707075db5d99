"""A relational GraphSAGE over users, posts and claims, with logits for each type of node."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch_geometric.typing import EdgeType

from fauxward.ml.nn.adjacency import Adjacency, plain


def mean_adjacency(edge_index: Tensor, edge_weight: Tensor | None, size: tuple[int, int]) -> Adjacency:
    """Each target's weighted mean over its sources. `size` is the number of sources and of targets."""
    edges = plain(edge_index)
    weights = torch.ones(edges.size(1), device=edges.device) if edge_weight is None else edge_weight.float()
    totals = weights.new_zeros(size[1]).index_add_(0, edges[1], weights)
    return Adjacency.of(edges, weights / totals[edges[1]].clamp(min=1e-12), size)


class HeteroNetwork(nn.Module):
    """Each type of node has an encoder and a head, and each type of edge its own matrix, as in R-GCN:

        h = ReLU(encoder(x)),   then in each layer   h' = h + ReLU(W h + sum over r of V_r mean(h of the sources by r))

    Messages go from source to target, so a direction that is to count needs its own type of edge, such as PyG's
    `ToUndirected(merge=False)` adds.

    Args:
        in_channels: the number of features of each type of node.
        out_channels: the number of classes.
        edge_types: as in `HeteroData.edge_types`.
    """

    def __init__(
        self,
        in_channels: Mapping[str, int],
        out_channels: int,
        edge_types: Sequence[EdgeType],
        hidden_channels: int = 32,
        num_layers: int = 1,
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        self.edge_types, self.dropout = list(edge_types), nn.Dropout(dropout)
        self.encoders = nn.ModuleDict({kind: nn.Linear(width, hidden_channels) for kind, width in in_channels.items()})
        self.heads = nn.ModuleDict({kind: nn.Linear(hidden_channels, out_channels) for kind in in_channels})
        self.layers = nn.ModuleList(
            nn.ModuleDict(
                {
                    kind: nn.Linear(hidden_channels * (1 + len(self._into(kind))), hidden_channels)
                    for kind in in_channels
                }
            )
            for _ in range(num_layers)
        )

    def _into(self, kind: str) -> list[EdgeType]:
        return [edge_type for edge_type in self.edge_types if edge_type[2] == kind]

    def forward(
        self,
        x_dict: Mapping[str, Tensor],
        edge_index_dict: Mapping[EdgeType, Tensor],
        edge_weight_dict: Mapping[EdgeType, Tensor] | None = None,
        batch_size: Mapping[str, int] | None = None,
    ) -> dict[str, Tensor]:
        """Shapes by type: x [N, in_channels], edge_index [2, E], edge_weight [E] -> logits [N, out_channels].

        With `batch_size`, only so many first nodes of those types get logits, as the seeds of a sampled batch do.
        """
        h = {kind: self.encoders[kind](x).relu() for kind, x in x_dict.items()}
        everyone = {kind: len(x) for kind, x in x_dict.items()}
        for depth, layer in enumerate(self.layers, 1):
            wanted = batch_size if batch_size is not None and depth == len(self.layers) else everyone
            updated = {}
            for kind, count in wanted.items():
                inputs = [h[kind][:count]]
                for edge_type in self._into(kind):
                    sources, weights = h[edge_type[0]], (edge_weight_dict or {}).get(edge_type)
                    mean = mean_adjacency(edge_index_dict[edge_type], weights, (len(sources), len(h[kind])))
                    inputs.append(mean.first_rows(count) @ sources)
                update = layer.get_submodule(kind)(self.dropout(torch.cat(inputs, dim=1)))
                updated[kind] = inputs[0] + update.relu()
            h = updated
        return {kind: self.heads[kind](self.dropout(values)) for kind, values in h.items()}
