"""Commands that run in a process of their own, so that they outlive a page of the dashboard."""

import json
import subprocess
import time
from contextlib import suppress
from typing import Any

import psutil

from fauxward.base import Base
from fauxward.core.files import remove

KEPT = 10


def start(home: Base, title: str, dataset: str, arguments: list[str]) -> None:
    """Nothing is started if the same command is running, as after a second click."""
    with home.lock("tasks"):
        known = tasks(home)
        if any(task["running"] and task.get("arguments") == arguments for task in known):
            return
        for old in [task for task in known if not task["running"]][KEPT:]:
            remove(old["folder"])
        (folder := home.folder("tasks") / str(time.time_ns())).mkdir()
        with (folder / "result").open("wb") as result, (folder / "log").open("wb") as log:
            command = [*home.command(), "--json", *arguments]
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=result, stderr=log, start_new_session=True
            )
        about = {"title": title, "dataset": dataset, "command": arguments[0], "arguments": arguments}
        about_process = {"pid": process.pid, "started": psutil.Process(process.pid).create_time()}
        (folder / "about").write_text(json.dumps(about | about_process))


def remove_finished(home: Base, dataset: str) -> None:
    """A task's result may name the dataset's accounts."""
    for task in tasks(home):
        if not task["running"] and task.get("dataset", dataset) == dataset:
            remove(task["folder"])


def tasks(home: Base) -> list[dict[str, Any]]:
    """Newest first. Each is `running` with its last line of `progress`, or has a `result` or an `error`."""
    found = []
    for folder in sorted(home.folder("tasks").iterdir(), reverse=True):
        with suppress(OSError, ValueError):  # being made or removed just now
            task, running = json.loads((folder / "about").read_bytes()), False
            with suppress(psutil.Error):
                process = psutil.Process(task["pid"])
                running = abs(process.create_time() - task["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
            lines = (folder / "log").read_text(encoding="utf-8", errors="replace").splitlines()
            result = {} if running else json.loads((folder / "result").read_bytes() or '{"error": "It was stopped."}')
            state = {"running": running, "progress": lines[-1] if lines else "", "error": result.get("error")}
            found.append(task | state | {"folder": folder, "result": result})
    return found
