"""Probabilities as natural logarithms, since those of a campaign are too small for a float."""

import numpy as np
from scipy import special

from fauxward.core.tables import Array


def log_poisson_tail(count: Array, expected: Array) -> Array:
    """The chance of `count` or more. It is a bound, which is tight where the chance is small."""
    exactly = special.xlogy(count, expected) - expected - special.gammaln(count + 1)
    bound = exactly - np.log1p(-np.minimum(expected / (count + 1), 1 - 1e-9))
    return np.where(count > expected, bound.clip(max=0), 0)


def log_successes_tail(count: int, chances: Array) -> float:
    """The chance that `count` or more of independent trials succeed, each with its own chance."""
    reached = np.r_[0, np.full(count, -np.inf)]  # of at least 0, 1, 2 ... successes so far
    for chance in chances.clip(1e-300, 1 - 1e-12):
        reached[1:] = np.logaddexp(reached[1:] + np.log1p(-chance), reached[:-1] + np.log(chance))
    return float(reached[-1])


def log_choose(n: Array | int, k: Array | int) -> Array:
    ways: Array = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return ways
