"""Whether a group's members are closer in time than any others who act on the same things.

The fans of an account share the same posts far more often than chance would, but each in their own time.
"""

import numpy as np
import polars as pl
from scipy import stats

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.log import Log
from fauxward.ml.coordination.tails import log_choose, log_successes_tail
from fauxward.ml.coordination.times import SECOND

ASSUMED_OTHERS = 4  # how many acts the assumed audience of a thing is worth beside its real one
IN_STEP = 0.8  # of the members who acted on a thing
MOST_TRIALS = 500
c = pl.col


def in_step_by_chance(log: Log, members: Array, turnout: float, window: int) -> tuple[float, float]:
    """The log of the chance that they would be in step so often, given who acted on what; and how often they would.

    Each leading act is a trial: did nearly all the members who acted on its thing do so within the window of it?
    """
    acts = log.acts_by(members)
    lead, drawn, done = _leads(log, acts, turnout, window)
    start, stop = log.around(lead, lead, window)
    first, last = np.searchsorted(acts, start), np.searchsorted(acts, stop)
    joined = np.array([len(np.unique(log.user[acts[a:b]])) - 1 for a, b in zip(first, last, strict=True)])
    needed = np.ceil(IN_STEP * (drawn - 1)).astype(int)
    in_step = joined >= needed

    assumed = 1 - np.exp(-window / _audience_delay(log.kinds(lead), len(members), turnout))
    weight = log.popularity[log.thing[lead]] - done + ASSUMED_OTHERS
    near = (stop - start - (last - first) + ASSUMED_OTHERS * assumed) / weight
    near = (1 - (1 - near) ** (done / drawn)).clip(max=1 - 1e-9)  # who acts again has more chances
    chances = _at_least(needed, drawn - 1, near, weight)
    choices = _log_choices(log, members, start[in_step], stop[in_step])
    return log_successes_tail(int(in_step.sum()), chances) + choices, float(chances.sum())


def _leads(log: Log, acts: Array, turnout: float, window: int) -> tuple[Array, Array, Array]:
    """The leading acts, with the number of members and of their acts on the thing of each.

    They are chosen without regard to what was in step: on each thing that drew over half of the group's usual
    `turnout`, at whatever time, the member with the lowest number leads.
    """
    own = pl.DataFrame({"act": acts, "user": log.user[acts], "thing": log.thing[acts], "sitting": log.sitting[acts]})
    own = own.with_columns(drawn=c.user.n_unique().over("thing"), done=pl.len().over("thing")).cast(pl.Int64)
    leads = own.filter(c.drawn > turnout / 2, c.user == c.user.min().over("thing")).sort(-c.drawn, "act")
    leads = leads.unique("sitting", keep="first", maintain_order=True).head(MOST_TRIALS).sort("act")
    leads = leads.filter(np.diff(log.clock[leads["act"].to_numpy()], prepend=0) > window * SECOND)
    return leads["act"].to_numpy(), leads["drawn"].to_numpy(), leads["done"].to_numpy()


def _audience_delay(kinds: Array, accounts: int, turnout: float) -> Array:
    """The mean seconds that an audience is assumed to take, for want of outsiders. A group must be quicker than that.

    Accounts of whom few turn out each time look like an audience, so they must be very quick. Five or more who nearly
    all turn out do not, so they may be slow.
    """
    usual = np.where(kinds == "share", 600, 3600)
    if turnout < 0.5 * accounts:
        return usual // 10
    return usual.clip(3600) if accounts >= 5 and turnout >= 0.7 * accounts else usual


def _at_least(needed: Array, among: Array, rate: Array, weight: Array) -> Array:
    """The beta-binomial chance of each trial, whose rate is known only from `weight` acts."""
    lengths = among - needed + 1
    trial = np.repeat(np.arange(len(needed)), lengths)
    exactly = stats.betabinom.pmf(
        spans(needed, lengths), among[trial], (rate * weight)[trial], ((1 - rate) * weight)[trial]
    )
    return np.bincount(trial, exactly, len(needed))


def _log_choices(log: Log, members: Array, start: Array, stop: Array) -> float:
    """In how many ways the group might have been picked from the audience of its things: some fans are lucky."""
    acts = log.acts_on(np.unique(log.thing[start]))
    in_time = np.searchsorted(start, acts, "right") > np.searchsorted(stop, acts, "right")
    rows = pl.DataFrame({"user": log.user[acts], "thing": log.thing[acts], "in_time": in_time})
    users = rows.group_by("user").agg(c.thing.n_unique(), c.in_time.mean())
    users = users.with_columns(member=np.isin(users["user"].to_numpy(), members))
    usual = c.thing.filter("member").median()
    audience = users.with_columns(keen=c.thing >= pl.max_horizontal(2, 0.75 * usual)).filter(~c.member, c.in_time < 0.5)
    fans = int(audience["keen"].sum())
    return float(log_choose(len(members) + fans, len(members)) + np.log1p(audience.height))
