"""Many small graphs held as one sparse matrix, and cut into PyG's batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric import EdgeIndex

from fauxward.core.tables import Array, spans
from fauxward.ml.linalg import device

PART_NODES = 4096


def undirected(edges: Array, size: int) -> sparse.csr_array:
    """The pattern of the edges [2, E], taken both ways."""
    source, target = np.hstack([edges, edges[::-1]], dtype=np.int32)
    return sparse.csr_array((np.ones(len(source), bool), (source, target)), (size, size))


@dataclass
class GraphSet:
    """Graph `g` is the nodes `starts[g]` to `starts[g + 1]`.

    A node's features are `table[row_of[node]]` (zeros for -1), then `x`.
    """

    starts: Array
    adjacency: sparse.csr_array
    x: Array
    table: Array | None = None
    row_of: Array | None = None

    def features(self, nodes: Array) -> Tensor:
        x = torch.from_numpy(self.x.take(nodes, axis=0))
        if self.table is None or self.row_of is None:
            return x
        joined, rows = x.new_empty(len(x), self.width), self.row_of[nodes]
        joined[:, : -x.size(1)] = torch.from_numpy(self.table.take(rows, axis=0))
        joined[:, -x.size(1) :] = x
        joined[np.flatnonzero(rows < 0), : -x.size(1)] = 0
        return joined

    def parts(self, graphs: Array) -> list[Array]:
        """The graphs in batches of about as many nodes as the processor's cache holds."""
        sizes = self.starts[graphs + 1] - self.starts[graphs]
        return np.split(graphs, np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // PART_NODES)) + 1)

    @property
    def width(self) -> int:
        return int(self.x.shape[1] + (0 if self.table is None else self.table.shape[1]))

    def batch(self, graphs: Array, most: Array | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """`x`, `edge_index` and `batch` of the graphs. With `most`, each is cut to that many of its first nodes."""
        sizes = self.starts[graphs + 1] - self.starts[graphs]
        sizes = sizes if most is None else np.minimum(sizes, most)
        nodes, graph = spans(self.starts[graphs], sizes), np.repeat(np.arange(len(graphs)), sizes)
        degree = self.adjacency.indptr[nodes + 1] - self.adjacency.indptr[nodes]
        target = np.repeat(np.arange(len(nodes)), degree)
        source = self.adjacency.indices[spans(self.adjacency.indptr[nodes], degree)] - nodes[target] + target
        edges = np.stack([source, target])
        if most is not None:
            edges = edges[:, source < np.cumsum(sizes)[graph[target]]]
        edge_index = EdgeIndex(torch.from_numpy(edges).contiguous().to(device()), is_undirected=True)
        return self.features(nodes).to(device()), edge_index, torch.from_numpy(graph).to(device())

    def each(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Each graph's `x` and `edge_index`."""
        sizes, pairs = np.diff(self.starts), np.array(self.adjacency.nonzero(), np.int64)
        ends = np.searchsorted(pairs[0], self.starts)
        pairs -= np.repeat(self.starts[:-1], np.diff(ends))
        for graphs in self.parts(np.arange(len(sizes))) if len(sizes) else ():
            x = self.features(np.arange(self.starts[graphs[0]], self.starts[graphs[-1] + 1]))
            for graph, own in zip(graphs, x.split(sizes[graphs].tolist()), strict=True):
                yield own.clone(), torch.from_numpy(pairs[:, ends[graph] : ends[graph + 1]].copy())
