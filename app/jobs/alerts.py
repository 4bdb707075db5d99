"""Alerts wait in the history until they are delivered."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from fauxward.base import Base
from fauxward.core.errors import FauxwardError, InputError
from fauxward.core.files import replacing
from fauxward.core.values import Json
from fauxward.jobs import webhooks
from fauxward.jobs.config import Alert, Channel, read_jobs
from fauxward.jobs.history import History

IN_A_ROW = 3  # failures after which the service, and not the message, is taken to be at fault
REFUSALS = 3  # failures after which a message that the service refuses, while it takes others, is given up


class DeliveryError(FauxwardError):
    """An alert did not get through; it will be tried again."""


def name_of(channel: Channel) -> str:
    """A webhook's address is a secret, so the history holds only its hash."""
    return hashlib.sha256(str(channel.webhook or channel.file).encode()).hexdigest()[:16]


def deliver(workspace: Base, history: History, job: str, channel: Channel) -> int:
    """Send all that waits, and return how many got through. One that fails holds up no other."""
    delivered, in_a_row = 0, 0
    failed: list[tuple[int, int, Exception]] = []
    for number, message, failures in history.pending_alerts(job, name_of(channel)):
        try:
            if channel.webhook:
                webhooks.post(channel.webhook, channel.service, message["text"])
            else:
                history.add_alert_file(path := workspace.path / str(channel.file))
                _append(workspace, path, message | {"text": webhooks.harmless(message["text"])})
        except (OSError, HTTPException) as error:
            history.failed(number)
            failed.append((number, failures + 1, error))
            if (in_a_row := in_a_row + 1) == IN_A_ROW or not isinstance(error, HTTPError):
                break
        else:
            history.delivered(number)
            delivered, in_a_row = delivered + 1, 0
    waiting = []
    for number, failures, cause in failed:
        if delivered and failures >= REFUSALS and isinstance(cause, HTTPError) and cause.code in (400, 413, 422):
            history.give_up(number, str(cause))
        else:
            waiting.append(cause)
    if waiting:
        raise DeliveryError(f"An alert could not be delivered, and will be tried again: {waiting[0]}") from waiting[0]
    return delivered


def _append(workspace: Base, path: Path, message: Json) -> None:
    """If a run was killed between writing the line and noting that, the line is not written again."""
    line = json.dumps(message, ensure_ascii=False).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    with workspace.lock("alert-files"), path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(line)))
        if file.read() != line:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def files(workspace: Base, history: History) -> set[Path]:
    """The files that alerts have gone to, or that a job names now."""
    paths = set(history.alert_files())
    with suppress(InputError):  # a broken jobs.toml must not keep anything from being erased
        steps = (step for job in read_jobs(workspace.path).values() for step in job.steps)
        paths |= {workspace.path / step.file for step in steps if isinstance(step, Alert) and step.file}
    return {path.resolve() for path in paths if path.is_file()}


def remove_lines(workspace: Base, path: Path, dataset: str, erased: Callable[[list[str]], set[str]]) -> None:
    """Rewrite a file of alerts without those of the dataset's posts that `erased` picks."""

    def post_of(line: bytes) -> str | None:
        with suppress(ValueError, KeyError, TypeError):  # a line of someone else's
            if (message := json.loads(line))["dataset"] == dataset:
                return str(message["id"])
        return None

    with workspace.lock("alert-files"):
        lines = [(line, post_of(line)) for line in path.read_bytes().splitlines(keepends=True)]
        if gone := erased([id for _, id in lines if id is not None]):
            with replacing(path) as draft:
                draft.touch(mode=path.stat().st_mode)
                draft.write_bytes(b"".join(line for line, id in lines if id not in gone))
