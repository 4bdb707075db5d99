"""What was erased stays erased, and nothing else goes with it."""

import json
import os
import sys
import time

import pytest
from helpers import THREAD, declare, graph_of, rows

from fauxward import DatabaseError, Workspace
from fauxward.jobs.history import LATEST_RUNS, History
from fauxward.runtime import background, retention


def test_no_other_file_brings_the_erased_back(load, home, name, tmp_path):
    load(THREAD + "c3,c2,p1,cy,,deep,,\nc4,p2,p2,bob,,about the sun,,\n")
    home.forget(name, user="bob")
    home.forget(name, post="p1")
    for number, row in enumerate(
        ("c4,p2,[deleted],about the sun", "c3,c2,cy,deep", "c5,c3,cy,deeper", "c6,c5,cy,deepest")
    ):
        assert load(f"id,parent_id,author,text\n{row}\n", f"{number}.csv")["skipped_reasons"] == {"erased": 1}
    load("id,parent_id,author,text\nc7,c4,cy,an answer\nc8,gone,cy,an orphan\n")
    assert not any(word in str(graph_of(home, name)) for word in ("the sun", "deep", "bob"))
    home.export(name, tmp_path / "missing.txt")
    assert (tmp_path / "missing.txt").read_text() == "gone\n"


def test_a_restore_keeps_erasures_backups_and_sent_alerts(fresh, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        THREAD + "c3,p2,p2,dee,,lovely,,\np3,,p3,eve,,Third,,\nc4,p3,p3,ann,,hm,,\n"
    )
    fresh.ingest(path, "mine")
    fresh.write_scores("own", "mine", "comments", ["p1", "p2", "p3"], [[1, 0]] * 3, ["fake", "real"])
    fresh.train("comments", "mine", "m", method="tfidf", evaluate=False)
    declare(
        fresh, "mine", '{step = "score", model = "m"}, {step = "alert", model = "m", threshold = 0.0, file = "alerts"}'
    )
    fresh.db_backup(tmp_path / "before.zip")
    assert fresh.jobs_run("mine")["steps"][1]["alerts"] == 3
    fresh.db_backup(tmp_path / "later.zip")
    fresh.forget("mine", user="cy")
    fresh.forget("mine", post="p3")
    assert [json.loads(line)["id"] for line in (fresh.path / "alerts").read_text().splitlines()] == ["p1"]
    erased = graph_of(fresh, "mine")
    assert fresh.db_restore(tmp_path / "before.zip", overwrite=True)["erased_again"] == {
        "users": 1,
        "posts_and_comments": 3,
    }
    assert graph_of(fresh, "mine") == erased and fresh.ingest(path, "mine")["loaded"] == 0
    assert [item["id"] for item in fresh.queue("mine", state="flagged")["items"]] == ["p1"]
    assert fresh.jobs_run("mine")["steps"][1]["alerts"] == 0
    assert len(fresh.forget("mine", user="dee")["backups"]) == 2


def test_forgetting_leaves_other_work_alone(load, home, name, monkeypatch):
    load(THREAD)
    monkeypatch.setattr(
        home, "command", lambda: [sys.executable, "-c", "import sys, time; time.sleep(int(sys.argv[-1]))"]
    )
    for title, dataset, seconds in (("own", name, "0"), ("other", "other", "00"), *[("running", name, "5")] * 2):
        background.start(home, title, dataset, [seconds])
    while sum(task["running"] for task in background.commands(home)) > 1:
        time.sleep(0.05)
    (abandoned := home.folder("uploads") / "abandoned").mkdir()
    with retention.upload_folder(home) as folder:
        (folder / "upload").touch()
        home.forget(name, user="bob")
        assert (folder / "upload").exists() and not abandoned.exists()
    assert [task["title"] for task in background.commands(home)] == ["running", "other"]


def test_rejected_records_and_old_runs_expire(load, home, name):
    old, new = (load(THREAD + ",,,x,,no id,,\n")["rejected_file"] for _ in range(2))
    os.utime(old, (0, time.time() - 31 * retention.DAY))
    with History(home) as history:
        for status in ["ok"] * 2 + ["failed"] * 30:
            history.db.execute("INSERT INTO runs (job, started, status) VALUES (?, '2020-01-01', ?)", (name, status))
        declare(home, name, '{step = "score", model = "absent"}')
        home.jobs_run(name)
        assert [run["status"] for run in history.runs(name, 99)] == ["failed"] * LATEST_RUNS + ["ok"]
    assert [os.path.exists(file) for file in (old, new)] == [False, True]  # noqa: PTH110


def test_a_lost_pointer_costs_no_database(fresh):
    fresh.query("CREATE (:Kept)", write=True)
    pointer = fresh.path / "neo4j/current"
    store = pointer.with_name(pointer.read_text())
    for spoil in (lambda: pointer.write_text(f"{store.name}\r\n"), lambda: pointer.write_text(""), pointer.unlink):
        spoil()
        assert Workspace(fresh.path).db_stop()["running"] is False and (store / "data").exists()
    (other := pointer.with_name("store-copy")).joinpath("data").mkdir(parents=True)
    with pytest.raises(DatabaseError, match="store-copy"):
        fresh.db_start()
    other.rename(other.with_name("aside"))
    assert rows(fresh, "MATCH (n:Kept) RETURN count(n)") == [(1,)]
    assert list(pointer.parent.glob("store-*")) == [store]
