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
    """Each row's picture. A picture is numbered by one of its rows, and the first rows' pictures are given."""
    pictures, members = list(earlier), defaultdict(list)
    for row, picture in enumerate(pictures):
        members[picture].append(row)
    with progress("Grouping images", len(vectors) - len(earlier)) as advance:
        for row, likeness in _searches(vectors, len(earlier)):
            picture, *others = _shown(row, likeness, pictures, members, check) or [row]
            for other in others:
                if other >= len(earlier):  # earlier images never move
                    for member in members.pop(other):
                        pictures[member] = picture
                        members[picture].append(member)
            pictures.append(picture)
            members[picture].append(row)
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


def _shown(row: int, likeness: Array, pictures: list[int], members: dict[int, list[int]], check: Check) -> list[int]:
    """The picture that a row shows, if any. Several, oldest first, if it shows most of each and so proves them one."""
    shown: list[int] = []
    for match in _candidates(likeness, pictures):
        if (picture := pictures[match]) in shown:
            continue
        found = check(match, row)
        if not (found.strong if shown else found.same):
            continue
        if found.copy or not _glues(match, row, members[picture], likeness, check):
            shown.append(picture)
            if not found.strong:
                break
    return sorted(shown)


def _glues(match: int, row: int, members: list[int], likeness: Array, check: Check) -> bool:
    """Whether `match` is a collage or a link in a chain, through which the row would join another photograph.

    The members least like the row are witnesses. It is so if one shows a part of `match` and nothing of the row.
    """
    witnesses = (members[each] for each in nearest(-likeness[members], WITNESSES))
    return any(each != match and check(each, match).partial and not check(each, row).related for each in witnesses)
