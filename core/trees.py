"""Reply trees as arrays of parents. Pointer doubling makes the cost n log(depth), with no recursion."""

import numpy as np
import polars as pl

from fauxward.core.tables import Array, positions


def climb(parent: Array) -> tuple[Array, Array]:
    """Each node's root and depth. A root's parent is -1; a node on or under a cycle gets the root -1."""
    is_root = parent < 0
    top = np.where(is_root, np.arange(len(parent)), parent)
    depth = (~is_root).astype(np.int64)
    for _ in range(len(parent).bit_length()):
        if is_root[top].all():
            break
        depth, top = depth + depth[top], top[top]
    return np.where(is_root[top], top, -1), depth


def cycle_heads(parent: Array) -> Array:
    """The lowest node of each cycle."""
    lowest = np.arange(len(parent))
    top = np.where(parent < 0, lowest, parent)
    for _ in range(len(parent).bit_length()):
        lowest, top = np.minimum(lowest, lowest[top]), top[top]
    return np.unique(lowest[top[parent[top] >= 0]])


def in_threads(items: pl.DataFrame, posts: pl.Series) -> pl.Series:
    """Which items' parents lead to one of the posts, whose ids are given as one list."""
    first = items.unique("id", keep="first")
    root = climb(positions(first["parent"], first["id"]))[0]
    top = first.gather(np.where(root < 0, np.arange(len(root)), root))
    inside = top.select(pl.any_horizontal(pl.col("id", "parent", "thread").is_in(posts))).to_series()
    return items["id"].is_in(first["id"].filter(inside).implode())
