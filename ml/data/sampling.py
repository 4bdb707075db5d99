"""Neighbour sampling over compressed rows, in NumPy."""

import numpy as np

from fauxward.core.tables import Array, spans


def sample_edges(starts: Array, nodes: Array, most: int, random: np.random.Generator | None) -> tuple[Array, Array]:
    """Up to `most` distinct edges of each node (all if negative): their positions, and how many each node got.

    A node with more is sampled at even steps from a random offset, so every edge is equally likely and the cost does
    not grow with the degree. Without `random` the offset is half a step, so a node always gets the same edges.
    """
    first, degree = starts[nodes], starts[nodes + 1] - starts[nodes]
    counts = degree if most < 0 else np.minimum(degree, most)
    step = np.repeat(degree / counts.clip(1), counts)
    shift = np.repeat(random.random(len(nodes)), counts) if random else 0.5
    offset = ((spans(np.zeros_like(counts), counts) + shift) * step).astype(np.int64)
    return np.repeat(first, counts) + offset, counts
