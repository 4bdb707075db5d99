"""Small sets of accounts from which groups may grow, given as each account's group, or -1."""

import numpy as np
import polars as pl

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.log import UNSEEN, Log, changes
from fauxward.ml.coordination.pairs import close_pairs, neighbours
from fauxward.ml.coordination.tails import log_poisson_tail
from fauxward.ml.coordination.times import SECOND

NEAREST = 32
PROMISING = 1e-4  # the chance of a pair, before allowing for the number of pairs
c = pl.col


def from_pairs(log: Log, windows: tuple[int, ...]) -> dict[int, Array]:
    """For each window, the pairs of accounts that are each other's least likely partner."""
    company = {window: np.bincount(log.user, neighbours(log, window, NEAREST)[1] - 1) for window in windows}
    found: dict[int, list[pl.DataFrame]] = {window: [] for window in windows}
    for first, second in close_pairs(log, max(windows), NEAREST):
        meetings = _repeated(log, first, second)
        for window in windows:
            tested = _tested(log, meetings.filter(c.gap <= window * SECOND), company[window])
            found[window].append(_best_of_each(tested))
    return {window: _mutual(pl.concat(parts), len(log.activity)) for window, parts in found.items()}


def from_crowds(log: Log, window: int) -> Array:
    """The accounts of each run that is too long for all its pairs to be seen. An account goes with its longest."""
    starts, lengths = log.runs(window)
    long = np.flatnonzero(lengths > NEAREST)
    long = long[np.argsort(lengths[long], kind="stable")]
    group = np.full(len(log.activity), -1)
    np.maximum.at(group, log.user[spans(starts[long], lengths[long])], np.repeat(np.arange(len(long)), lengths[long]))
    return np.where(log.activity > 1, group, -1)


def _repeated(log: Log, first: Array, second: Array) -> pl.DataFrame:
    """The meetings of those pairs that met more than once."""
    pair = log.user[first].astype(np.int64) * len(log.activity) + log.user[second]
    order = np.argsort(pair)
    new = changes(pair[order])
    again = order[~(new & np.roll(new, -1))]
    first, second = first[again], second[again]
    gap = np.abs(log.clock[first] - log.clock[second])
    return pl.DataFrame({"pair": pair[again], "one": log.sitting[first], "other": log.sitting[second], "gap": gap})


def _tested(log: Log, meetings: pl.DataFrame, company: Array) -> pl.DataFrame:
    """The promising pairs. By chance, the acts near an account's fall to others in proportion to their activity."""
    counts = meetings.group_by("pair").agg(met=pl.min_horizontal(c.one.n_unique(), c.other.n_unique()))
    counts = counts.filter(c.met > 1)
    one, other = np.divmod(counts["pair"].to_numpy(), len(log.activity))
    expected = np.sqrt(company[one] * log.activity[other] * company[other] * log.activity[one]) / (len(log) + UNSEEN)
    chance = log_poisson_tail(counts["met"].to_numpy(), expected)
    pairs = pl.DataFrame({"user": np.r_[one, other], "partner": np.r_[other, one], "chance": np.r_[chance, chance]})
    return pairs.filter(c.chance < np.log(PROMISING))


def _best_of_each(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.sort("chance", "partner").unique("user", keep="first")


def _mutual(pairs: pl.DataFrame, accounts: int) -> Array:
    best, users, partner = _best_of_each(pairs), np.arange(accounts), np.full(accounts, -1)
    partner[best["user"].to_numpy()] = best["partner"].to_numpy()
    return np.where((partner >= 0) & (partner[partner] == users), np.minimum(users, partner), -1)
