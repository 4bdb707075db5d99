"""How far the time of an act can be trusted. A table does not say, so it is read from the times themselves."""

import numpy as np
import polars as pl
from scipy import special

from fauxward.core.tables import Array

SECOND, MINUTE, QUARTER_HOUR, HOUR, DAY = 1000, 60_000, 900_000, 3_600_000, 86_400_000  # in milliseconds
UNLIKELY = 0.01
CROWDED, TIMES_USUAL = 10, 20  # the accounts and things of one instant, and how many times those of a usual second


def too_coarse(acts: pl.DataFrame) -> Array:
    """Which acts have a bare date (midnight in any zone), a bare hour, or the time at which they were collected."""
    coarse: Array = (milliseconds(acts) % DAY == 0) | _to_the_hour(acts) | _stamped_together(acts)
    return coarse


def rounded(acts: pl.DataFrame, unit: int) -> Array:
    """Which acts fall on a whole unit, along with more acts on their thing than exact times would.

    If the log as a whole has no more such acts than chance gives, a thing needs stronger evidence.
    """
    whole, rate = milliseconds(acts) % unit == 0, SECOND / unit
    level = (
        UNLIKELY if special.bdtrc(whole.sum() - 1, len(whole), rate) < UNLIKELY**2 else UNLIKELY / max(len(whole), 1)
    )
    counts = acts.filter(whole).group_by("thing").len("whole").filter(pl.col("whole") > 1)
    counts = acts.select("thing").join(counts, "thing").group_by("thing", "whole").len()
    hits, trials = counts["whole"].to_numpy().astype(int), counts["len"].to_numpy().astype(int)
    things = counts["thing"].filter(special.bdtrc(hits - 1, trials, rate) < level)
    whole[whole] = acts["thing"].filter(whole).is_in(things.implode()).to_numpy()
    return np.asarray(whole)


def milliseconds(acts: pl.DataFrame) -> Array:
    return acts["at"].dt.epoch("ms").to_numpy()


def _to_the_hour(acts: pl.DataFrame) -> Array:
    """Quarter hours stand for every zone's hours. A few of them among other whole minutes are only whole minutes."""
    time, found = milliseconds(acts), rounded(acts, QUARTER_HOUR)
    whole = time % MINUTE == 0
    minutes = acts.select("thing", quarter=time % QUARTER_HOUR == 0).filter(whole)
    found[whole] &= minutes.select(pl.col("quarter").mean().over("thing") > 0.5).to_series().to_numpy()
    return found


def _stamped_together(acts: pl.DataFrame) -> Array:
    """Which acts are of an instant at which implausibly many accounts did different things."""
    time = milliseconds(acts)
    usual = len(time) * SECOND / max(np.ptp(time) if len(time) else 0, DAY)
    least = max(CROWDED, TIMES_USUAL * usual)
    instants, counts = np.unique(time, return_counts=True)
    busy = acts.filter(np.isin(time, instants[counts >= least])).group_by("at").agg(pl.col("user", "thing").n_unique())
    stamps = busy.filter(pl.min_horizontal("user", "thing") >= least)["at"]
    return acts["at"].is_in(stamps.implode()).to_numpy()
