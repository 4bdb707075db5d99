"""From seeds to whole groups: accounts join a group at whose occasions they turn up too often for chance."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, spans
from fauxward.ml.coordination.log import UNSEEN, Log
from fauxward.ml.coordination.occasions import occasions_of
from fauxward.ml.coordination.pairs import BATCH
from fauxward.ml.coordination.tails import log_poisson_tail

ROUNDS = 6
REACH = 8  # how many of an account's next occasions each is compared with
FALSE_MEMBERS = 0.05  # the share of a group that may be there by chance
c = pl.col


def grown(log: Log, group: Array, window: int) -> Array:
    """Each account's group, or -1."""
    return _settled(log, _split(log, _settled(log, group, window), window), window)


def _split(log: Log, group: Array, window: int) -> Array:
    """Accounts stay together if they share two occasions, so that campaigns which once crossed paths come apart."""
    visits = occasions_of(log, group, window).acts.select("user", "occasion").unique().sort("user", "occasion")
    twos = pl.concat(
        visits.with_columns(later=c.occasion.shift(-step)).filter(c.user == c.user.shift(-step))
        for step in range(1, REACH + 1)
    )
    links = twos.select("user", first=c.user.min().over("occasion", "later")).to_numpy()
    graph = sparse.coo_array((np.ones(len(links), bool), links.T), (len(group), len(group)))
    part = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.where(np.bincount(part)[part] > 1, part, -1)


def _settled(log: Log, group: Array, window: int) -> Array:
    """Move each account to the group that explains its acts best, or to none, until none moves."""
    for _ in range(ROUNDS):
        table, sizes = occasions_of(log, group, window).table, np.bincount(group + 1)[1:]
        if table.is_empty():
            return np.full_like(group, -1)
        batch = (c.size.cum_sum() // BATCH).min().over("group")
        parts = table.with_columns(batch=batch).partition_by("batch")
        fits = pl.concat(_fits(log, part, group, sizes) for part in parts)
        best = fits.sort("chance", "group").unique("user", keep="first").filter(pl.len().over("group") > 1)
        before, group = group, np.full_like(group, -1)
        group[best["user"].to_numpy()] = best["group"].to_numpy()
        if (group == before).all():
            break
    return group


def _fits(log: Log, occasions: pl.DataFrame, group: Array, sizes: Array) -> pl.DataFrame:
    """The accounts that fit each group, with the log of the chance that they would turn up so often.

    Only outsiders' acts tell how popular an occasion was, or else a large campaign would hide behind its own.
    """
    size = occasions["size"].to_numpy()
    acts = spans(occasions["start"].to_numpy(), size)
    seen = occasions.select("group", "occasion")[np.repeat(np.arange(len(size)), size)]
    seen = seen.with_columns(user=log.user[acts], sitting=log.sitting[acts]).filter(
        pl.struct("group", "user").is_duplicated()
    )
    counts = seen.group_by("group", "user").agg(met=pl.min_horizontal(c.occasion.n_unique(), c.sitting.n_unique()))
    places = occasions.group_by("group").agg(places=(c.size - c.own + 1).sum())
    counts = counts.filter(c.met > 1).join(places, "group")
    of, user, met = (counts[name].to_numpy() for name in ("group", "user", "met"))
    share = log.activity[user] / (len(log) + UNSEEN)
    others = (counts["places"].to_numpy() - met * (group[user] != of)).clip(1)
    chance = log_poisson_tail(met, share * others)
    fits = counts.with_columns(chance=chance).filter(chance < np.log(FALSE_MEMBERS * sizes[of] * share))
    return _mostly_in_time(log, fits, occasions)


def _mostly_in_time(log: Log, fits: pl.DataFrame, occasions: pl.DataFrame) -> pl.DataFrame:
    """Without the accounts that like the group's things, but more often than not act on them at other times."""
    acts = log.acts_by(np.unique(fits["user"].to_numpy()))
    done = pl.DataFrame({"user": log.user[acts], "thing": log.thing[acts]}).unique()
    things = occasions.select("group", thing=log.thing[occasions["start"].to_numpy()])
    liked = fits.select("group", "user").join(done, "user").join(things, ["group", "thing"], "semi")
    return fits.join(liked.group_by("group", "user").len(), ["group", "user"]).filter(2 * c.met >= c.len)
