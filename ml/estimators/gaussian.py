"""Gaussian-process classification by Laplace's approximation, which makes the most of a few labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from fauxward.core.tables import Array

NEWTON_STEPS = 8


@dataclass(frozen=True)
class Posterior:
    """A new point's log odds are its prior's, plus its kernel with the training points times the `weights`."""

    weights: Array
    left_out: float  # the log likelihood of the labels, each predicted from the others


def fit_process(kernel: Array, prior: Array, y: Array) -> Posterior:
    """`prior` has the training points' log odds before any label is seen, and `y` is true or false."""
    change = np.zeros(len(y))
    for _ in range(NEWTON_STEPS):
        p = expit(prior + change)
        noise = 1 / (p * (1 - p)).clip(1e-3)
        wanted = change + (y - p) * noise
        inverse = np.linalg.inv(kernel + np.diag(noise))
        weights = inverse @ wanted
        change = kernel @ weights
    without_itself = prior + wanted - weights / inverse.diagonal()
    return Posterior(weights, float(log_expit(np.where(y, without_itself, -without_itself)).sum()))
