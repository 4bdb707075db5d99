"""Keep a head over sentence vectors from learning which event a thread belongs to, which says nothing of a new one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import block_diag, orth

from fauxward.core.tables import Array
from fauxward.ml.heads import Features, learner
from fauxward.ml.method import Learner, Lesson, State

MOST_GROUPS = 10
FEWEST_OF_A_CLASS = 20


def directions(x: Array, lesson: Lesson, blocks: int = 1) -> Array:
    """An orthonormal basis for the largest groups' mean vectors, in each of `blocks` equal parts of the columns.

    The classes weigh the same in a mean, and a group that lacks one has none, so what tells classes apart stays.
    """
    y, groups = lesson.y[lesson.train], lesson.groups[lesson.train]
    names, sizes = np.unique(groups, return_counts=True)
    means = []
    for name in names[np.argsort(-sizes, kind="stable")[:MOST_GROUPS]]:
        parts = [x[(groups == name) & (y == label)] for label in np.unique(y)]
        if min(map(len, parts)) >= FEWEST_OF_A_CLASS:
            means.append(np.mean([part.mean(axis=0) for part in parts], axis=0))
    if not means:
        return np.zeros((x.shape[1], 0), np.float32)
    return np.asarray(orth(block_diag(*np.split(np.array(means), blocks, axis=1)).T), np.float32)


def topic_free(
    name: str,
    features: Features,
    fit: Callable[[Array, Lesson], State],
    predict: Callable[[State, Array], Array],
    blocks: int = 1,
) -> Learner[Any]:
    def without(state: State, x: Array) -> Array:
        return x - x @ state["topics"] @ state["topics"].T if "topics" in state else x

    def fit_head(x: Array, lesson: Lesson) -> State:
        state = {"topics": basis} if (basis := directions(x, lesson, blocks)).size else {}
        return state | fit(without(state, x), lesson)

    return learner(name, features, fit_head, lambda state, x: predict(state, without(state, x)))
