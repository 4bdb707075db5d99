"""Timing, throwaway workspaces, and the table that the benchmarks print."""

import os
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from fauxward import Workspace

SCRATCH = Path(os.environ.get("FAUXWARD_BENCHMARK_DIR") or Path(tempfile.gettempdir(), "fauxward-benchmarks"))
DATA = Path(os.environ.get("FAUXWARD_DATA") or Path(__file__).parents[2] / "shared" / "data")


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def best(work, times=3):
    return min((timed(work) for _ in range(times)), key=lambda pair: pair[0])


def row(work, ours, peer, target):
    """Print how many times as fast we are, against the ratio that is wanted."""
    verdict = "met" if peer / ours >= target else "MISSED"
    print(f"| {work} | {ours:.4g} s | {peer:.4g} s | {peer / ours:.3g}x | {target:.3g}x, {verdict} |", flush=True)


@contextmanager
def workspace():
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder, Workspace(folder, own_server=True) as home:
        try:
            yield home
        finally:
            home.db_stop()


@contextmanager
def peak_memory():
    """Yields a dict of the peak gigabytes of this process, and of it together with its Neo4j processes."""
    peaks, done = {"python": 0.0, "all": 0.0}, threading.Event()

    def watch():
        me = psutil.Process()
        while not done.wait(0.2):
            with suppress(psutil.Error):
                own = me.memory_info().rss
                total = own + sum(child.memory_info().rss for child in me.children(recursive=True))
                peaks.update(python=max(peaks["python"], own / 1e9), all=max(peaks["all"], total / 1e9))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()
