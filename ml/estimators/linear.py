"""Logistic regression, plain and with a Gaussian kernel, kept as its weights."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from fauxward.core.tables import Array
from fauxward.ml.estimators.estimator import Estimator, for_all_classes
from fauxward.ml.state import State, TrainingSplit

_THREADS = ThreadpoolController()
LANDMARKS = 512


def linear(strength: float) -> Estimator:
    """A smaller `strength` regularises more."""
    return Estimator(partial(_fit_linear, strength=strength), _linear_logits)


def _fit_linear(x: Any, split: TrainingSplit, strength: float) -> State:
    tolerance = 2e-5 if sparse.issparse(x) else 1e-4
    model = LogisticRegression(C=strength, class_weight="balanced", max_iter=300, tol=tolerance)
    with _THREADS.limit(limits=1, user_api="blas"):  # its products are too small to share out
        model.fit(x, split.y[split.train])
    weights = model.coef_.T.astype(np.float32)
    return {"weights": weights, "bias": model.intercept_, "seen": model.classes_, "classes": split.classes}


def _linear_logits(state: State, x: Any) -> Array:
    return for_all_classes(x @ state["weights"] + state["bias"], state)


def _fit_kernel(x: Array, split: TrainingSplit) -> State:
    """Through Nyström's approximation on some of the training rows."""
    landmarks = x[np.random.default_rng(split.seed).permutation(len(x))[:LANDMARKS]].astype(np.float32)
    state: State = {"landmarks": landmarks, "gamma": 1 / max(float(x.var(axis=0).sum()), 1e-6)}
    values, vectors = np.linalg.eigh(_similarity(state, landmarks).astype(np.float64))
    whiten = (vectors / np.sqrt(values.clip(1e-4))).astype(np.float32)
    head = _fit_linear(_similarity(state, x) @ whiten, split, strength=1)
    return state | head | {"weights": whiten @ head["weights"]}


def _similarity(state: State, x: Array) -> Array:
    """scikit-learn's `rbf_kernel` would work in double precision, at a quarter of the speed."""
    x, landmarks = x.astype(np.float32, copy=False), state["landmarks"]
    nearness = x @ (2 * landmarks.T) - np.square(landmarks).sum(axis=1)
    nearness -= np.square(x).sum(axis=1, keepdims=True)
    return np.asarray(np.exp(state["gamma"] * nearness))


KERNEL = Estimator(_fit_kernel, lambda state, x: _linear_logits(state, _similarity(state, x)))
