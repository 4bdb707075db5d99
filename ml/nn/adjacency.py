"""Message passing as one sparse product, forwards and backwards."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch_geometric import EdgeIndex

from fauxward.ml.linalg import csr_product


@dataclass
class Adjacency:
    """A matrix in compressed rows, with a row for each target and a column for each source. `self @ x` propagates.

    The edges may be directed or bipartite. Gradients flow to `x`, and not to the weights.
    """

    starts: Tensor
    sources: Tensor
    weights: Tensor
    num_sources: int
    symmetric: bool = False  # which spares the backward pass a sort

    @classmethod
    def of(cls, edge_index: Tensor, weights: Tensor, size: tuple[int, int]) -> Self:
        """`edge_index` is [2, E], from source to target, and `size` is the number of sources and of targets."""
        order = edge_index[1].argsort(stable=True)
        return cls(_starts(edge_index[1].bincount(minlength=size[1])), edge_index[0, order], weights[order], size[0])

    @classmethod
    def normalised(cls, edge_index: Tensor, num_nodes: int, is_real: Tensor | None = None) -> Self:
        """Ã = D^-1/2 (A + I) D^-1/2, as in PyG's `GCNConv`. The nodes that are not `is_real` get no loop."""
        symmetric = is_undirected(edge_index)
        source, target = plain(edge_index)
        if (loops := source == target).any():
            source, target = source[~loops], target[~loops]
        if (target[1:] < target[:-1]).any():
            target, order = target.sort(stable=True)
            source = source[order]
        degree = target.bincount(minlength=num_nodes) + 1
        starts = _starts(degree)
        # Each row starts with its loop, so an edge moves on by one place for every row up to its own.
        rows = torch.repeat_interleave(degree, output_size=len(target) + num_nodes)
        columns = rows.index_copy(0, torch.arange(len(target), device=target.device) + target + 1, source)
        scale = degree.float().rsqrt() if is_real is None else degree.float().rsqrt() * is_real
        weights = scale.index_select(0, rows) * scale.index_select(0, columns)
        return cls(starts, columns, weights, num_nodes, symmetric)

    def first_rows(self, count: int) -> "Adjacency":
        end = int(self.starts[count])
        return Adjacency(self.starts[: count + 1], self.sources[:end], self.weights[:end], self.num_sources)

    def __matmul__(self, x: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, x)
        return product

    @cached_property
    def transposed(self) -> "Adjacency":
        edge_index = torch.stack([torch.repeat_interleave(self.starts.diff()), self.sources])
        return Adjacency.of(edge_index, self.weights, (len(self.starts) - 1, self.num_sources))

    def to_sparse(self) -> Tensor:
        """As the `adj_t` that PyG's own layers take."""
        return torch.sparse_csr_tensor(
            self.starts, self.sources, self.weights, (len(self.starts) - 1, self.num_sources)
        )


def is_undirected(edge_index: Tensor) -> bool:
    """Whether it says so itself, as PyG's `EdgeIndex` can."""
    return isinstance(edge_index, EdgeIndex) and bool(edge_index.is_undirected)


def plain(edge_index: Tensor) -> Tensor:
    return (edge_index.as_tensor() if isinstance(edge_index, EdgeIndex) else edge_index).long()


def _starts(counts: Tensor) -> Tensor:
    return torch.cat([counts.new_zeros(1), counts.cumsum(0)])


def _multiply(matrix: Adjacency, x: Tensor) -> Tensor:
    return csr_product(matrix.starts, matrix.sources, matrix.weights.to(x.dtype), x.detach())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Adjacency, x: Tensor) -> Tensor:
        context.matrix = matrix
        return _multiply(matrix, x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        matrix = context.matrix
        return None, _multiply(matrix if matrix.symmetric else matrix.transposed, gradient)
