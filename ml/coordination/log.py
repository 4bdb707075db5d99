"""Acts as arrays of numbers, in an order in which those that are close stand side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.times import DAY, MINUTE, SECOND, milliseconds, rounded

PAUSE, LONGEST_SITTING = 30 * SECOND, 5 * MINUTE
UNSEEN = 10_000  # acts that the search assumes beside the log's, as a small log may hold little but a campaign


@dataclass
class Log:
    """An entry an act, sorted by thing and time. The numbers of accounts and things follow from their names alone."""

    acts: pl.DataFrame
    row: Array  # of `acts`
    user: Array
    thing: Array
    time: Array  # milliseconds
    to_the_minute: Array  # such acts are spread over their minute in `time`, so as not to look simultaneous

    @classmethod
    def of(cls, acts: pl.DataFrame) -> "Log":
        user, time, vague = _numbered(acts["user"].hash()), milliseconds(acts), rounded(acts, MINUTE)
        thing = _numbered(acts["thing"].hash() ^ acts["kind"].hash(1))
        if vague.any():
            time = time + vague * (pl.Series(time + user).hash() % MINUTE).to_numpy().astype(np.int64)
        row = _in_order(thing, _numbered(time), user)
        return cls(acts, row, user[row], thing[row], time[row], vague[row])

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def clock(self) -> Array:
        """Rises with the time within a thing, and by a day between things, so that one search serves them all."""
        steps = np.where(changes(self.thing), DAY, np.diff(self.time, prepend=0).clip(max=DAY))
        return np.cumsum(steps)

    @cached_property
    def activity(self) -> Array:
        """The number of acts of each account."""
        return np.bincount(self.user)

    @cached_property
    def popularity(self) -> Array:
        """The number of acts on each thing."""
        return np.bincount(self.thing)

    @cached_property
    def by_user(self) -> Array:
        """The acts in the order of their accounts."""
        return _in_order(self.user)

    @cached_property
    def sitting(self) -> Array:
        """A number for what an account did in one go, such as a post's link and its words. It counts only once."""
        order = _in_order(self.user, _numbered(self.time))
        time = self.time[order]
        begins = changes(self.user[order]) | (np.diff(time, prepend=0) > PAUSE)
        since = time - time[begins][np.cumsum(begins) - 1]
        sitting = np.empty(len(self), np.int32)
        sitting[order] = np.cumsum(begins | changes(since // LONGEST_SITTING))
        return sitting

    @cached_property
    def _first_of_user(self) -> Array:
        first: Array = np.cumsum(self.activity) - self.activity
        return first

    def acts_by(self, users: Array) -> Array:
        return np.sort(self.by_user[spans(self._first_of_user[users], self.activity[users])])

    def acts_on(self, things: Array) -> Array:
        return spans(np.searchsorted(self.thing, things), self.popularity[things])

    def kinds(self, acts: Array) -> Array:
        return self.acts["kind"].gather(self.row[acts]).to_numpy()

    def around(self, first: Array, last: Array, window: int) -> tuple[Array, Array]:
        """Start and stop of the thing's acts, from `window` seconds before the act `first` to as long after `last`."""
        start = np.searchsorted(self.clock, self.clock[first] - window * SECOND)
        return start, np.searchsorted(self.clock, self.clock[last] + window * SECOND, "right")

    def runs(self, window: int) -> tuple[Array, Array]:
        """The start and length of each run of acts on one thing that follow each other within the window."""
        starts = np.flatnonzero(np.diff(self.clock, prepend=0) > window * SECOND)
        return starts, np.diff(starts, append=len(self))


def changes(values: Array) -> Array:
    """Where a value differs from the one before it."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def _numbered(values: pl.Series | Array) -> Array:
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


def _in_order(*keys: Array) -> Array:
    """The rows, sorted by the first key and then the next. Sorting a key joined to its row beats `lexsort` by far."""
    order = place = np.arange(len(keys[0]), dtype=np.int32)
    for key in reversed(keys):
        order = order[np.sort(key[order].astype(np.int64) << 32 | place).astype(np.int32)]
    return order
