"""The scheduler's memory over many runs, and Ray's overhead for a part. Parts of speed.py."""

import os
import subprocess
import time

import generated
import psutil
from common import best, workspace

from fauxward.jobs.history import History
from fauxward.workflows import scoring

JOB = """[jobs.a]
dataset = "d"
schedule = "* * * * * *"
steps = [{step = "ingest", folder = "inbox"}, {step = "score", model = "m"}]"""


def scheduler(runs=200):
    with workspace() as home:
        (inbox := home.path / "inbox").mkdir()
        generated.threads(100, 20).write_csv(inbox / "threads.csv")
        home.ingest(inbox, "d")
        home.train("comments", "d", "m", method="tfidf", evaluate=False)
        (home.path / "jobs.toml").write_text(JOB)
        with subprocess.Popen(
            [*home.command(), "jobs", "serve"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            for mark in (10, runs // 2, runs):
                with History(home) as history:
                    while len(history.runs("a", mark, "ok")) < mark:
                        time.sleep(1)
                held = [psutil.Process(pid).memory_info().rss / 1e6 for pid in (server.pid, home.db_status()["pid"])]
                print(
                    f"After {mark} runs: the scheduler holds {held[0]:.1f} MB, and Neo4j {held[1]:.0f} MB", flush=True
                )
            server.terminate()


def ray():
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")  # no reports; loopback only
    import ray

    with workspace() as home:
        generated.threads(1000, 50).write_csv(home.path / "threads.csv")
        home.ingest(home.path / "threads.csv", "d")
        home.train("comments", "d", "m", method="tfidf", evaluate=False)
        ray.init(num_cpus=1, include_dashboard=False, logging_level="ERROR")
        local, seconds = best(lambda: home.cache.clear("d") or home.score("m", "d"), 2)[0], {}
        for parts in (1, 11):
            scoring.PART = -(-1000 // parts)
            seconds[parts] = best(lambda: home.score("m", "d", ray="auto"), 2)[0]
        print(
            f"Locally {local:.2f} s; as one part {seconds[1]:.2f} s; each further part "
            f"{(seconds[11] - seconds[1]) / 10:.2f} s"
        )
        ray.shutdown()
