"""Methods, evaluation, scores and explanations. The data is generated, so the figures only show that things learn."""

import json
import os
import random as dice

import numpy as np
import polars as pl
import pytest
import torch
from helpers import THREAD, cli, cli_json, rows
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as reference
from sklearn.ensemble import HistGradientBoostingClassifier
from textblob import TextBlob
from torch_geometric.nn import dense_diff_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

from fauxward import InputError, learning, problems
from fauxward import demo as generator
from fauxward.core.files import remove
from fauxward.ml import heads, metrics
from fauxward.ml.diffpool import BLOCK, sparse_diff_pool
from fauxward.ml.explain import odds
from fauxward.ml.graphs import GraphSet, with_loops
from fauxward.ml.method import Lesson
from fauxward.ml.polarity import polarity
from fauxward.ml.splits import Split

c = pl.col


def scores(home, model, dataset, folder, **options):
    home.score(model, dataset, output=folder / "scores.parquet", **options)
    return pl.read_parquet(folder / "scores.parquet").sort("id")


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(0, 99))
def test_sparse_pooling_equals_pygs_dense_pooling(sizes, seed):
    random, starts = np.random.default_rng(seed), np.cumsum([0, *sizes])
    children = np.setdiff1d(np.arange(starts[-1]), starts)
    parents = random.integers(starts[np.searchsorted(starts, children) - 1], children)
    features = random.standard_normal((starts[-1], 7), np.float32)
    graphs, order = (
        GraphSet(starts, with_loops(children, parents, starts[-1]), features),
        random.permutation(len(sizes)),
    )
    plain, filled = graphs.batch(order), graphs.batch(order, block=BLOCK)
    x, logits = plain.x[:, :4].requires_grad_(), plain.x[:, 4:].requires_grad_()
    edges = plain.adj_t.to_sparse_coo().coalesce()
    (dense_x, mask), dense_logits = to_dense_batch(x, plain.batch), to_dense_batch(logits, plain.batch)[0]
    adjacency = to_dense_adj(edges.indices(), plain.batch, edges.values())
    theirs = dense_diff_pool(dense_x, adjacency, dense_logits, mask)[:2]
    real = filled.adj_t.crow_indices().diff().nonzero().ravel()
    spread = (
        torch.full((len(filled.x), rows.size(1)), fill).index_copy(0, real, rows)
        for rows, fill in ((x, 0.0), (logits, 1.0))
    )
    ours = sparse_diff_pool(next(spread), filled.adj_t, next(spread), filled.batch)
    gradients = [torch.autograd.grad(sum(part.square().sum() for part in each), (x, logits)) for each in (ours, theirs)]
    torch.testing.assert_close((ours, gradients[0]), (theirs, gradients[1]), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("gaps", [[""], [" "], [" ", " ", "", "\n\n", "\xa0"]])
def test_polarity_is_textblobs(gaps):
    words = """good Bad! not never very really isn't 好 :) : ( ) (!) ! XD x-d D <3 well-off GREAT. ♥ 4 wouldn't've a is
    table fox Chair, etc. @name #sad http://t.co/xD " ' 118""".split()
    draw = dice.Random(0)
    texts = ["".join(word + draw.choice(gaps) for word in draw.choices(words, k=n % 9)) for n in range(2000)]
    assert polarity(pl.Series(texts)) == pytest.approx([TextBlob(text).sentiment.polarity for text in texts], abs=1e-6)


@given(st.integers(2, 4), st.integers(0, 99))
def test_figures_are_scikit_learns(classes, seed):
    random = np.random.default_rng(seed)
    y, said, p = np.arange(40) % classes, random.integers(0, classes, 40), random.dirichlet(np.ones(classes), 40)
    found = metrics.point(y, said, p, np.arange(classes) == 0)
    auc = reference.roc_auc_score(y, p if classes > 2 else p[:, 1], multi_class="ovr")
    expected = reference.f1_score(y, said, average="macro"), reference.matthews_corrcoef(y, said), auc
    assert (found["macro_f1"], found["mcc"], found["auc"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_saved_trees_predict_as_scikit_learns(classes, monkeypatch):
    fitted, fit = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda *arguments: fitted.append(fit(*arguments)) or fitted[0]
    )
    x = np.random.default_rng(0).standard_normal((300, 5))
    y, everyone = x[:, :classes].argmax(axis=1), np.arange(300)
    ours = heads.trees(heads.fit_trees(x, Lesson(y, everyone, everyone, classes, 0, everyone), max_iter=10), x)
    theirs = fitted[0].decision_function(x) - fitted[0]._baseline_prediction[0]
    np.testing.assert_allclose(ours if classes > 2 else 2 * ours[:, 1], theirs, atol=1e-5)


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


def test_majority_predicts_the_commonest_of_three_classes(load, home, name):
    table = generator.threads(60)
    label = pl.when(c.id < "post-010").then(pl.lit("false")).when(c.id < "post-025").then(pl.lit("true"))
    load(
        table.with_columns(label=pl.when(c.parent_id.is_null()).then(label.otherwise(pl.lit("unverified")))).write_csv()
    )
    found = home.evaluate("comments", name, method="majority", split="random")["methods"]["majority"]
    assert found["confusion"] == [[0, 0, 10], [0, 0, 15], [0, 0, 35]]


def test_under_a_time_split_the_later_rows_calibrate():
    table, y = pl.DataFrame({"created_at": np.arange(1000)}), np.arange(1000) % 2
    assert Split("time").judged(table, y, np.arange(1000)).tolist() == [False] * 400 + [True] * 600
    assert Split("time").judged(table, (np.arange(1000) < 100).astype(int), np.arange(1000)).all()  # or a class is lost


def test_every_method_for_comments_and_the_report(demo, tmp_path):
    report = demo.evaluate(
        "comments", "demo", method="all", split="time", encoder="lsa", early=True, output=tmp_path / "a.html"
    )
    assert (report["protocol"], report["folds"]) == ("latest 20%", 1)
    assert min(report["methods"][name]["auc"] for name in ("ensemble", "fauxward", "tfidf", "fauxbuster")) > 0.75
    assert report["methods"]["majority"]["mcc"] == 0 and len(report["methods"]) == 9
    assert list(report["early"]) == ["1h", "3h", "6h", "12h", "1d", "2d", "5d"]
    assert "Calibration" in (page := (tmp_path / "a.html").read_text(encoding="utf-8")) and "<script src" not in page
    ablated = demo.evaluate("comments", "demo", method="tfidf", ablations=True)
    assert (ablated["protocol"], ablated["folds"], ablated["ablations"]["words"]["mcc"]) == ("unseen event", 4, 0)
    assert (
        ablated["near_duplicates"]
        == 0
        < demo.evaluate("comments", "demo", method="majority", split="random")["near_duplicates"]
    )


def test_random_labels_give_chance_and_the_report_says_so(load, home, name):
    table = generator.threads(400)
    labels = pl.Series(np.random.default_rng(0).choice(["fake", "real"], table.height))
    load(
        table.with_columns(
            label=pl.when(c.parent_id.is_null()).then(labels),
            split=pl.when(c.id < "post-150").then(pl.lit("train")).otherwise(pl.lit("test")),
        ).write_csv()
    )
    report = home.evaluate("comments", name, method="ensemble,fauxward,truth-discovery", encoder="lsa", split="given")
    assert all(abs(each["auc"] - 0.5) < 0.11 for each in report["methods"].values())
    assert "does not beat chance" in report["verdict"][0]


@pytest.mark.parametrize("model", ["demo", "demo-ensemble"])
def test_a_saved_model_is_blind_to_the_post_and_to_other_threads(model, demo, load, name, tmp_path):
    whole = scores(demo, model, "demo", tmp_path).head(5)
    table = generator.threads().filter(c.id.str.slice(0, 8).is_in(whole["id"].implode())).reverse()
    load(
        table.with_columns(
            text=pl.when(c.parent_id.is_null()).then(pl.lit("fake fake fake")).otherwise("text")
        ).write_csv()
    )
    assert cli_json(demo, "score", model, "-d", name, "--output", tmp_path / "a.csv")["scored"] == 5  # another process
    again = pl.read_csv(tmp_path / "a.csv")
    assert again.columns[:4] == ["id", "predicted", "p_fauxtography", "p_genuine"]
    np.testing.assert_allclose(again["p_genuine"], whole["p_genuine"], atol=1e-4)


def test_training_is_seeded_and_versions_never_change(demo, tmp_path):
    for _ in range(2):
        card = demo.train("comments", "demo", "seeded", method="fauxward", evaluate=False, precision=0.9)
    first, second = (scores(demo, f"seeded@{version}", "demo", tmp_path) for version in (1, 2))
    np.testing.assert_allclose(first["concern"], second["concern"], atol=1e-5)
    assert (first["predicted"] == "fauxtography").equals(first["concern"] >= card["threshold"], check_names=False)
    assert demo.models("seeded@1", promote=True)["in_use"] == 1
    (path := demo.path / "models/seeded/2/card.json").write_text(json.dumps(card | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        demo.score("seeded@2", "demo")
    path.write_text(json.dumps(card))


@pytest.mark.parametrize("moment", ["1h", "3", "2024-03-09T00:00"])
def test_later_rows_leave_an_earlier_score_unchanged(moment, demo, load, name, tmp_path):
    table = generator.threads(1).with_columns(thread_id=pl.lit("post-000")).sort("created_at")
    table = table.with_columns(c.created_at - c.created_at.min() + pl.datetime(2024, 3, 8, 23, time_zone="UTC"))
    known = table.head(4) if moment == "3" else table.filter(c.created_at <= c.created_at.min().dt.offset_by("1h"))
    assert 1 < known.height < table.height
    found = []
    for part in (known, table.with_columns(c.likes + 50)):
        load(part.write_csv())
        found.append(
            [scores(demo, model, name, tmp_path, as_of=moment)["concern"][0] for model in ("demo", "demo-ensemble")]
        )
    assert found[0] == pytest.approx(found[1], abs=1e-6)


def test_too_little_evidence_has_its_reason(demo, load, name, tmp_path):
    load(THREAD + "p3,,p3,d,,x,,\nc3,p3,p3,e,,这张照片是假的大家不要相信,,\n")
    found = scores(demo, "demo-ensemble", name, tmp_path).select(c.predicted.is_null(), "too_little_evidence").rows()
    assert found[1:] == [(True, "no comments"), (False, "the comments' language is unlike the training data")]
    latest = "MATCH (p:Post {dataset: $d, id: 'p2'})-[s:SCORED]->(r:ScoreRun) RETURN s.caveat, r.model, r.version"
    assert rows(demo, latest, d=name) == [("no comments", "demo-ensemble", 1)]


def test_cited_comments_move_the_score_more_than_random_ones(demo):
    model, data = (
        learning.load(demo, demo.store.card("demo-ensemble")),
        problems.subjects(demo, problems.Request("comments", "demo")),
    )
    random, cited, chance = np.random.default_rng(0), 0, 0
    for row in np.flatnonzero(data.sizes > 30)[:4].tolist():
        why, ids = demo.explain("demo-ensemble", data.table["id"][row], "demo"), data.contributors(row)["id"]
        kept = np.array(
            [
                [True] * len(ids),
                ~ids.is_in([each["id"] for each in why["evidence"]]),
                *(random.permutation(len(ids)) >= 5 for _ in range(10)),
            ]
        )
        moved = odds(model, data.variants(row, sparse.csr_array(kept)), np.arange(12))
        cited, chance = cited + abs(moved[1] - moved[0]), chance + np.abs(moved[2:] - moved[0]).mean()
        assert sum(group["share"] for group in why["feature_groups"].values()) == pytest.approx(1, abs=0.01)
    assert cited > 2 * chance


def test_among_very_many_comments_the_telling_ones_are_found(demo, load, name):
    texts = ["Wow."] * 3000
    texts[77], texts[2900] = "This is fake, the shadows are all wrong.", "I was there, it was just like this."
    load("id,parent_id,text\np,,x\n" + "".join(f'c{n},p,"{text}"\n' for n, text in enumerate(texts)))
    why = demo.explain("demo-ensemble", "p", name)
    assert {why[side][0]["id"] for side in ("evidence", "counter_evidence")} == {"c77", "c2900"}


def test_pretrained_encoders_their_cache_and_the_error_without_one(demo, load, name, tmp_path, monkeypatch):
    from fauxward.ml import encoders, transformer

    monkeypatch.setattr(encoders, "COMMON_TOKENS", 100)
    encoded, run = [], transformer.Transformer._run
    monkeypatch.setattr(
        transformer.Transformer, "_run", lambda self, texts, advance: encoded.extend(texts) or run(self, texts, advance)
    )
    load(generator.threads(60).write_csv())
    assert demo.train("comments", name, "accurate", evaluate=False, with_post=True)["encoder"] == encoders.ENGLISH
    demo.train("comments", name, "fast", evaluate=False, encoder="fast")
    demo.score("accurate", name)
    load("id,parent_id,text\nnew,post-000,Words that nobody wrote before\n")
    encoded.clear()
    fast, accurate = (scores(demo, model, name, tmp_path)["concern"] for model in ("fast", "accurate"))
    assert len(encoded) == 1 and np.corrcoef(fast, accurate)[0, 1] > 0.7
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    assert cli(demo, "score", "fast", "-d", name, env=offline).returncode == 0
    assert "--encoder lsa" in cli(demo, "train", "comments", "-d", name, "--name", "x", env=offline).stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize(("task", "dataset"), [("comments", "demo"), ("users", "network")])
def test_a_gpu_agrees_with_the_cpu(task, dataset, demo, network, name, tmp_path):
    demo.train(task, dataset, name, evaluate=False)
    there = scores(demo, name, dataset, tmp_path)["concern"]
    remove(demo.folder("cache"))
    cli_json(
        demo, "score", name, "-d", dataset, "-o", tmp_path / "a.csv", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )
    np.testing.assert_allclose(there, pl.read_csv(tmp_path / "a.csv").sort("id")["concern"], atol=0.02)


def test_too_few_labels(load, home, name):
    load(THREAD)
    with pytest.raises(InputError, match="at least two classes"):
        home.train("comments", name, name, method="tfidf")
    load("id,parent_id,text\nc5,p2,lovely\n")
    assert home.train("comments", name, name, encoder="lsa")["evaluation"] is None
    assert home.score(name, name)["scored"] == 2
