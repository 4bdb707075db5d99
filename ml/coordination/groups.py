"""Coordinated groups with their evidence."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.coordination import seeds
from fauxward.ml.coordination.acts import ACT
from fauxward.ml.coordination.bursts import bursts
from fauxward.ml.coordination.chance import by_chance, moments_by_size
from fauxward.ml.coordination.growth import grown
from fauxward.ml.coordination.log import UNSEEN, Log
from fauxward.ml.coordination.occasions import occasions_of
from fauxward.ml.coordination.times import MINUTE, SECOND
from fauxward.ml.coordination.timing import in_step_by_chance

WINDOWS = (5, 20, 60, 180, 600, 3600)  # seconds
BURST_WINDOWS = WINDOWS[:3]
LEVEL = 0.01  # the chance below which a group is reported, after allowing for the number of tests
TIMING_LEVEL = 0.05
BURST_LEVEL = 1e-5  # stricter, since one occasion rests on an assumption of how interest fades
MOST_LOST = 0.75  # of its accounts, past which a candidate is only another view of stronger ones
GROUP = pl.Schema(
    dict.fromkeys(("group", "accounts", "occasions", "window"), pl.Int64())
    | dict.fromkeys(("median_gap", "expected", "chance", "log10_chance"), pl.Float64())
)
EVIDENCE = pl.Schema({"group": pl.Int64(), "occasion": pl.Int64(), **ACT})
c = pl.col


@dataclass
class Groups:
    """Groups are numbered from 0, the strongest first, and each group's occasions from 0, in the order of time."""

    members: pl.DataFrame  # `group`, `user`, and the `occasions` in which it took part
    groups: pl.DataFrame  # GROUP; `median_gap` is the seconds from one member's act to the next within an occasion
    acts: pl.DataFrame  # EVIDENCE


@dataclass
class _Candidate:
    users: Array
    window: int
    expected: float
    log_chance: float


def find(acts: pl.DataFrame) -> Groups:
    """The groups of accounts that act together more often than chance explains. An account is in at most one."""
    summaries, evidence = [], [EVIDENCE.to_frame()]
    if acts.height:
        log = Log.of(acts)
        for number, candidate in enumerate(_strongest(log)):
            own = occasions_of(log, _as_group(log, candidate.users), candidate.window).acts
            done, run = own["act"].to_numpy(), own["occasion"].to_numpy()
            evidence.append(_evidence(log, done, run, number))
            summaries.append(_summary(log, done, run, candidate, evidence[-1]))
    behind = pl.concat(evidence)
    members = behind.group_by("group", "user").agg(occasions=c.occasion.n_unique().cast(pl.Int64))
    return Groups(members.sort("group", "user"), pl.DataFrame(summaries, GROUP), behind)


def _candidates(log: Log, moments: dict[int, Array]) -> Iterator[_Candidate]:
    for window, pairs in seeds.from_pairs(log, WINDOWS).items():
        for group in pairs, seeds.from_crowds(log, window):
            yield from _repeating(log, grown(log, group, window), window, moments[window])
    for window in BURST_WINDOWS:
        yield from _sudden(log, window)


def _repeating(log: Log, group: Array, window: int, moments: Array) -> Iterator[_Candidate]:
    """The groups that meet more often than chance explains, and are more in step than fans are.

    A group that is most of a small log meets no more often than is usual there, so its timing alone must show it.
    """
    occasions, windows = occasions_of(log, group, window), np.log(len(WINDOWS))
    if occasions.table.is_empty():
        return
    promising = by_chance(log, occasions, moments, UNSEEN).filter(c.log_chance + windows < np.log(LEVEL))
    tested = by_chance(log, occasions, moments).join(promising, "group", "semi").sort("group")
    rows = occasions.acts.join(tested, "group", "semi", maintain_order="left").partition_by("group", as_dict=True)
    for number, expected, log_chance in tested.iter_rows():
        own = rows[number,]
        turnout = np.median(own.group_by("occasion").agg(c.user.n_unique())["user"].to_numpy())
        users = np.unique(own["user"].to_numpy())
        timing, in_step = in_step_by_chance(log, users, turnout, window)
        if log_chance + windows >= np.log(LEVEL):
            expected, log_chance = in_step, timing + np.log(len(log.activity) ** 2 / 2)
        if log_chance + windows < np.log(LEVEL) and timing < np.log(TIMING_LEVEL):
            yield _Candidate(users, window, expected, log_chance + windows)


def _sudden(log: Log, window: int) -> Iterator[_Candidate]:
    """The bursts that chance does not explain."""
    for acts, log_chance in bursts(log, window):
        if (log_chance := log_chance + np.log(len(BURST_WINDOWS))) < np.log(BURST_LEVEL):
            yield _Candidate(np.unique(log.user[acts]), window, np.exp(log_chance), log_chance)


def _strongest(log: Log) -> Iterator[_Candidate]:
    """The candidates in order of strength. One that loses accounts to a stronger one is tested again."""
    moments = {window: moments_by_size(log, window) for window in WINDOWS}
    waiting, taken = sorted(_candidates(log, moments), key=_weakest_first), np.zeros(len(log.activity), bool)
    while waiting:
        candidate = waiting.pop()
        users = candidate.users
        if not taken[users].any():
            taken[users] = True
            yield candidate
        elif taken[users].mean() <= MOST_LOST:
            for rest in _repeating(
                log, _as_group(log, users[~taken[users]]), candidate.window, moments[candidate.window]
            ):
                insort(waiting, rest, key=_weakest_first)


def _weakest_first(candidate: _Candidate) -> tuple[float, int, int]:
    return -round(candidate.log_chance, 6), -candidate.window, -candidate.users[0]


def _as_group(log: Log, users: Array) -> Array:
    group = np.full(len(log.activity), -1)
    group[users] = 0
    return group


def _evidence(log: Log, done: Array, run: Array, number: int) -> pl.DataFrame:
    """The group's acts, each in its `run` on one thing. Runs that have an item in common are one occasion."""
    acts = log.acts[log.row[done]].select(ACT.names())
    run = np.unique(run, return_inverse=True)[1]
    item = acts.select(pl.struct("user", "item", "at").rank("dense")).to_series().to_numpy()
    has = sparse.csr_array((np.ones(len(run)), (run, item)))
    occasion = sparse.csgraph.connected_components(has @ has.T)[1][run]
    acts = acts.with_columns(group=number, occasion=occasion)
    acts = acts.with_columns(occasion=pl.struct(c.at.min().over("occasion"), "occasion").rank("dense") - 1)
    return acts.select(EVIDENCE.names()).cast(EVIDENCE).sort("occasion", "at", "user", "kind", "thing", "item")


def _summary(log: Log, acts: Array, run: Array, candidate: _Candidate, evidence: pl.DataFrame) -> dict[str, float]:
    """A row of GROUP. Times that are known to the minute are never said to be closer than that."""
    follows = (np.diff(run) == 0) & (np.diff(log.user[acts]) != 0)
    finest = MINUTE // SECOND if log.to_the_minute[acts].mean() >= 0.5 else 0
    return {
        "group": evidence["group"][0],
        "accounts": evidence["user"].n_unique(),
        "occasions": evidence["occasion"].n_unique(),
        "window": max(candidate.window, finest),
        "median_gap": max(float(np.median(np.diff(log.clock[acts])[follows])) / SECOND, finest),
        "expected": candidate.expected,
        "chance": np.exp(candidate.log_chance),
        "log10_chance": candidate.log_chance / np.log(10),
    }
