"""The follower graph as the models see it: undirected, unweighted, and multiplied without a matrix of values."""

from functools import cached_property

import numpy as np
import polars as pl
import torch
from scipy import sparse

from fauxward.core.progress import track
from fauxward.core.tables import Array, Network, positions
from fauxward.ml.method import State
from fauxward.ml.training import device

EMBEDDING = 64
LARGE = 50_000_000  # entries of the adjacency matrix, past which fewer passes over it are made


def pattern(starts: Array, columns: Array, width: int) -> sparse.csr_array:
    kind = np.int32 if len(columns) < 2**31 else np.int64
    parts = np.ones(len(columns), bool), columns.astype(kind, copy=False), starts.astype(kind, copy=False)
    return sparse.csr_array(parts, (len(starts) - 1, width))


def spread(matrix: sparse.csr_array, x: Array) -> Array:
    """`matrix @ x` for a matrix of ones, on the GPU if there is one."""
    if not x.shape[1] or not matrix.nnz:
        return np.zeros((matrix.shape[0], x.shape[1]), np.float32)
    parts = matrix.indices, np.ascontiguousarray(x, np.float32), matrix.indptr
    columns, table, starts = (torch.from_numpy(part).to(device()) for part in parts)
    return torch.nn.functional.embedding_bag(columns, table, starts, mode="sum", include_last_offset=True).cpu().numpy()


def degrees(matrix: sparse.csr_array) -> Array:
    """As a column."""
    return np.asarray(np.diff(matrix.indptr), np.float32)[:, None]


def average(matrix: sparse.csr_array, x: Array) -> Array:
    mean: Array = spread(matrix, x) / degrees(matrix).clip(1)
    return mean


def unit(x: Array) -> Array:
    scaled: Array = x / np.sqrt(np.einsum("ij,ij->i", x, x)).clip(1e-9)[:, None]
    return scaled


def spectral(adjacency: sparse.csr_array, shift: float = 0) -> Array:
    """Unit vectors from the leading eigenvectors of the regularised, normalised adjacency, by subspace iteration.

    With no `shift`, large negative eigenvalues count too, so accounts that link to the same others end up close even
    if they never link to each other.
    """
    degree = degrees(adjacency)
    scale = (degree + max(float(degree.mean()), 1)) ** -0.5
    x: Array = np.random.default_rng(0).standard_normal((len(degree), EMBEDDING), np.float32)
    for step in track(range(20 if adjacency.nnz < LARGE else 6), "Embedding the graph"):
        if step and not step % 2:
            values, vectors = np.linalg.eigh((x.T @ x).astype(np.float64))
            x = x @ (vectors[:, ::-1] / np.sqrt(values[::-1].clip(1e-6 * values[-1] + 1e-30))).astype(np.float32)
        x = scale * spread(adjacency, scale * x) + shift * x if shift else scale * spread(adjacency, scale * x)
    values, vectors = np.linalg.eigh((x.T @ x).astype(np.float64))
    weights = values[::-1].clip(1e-6 * values[-1] + 1e-30) ** -0.25  # leaves each direction weighted by its eigenvalue
    return unit(x @ (vectors[:, ::-1] * weights).astype(np.float32)).astype(np.float16)


class UserGraph:
    def __init__(self, network: Network) -> None:
        self.users = network.users
        self.follows = pattern(network.starts, network.targets, network.users.height)

    def __len__(self) -> int:
        return self.users.height

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        return self.follows + self.follows.T.tocsr()

    @cached_property
    def degree(self) -> Array:
        return degrees(self.adjacency)

    def remember(self, embedding: Array) -> State:
        """An embedding holds only for the graph that it came from, so a model keeps it by id."""
        return {"ids": self.users["id"], "embedding": embedding, "degree": self.degree[:, 0]}

    def rows_of(self, state: State) -> Array:
        """Where each user that a model remembers stands here, or -1."""
        same = self.users["id"].equals(state["ids"])
        return np.arange(len(self)) if same else positions(state["ids"], self.users["id"])

    def recall(self, state: State) -> Array:
        """The remembered embedding. A user who is new since then gets the mean of their neighbours."""
        rows, x = self.rows_of(state), np.zeros((len(self), EMBEDDING), np.float32)
        x[rows[rows >= 0]] = state["embedding"][rows >= 0]
        if len(new := np.setdiff1d(np.arange(len(self)), rows, assume_unique=True)):
            x[new] = unit(spread(self.adjacency[new], x))
        return x

    def strangeness(self, state: State) -> pl.Expr:
        """A caveat if this is not the graph that the model was trained on, whatever the ids suggest."""
        known = "ids" not in state
        if not known and ((rows := self.rows_of(state)) >= 0).sum() > 0.1 * len(self):
            then, now = np.log1p(state["degree"][rows >= 0]), np.log1p(self.degree[rows[rows >= 0], 0])
            known = min(then.std(), now.std()) < 1e-6 or np.corrcoef(then, now)[0, 1] > 0.5
        return pl.lit(None if known else "the model was trained on another follower graph", pl.String)
