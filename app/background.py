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


def start(home: Base, title: str, arguments: list[str]) -> None:
    for old in sorted(home.folder("tasks").iterdir())[:-KEPT]:
        remove(old)
    (folder := home.folder("tasks") / str(time.time_ns())).mkdir()
    with (folder / "result").open("wb") as result, (folder / "log").open("wb") as log:
        command = [*home.command(), "--json", *arguments]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=result, stderr=log, start_new_session=True)
    about = {
        "title": title,
        "command": arguments[0],
        "pid": process.pid,
        "started": psutil.Process(process.pid).create_time(),
    }
    (folder / "about").write_text(json.dumps(about))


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
            found.append(
                task
                | {
                    "running": running,
                    "progress": lines[-1] if lines else "",
                    "result": result,
                    "error": result.get("error"),
                }
            )
    return found
