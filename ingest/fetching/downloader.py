"""One image's download: through its redirects, and gently with each host on the way."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from threading import Event, Lock
from urllib.parse import quote, urljoin

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry, Url

from fauxward.ingest.fetching import guard
from fauxward.ingest.fetching.request import Answer, DownloadError, RefusedError, get

MOST_SECONDS = 60.0  # for an image with all its redirects, not counting the waits for a host's turn
MOST_REDIRECTS = 5
PAUSE = 0.25  # seconds between two requests to a host
LONGEST_WAIT = 30.0  # a host whose Retry-After asks for more is left for a later run,
MOST_FAILURES = 5  # as is one that fails so often in a row
REDIRECTS = (301, 302, 303, 307, 308)
NOT_WEB = "it is not an HTTP(S) address"
LEFT = "its host is failing or busy, and was left for a later run"


@dataclass
class Host:
    turn: Lock = field(default_factory=Lock)
    free_at: float = 0.0  # by `time.monotonic`
    failures: int = 0


@dataclass
class Downloader:
    """Several threads may use one."""

    allowed_hosts: Collection[str]
    stop: Event = field(default_factory=Event)
    hosts: dict[str, Host] = field(default_factory=dict)

    def download(self, address: str) -> bytes:
        seconds, redirects, asked_again = MOST_SECONDS, 0, False
        while redirects <= MOST_REDIRECTS:
            if (url := guard.web_url(address)) is None:
                raise DownloadError(NOT_WEB)
            answer, seconds = self._in_turn(url, seconds)
            if answer.status == 200:
                return answer.body
            if answer.status in REDIRECTS and answer.location:
                address, redirects = _followed(address, answer.location), redirects + 1
            elif 0 <= _asked_wait(answer) <= LONGEST_WAIT and not asked_again:
                asked_again = True
            else:
                raise DownloadError(f"its host answered {answer.status}", passing=_is_passing(answer))
        raise DownloadError(f"it redirects more than {MOST_REDIRECTS} times")

    def _in_turn(self, url: Url, seconds: float) -> tuple[Answer, float]:
        """Ask once the host is free. Returns the answer, and how many of the seconds are left."""
        host = self.hosts.setdefault(guard.host_of(url), Host())
        with host.turn:
            wait = host.free_at - time.monotonic()
            if host.failures >= MOST_FAILURES or wait > LONGEST_WAIT or self.stop.wait(max(wait, 0)):
                raise DownloadError(LEFT, passing=True)
            deadline = time.monotonic() + seconds
            try:
                answer = get(url, self.allowed_hosts, deadline, self.stop)
            except DownloadError as error:
                if not isinstance(error, RefusedError):
                    host.failures = host.failures + 1 if error.passing else 0
                    host.free_at = time.monotonic() + PAUSE
                raise
            host.failures = host.failures + 1 if _is_passing(answer) else 0
            host.free_at = time.monotonic() + max(PAUSE, _asked_wait(answer))
            return answer, deadline - time.monotonic()


def _is_passing(answer: Answer) -> bool:
    return answer.status in (408, 425, 429) or answer.status >= 500


def _asked_wait(answer: Answer) -> float:
    """The seconds that a busy host asks for in Retry-After, or -1."""
    try:
        return Retry().parse_retry_after(answer.retry_after) if answer.retry_after and _is_passing(answer) else -1
    except (InvalidHeader, ValueError, OverflowError):
        return -1


def _followed(address: str, location: str) -> str:
    try:  # a header is read as Latin-1, whatever its bytes were
        return urljoin(address, quote(location, safe="%/:?#[]@!$&'()*+,;=", encoding="latin-1"))
    except ValueError as error:
        raise DownloadError(NOT_WEB) from error
