"""Acts as arrays of numbers, in an order in which those that are close stand side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fauxward.core.tables import Array, positions, spans
from fauxward.ml.coordination.times import DAY, MINUTE, SECOND, milliseconds, rounded

PAUSE, LONGEST_SITTING = 30 * SECOND, 5 * MINUTE
UNSEEN = 10_000  # acts that the search assumes beside the log's, as a small log may hold little but a campaign


@dataclass
class Log:
    """An entry an act, sorted by thing and time. Accounts and things are numbered in the order of their names."""

    acts: pl.DataFrame
    row: Array  # of `acts`
    user: Array
    thing: Array
    time: Array  # milliseconds
    to_the_minute: Array  # such acts are spread over their minute in `time`, so as not to look simultaneous

    @classmethod
    def of(cls, acts: pl.DataFrame) -> "Log":
        user, time, vague = _numbered(acts["user"]), milliseconds(acts), rounded(acts, MINUTE)
        thing = _numbered(acts["kind"]).astype(np.int64) * acts.height + _numbered(acts["thing"])
        if vague.any():
            time = time + vague * (pl.Series(time + user).hash() % MINUTE).to_numpy().astype(np.int64)
        keys = pl.DataFrame({"thing": thing, "time": time, "user": user})
        row = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
        return cls(acts, row, user[row], np.cumsum(changes(thing[row]), dtype=np.int32) - 1, time[row], vague[row])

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
        """The acts in the order of their accounts, and then of time."""
        keys = pl.DataFrame({"user": self.user, "time": self.time})
        return keys.select(pl.arg_sort_by(keys.columns, maintain_order=True)).to_series().to_numpy().astype(np.int32)

    @cached_property
    def sitting(self) -> Array:
        """A number for what an account did in one go, such as a post's link and its words. It counts only once."""
        time = self.time[self.by_user]
        begins = changes(self.user[self.by_user]) | (np.diff(time, prepend=0) > PAUSE)
        since = time - time[begins][np.cumsum(begins) - 1]
        sitting = np.empty(len(self), np.int32)
        sitting[self.by_user] = np.cumsum(begins | changes(since // LONGEST_SITTING))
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


def _numbered(names: pl.Series) -> Array:
    return positions(names, names.unique().sort()).astype(np.int32)
