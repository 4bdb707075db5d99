"""Logistic regression and trees, fitted by scikit-learn and kept as plain arrays so that models are never pickles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import ThreadpoolController

from fauxward.core.tables import Array
from fauxward.ml.method import Learner, Lesson, State

Features: TypeAlias = Callable[[Any, Array, State], Array]  # of some rows of the data, given the featuriser
_THREADS = ThreadpoolController()
LANDMARKS = 512
NEVER = -20.0  # the logit of a class that training never saw
TREE_ROWS = 512  # at a time, to stay in the processor's cache


def _spread(logits: Array, seen: Array, classes: int) -> Array:
    """scikit-learn gives one logit for two classes, and none for an unseen class."""
    if logits.shape[1] == 1:
        logits = np.hstack([-logits, logits]) / 2
    full = np.full((len(logits), classes), NEVER)
    full[:, seen] = logits
    return full


def fit_linear(x: Any, lesson: Lesson, strength: float) -> State:
    """`x` has a row for each of `lesson.train`. A smaller `strength` regularises more."""
    model = LogisticRegression(
        C=strength, class_weight="balanced", max_iter=300, tol=2e-5 if sparse.issparse(x) else 1e-4
    )
    with _THREADS.limit(limits=1, user_api="blas"):  # its products are too small to share out
        model.fit(x, lesson.y[lesson.train])
    weights = model.coef_.T.astype(np.float32)
    return {"weights": weights, "bias": model.intercept_, "seen": model.classes_, "classes": lesson.classes}


def linear(state: State, x: Any) -> Array:
    return _spread(x @ state["weights"] + state["bias"], state["seen"], state["classes"])


def fit_trees(x: Array, lesson: Lesson, **settings: Any) -> State:
    """Gradient-boosted trees."""
    leaf = int(np.clip(len(x) // 20, 2, 20))
    usual = {"max_iter": 150, "learning_rate": 0.05, "max_depth": 4, "max_features": 0.3, "min_samples_leaf": leaf}
    model = HistGradientBoostingClassifier(
        **usual | settings, max_bins=63, l2_regularization=5, early_stopping=False, random_state=lesson.seed
    ).fit(x, lesson.y[lesson.train])
    trees = [(output, tree.nodes) for round in model._predictors for output, tree in enumerate(round)]
    nodes = np.concatenate([each for _, each in trees])
    sizes = [len(each) for _, each in trees]
    roots = np.cumsum(sizes) - sizes
    values = np.zeros((len(nodes), model.n_trees_per_iteration_), np.float32)
    values[np.arange(len(nodes)), np.repeat([output for output, _ in trees], sizes)] = nodes["value"]
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    forest = _forest(roots, children, nodes["is_leaf"] == 1, nodes["feature_idx"], nodes["num_threshold"], values)
    # Without the baseline, which is the classes' shares, the logits are those for balanced classes, as the other
    # heads' are.
    return forest | {"seen": model.classes_, "classes": lesson.classes}


def fit_tree(x: Array, lesson: Lesson) -> State:
    """One decision tree."""
    model = DecisionTreeClassifier(
        max_depth=6, min_samples_leaf=0.01, class_weight="balanced", random_state=lesson.seed
    )
    tree = model.fit(x, lesson.y[lesson.train]).tree_
    children = np.column_stack([tree.children_left, tree.children_right])
    values = np.log(tree.value[:, 0] + 0.01).astype(np.float32)
    forest = _forest(np.zeros(1, int), children, tree.children_left < 0, tree.feature.clip(0), tree.threshold, values)
    return forest | {"seen": model.classes_, "classes": lesson.classes}


def _forest(roots: Array, children: Array, is_leaf: Array, feature: Array, cut: Array, values: Array) -> State:
    """A leaf is its own child, so all trees can descend in step."""
    children = np.where(is_leaf[:, None], np.arange(len(children))[:, None], children)
    depth, level = 0, roots
    while len(level := children[level[~is_leaf[level]]].ravel()):
        depth += 1
    ints = {"roots": roots, "children": children.ravel(), "feature": feature}
    return {name: array.astype(np.int32) for name, array in ints.items()} | {
        "cut": cut.copy(),
        "values": values,
        "depth": depth,
    }


def trees(state: State, x: Array) -> Array:
    sums = [np.zeros((0, state["values"].shape[1]))]
    for start in range(0, len(x), TREE_ROWS):
        part = np.ascontiguousarray(x[start : start + TREE_ROWS])
        offsets = np.arange(len(part), dtype=np.int32)[:, None] * np.int32(part.shape[1])
        node = np.broadcast_to(state["roots"], (len(part), len(state["roots"])))
        for _ in range(state["depth"]):
            right = part.take(offsets + state["feature"].take(node)) > state["cut"].take(node)
            node = state["children"].take(2 * node + right)
        sums.append(state["values"].take(node, axis=0).sum(axis=1))
    return _spread(np.concatenate(sums), state["seen"], state["classes"])


def fit_kernel(x: Array, lesson: Lesson, strength: float = 1) -> State:
    """Logistic regression with a Gaussian kernel, through Nyström's approximation on some of the training rows."""
    landmarks = x[np.random.default_rng(lesson.seed).permutation(len(x))[:LANDMARKS]].astype(np.float32)
    state: State = {"landmarks": landmarks, "gamma": 1 / max(float(x.var(axis=0).sum()), 1e-6)}
    values, vectors = np.linalg.eigh(_similarity(state, landmarks).astype(np.float64))
    whiten = (vectors / np.sqrt(values.clip(1e-4))).astype(np.float32)
    head = fit_linear(_similarity(state, x) @ whiten, lesson, strength)
    return state | head | {"weights": whiten @ head["weights"]}


def _similarity(state: State, x: Array) -> Array:
    """scikit-learn's `rbf_kernel` would work in double precision, at a quarter of the speed."""
    x, marks = x.astype(np.float32, copy=False), state["landmarks"]
    nearness = x @ (2 * marks.T) - np.square(marks).sum(axis=1)
    nearness -= np.square(x).sum(axis=1, keepdims=True)
    return np.asarray(np.exp(state["gamma"] * nearness))


def kernel(state: State, x: Array) -> Array:
    return linear(state, _similarity(state, x))


def learner(
    name: str, features: Features, fit: Callable[[Array, Lesson], State], predict: Callable[[State, Array], Array]
) -> Learner[Any]:
    return Learner(
        name,
        lambda data, lesson, featuriser: fit(features(data, lesson.train, featuriser), lesson),
        lambda state, data, rows, featuriser: predict(state, features(data, rows, featuriser)),
    )


def linear_learner(name: str, features: Features, strength: float) -> Learner[Any]:
    return learner(name, features, lambda x, lesson: fit_linear(x, lesson, strength), linear)


def trees_learner(name: str, features: Features) -> Learner[Any]:
    return learner(name, features, fit_trees, trees)


@dataclass
class Inputs:
    """A row a subject. Trees take `columns` and `rough`; the others `vectors`, and `columns` scaled to `weight`."""

    columns: Array
    rough: Array
    vectors: Array
    weight: float


def three_heads(
    taught: Callable[[Any, Lesson, State], tuple[State, Inputs]],
    inputs: Callable[[State, Any, Array, State], Inputs],
    fit_forest: Callable[[Array, Lesson], State] = fit_trees,
) -> tuple[Learner[Any], ...]:
    """Linear, kernel and trees, over inputs that depend on training labels.

    `taught` gives what to remember of those labels, and the inputs of the training rows; `inputs` those of any rows.
    """

    def joined(state: State, x: Inputs) -> Array:
        if not (scaler := state.get("scaler")):
            return np.hstack([x.columns, x.rough])
        scaled = ((x.columns - scaler["mean"]) / scaler["scale"]).clip(-6, 6)
        return np.hstack([x.vectors, np.float32(x.weight) * scaled])

    def head(
        name: str, fit: Callable[[Array, Lesson], State], predict: Callable[[State, Array], Array]
    ) -> Learner[Any]:
        def fit_head(data: Any, lesson: Lesson, featuriser: State) -> State:
            state, x = taught(data, lesson, featuriser)
            if name != "trees":
                deviation = x.columns.std(axis=0)
                scale = np.where(deviation > 1e-6, deviation, np.inf).astype(np.float32)
                state = state | {"scaler": {"mean": x.columns.mean(axis=0), "scale": scale}}
            return state | {"head": fit(joined(state, x), lesson)}

        def run(state: State, data: Any, rows: Array, featuriser: State) -> Array:
            return predict(state["head"], joined(state, inputs(state, data, rows, featuriser)))

        return Learner(name, fit_head, run)

    return (
        head("linear", partial(fit_linear, strength=0.5), linear),
        head("kernel", fit_kernel, kernel),
        head("trees", fit_forest, trees),
    )
