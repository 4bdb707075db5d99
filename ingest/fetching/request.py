"""One GET request, to the very IP address that was checked, within limits of size and time."""

import socket
import ssl
import time
import urllib.request
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from importlib.metadata import version
from threading import Event, Thread
from typing import Any

import certifi
from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection
from urllib3.exceptions import DecodeError, HTTPError
from urllib3.util import Url

from fauxward.core.images import MOST_BYTES, TOO_LARGE
from fauxward.ingest.fetching import guard

CONNECT_SECONDS = 10.0
HEADERS = {"User-Agent": f"Fauxward/{version('fauxward')} (image download for research)", "Accept": "image/*"}
NOT_PUBLIC = "its host is not public, nor in the setting image_hosts"
BEHIND_PROXY = "a proxy is set, and images are only downloaded directly: set NO_PROXY to allow that"
TOO_SLOW = "the download took too long"


class DownloadError(Exception):
    """Its message is a short reason that names no address. `passing` says that a later try may succeed."""

    def __init__(self, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing


class RefusedError(DownloadError):
    """Our own refusal: the host was not asked."""


@dataclass(frozen=True)
class Answer:
    status: int
    location: str | None
    retry_after: str | None
    body: bytes  # empty unless the status is 200


def get(url: Url, allowed_hosts: Collection[str], deadline: float, stop: Event) -> Answer:
    """Redirects are not followed. The request is cut off at the `deadline` of `time.monotonic`, or on `stop`."""
    targets = _checked_targets(url, allowed_hosts)
    try:
        with _connected(targets, deadline) as plain, _cut_off(plain, deadline, stop):
            return _exchange(plain, url)
    except ssl.SSLCertVerificationError as error:
        raise DownloadError("its host's certificate is not valid") from error
    except DecodeError as error:
        raise DownloadError("the file is broken") from error
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        raise DownloadError("the connection failed", passing=True) from error


def _checked_targets(url: Url, allowed_hosts: Collection[str]) -> list[tuple[socket.AddressFamily, Any]]:
    """The host's socket addresses. This is the only lookup, so a name cannot change its answer after the check."""
    host, is_allowed = guard.host_of(url), guard.is_allowed(url, allowed_hosts)
    # A proxy would look the name up anew, past the guard; and to go round it would show who is looking.
    if (
        not is_allowed
        and urllib.request.getproxies().keys() & {url.scheme, "all"}
        and not urllib.request.proxy_bypass(host)
    ):
        raise RefusedError(BEHIND_PROXY, passing=True)
    try:
        found = socket.getaddrinfo(host, url.port, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        raise DownloadError("its host's name was not found", passing=True) from error
    if not is_allowed and not all(guard.is_public(str(target[0])) for *_, target in found):
        raise RefusedError(NOT_PUBLIC)
    return [(family, target) for family, *_, target in found]


@contextmanager
def _connected(targets: list[tuple[socket.AddressFamily, Any]], deadline: float) -> Iterator[socket.socket]:
    for family, target in targets:
        with ExitStack() as stack:
            if (seconds := deadline - time.monotonic()) <= 0:
                raise DownloadError(TOO_SLOW, passing=True)
            try:
                plain = stack.enter_context(socket.socket(family))
                plain.settimeout(min(seconds, CONNECT_SECONDS))
                plain.connect(target)
            except OSError:
                continue
            plain.settimeout(seconds + 1)
            yield plain
            return
    raise DownloadError("its host cannot be reached", passing=True)


@contextmanager
def _cut_off(plain: socket.socket, deadline: float, stop: Event) -> Iterator[None]:
    """Shut the connection when time is up. A socket's own timeout starts anew with each byte that drips in."""
    done, was_cut = Event(), Event()

    def watch(twin: socket.socket) -> None:
        with twin, suppress(OSError):
            while not done.wait(0.05):
                if stop.is_set() or time.monotonic() > deadline:
                    was_cut.set()
                    twin.shutdown(socket.SHUT_RDWR)
                    return

    watcher = Thread(target=watch, args=[plain.dup()], daemon=True)  # a twin, since TLS takes the socket over
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        if was_cut.is_set():
            raise DownloadError(TOO_SLOW, passing=True)


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # on macOS, Python comes with no authorities of its own
    return context


def _exchange(plain: socket.socket, url: Url) -> Answer:
    host = guard.host_of(url)
    authority = str(url.host) if url.port == guard.PORTS[str(url.scheme)] else f"{url.host}:{url.port}"
    with closing(HTTPConnection(host, url.port, timeout=plain.gettimeout())) as connection:
        connection.sock = _tls().wrap_socket(plain, server_hostname=host) if url.scheme == "https" else plain
        connection.request("GET", url.request_uri, headers={"Host": authority, **HEADERS}, preload_content=False)
        with closing(connection.getresponse()) as response:
            body = _body(response) if response.status == 200 else b""
            return Answer(response.status, response.headers.get("Location"), response.headers.get("Retry-After"), body)


def _body(response: BaseHTTPResponse) -> bytes:
    if (response.length_remaining or 0) > MOST_BYTES:
        raise DownloadError(TOO_LARGE)
    body = bytearray()
    for piece in response.stream(2**16, decode_content=True):
        body += piece
        if len(body) > MOST_BYTES:
            raise DownloadError(TOO_LARGE)
    return bytes(body)
