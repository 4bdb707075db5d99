"""Accounts that posted the same thing in one burst, which can be too sudden for chance even if it happens only once."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from fauxward.core.tables import Array
from fauxward.ml.coordination.log import Log
from fauxward.ml.coordination.tails import log_choose
from fauxward.ml.coordination.times import HOUR, MINUTE, SECOND

FEWEST_ACCOUNTS = 5
LONGEST = 5 * MINUTE


def bursts(log: Log, window: int) -> Iterator[tuple[Array, float]]:
    """The acts of each burst, and the log of the chance of one as sudden anywhere in the log.

    Interest in a thing fades, so chance puts not t/T of the acts of a time T into its first t, but the root of that.
    Shares are left out, since they do come in bursts. Unrelated accounts also post a link, picture or hashtags at once,
    from a feed, so for those the choice of the accounts is allowed for too. Only for the same words it is not.
    """
    starts, lengths = log.runs(window)
    tests = (lengths > 1).sum()
    first, last = starts[lengths >= FEWEST_ACCOUNTS], (starts + lengths - 1)[lengths >= FEWEST_ACCOUNTS]
    kinds, lasted = log.kinds(first), log.clock[last] - log.clock[first] + window * SECOND
    start, stop = log.around(first, last, HOUR // SECOND)
    for run in np.flatnonzero((kinds != "share") & (lasted <= LONGEST)):
        acts = np.arange(first[run], last[run] + 1)
        accounts = len(np.unique(log.user[acts]))
        others = stop[run] - start[run] - len(acts)
        if accounts >= FEWEST_ACCOUNTS and accounts > others:
            chance = stats.binom.logpmf(
                np.arange(accounts - 1, accounts + others), accounts + others - 1, np.sqrt(lasted[run] / HOUR)
            )
            choices = 0 if kinds[run] == "words" else log_choose(len(log.activity), accounts)
            yield acts, float(np.logaddexp.reduce(chance) + np.log(tests) + choices)
