"""Jobs, with real processes and a webhook of our own."""

import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from helpers import THREAD, cli, command, declare, rows, until

from fauxward import InputError, Workspace
from fauxward.jobs.config import read_jobs
from fauxward.jobs.history import History


def test_a_watched_folder_from_files_to_alerts(demo, name, tmp_path, hook):
    declare(
        demo,
        name,
        f"""{{step = "ingest", folder = "{tmp_path}", settle_seconds = 0}},
        {{step = "score", model = "demo"}},
        {{step = "alert", model = "demo", threshold = 0.0, webhook = "{hook.url}"}},
        {{step = "export", output = "{name}.csv"}}""",
        f'on_failure = {{file = "{name}.jsonl"}}',
    )
    (tmp_path / "a.csv").write_text(THREAD.replace("A shark", "<!channel> @here"))
    (tmp_path / "bad.csv").write_text("what,is\nthis,then\n")
    hook.broken = True
    with (tmp_path / "open.csv").open("w") as unfinished:
        unfinished.write("id,parent_id,text\nc8,p2,hal")
        unfinished.flush()
        first = demo.jobs_run(name)
        unfinished.write("f no longer\n")
    assert first["status"] == "failed" and "bad.csv" in first["error"] and first["steps"][0]["waiting"] == 1
    assert (demo.path / f"{name}.csv").exists() and "failed" in (demo.path / f"{name}.jsonl").read_text()
    hook.broken = False
    second = demo.jobs_run(name)
    assert (second["status"], second["steps"][1]["scored"], second["steps"][2]["alerts"]) == ("ok", 1, 2)
    assert "&lt;!channel&gt; ＠here" in hook.received[1]["text"]  # it had failed, so it went last
    with (tmp_path / "a.csv").open("a") as grown:
        grown.write("c9,p1,p1,dee,,more,,\n")
    assert [
        step.get("loaded", step.get("scored", step.get("alerts"))) for step in demo.jobs_run(name)["steps"][:3]
    ] == [1, 1, 0]
    idle = (
        f"from fauxward import Workspace; import sys; "
        f"Workspace({str(demo.path)!r}).jobs_run({name!r}); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", idle], text=True) == "False\n"
    (job,) = demo.jobs_list()["jobs"]
    assert [run["status"] for run in job["runs"]] == ["ok", "ok", "ok", "failed"] and len(hook.received) == 2
    assert rows(demo, "MATCH (c:Comment {dataset: $d, id: 'c8'}) RETURN c.text", d=name) == [("half no longer",)]
    with demo.lock(f"job-{name}"):
        assert cli(demo, "jobs", "run", name).returncode == 75


def test_replaced_scores_are_pruned_after_their_time(demo, load, name, monkeypatch):
    load(THREAD)
    demo.score("demo", name)
    demo.query("MATCH (r:ScoreRun {dataset: $d}) SET r.at = r.at - duration('P9D')", {"d": name}, write=True)
    demo.score("demo", name)
    assert len(demo.post("p1", name)["scores"]) == 2
    monkeypatch.setenv("FAUXWARD_KEEP_SCORES_DAYS", "7")
    assert Workspace(demo.path).score("demo", name, changed=True)["scored"] == 0
    assert (
        len(demo.post("p1", name)["scores"]),
        len(rows(demo, "MATCH (r:ScoreRun {dataset: $d}) RETURN r", d=name)),
    ) == (1, 1)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (
            '[jobs.a]\ndataset = "d"\nschedule = "61 * * * *"\nsteps = [{step = "score", model = "m"}]',
            r"line 3 \(jobs.a.schedule\)",
        ),
        (
            '[jobs.a]\ndataset = "d"\nsteps = [\n{step = "score", model = "m"},\n{step = "score", modle = "m"}]',
            r"line 5 \(jobs.a.steps\[2\].modle",
        ),
        ("[jobs.a\n", "line 1"),
    ],
)
def test_a_mistake_is_reported_with_its_place(text, place, tmp_path):
    (tmp_path / "jobs.toml").write_text(text)
    with pytest.raises(InputError, match=place):
        read_jobs(tmp_path)


def test_schedules_follow_cron_and_missed_runs_catch_up_once(load, home, name):
    load(THREAD)
    declare(
        home, name, f'{{step = "export", output = "{name}.csv"}}', 'schedule = "0 9 1 1 *"\ntimezone = "Asia/Tokyo"'
    )
    job = read_jobs(home.path)[name]
    assert job.model_copy(update={"schedule": "0 9 * * 0"}).next_run(datetime(2024, 1, 1, tzinfo=UTC)) == datetime(
        2024, 1, 7, tzinfo=UTC
    )
    with History(home) as history:
        history.db.execute(
            "INSERT INTO runs (job, started, status) VALUES (?, '2020-06-01T00:00:00+00:00', 'ok')", (name,)
        )
    with subprocess.Popen(command(home, "jobs", "serve")) as server:
        try:
            until(lambda: [run["status"] for run in home.jobs_list()["jobs"][0]["runs"]] == ["ok", "ok"])
            assert home.jobs_list()["serving"] and "already running" in cli(home, "jobs", "serve").stderr
        finally:
            server.send_signal(signal.SIGINT)
    assert (server.returncode, len(home.jobs_list()["jobs"][0]["runs"])) == (130, 2)
