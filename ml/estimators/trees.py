"""Trees, fitted by scikit-learn, and kept and run as ONNX: one of the ways that it documents to do without pickles."""

from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from fauxward.core.tables import Array
from fauxward.ml.estimators.estimator import Estimator, for_all_classes
from fauxward.ml.state import State, TrainingSplit


def fit_boosted(x: Array, split: TrainingSplit, **settings: float) -> State:
    """`settings` replace some of the classifier's."""
    leaf = int(np.clip(len(x) // 20, 2, 20))
    usual = {"max_iter": 150, "learning_rate": 0.05, "max_depth": 4, "max_features": 0.3, "min_samples_leaf": leaf}
    model = HistGradientBoostingClassifier(
        **usual | settings, max_bins=63, l2_regularization=5, early_stopping=False, random_state=split.seed
    )
    counts = np.unique(split.y[split.train], return_counts=True)[1]
    return _fitted(model, x, split) | {"floor": 1e-9, "prior": counts / counts.sum()}


def _fit_one(x: Array, split: TrainingSplit) -> State:
    model = DecisionTreeClassifier(max_depth=6, min_samples_leaf=0.01, class_weight="balanced", random_state=split.seed)
    return _fitted(model, x, split) | {"floor": 0.01, "prior": 1}


def _fitted(model: Any, x: Array, split: TrainingSplit) -> State:
    from skl2onnx import to_onnx

    x = x.astype(np.float32)  # what ONNX's trees compare
    model.fit(x, split.y[split.train])
    saved = to_onnx(model, x[:1], name="trees", options={"zipmap": False}).SerializeToString()
    return {"onnx": np.frombuffer(saved, np.uint8), "seen": model.classes_, "classes": split.classes}


def logits(state: State, x: Array) -> Array:
    """Dividing the probabilities by the classes' `prior` gives the logits for balanced classes."""
    session = _session(state["onnx"].tobytes())
    (given,) = session.get_inputs()
    x = x.astype(np.float64 if given.type == "tensor(double)" else np.float32, copy=False)
    output = session.run(None, {given.name: x})[-1]
    if "prior" in state:  # otherwise the output is logits already
        output = np.log((output + state["floor"]) / state["prior"])
    return for_all_classes(output, state)


@lru_cache(32)
def _session(model: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would take torch's turns
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


BOOSTED_TREES = Estimator(fit_boosted, logits)
ONE_TREE = Estimator(_fit_one, logits)
