"""Many small graphs held as one sparse matrix, cut into block-diagonal batches for PyG."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch_geometric.data import Data

from fauxward.core.tables import Array, spans
from fauxward.ml.threads import ThreadData
from fauxward.ml.training import device

PART_NODES = 4096


def with_loops(source: Array, target: Array, size: int) -> sparse.csr_array:
    """The pattern of A + I, with edges taken both ways."""
    loops = np.arange(size)
    ends = (np.concatenate(parts).astype(np.int32) for parts in ((source, target, loops), (target, source, loops)))
    return sparse.csr_array((np.ones(2 * len(source) + size, bool), tuple(ends)), (size, size))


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

    def batch(self, graphs: Array, most: Array | None = None, block: int = 1) -> Data:
        """`adj_t` is D^-1/2 (A + I) D^-1/2. With `most`, each graph is cut to that many of its first nodes.

        Each graph is filled up to a multiple of `block` with nodes that have no edge, not even a loop, so that a
        convolution turns them to zero. `sizes` counts the real nodes.
        """
        sizes = self.starts[graphs + 1] - self.starts[graphs]
        sizes = sizes if most is None else np.minimum(sizes, most)
        filled = -(-sizes // block) * block
        ptr, graph = np.append(0, np.cumsum(filled)), np.repeat(np.arange(len(graphs)), filled)
        nodes, last = spans(self.starts[graphs], filled), (self.starts[graphs] + sizes - 1)[graph]
        is_real, nodes = nodes <= last, np.minimum(nodes, last)
        degree = (self.adjacency.indptr[nodes + 1] - self.adjacency.indptr[nodes]) * is_real
        row = np.repeat(np.arange(len(nodes)), degree)
        column = self.adjacency.indices[spans(self.adjacency.indptr[nodes], degree)] - nodes[row] + row
        if most is not None:
            inside = column < (ptr[:-1] + sizes)[graph[row]]
            row, column = row[inside], column[inside]
            degree = np.bincount(row, minlength=len(nodes))
        scale = degree.clip(1).astype(np.float32) ** -0.5
        parts = np.append(0, np.cumsum(degree)).astype(np.int32), column.astype(np.int32), scale[row] * scale[column]
        adjacency = csr_tensor(*parts, (len(nodes), len(nodes)))
        layout = {"batch": graph, "ptr": ptr, "sizes": sizes}
        tensors = {name: torch.from_numpy(values) for name, values in layout.items()}
        return Data(x=self.features(nodes), adj_t=adjacency, **tensors).to(device())

    def each(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Each graph's `x` and ordinary `edge_index`, in both directions and without loops."""
        sizes, pairs = np.diff(self.starts), np.array(self.adjacency.nonzero(), np.int64)
        pairs = pairs[:, pairs[0] != pairs[1]]
        ends = np.searchsorted(pairs[0], self.starts)
        pairs -= np.repeat(self.starts[:-1], np.diff(ends))
        for graphs in self.parts(np.arange(len(sizes))) if len(sizes) else ():
            x = self.features(np.arange(self.starts[graphs[0]], self.starts[graphs[-1] + 1]))
            for graph, own in zip(graphs, x.split(sizes[graphs].tolist()), strict=True):
                yield own.clone(), torch.from_numpy(pairs[:, ends[graph] : ends[graph + 1]].copy())


def reply_graphs(data: ThreadData, table: Array, columns: Array) -> GraphSet:
    """A graph a post: the source node first, then its comments in order of time.

    `table` has a vector for each distinct text, and `columns` a row for each comment.
    The source node has only its flag.
    """
    starts = np.append(0, np.cumsum(data.sizes + 1))
    node = np.arange(len(data.post)) + data.post + 1
    answered = np.where(data.parent < 0, starts[data.post], node[data.parent])
    edges = slice(0 if "graph" in data.without else None)
    x = np.zeros((starts[-1], columns.shape[1] + 1), np.float32)
    x[node, :-1], x[starts[:-1], -1] = columns, 1
    row_of = np.full(starts[-1], -1)
    if "words" not in data.without:
        row_of[node] = data.text_of
    table = table if len(table) else np.zeros((1, table.shape[1]), table.dtype)
    return GraphSet(starts, with_loops(node[edges], answered[edges], starts[-1]), x, table, row_of)


def csr_tensor(starts: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Tensor:
    indices = torch.from_numpy(starts), torch.from_numpy(columns)
    return torch.sparse_csr_tensor(*indices, torch.from_numpy(values), shape)


def _product(matrix: Tensor, x: Tensor) -> Tensor:
    """`matrix @ x`, by the kernel made for embeddings, which is several times as fast as the general one."""
    columns, starts, values = matrix.col_indices(), matrix.crow_indices(), matrix.values()
    return embedding_bag(
        columns, x.contiguous(), starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class _SymmetricProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Tensor, x: Tensor) -> Tensor:
        context.matrix = matrix
        return _product(matrix, x.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _product(context.matrix, gradient)


def propagate(adjacency: Tensor, x: Tensor) -> Tensor:
    """`adjacency @ x` for a symmetric sparse matrix, which saves torch transposing it on the way back."""
    product: Tensor = _SymmetricProduct.apply(adjacency, x)
    return product
