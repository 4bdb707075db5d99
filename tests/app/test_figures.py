"""No figure flatters. The data is generated, so the figures only show what is counted."""

import numpy as np
import polars as pl
import pytest
import torch
from helpers import threads

from fauxward import InputError
from fauxward.core.rates import in_words, rate
from fauxward.ml.evaluation import holdout
from fauxward.ml.validation import metrics
from fauxward.workflows import trials
from fauxward.workflows.subjects import Request, subjects_of

c = pl.col
IS_POST = c.parent_id.is_null()


@pytest.mark.parametrize("how", ["mapped later", "mapped first", "imported"])
def test_the_column_of_the_label_is_no_feature(how, load, home, name, tmp_path):
    random = np.random.default_rng(0)
    users = pl.DataFrame(
        {"id": range(200), "followers": random.integers(0, 99, 200), "banned": random.integers(0, 2, 200)}
    )
    if how == "imported":
        load(users.write_csv())
        users.select("id", label="banned").write_csv(tmp_path / "labels.csv")
        home.import_labels(tmp_path / "labels.csv", name)
    else:
        for mapping in [{}, {"label": "banned"}][:: 1 if how == "mapped later" else -1]:
            load(users.write_csv(), map=mapping)
        load(f"id,label\n0,{1 - users['banned'][0]}\n")  # so that the column is no exact copy
    assert home.evaluate("users", name, method="attributes")["methods"]["attributes"]["macro_f1"] < 0.62
    assert home.graphs("users", name).x.shape == (200, 2) and "banned" in home.user("0", name)["properties"]


def test_one_class_is_no_test(load, home, name):
    test = (c.label == "genuine") & (c.id < "post-020")
    load(
        threads(60)
        .with_columns(split=pl.when(test).then(pl.lit("test")).otherwise(pl.lit("train")))
        .drop("group")
        .write_csv()
    )
    with pytest.raises(InputError, match="one class only"):
        home.evaluate("comments", name, method="majority", split="given")
    assert home.evaluate("comments", name, method="majority")["split"] != "given"
    same = np.zeros(9, int)
    assert metrics.point(same, same, np.eye(2)[same], np.array([True, False]))["macro_f1"] is None


def test_a_thresholds_errors_are_counted_on_the_test_rows(demo):
    card = demo.models("demo")
    (caught, missed), (alarms, passed) = card["evaluation"]["methods"]["fauxward"]["confusion"]
    found = [(each["count"], each["of"]) for each in card["errors"].values()]
    assert found == [(caught, caught + missed), (alarms, alarms + passed), (alarms, alarms + caught)]
    assert in_words(rate(1, 7)) == "1 of 7 (too few to give a rate)"
    assert in_words(rate(10, 40)) == "10 of 40 (25%; 95% interval 14% to 40%)"


def test_a_new_version_must_beat_the_one_in_use(load, home, name):
    table, is_early = threads(240), c.id < "post-030"
    wrong = c.label.replace({"genuine": "fauxtography", "fauxtography": "genuine"})
    load(table.with_columns(label=pl.when(is_early).then(wrong)).write_csv())
    home.train("comments", name, name, method="tfidf")
    assert "too few new labels" in home.retrain(name)["reason"]
    load(table.write_csv())
    assert home.train("comments", name, name, method="majority", evaluate=False, promote=False)["in_use"] == 1
    trained = home.train("comments", name, name, method="tfidf")
    assert (trained["version"], trained["promoted"]) == (3, True) and "held-out labels" in trained["reason"]
    again = home.retrain(f"{name}@2")
    assert (list(again["models"]), again["promoted"], again["in_use"]) == ([f"{name}@3", f"{name}@4"], False, 3)
    assert home.models(f"{name}@4")["method"] == "majority"


def test_what_judges_a_new_version_is_new_whole_and_not_marked_test(load, home, name):
    twin = pl.format("twin{} again{}", *[c.id.str.slice(5, 2)] * 2)  # ten posts in a row say the same
    table = threads(300).with_columns(
        text=pl.when(IS_POST, c.id.is_between(pl.lit("post-030"), pl.lit("post-099"))).then(twin).otherwise("text"),
        split=pl.when(IS_POST, c.id >= "post-280").then(pl.lit("test")),
    )
    load(table.write_csv())
    trial = trials.trial(home, Request("comments", name))
    posts, learnt = trial.data.table, np.flatnonzero(trial.y[:35] >= 0)
    held = holdout.hold_out(trial, learnt)
    new = np.setdiff1d(held.train, np.arange(40))
    assert held.by == "event" and not set(posts["event"][held.test]) & set(posts["event"][new])
    assert not set(posts["text"][held.test]) & set(posts["text"][np.union1d(held.train, learnt)])
    assert max(*held.test, *held.train) < 280
    assert holdout.hold_out(trial, learnt).test.tolist() == held.test.tolist()
    assert set(holdout.hold_out(trial, held.train).train) & set(held.test)


def test_a_few_follows_take_no_edge_away(load, home, name):
    def edges():
        seen = subjects_of(home, Request("users", name)).graph.follows.nnz
        return seen, home.graphs("users", name).num_edges

    load(threads(20).write_csv())
    before = edges()[0]
    load("source,target\nx,y\n")
    assert edges() == (before + 1, before + 1) and before > 300
    load("source,target\n" + "".join(f"x,y{n}\n" for n in range(1000)))
    assert edges() == (before + 1001, 1001)


def test_a_post_in_an_unknown_language_has_too_little_evidence(load, home, name):
    texts = [f"the {('council said that it is', 'truth is that they hide')[n % 2]} so" for n in range(30)]
    load(
        "id,text,label\n"
        + "".join(f"p{n},{text},{n % 2}\n" for n, text in enumerate(texts))
        + "q,el puente está cerrado para siempre,\n"
    )
    home.train("posts", name, name, method="text", encoder="lsa", evaluate=False)
    assert home.score(name, name)["too_little_evidence"] == 1
    assert "language" in home.post("q", name)["score"]["caveat"]


def test_the_feature_store_updates_rows_in_place(network):
    features = network.stores("network")[0]
    before = features.get_tensor(None, "x", None).clone()
    assert features.update_tensor(torch.ones(2, before.size(1)), None, "x", torch.tensor([0, 1]))
    after = features.get_tensor(None, "x", None)
    assert after[:2].eq(1).all() and after[2:].equal(before[2:])
    assert network.stores("network")[0].get_tensor(None, "x", None).equal(before)
