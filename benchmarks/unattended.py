"""The scheduler's memory over many runs, and Ray's overhead for a part. Parts of speed.py."""

import os
import subprocess
import time

import generated
import psutil
from common import best, workspace

from fauxward import cluster
from fauxward.jobs.history import History


def scheduler(runs=200):
    with workspace() as home:
        (home.path / "inbox").mkdir()
        job = 'dataset = "d"\nschedule = "* * * * * *"\nsteps = [{step = "ingest", folder = "inbox"}]\n'
        (home.path / "jobs.toml").write_text(f"[jobs.a]\n{job}")
        with subprocess.Popen([*home.command(), "jobs", "serve"], stdout=subprocess.DEVNULL) as server:
            for mark in (10, runs // 2, runs):
                with History(home) as history:
                    while len(history.runs("a", mark, "ok")) < mark:
                        time.sleep(1)
                print(f"After {mark} runs: {psutil.Process(server.pid).memory_info().rss / 1e6:.1f} MB", flush=True)
            server.terminate()


def ray():
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")  # no reports; loopback only
    import ray

    with workspace() as home:
        generated.threads(1000, 50).write_csv(home.path / "threads.csv")
        home.ingest(home.path / "threads.csv", "d")
        home.train("comments", "d", "m", method="tfidf", evaluate=False)
        ray.init(num_cpus=1, include_dashboard=False, logging_level="ERROR")
        seconds = {}
        for parts in (1, 11):
            cluster.PART = -(-1000 // parts)
            seconds[parts] = best(lambda: home.score("m", "d", ray="auto"), 2)[0]
        print(f"One part {seconds[1]:.2f} s; each further part {(seconds[11] - seconds[1]) / 10:.2f} s")
        ray.shutdown()
