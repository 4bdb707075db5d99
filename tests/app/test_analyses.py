"""The life of an analysis: a version, known inputs, only what changed, and people's corrections."""

from dataclasses import replace

import polars as pl
import pytest
from helpers import THREAD, cli_json, rows

from fauxward import InputError
from fauxward.graphdb import runs
from fauxward.ml.analysis import ANALYSES
from fauxward.ml.analysis.analysis import Analysis

FOUND = "MATCH (n {dataset: $d})-[f:FOUND]->(:AnalysisRun {analysis: $a}) RETURN n.id, f[$field] ORDER BY n.id"
REPLY = "id,parent_id,text\nc9,p2,This is a hoax\n"


def found(home, dataset, analysis="priority", field="priority"):
    return rows(home, FOUND, d=dataset, a=analysis, field=field)


def analysed(home, dataset, analysis="priority"):
    return home.analyse(dataset)["analysed"][analysis]


def test_only_what_changed_is_done_anew_and_cypher_agrees_with_the_queue(load, home, name, monkeypatch):
    load(THREAD)
    assert cli_json(home, "analyse", "-d", name)["analysed"]["priority"] == 2
    home.label("p1", "real", name)
    assert analysed(home, name) == 0
    load(REPLY)
    assert [analysed(home, name, "stance"), analysed(home, name)] == [1, 0]
    assert found(home, name) == home.overview(name).select("id", "priority").rows()
    home.query("MATCH (c:Comment {dataset: $d, id: 'c9'}) SET c.text = 'Lovely'", {"d": name}, write=True)
    assert analysed(home, name, "stance") == 1
    monkeypatch.setitem(ANALYSES, "priority", replace(ANALYSES["priority"], version=2))
    assert [analysed(home, name), analysed(home, name)] == [2, 0]
    assert found(home, name) == home.overview(name).select("id", "priority").rows()
    versions = "MATCH (r:AnalysisRun|PendingAnalysisRun {dataset: $d, analysis: 'priority'}) RETURN r.version"
    assert rows(home, versions, d=name) == [(2,)]


def test_an_analysis_of_the_whole_dataset_with_a_name_of_its_own_outdates_nothing(load, home, name, monkeypatch):
    def count(tables, ids):
        users = tables.network(interactions=True).users
        return users.select("id", "node", never_seen_before=pl.len().cast(pl.Int64))

    columns = pl.Schema({"never_seen_before": pl.Int64})
    monkeypatch.setitem(ANALYSES, "peers", Analysis("peers", 1, "user", "dataset", columns, count))
    load(THREAD)
    stamp = home.db.stamp(name)
    assert [analysed(home, name, "peers"), analysed(home, name, "peers")] == [3, 0] and home.db.stamp(name) == stamp
    load("source,target\ndee,ann\n")
    done = {key: count for key, count in home.analyse(name)["analysed"].items() if count}
    assert done.keys() == {"peers", "clusters"} and done["peers"] == 4
    assert found(home, name, "peers", "never_seen_before") == [(id, 4) for id in ("ann", "bob", "cy", "dee")]


def test_a_run_that_is_cut_short_shows_nothing(load, home, name, monkeypatch):
    def cut_short(work, batches):
        yield work(next(batches))
        raise KeyboardInterrupt

    load(THREAD)
    home.analyse(name)
    before = found(home, name)
    load(REPLY + "c10,p1,Lies\n")
    for starter in home.store.starters():  # so that the first run to be written is the priority's
        home.score(starter, name)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runs, "BATCH", 1)
        patch.setattr(runs, "ahead", cut_short)
        home.analyse(name)
    pending = "MATCH (r:PendingAnalysisRun {dataset: $d}) RETURN COUNT { (r)<--() }"
    assert (found(home, name), rows(home, pending, d=name)) == (before, [(1,)])
    assert analysed(home, name) == 2 and found(home, name) != before and rows(home, pending, d=name) == []


def test_a_correction_outlasts_every_run_until_it_is_taken_back(load, home, name):
    def everywhere():
        queue = {item["id"]: item["priority"] for item in home.queue(name, state="all")["items"]}
        return {dict(found(home, name))["p2"], queue["p2"], home.post("p2", name)["post"]["priority"]}

    load(THREAD)
    home.analyse(name)
    assert max(everywhere()) < 15
    home.correct("priority", "p2", name, {"priority": 99}, by="ann")
    assert everywhere() == {99} and home.queue(name, state="all")["items"][0]["id"] == "p2"
    load(REPLY)
    assert analysed(home, name, "stance") == 1 and everywhere() == {99}
    home.correct("priority", "p2", name, {"priority": None})
    (own,) = everywhere()
    assert 15 < own < 99
    for values, message in (
        ({"urgency": 1}, "Choose from: priority, reasons"),
        ({"priority": "high"}, "'high' is not"),
    ):
        with pytest.raises(InputError, match=message):
            home.correct("priority", "p2", name, values)


def test_a_reason_names_the_records_that_it_rests_on(load, home, name):
    load(THREAD)
    reasons = home.post("p1", name)["reasons"]
    assert [(each["kind"], each["figures"], each["ids"]) for each in reasons] == [
        ("disputes", {"count": 1}, ["c1"]),
        ("edited", {"count": 1}, ["c1"]),
        ("reach", {"count": 1202}, ["p1"]),
    ]
    (act,) = home.user("bob", name)["reasons"]
    assert (act["ids"], act["text"]) == (["p1"], "replied to 1 post; 1 of the 1 reviewed were judged fake")
