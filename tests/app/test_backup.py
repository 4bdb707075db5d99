"""Backups, and the stored workspace that every later version must open."""

import json
import zipfile

import polars as pl
import pytest
from helpers import ROOT, THREAD, cli, cli_json, graph_of, rows

from fauxward import InputError, Workspace

FIXTURES = ROOT / "tests/fixtures"
BY_HAND = """MATCH (p:Post {dataset: 'mine', id: 'p1'})
SET p:Pinned, p.due = date('2024-05-01'), p.where = point({latitude: 1, longitude: 2}), p.wait = duration('P1M2DT3S'),
    p.times = [datetime('2024-05-01T10:00[Europe/Paris]')], p.odd = 1.0 / 0
CREATE (p)-[:`IN CASE` {since: localdatetime('2024-01-01T10:00')}]->(:Case {title: 'ours'})"""


def test_format_1_opens_whole_and_a_backup_carries_everything(fresh, home, tmp_path):
    cli_json(fresh, "db", "restore", FIXTURES / "format-1.zip")
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    assert fresh.stats("stored") == expected["stats"]
    assert [(each["class"], each["by"]) for each in fresh.post("post-000", "stored")["labels"]] == [
        tuple(each) for each in expected["labels"]
    ]
    assert [run["status"] for run in fresh.jobs_list()["jobs"][0]["runs"]] == ["ok"]
    assert len(fresh.last_runs("stored") + fresh.last_runs("accounts")) == len(expected["scores"])
    marked = "MATCH (r:ScoreRun {dataset: 'stored', in_use: true}) RETURN r.model"
    assert (fresh.queue("stored")["run"]["model"],) in rows(fresh, marked)
    for model, (dataset, scores) in expected["scores"].items():
        fresh.score(model, dataset, output=tmp_path / "a.csv")
        assert pl.read_csv(tmp_path / "a.csv").sort("id")["concern"].head(5).to_list() == pytest.approx(
            scores, abs=2e-3
        )

    (tmp_path / "a.csv").write_text(THREAD)
    fresh.ingest(tmp_path / "a.csv", "mine")
    fresh.query(BY_HAND, write=True)
    fresh.query("CREATE (:Unrelated)", write=True)
    assert rows(fresh, "MATCH (s:FauxwardStore) RETURN s.format") == [(3,)]
    before = graph_of(fresh, "mine"), graph_of(fresh, "stored"), fresh.post("post-000", "stored")["scores"]
    visitor = Workspace(tmp_path / "visitor", address=fresh.address())  # to it, the server is someone else's
    visitor.db_backup(tmp_path / "b.zip")
    fresh.label("p2", "fake", "mine")
    assert "--overwrite" in cli(fresh, "db", "restore", tmp_path / "b.zip").stderr
    visitor.db_restore(tmp_path / "b.zip", overwrite=True)
    assert (graph_of(fresh, "mine"), graph_of(fresh, "stored"), fresh.post("post-000", "stored")["scores"]) == before
    attached = (
        "MATCH (:Pinned)-[r:`IN CASE`]->(c:Case) RETURN r.since.hour, c.title, COUNT { "
        "(:Unrelated) }, COUNT { (:Case) }"
    )
    assert rows(fresh, attached) == [(10, "ours", 1, 1)]
    fresh.db_backup(tmp_path / "c.zip")
    forgotten = fresh.forget("stored", post="post-001")
    assert set(forgotten["backups"]) == {str(FIXTURES / "format-1.zip"), str(tmp_path / "c.zip")}
    assert "comments@1" in forgotten["models"]


def test_a_damaged_or_newer_backup_is_refused_before_anything_changes(fresh, tmp_path):
    (tmp_path / "cut.zip").write_bytes((FIXTURES / "format-1.zip").read_bytes()[:-100])
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as book:
        book.writestr("manifest.json", json.dumps({"format": 99, "graph_format": 1}))
    for file, message in (("cut.zip", "not a whole"), ("new.zip", "newer format")):
        with pytest.raises(InputError, match=message):
            fresh.db_restore(tmp_path / file, overwrite=True)
    assert not fresh.local.exists
