"""Alerts wait in the history until they are delivered."""

import hashlib
import json
import os
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any

from fauxward.core.errors import FauxwardError
from fauxward.jobs.config import Channel
from fauxward.jobs.history import History

TIMEOUT, LONGEST = 20, 2900  # Slack's limit for a block is 3,000 characters


class DeliveryError(FauxwardError):
    """An alert did not get through; it will be tried again."""


def name_of(channel: Channel) -> str:
    """A webhook's address is a secret, so the history holds only its hash."""
    return hashlib.sha256(str(channel.webhook or channel.file).encode()).hexdigest()[:16]


def harmless(text: str) -> str:
    """Slack pings through `<!here>` and `<@user>`, and other services through a bare @."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "＠")[:LONGEST]


def deliver(history: History, job: str, channel: Channel, workspace: Path) -> int:
    pending = history.pending_alerts(job, name_of(channel))
    for number, message in pending:
        message["text"] = harmless(message["text"])
        try:
            if channel.webhook:
                _post(channel.webhook, message["text"])
            else:
                _append(workspace / str(channel.file), message)
        except (OSError, HTTPException) as error:
            raise DeliveryError(f"An alert could not be delivered, and will be tried again: {error}") from error
        history.delivered(number)
    return len(pending)


def _post(webhook: str, text: str, tries: int = 5) -> None:
    body = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    request = urllib.request.Request(webhook, json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        urllib.request.urlopen(request, timeout=TIMEOUT).close()
    except urllib.error.HTTPError as error:
        if error.code != 429 or not tries:  # Slack takes about one message a second
            raise
        wait = error.headers.get("Retry-After", "")
        time.sleep(min(int(wait), 60) if wait.isdecimal() else 1)
        _post(webhook, text, tries - 1)


def _append(path: Path, message: dict[str, Any]) -> None:
    """If a run was killed between writing the line and noting that, the line is not written again."""
    line = json.dumps(message, ensure_ascii=False).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(line)))
        if file.read() != line:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
