"""Timing, throwaway workspaces, and the table that the benchmarks print."""

import logging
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


def _page_script(path, view, dataset):
    from importlib import import_module

    import streamlit as st

    from fauxward import Workspace
    from fauxward.dashboard.components import ui

    held = vars(ui).setdefault("held", {})
    ui.workspace = lambda: held.get(path) or held.setdefault(path, Workspace(path, own_server=True))
    st.session_state.update(dataset=dataset, by="me")
    pages = {name: st.Page(lambda: None, title=name, url_path=name) for name in ("post", "user", "models")}
    st.session_state["pages"] = pages
    st.navigation(list(pages.values()))
    import_module(f"fauxward.dashboard.views.{view}").show()


def open_page(home, view, dataset, id=""):
    """Run a dashboard page's script from its start to its end. The browser's drawing is left out."""
    from streamlit.testing.v1 import AppTest

    logging.disable(logging.WARNING)
    app = AppTest.from_function(_page_script, args=(str(home.path), view, dataset), default_timeout=600)
    app.session_state["id"] = id
    assert not app.run().exception, app.exception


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
