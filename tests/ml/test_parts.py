"""Feature blocks, trees and the registry of tasks."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from fauxward.ml.estimators import trees
from fauxward.ml.features.block import Features, block
from fauxward.ml.state import HoldsFeatures, TrainingSplit
from fauxward.ml.tasks import TASKS


def test_a_block_is_computed_again_exactly_when_something_that_it_read_is_another():
    calls = []

    @block("inner group", fit=lambda features, split: {"seed": split.seed})
    def inner(features):
        calls.append("inner")
        return np.full(2, features.state(inner)["seed"])

    @block()
    def outer(features):
        calls.append("outer")
        return inner(features) + 1

    data = HoldsFeatures()
    three, five = (Features(data).fit([inner], TrainingSplit.whole(np.zeros(2, int), 2, seed)) for seed in (3, 5))
    views = three, three, Features(data, three.fitted, "other group"), Features(data, three.fitted, "inner group"), five
    assert [outer(view)[0] for view in views] == [4, 4, 4, 1, 6]
    assert calls == ["outer", "inner", "outer", "outer", "inner"]


@pytest.mark.parametrize("classes", [2, 3])
def test_saved_trees_predict_as_scikit_learns(classes, monkeypatch):
    fitted, fit = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda *arguments: fitted.append(fit(*arguments)) or fitted[0]
    )
    x = np.random.default_rng(0).standard_normal((600, 5), np.float32)
    y = x[:300, :classes].argmax(axis=1)
    logits = trees.logits(trees.fit_boosted(x[:300], TrainingSplit.whole(y, classes), max_iter=10), x)
    np.testing.assert_allclose(np.exp(logits) * np.bincount(y) / 300, fitted[0].predict_proba(x), atol=1e-5)


def test_every_listed_method_exists_under_its_name_and_the_list_needs_no_torch():
    for task in TASKS.values():
        assert [task.method(name).name for name in task.methods] == list(task.methods)
        assert set(task.compared) <= set(task.methods)
    script = "import sys, fauxward.workspace, fauxward.workflows.scoring; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
