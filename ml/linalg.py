"""The one sparse product, and small things that go with it."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fauxward.core.tables import Array


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def csr_product(starts: Tensor, columns: Tensor, values: Tensor | None, x: Tensor) -> Tensor:
    """`matrix @ x` for a matrix in compressed rows, whose `values` are ones if not given.

    It uses the kernel made for embeddings, which is several times as fast as torch's general one.
    """
    return torch.nn.functional.embedding_bag(
        columns, x.contiguous(), starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


def spmm(matrix: sparse.csr_array, x: Array) -> Array:
    """`matrix @ x` for a matrix of ones, on the GPU if there is one."""
    if not x.shape[1] or not matrix.nnz:
        return np.zeros((matrix.shape[0], x.shape[1]), np.float32)
    arrays = matrix.indptr, matrix.indices, np.ascontiguousarray(x, np.float32)
    starts, columns, table = (torch.from_numpy(array).to(device()) for array in arrays)
    return csr_product(starts, columns, None, table).cpu().numpy()


def row_means(matrix: sparse.csr_array, x: Array) -> Array:
    """For each row of a matrix of ones, the mean of the rows of `x` that it marks."""
    mean: Array = spmm(matrix, x) / degrees(matrix).clip(1)
    return mean


def pattern(starts: Array, columns: Array, width: int) -> sparse.csr_array:
    """A matrix of ones from its compressed rows, at one byte an entry."""
    kind = np.int32 if len(columns) < 2**31 else np.int64
    parts = np.ones(len(columns), bool), columns.astype(kind, copy=False), starts.astype(kind, copy=False)
    return sparse.csr_array(parts, (len(starts) - 1, width))


def degrees(matrix: sparse.csr_array) -> Array:
    """The number of entries in each row, with the shape [rows, 1]."""
    return np.asarray(np.diff(matrix.indptr), np.float32)[:, None]


def unit(x: Array) -> Array:
    """Each row scaled to the length 1; a row of zeros stays so."""
    scaled: Array = x / np.sqrt(np.einsum("ij,ij->i", x, x)).clip(1e-9)[:, None]
    return scaled


def signed_log(values: Array) -> Array:
    scaled: Array = np.sign(values) * np.log1p(np.abs(values))
    return scaled


def batches(rows: Array, size: int) -> list[Array]:
    return np.split(rows, range(size, len(rows), size))
