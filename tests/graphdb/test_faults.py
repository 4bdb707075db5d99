"""Kill real processes at seeded moments, then run the command again. FAUXWARD_KILLS sets how many."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from helpers import THREAD, cli, cli_json, command, rows, until

from fauxward import Workspace
from fauxward import demo as generator

KILLS = int(os.environ.get("FAUXWARD_KILLS", "6"))
WORK = ("ingest", "score", "train", "backup", "restore")
# The command names each step that it is about to take: a statement in a transaction, or a part of a file. It then waits
# for a line, so that a test can stop it at any of them.
RUNNER = """
import os, sys, zipfile
from fauxward.cli import main
from fauxward.graphdb import database, runs
from fauxward.graphdb.write import bolt
bolt.BATCH, runs.BATCH = 200, 10
def announced(kind, step):
    return lambda *arguments, **named: (print(kind, flush=True), sys.stdin.readline(), step(*arguments, **named))[-1]
database.Write.run = announced("statement", database.Write.run)
zipfile.ZipFile.writestr, os.fsync = announced("file", zipfile.ZipFile.writestr), announced("file", os.fsync)
main()
"""
STEPS = (b"statement\n", b"file\n")

# Without the reserve, the disk is sure to fill in the middle of a write.
UNGUARDED = "import fauxward.graphdb.database as d; d.RESERVE_MB = 0; from fauxward.cli import main; main()"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    generator.threads(100).write_csv(folder / "a.csv")
    with Workspace(folder / "workspace") as home:
        home.ingest(folder / "a.csv", "base")
        home.train("comments", "base", "m", method="tfidf", evaluate=False)
        home.label("post-000", "genuine", "base", by="ann")
        home.db_backup(folder / "good.zip")
        yield home, folder, {}
        home.db_stop()


def started(home, arguments):
    python, _, _, *rest = command(home, *arguments)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([python, "-c", RUNNER, *rest], bufsize=0, **pipes)


def counts(home, dataset):
    stats = home.stats(dataset)
    edges = rows(home, "MATCH (n:Post|Comment|User {dataset: $d})-[r:WROTE|REPLIES_TO]->() RETURN count(r)", d=dataset)
    return stats["posts"], stats["comments"], stats["users"], edges, sum(stats["targets"][0]["classes"].values())


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_loses_nothing_and_a_rerun_finishes(seed, stage):
    (home, folder, steps), draw, work = stage, random.Random(seed), WORK[seed % len(WORK)]
    expected = counts(home, "base")

    def arguments(dataset):
        return {
            "ingest": ("ingest", folder / "a.csv", "-d", dataset),
            "score": ("score", "m", "-d", "base"),
            "train": ("train", "comments", "-d", "base", "--name", "m", "--method", "tfidf", "--no-evaluate"),
            "backup": ("db", "backup", folder / "kept.zip"),
            "restore": ("db", "restore", folder / "good.zip", "--overwrite"),
        }[work]

    if work not in steps:
        with started(home, arguments("counting")) as process:
            steps[work] = sum(line in STEPS for line in process.communicate()[0].splitlines(keepends=True))
    server, kills_the_server = home.db_status()["pid"], seed // len(WORK) % 4 == 1
    with started(home, arguments(f"set{seed}")) as process:
        for _ in range(draw.randrange(steps[work] * 3 // 4)):  # a rerun may have fewer steps than the first had
            assert process.stdout.readline() in STEPS
            process.stdin.write(b"\n")
        step = process.stdout.readline()
        assert step in STEPS
        os.kill(server if kills_the_server else process.pid, signal.SIGKILL)
        until(lambda: not kills_the_server or not home.db_status()["running"])
        assert b"Traceback" not in process.communicate()[1]
    if not kills_the_server:
        assert process.returncode == -signal.SIGKILL
    elif step == STEPS[0]:
        assert process.returncode == 1
    until(lambda: home.db.answers())
    assert all(scored == 100 for (scored,) in rows(home, "MATCH (r:ScoreRun) RETURN COUNT { (r)<-[:SCORED]-() }"))
    assert all(
        home.store.state(home.store.card(f"{name}@{version}"))
        for name in home.store.names()
        for version in home.store.versions(name)
    )
    if work in ("score", "train"):
        getattr(home, work)(
            *(("m", "base") if work == "score" else ("comments", "base", "m")),
            **({"method": "tfidf", "evaluate": False} if work == "train" else {}),
        )
    else:
        cli_json(home, *arguments(f"set{seed}"))
    assert counts(home, "base") == expected
    assert home.post("post-000", "base")["labels"][-1]["by"] == "ann"
    assert work != "ingest" or counts(home, f"set{seed}")[:4] == expected[:4]
    assert work != "score" or rows(home, "MATCH (r:PendingScoreRun) RETURN r") == []


def test_an_interrupted_import_leaves_the_workspace_as_it_was(fresh, tmp_path):
    (path := tmp_path / "edges.csv").write_text(
        "source,target\n" + "".join(f"{n % 9000},{n % 7001}\n" for n in range(600_000))
    )
    for how in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen(command(fresh, "ingest", path, "-d", "big"), stderr=subprocess.PIPE) as process:
            until(lambda: psutil.Process(process.pid).children())
            process.send_signal(how)
            assert b"Traceback" not in process.communicate(timeout=20)[1]
        assert fresh.datasets() == []
    fresh.db_stop()
    assert not list(fresh.path.glob("neo4j/store-*"))
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(fresh.path) in " ".join(each.info["cmdline"] or ())
    ]


def test_two_ingests_a_job_and_a_labeller_at_once(stage):
    home, folder, _ = stage
    (folder / "thread.csv").write_text(THREAD)
    home.ingest(folder / "thread.csv", "busy")
    (home.path / "jobs.toml").write_text('[jobs.j]\ndataset = "busy"\nsteps = [{step = "score", model = "m"}]')
    with ThreadPoolExecutor(3) as pool:
        running = [
            pool.submit(cli_json, home, *each)
            for each in (*[("ingest", folder / "a.csv", "-d", "busy")] * 2, ("jobs", "run", "j"))
        ]
        labelled = 0
        while not all(each.done() for each in running):
            labelled += home.label("p1", "real", "busy", by=f"person {labelled}")["labelled"]
            time.sleep(0.1)
    assert min(each.result()["loaded"] for each in running[:2]) == 0 and running[2].result()["status"] == "ok"
    assert (home.stats("busy")["posts"], len(home.post("p1", "busy")["labels"])) == (102, 1 + labelled)


def test_a_full_disk_gives_an_error_and_loses_nothing(stage, tmp_path):
    _, folder, _ = stage
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=320m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")
    home = Workspace(disk / "workspace")
    try:
        (folder / "thread.csv").write_text(THREAD)
        home.ingest(folder / "thread.csv", "kept")
        home.label("p1", "real", "kept", by="ann")
        generator.threads(1500).write_csv(folder / "large.csv")
        loading = "ingest", folder / "large.csv", "-d", "more"
        with subprocess.Popen(
            [sys.executable, "-c", UNGUARDED, *command(home, *loading)[3:]], stderr=subprocess.PIPE
        ) as process:
            until(lambda: "more" in home.datasets())
            process.send_signal(signal.SIGSTOP)
            with (disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
                while True:
                    filler.write(bytes(2**20))
            process.send_signal(signal.SIGCONT)
            assert b"could not write" in process.communicate()[1]
        for arguments in (loading, ("db", "backup", disk / "a.zip")):
            done = cli(home, *arguments)
            assert done.returncode == 1 and "Traceback" not in done.stderr
        assert not (disk / "a.zip").exists()
        (disk / "filler").unlink()
        cli_json(home, *loading)
        assert (home.stats("more")["posts"], home.post("p1", "kept")["labels"][-1]["by"]) == (1500, "ann")
    finally:
        home.db_stop()
        subprocess.run(["umount", "--lazy", disk], check=True)
