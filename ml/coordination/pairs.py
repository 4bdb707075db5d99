"""The search for accounts that acted on the same thing at nearly the same time."""

from collections.abc import Iterator

import numpy as np

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.log import Log

BATCH = 2_000_000  # pairs of acts in memory at once


def close_pairs(log: Log, window: int, nearest: int | None = None) -> Iterator[tuple[Array, Array]]:
    """Batches of two accounts' acts on one thing within `window` seconds, the account with the lower number first.

    All the pairs of two accounts are in one batch. With `nearest`, an act is paired with no more than so many on
    either side of it, which keeps the work linear in a crowd.
    """
    start, count = neighbours(log, window, nearest)
    load = np.cumsum(np.bincount(log.user, count))
    for users in np.split(np.arange(len(load)), np.flatnonzero(np.diff(load // BATCH)) + 1):
        acts = log.acts_by(users)
        first, second = np.repeat(acts, count[acts]), spans(start[acts], count[acts])
        ordered = log.user[first] < log.user[second]
        yield first[ordered], second[ordered]


def neighbours(log: Log, window: int, nearest: int | None) -> tuple[Array, Array]:
    """For each act, the start and the number of the acts that are close to it, with itself."""
    acts = np.arange(len(log), dtype=np.int32)
    start, stop = log.around(acts, acts, window)
    if nearest is not None:
        start, stop = np.maximum(start, acts - nearest), np.minimum(stop, acts + nearest + 1)
    return start.astype(np.int32), (stop - start).astype(np.int32)
