"""Placing each new image in a picture, by one search of the vectors before it and a few second checks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.ml.images.check import Overlap

CLOSE = 0.35  # the least likeness that earns a second check
NEIGHBOURS = 50
CHECKS, CHECKS_A_PICTURE = 8, 2
WITNESSES = 2
BLOCK = 128  # images searched for at once

Check = Callable[[int, int], Overlap]  # of two rows


def place(vectors: Array, earlier: Sequence[int], check: Check) -> list[int]:
    """Each row's picture, given those of the first rows. A new picture takes the number of its first row."""
    pictures, members = list(earlier), defaultdict(list)
    for row, picture in enumerate(pictures):
        members[picture].append(row)
    with progress("Grouping images", len(vectors) - len(earlier)) as advance:
        for row, likeness in _searches(vectors, len(earlier)):
            joined = (
                pictures[other]
                for other in _candidates(likeness, pictures)
                if _joins(row, other, members[pictures[other]], likeness, check)
            )
            pictures.append(next(joined, row))
            members[pictures[row]].append(row)
            advance(1)
    return pictures


def nearest(likeness: Array, limit: int) -> Array:
    """The rows with the highest likeness, highest first."""
    rows = np.argpartition(-likeness, limit)[:limit] if limit < len(likeness) else np.arange(len(likeness))
    return rows[np.argsort(-likeness[rows], kind="stable")]


def _searches(vectors: Array, first: int) -> Iterator[tuple[int, Array]]:
    """Each row from `first` on, with its likeness to all before it."""
    for start in range(first, len(vectors), BLOCK):
        for row, likeness in enumerate(vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T, start):
            yield row, likeness[:row]


def _candidates(likeness: Array, pictures: Sequence[int]) -> list[int]:
    close, seen, rows = np.flatnonzero(likeness >= CLOSE), Counter[int](), []
    for row in close[nearest(likeness[close], NEIGHBOURS)].tolist():
        seen[pictures[row]] += 1
        if seen[pictures[row]] <= CHECKS_A_PICTURE:
            rows.append(row)
    return rows[:CHECKS]


def _joins(row: int, match: int, members: list[int], likeness: Array, check: Check) -> bool:
    """Whether a row joins the picture of `match`.

    The members least like the row are witnesses. If one shows a part of `match` and nothing of the row, then `match`
    is a collage or a link in a chain, and would glue two photographs together.
    """
    found = check(match, row)
    if not found.same or found.copy:
        return found.same
    witnesses = (members[each] for each in nearest(-likeness[members], WITNESSES))
    return not any(each != match and check(each, match).partial and not check(each, row).related for each in witnesses)
