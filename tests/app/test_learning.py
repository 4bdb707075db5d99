"""Methods, evaluation, scores and explanations. The data is generated, so the figures only show that things learn."""

import json
import os

import numpy as np
import polars as pl
import pytest
import torch
from helpers import THREAD, cli, cli_json, rows

from fauxward import InputError
from fauxward import demo as generator
from fauxward.core.files import remove
from fauxward.ml import pretrained

c = pl.col


def scores(home, model, dataset, folder, **options):
    home.score(model, dataset, output=folder / "scores.parquet", **options)
    return pl.read_parquet(folder / "scores.parquet").sort("id")


def test_a_report_with_its_curve_ablations_and_page(demo, load, name, tmp_path):
    report = demo.evaluate("comments", "demo", method="tfidf", split="time", early=True, output=tmp_path / "a.html")
    assert (report["protocol"], report["folds"]) == ("latest 20%", 1)
    assert list(report["early"]) == ["1h", "3h", "6h", "12h", "1d", "2d", "5d"]
    assert report["early"]["1h"]["auc"] < report["early"]["5d"]["auc"]
    assert "Calibration" in (page := (tmp_path / "a.html").read_text(encoding="utf-8")) and "<script src" not in page
    ablated = demo.evaluate("comments", "demo", method="tfidf", ablations=True)
    assert (ablated["protocol"], ablated["folds"], ablated["ablations"]["words"]["mcc"]) == ("unseen event", 4, 0)
    at_random = demo.evaluate("comments", "demo", method="majority", split="random")
    assert ablated["near_duplicates"] == 0 == at_random["near_duplicates"]  # it is analysed, so claims stay whole
    load(generator.threads().write_csv())
    assert demo.evaluate("comments", name, method="majority", split="random")["near_duplicates"] > 0


@pytest.mark.parametrize("how", [("--method", "fauxward"), ("--without-post",)])
def test_a_saved_model_is_blind_to_the_post_and_to_other_threads(how, demo, load, name, tmp_path):
    load(generator.threads(60).write_csv(), dataset=(model := f"{name}-blind"))
    cli_json(demo, "train", "comments", "-d", model, "--name", model, "--encoder", "lsa", "--no-evaluate", *how)
    whole = scores(demo, model, model, tmp_path).head(5)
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
    assert found[1:] == [(False, "no comments"), (False, "the comments' language is unlike the training data")]
    latest = "MATCH (p:Post {dataset: $d, id: 'p2'})-[s:SCORED]->(r:ScoreRun) RETURN s.caveat, r.model, r.version"
    assert rows(demo, latest, d=name) == [("no comments", "demo-ensemble", 1)]


def test_among_very_many_comments_the_telling_ones_are_found(demo, load, name):
    texts = ["Wow."] * 3000
    texts[77], texts[2900] = "This is fake, the shadows are all wrong.", "I was there, it was just like this."
    load("id,parent_id,text\np,,x\n" + "".join(f'c{n},p,"{text}"\n' for n, text in enumerate(texts)))
    why = demo.explain("demo-ensemble", "p", name)
    assert {why[side][0]["id"] for side in ("evidence", "counter_evidence")} == {"c77", "c2900"}


def test_pretrained_encoders_their_cache_and_the_error_without_one(demo, load, name, tmp_path, monkeypatch):
    from fauxward.ml.text import encoders, transformer

    monkeypatch.setattr(encoders, "COMMON_TOKENS", 100)
    encoded, run = [], transformer.Transformer._run
    monkeypatch.setattr(
        transformer.Transformer, "_run", lambda self, texts, advance: encoded.extend(texts) or run(self, texts, advance)
    )
    load(generator.threads(60).write_csv())
    assert (
        demo.train("comments", name, "accurate", evaluate=False, with_post=True)["encoder"] == pretrained.ENGLISH.name
    )
    demo.train("comments", name, "fast", evaluate=False, encoder="fast")
    demo.score("accurate", name)
    load("id,parent_id,text\nnew,post-000,Words that nobody wrote before\n")
    encoded.clear()
    fast, accurate = (scores(demo, model, name, tmp_path)["concern"] for model in ("fast", "accurate"))
    assert len(encoded) == 1 and np.corrcoef(fast, accurate)[0, 1] > 0.7
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    assert cli(demo, "score", "fast", "-d", name, env=offline).returncode == 0
    assert "lsa" in cli(demo, "train", "comments", "-d", name, "--name", "x", env=offline).stderr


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
