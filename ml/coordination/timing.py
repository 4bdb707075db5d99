"""Whether a group's members are closer in time than any others who act on the same things.

The fans of an account share the same posts far more often than chance would, but each in their own time.
"""

import numpy as np
import polars as pl
from scipy import stats

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.log import Log, changes
from fauxward.ml.coordination.tails import log_choose, log_successes_tail

# Where few others acted on a thing, its audience is taken to be quick: these are its mean delays, in seconds.
SHARING_DELAY, POSTING_DELAY = 600, 3600
ASSUMED_OTHERS = 4  # how many acts that assumption is worth
IN_STEP = 0.8  # of the members who acted on a thing
MOST_TRIALS = 500
c = pl.col


def in_step_by_chance(log: Log, members: Array, turnout: float, window: int) -> tuple[float, float]:
    """The log of the chance that they would be in step so often, given who acted on what; and how often they would.

    The things are those that drew at least half of the group's usual `turnout`, at whatever time. On each, the first
    member by name leads, and each of its acts is a trial: did nearly all the others act within the window of it?
    """
    acts = log.acts_by(members)
    own = pl.DataFrame({"act": acts, "user": log.user[acts], "thing": log.thing[acts], "sitting": log.sitting[acts]})
    own = own.with_columns(drawn=c.user.n_unique().over("thing"), acts=pl.len().over("thing"))
    own = own.filter(c.drawn >= max(2, turnout / 2))
    leads = own.filter(c.user == c.user.min().over("thing")).sort(-c.drawn.cast(int), "act")
    leads = leads.unique("sitting", keep="first", maintain_order=True).head(MOST_TRIALS).sort("act")
    leads = leads.filter(np.diff(log.clock[leads["act"].to_numpy()], prepend=0) > window * 1000)
    lead, drawn, done = (leads[name].to_numpy().astype(int) for name in ("act", "drawn", "acts"))
    start, stop = log.around(lead, lead, window)
    first, last = np.searchsorted(acts, start), np.searchsorted(acts, stop)
    joined = np.array([len(np.unique(log.user[acts[a:b]])) - 1 for a, b in zip(first, last, strict=True)])
    begin, end = np.searchsorted(log.thing, log.thing[lead]), np.searchsorted(log.thing, log.thing[lead], "right")
    weight = end - begin - done + ASSUMED_OTHERS
    assumed = 1 - np.exp(-window / np.where(log.kinds(lead) == "share", SHARING_DELAY, POSTING_DELAY))
    near = (stop - start - (last - first) + ASSUMED_OTHERS * assumed) / weight
    near = (1 - (1 - near) ** (done / drawn)).clip(max=1 - 1e-9)  # who acts again has more chances
    needed = np.ceil(IN_STEP * (drawn - 1)).astype(int)
    chances = _at_least(needed, drawn - 1, near, weight)
    everyone = spans(begin[changes(begin)], (end - begin)[changes(begin)])
    choices = log_choose(len(members) + _fans(log, everyone, start, stop, members), len(members))
    return log_successes_tail(int((joined >= needed).sum()), chances) + float(choices), float(chances.sum())


def _at_least(needed: Array, among: Array, rate: Array, weight: Array) -> Array:
    """The beta-binomial chance of each trial, whose rate is known only from `weight` acts."""
    lengths = among - needed + 1
    trial = np.repeat(np.arange(len(needed)), lengths)
    exactly = stats.betabinom.pmf(
        spans(needed, lengths), among[trial], (rate * weight)[trial], ((1 - rate) * weight)[trial]
    )
    return np.bincount(trial, exactly, len(needed))


def _fans(log: Log, acts: Array, start: Array, stop: Array, members: Array) -> int:
    """How many others acted on as many of the things as a member does, mostly at other times. Any might have been lucky."""
    in_time = np.searchsorted(start, acts, "right") > np.searchsorted(stop, acts, "right")
    rows = pl.DataFrame({"user": log.user[acts], "thing": log.thing[acts], "in_time": in_time})
    users = rows.group_by("user").agg(c.thing.n_unique(), c.in_time.mean())
    is_member = c.user.is_in(pl.Series(members, dtype=pl.Int32).implode())
    keen = c.thing >= pl.max_horizontal(2, c.thing.filter(is_member).median() / 2)
    return users.filter(~is_member, keen, c.in_time < 0.5).height
