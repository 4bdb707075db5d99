"""Splits and figures."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from fauxward.ml.validation import metrics
from fauxward.ml.validation.splits import Split


@given(st.integers(2, 4), st.integers(0, 99))
def test_figures_are_scikit_learns(classes, seed):
    random = np.random.default_rng(seed)
    y, y_pred, p = np.arange(40) % classes, random.integers(0, classes, 40), random.dirichlet(np.ones(classes), 40)
    found = metrics.point(y, y_pred, p, np.arange(classes) == 0)
    auc = reference.roc_auc_score(y, p if classes > 2 else p[:, 1], multi_class="ovr")
    expected = reference.f1_score(y, y_pred, average="macro"), reference.matthews_corrcoef(y, y_pred), auc
    assert (found["macro_f1"], found["mcc"], found["auc"]) == pytest.approx(expected, abs=1e-4)


@given(st.integers(3, 30), st.integers(0, 99))
def test_no_group_straddles_a_split(groups, seed):
    table, y = pl.DataFrame({"story": (np.arange(120) // 2 % groups).astype(str)}), np.arange(120) % 2
    split = Split("group", "story")
    folds = split.folds(table, y, seed)
    assert len(folds) == (groups if groups <= 10 else 5)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(120))
    for fold in folds:
        assert not set(table["story"][fold.train]) & set(table["story"][fold.test])
        assert all(
            set(train) | set(val) == set(fold.train) for train, val in split.validation(table, y, fold.train, 3, seed)
        )


def test_under_a_time_split_the_later_rows_calibrate():
    table, y = pl.DataFrame({"created_at": np.arange(1000)}), np.arange(1000) % 2
    assert Split("time").calibrating(table, y, np.arange(1000)).tolist() == [False] * 400 + [True] * 600
    assert (
        Split("time").calibrating(table, (np.arange(1000) < 100).astype(int), np.arange(1000)).all()
    )  # or a class is lost


@pytest.mark.parametrize(("size", "lowest"), [(6, (0.3, 0.8)), (600, (0.98, 1))])
def test_all_right_is_no_certainty(size, lowest):
    y = np.arange(size) % 2
    found = metrics.figures(
        *metrics.with_prior(y, y, np.eye(2)[y]), np.array([True, False]), metrics.resamples(size, 2)
    )
    for name in ("macro_f1", "auc", "accuracy"):
        assert found[name][0] == 1 and lowest[0] < metrics.interval(found[name][1:])[0] < lowest[1]
