"""The times at which the members of each group acted together."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fauxward.core.tables import Array
from fauxward.ml.coordination.log import UNSEEN, Log, changes
from fauxward.ml.coordination.tails import log_poisson_tail
from fauxward.ml.coordination.times import SECOND

CROWD = 100  # acts for each of the members', past which an occasion is not theirs
SMALL = 3  # accounts
NOTABLE = 0.05, 0.001  # for a small group and a larger: the chance of so many members among mostly others' acts
c = pl.col


@dataclass
class Occasions:
    """`table` has `occasion`, `group`, the `start` and `size` of everybody's acts at that time, and the members' `own`.

    `acts` has the members' acts: `occasion`, `group`, `act`, `user` and `sitting`.
    """

    table: pl.DataFrame
    acts: pl.DataFrame


def occasions_of(log: Log, group: Array, window: int) -> Occasions:
    """The runs of members' acts on one thing, each within the window of the last, in which enough of them took part."""
    members = np.flatnonzero(group >= 0)
    acts = log.acts_by(members)
    acts = acts[np.argsort(group[log.user[acts]], kind="stable")]
    of = group[log.user[acts]]
    begins = changes(of) | (np.diff(log.clock[acts], prepend=0) > window * SECOND)
    accompanied = ~(begins & np.roll(begins, -1))
    acts, of, begins = acts[accompanied], of[accompanied], begins[accompanied]
    rows = pl.DataFrame({"occasion": np.cumsum(begins), "group": of, "act": acts})
    rows = rows.with_columns(user=log.user[acts], sitting=log.sitting[acts])
    table = rows.group_by("occasion", maintain_order=True).agg(c.group.first(), own=pl.len(), present=c.user.n_unique())
    start, stop = log.around(acts[begins], acts[np.roll(begins, -1)], window)
    size, own, present, of = stop - start, table["own"].to_numpy(), table["present"].to_numpy(), of[begins]
    small = np.bincount(group[members])[of] <= SMALL
    share = np.bincount(group[members], log.activity[members])[of] / (len(log) + UNSEEN)
    notable = (2 * own > size) | (log_poisson_tail(present, size * share) < np.log(np.where(small, *NOTABLE)))
    quorum = np.where(small, 2, 3)
    table = table.with_columns(start=start, size=size).filter((present >= quorum) & notable & (size <= CROWD * own))
    return Occasions(table, rows.join(table, "occasion", "semi", maintain_order="left"))
