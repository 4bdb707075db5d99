"""Commands that run in a process of their own, so that they outlive a page of the dashboard."""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from fauxward.base import Base
from fauxward.core.files import remove
from fauxward.core.results.operations import BackgroundCommand

KEPT = 10


def start(workspace: Base, title: str, dataset: str, arguments: list[str]) -> None:
    """Nothing is started if the same command is running, as after a second click."""
    with workspace.lock("tasks"):
        known = commands(workspace)
        if any(each["running"] and each["arguments"] == arguments for each in known):
            return
        for old in [each for each in known if not each["running"]][KEPT:]:
            remove(old["folder"])
        (folder := workspace.folder("tasks") / str(time.time_ns())).mkdir()
        with (folder / "result").open("wb") as result, (folder / "log").open("wb") as log:
            command = [*workspace.command(), "--json", *arguments]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=result, stderr=log, start_new_session=True
            )
        about = {"title": title, "dataset": dataset, "command": arguments[0], "arguments": arguments}
        about_process = {"pid": process.pid, "started": psutil.Process(process.pid).create_time()}
        (folder / "about").write_text(json.dumps(about | about_process))


def remove_finished(workspace: Base, dataset: str) -> None:
    """A command's result may name the dataset's accounts."""
    for each in commands(workspace):
        if not each["running"] and each["dataset"] in (dataset, None):
            remove(each["folder"])


def commands(workspace: Base) -> list[BackgroundCommand]:
    """Newest first."""
    found = []
    for folder in sorted(workspace.folder("tasks").iterdir(), reverse=True):
        with suppress(OSError, ValueError):  # being made or removed just now
            found.append(_read(folder))
    return found


def _read(folder: Path) -> BackgroundCommand:
    about, running = json.loads((folder / "about").read_bytes()), False
    with suppress(psutil.Error):
        process = psutil.Process(about["pid"])
        running = abs(process.create_time() - about["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    lines = (folder / "log").read_text(encoding="utf-8", errors="replace").splitlines()
    result = {} if running else json.loads((folder / "result").read_bytes() or '{"error": "It was stopped."}')
    return {
        "title": about["title"],
        "dataset": about.get("dataset"),
        "command": about["command"],
        "arguments": about.get("arguments", []),
        "folder": folder,
        "running": running,
        "progress": lines[-1] if lines else "",
        "error": result.get("error"),
        "result": result,
    }
