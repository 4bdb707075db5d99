"""Every method learns what it is meant to see. The data is generated, so the figures show no more than that."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import network_tables, threads
from in_memory import trial
from scipy import sparse

from fauxward.ml import explain
from fauxward.ml.evaluation.report import evaluate
from fauxward.ml.tasks import TASKS

c = pl.col
COMMENTS = TASKS["comments"]
IS_POST = c.parent_id.is_null()


def auc(trial, method):
    return trial.point(*trial.run(method)[1:])["auc"]


@pytest.fixture(scope="module")
def telling():
    """Under a false post, more replies dispute it; its own words tell too, and its author writes only false ones."""
    is_false = c.label == "fauxtography"
    table = threads(320).with_columns(
        author=pl.when(IS_POST).then(pl.format("{} {}", is_false, c.author.str.len_chars())).otherwise("author"),
        text=pl.when(IS_POST & is_false).then(c.text + " shocking! unbelievable!").otherwise("text"),
    )
    return trial("comments", table, ("time",))


@pytest.fixture(scope="module")
def random_labels():
    labels = pl.Series(np.random.default_rng(0).choice(["fake", "real"], 400))
    table = threads(400).with_columns(split=pl.when(c.id < "post-150").then(pl.lit("train")).otherwise(pl.lit("test")))
    return trial("comments", table, ("given",), labels)


@pytest.mark.parametrize("name", [name for name in COMMENTS.methods if name != "majority"])
def test_every_method_for_comments_learns_from_labels_and_from_nothing_else(name, telling, random_labels):
    assert auc(telling, COMMENTS.method(name)) > 0.7
    assert abs(auc(random_labels, COMMENTS.method(name)) - 0.5) < 0.11


def test_a_report_says_when_a_method_is_at_chance_or_behind(telling, random_labels):
    tfidf, majority = COMMENTS.method("tfidf"), COMMENTS.method("majority")
    assert [each["kind"] for each in evaluate(telling, [tfidf, majority])["findings"]] == ["beats_all"]
    at_chance, behind = evaluate(telling, [majority, tfidf])["findings"]
    assert (at_chance["kind"], behind["kind"], behind["figures"]["other"]) == ("at_chance", "behind", "tfidf")
    assert "does not beat chance" in evaluate(random_labels, [tfidf])["verdict"][0]


def test_majority_predicts_the_commonest_of_three_classes():
    labels = pl.Series(["false"] * 10 + ["true"] * 15 + ["unverified"] * 35)
    report = evaluate(trial("comments", threads(60), labels=labels), [COMMENTS.method("majority")])
    assert report["methods"]["majority"]["confusion"] == [[0, 0, 10], [0, 0, 15], [0, 0, 35]]


def test_an_ablation_leaves_nothing_behind_for_the_next_run(telling):
    tfidf = COMMENTS.method("tfidf")
    before, without, after = (telling.run(tfidf, group)[2] for group in (None, "words", None))
    assert np.ptp(without, axis=0).max() < 1e-6 < np.ptp(before, axis=0).max() and (before == after).all()


def test_cited_comments_move_the_score_more_than_random_ones(telling):
    (model,), data = telling.run(COMMENTS.method("fauxward"))[0], telling.data
    random, cited, chance = np.random.default_rng(0), 0, 0
    for row in np.flatnonzero(data.sizes > 30)[:4].tolist():
        why, ids = explain.explain(model, data, row), data.contributors(row)["id"]
        kept = [[True] * len(ids), ~ids.is_in([each["id"] for each in why["evidence"]])]
        kept += [random.permutation(len(ids)) >= 5 for _ in range(10)]
        moved = explain.odds(model, data, row, mask := sparse.csr_array(np.array(kept)))
        cited, chance = cited + abs(moved[1] - moved[0]), chance + np.abs(moved[2:] - moved[0]).mean()
        assert sum(group["share"] for group in why["feature_groups"].values()) == pytest.approx(1, abs=0.01)
    assert cited > 2 * chance
    among_the_others = replace(model, method=replace(model.method, depends_on="dataset"))
    np.testing.assert_allclose(explain.odds(among_the_others, data, row, mask), moved, atol=1e-3)


@pytest.mark.parametrize("name", ["ensemble", "label-propagation", "attributes", "cutdown", "majority"])
def test_methods_for_users_learn_if_they_see_the_graph(name):
    users = trial("users", labels=network_tables()["users"]["label"])
    users.folds = users.folds[:2]
    mcc = users.point(*users.run(TASKS["users"].method(name))[1:])["mcc"]
    assert mcc < 0.5 if name in ("attributes", "cutdown", "majority") else mcc > 0.6


@pytest.mark.parametrize(("task", "name"), [("sharers", "ensemble"), ("posts", "ensemble"), ("posts", "text")])
def test_methods_for_posts_in_the_graph(task, name):
    posts = trial(task, split=("group", "author"))
    posts.folds = posts.folds[:2]
    assert auc(posts, TASKS[task].method(name)) > 0.9
