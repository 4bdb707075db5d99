"""One message as each chat service wants it. Users' text pings nobody and is no markup, and links stay whole."""

import html
import json
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from fauxward.core.values import Json

TIMEOUT, TRIES = 20, 5
LONGEST = 1900  # Discord takes 2,000 characters, and Slack 3,000
LINK = re.compile(r"(https?://[^\s<>\[\]()`|*]+)")


def _outside_links(text: str, escape: Callable[[str], str]) -> str:
    """Escape all but the links. A text that is too long loses its middle, since it ends with the post's own link."""
    escaped = "".join(part if number % 2 else escape(part) for number, part in enumerate(LINK.split(text)))
    if _length(escaped) <= LONGEST:
        return escaped
    start, _, last = escaped.rpartition("\n")
    end = f"…\n{last}" if LINK.fullmatch(last) and _length(last) < LONGEST // 2 else "…"
    kept = (start if end != "…" else escaped).encode("utf-16-le")[: 2 * (LONGEST - _length(end))]
    return kept.decode("utf-16-le", "ignore") + end


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def harmless(text: str) -> str:
    """Slack pings through `<!here>` and `<@user>`, and services like it through a bare @."""
    return _outside_links(text, lambda part: html.escape(part, quote=False).replace("@", "＠"))


def _slack(text: str) -> Json:
    return {"text": harmless(text), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _discord(text: str) -> Json:
    content = _outside_links(text, lambda part: re.sub(r"([\\*_~`|<>#\[\]])", r"\\\1", part))
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": 4}  # 4: no previews of links


def _teams(text: str) -> Json:
    """An Adaptive Card. A TextRun, unlike a TextBlock, is never read as Markdown."""

    def run(line: str) -> Json:
        link = {"selectAction": {"type": "Action.OpenUrl", "url": line}} if LINK.fullmatch(line) else {}
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line, **link}]}

    lines = filter(None, _outside_links(text, str).splitlines())
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [run(line) for line in lines]}
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


BODIES = {"slack": _slack, "discord": _discord, "teams": _teams}


def service_of(webhook: str) -> str:
    """By the shape of its address. Most other services take what Slack takes."""
    address = urlsplit(webhook)
    if re.match(r"/api(/v\d+)?/webhooks/\d+/[^/]+/?$", address.path):
        return "discord"
    if re.search(r"/webhookb2/|/workflows/.*/triggers/", address.path):
        return "teams"
    return "slack"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirected POST would go on as a GET without the message, mostly to a login page."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def post(webhook: str, service: str | None, text: str, tries: int = TRIES) -> None:
    """Raises OSError unless the service took the message."""
    body = json.dumps(BODIES[service or service_of(webhook)](text)).encode()
    # Discord's front door turns away Python's own User-Agent.
    request = urllib.request.Request(webhook, body, {"Content-Type": "application/json", "User-Agent": "Fauxward"})
    try:
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT) as answer:
            if re.search(rb"(?i)<(!doctype html|html|form)\b", answer.read(4096)):
                raise OSError("the webhook answered with a web page, which may be a login")
    except urllib.error.HTTPError as error:
        if error.code != 429 or not tries:  # Slack takes about one message a second
            raise
        wait = error.headers.get("Retry-After", "")
        time.sleep(min(int(wait), 60) if wait.isdecimal() else 1)
        post(webhook, service, text, tries - 1)
