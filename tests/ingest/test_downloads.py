"""The guard as a function, and downloads from servers that the tests start. No name is really looked up."""

import gzip
import hashlib
import http.server
import shutil
import socket
import ssl
import subprocess
import threading
import urllib.request
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import image_file

from fauxward.core.images import MOST_BYTES, TOO_LARGE, ImageStore
from fauxward.ingest.fetching import batches, downloader, fetch, guard, request
from fauxward.ingest.fetching.downloader import LEFT, NOT_WEB
from fauxward.ingest.fetching.request import BEHIND_PROXY, NOT_PUBLIC, TOO_SLOW

IMAGE = image_file()
GOT = (hashlib.sha256(IMAGE).hexdigest(), False)
CLOSED = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 198.18.0.1
224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::10.0.0.1 ::ffff:0:10.0.0.1
64:ff9b:1::1 2001::1 2001:db8::1"""


@pytest.mark.parametrize("address", CLOSED.split())
def test_the_guard_refuses_what_is_not_public(address):
    assert not guard.is_public(address)


def test_the_guard_lets_public_addresses_pass():
    assert all(map(guard.is_public, ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]))


@given(
    st.one_of(st.ip_addresses(v=4), st.sampled_from([IPv4Address(each) for each in CLOSED.split() if ":" not in each]))
)
def test_an_address_inside_another_is_judged_as_itself(ip):
    for form in (f"::ffff:{ip}", f"64:ff9b::{ip}", str(IPv6Address(0x2002 << 112 | int(ip) << 80))):
        assert guard.is_public(form) == guard.is_public(str(ip))


@pytest.mark.parametrize(
    ("address", "entry", "allowed"),
    [
        ("https://Images.test./a", " images.TEST", True),
        ("https://images.test/a", "images.test:443", True),
        ("http://images.test/a", "images.test:443", False),
        ("http://images.test:81/a", "https://images.test/", True),
        ("http://[::1]:81/a", "::1", True),
        ("http://[::1]:81/a", "[::1]:82", False),
        ("http://sub.images.test/a", "images.test", False),
        ("http://images.test@other.test/a", "images.test", False),
        ("http://other.test\\@images.test/a", "images.test", False),
        ("http://images.test/a", "", False),
        ("http://images.test/a", "a:b", False),
    ],
)
def test_only_the_very_host_is_allowed(address, entry, allowed):
    assert guard.is_allowed(guard.web_url(address), [entry]) == allowed


@given(st.text("a1.:/@[]%\\ \n\0é#?", max_size=14))
def test_any_text_is_a_sound_address_or_none(rest):
    assert guard.web_url(f"ftp://{rest}") is None
    if url := guard.web_url(f"http://{rest}"):
        assert url.host and url.port and not url.auth and " " not in url.request_uri


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, dict(self.headers)))
        answers = self.server.routes.get(self.path, [(200, {}, IMAGE)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        with suppress(OSError):
            answer(self) if callable(answer) else self.reply(*answer)

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """Every name but `nowhere.test` is the loopback address, and there is no proxy and no pause."""
    asked = []

    def look_up(host, port, **_):
        asked.append(host)
        if host == "nowhere.test":
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket, "getfqdn", str)
    monkeypatch.setattr(urllib.request, "getproxies", dict)
    monkeypatch.setattr(downloader, "PAUSE", 0)
    return asked


@pytest.fixture
def serve():
    """Start a server. A route lists its answers in turn, and any other path is an image."""
    started = []

    def start(routes=None, name="images.test", tls=None):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.routes, server.asked, server.host = routes or {}, [], f"{name}:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def outcomes(tmp_path):
    """For each address its image or problem, and whether that is passing."""

    def download(addresses, *allowed):
        rows = pl.concat(fetch(addresses, ImageStore(tmp_path / "store"), allowed))
        found = {address: (image or problem, passing) for address, image, problem, passing in rows.iter_rows()}
        assert rows.height == len(found)
        return [found[address] for address in addresses]

    return download


def test_an_image_is_fetched_once_and_nothing_is_given_away(serve, outcomes, lookups, tmp_path):
    server = serve({"/old": [(302, {"Location": "new one.png", "Set-Cookie": "who=1"})]})
    assert outcomes([f"http://ann:secret@{server.host}/old#top"] * 2, server.host) == [GOT, GOT]
    assert ImageStore(tmp_path / "store").path(GOT[0]).read_bytes() == IMAGE
    assert [path for path, _ in server.asked] == ["/old", "/new%20one.png"] and lookups == ["images.test"] * 2
    for _, headers in server.asked:
        assert headers.keys() == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
        assert headers["Host"] == server.host and headers["User-Agent"].startswith("Fauxward/")


def test_a_host_that_is_not_public_is_never_asked_even_through_a_redirect(serve, outcomes):
    closed = serve()
    server = serve(
        {"/out": [(307, {"Location": f"{closed.url}/a"})], "/ftp": [(301, {"Location": f"ftp://{closed.host}/"})]}
    )
    direct = [f"{closed.url}/{n}" for n in range(8)] + [f"http://127.0.0.1:{closed.server_port}/"]
    assert outcomes([*direct, f"{server.url}/out"], server.host) == [(NOT_PUBLIC, False)] * 10
    assert outcomes([f"{server.url}/ftp", "a.png", "http://"], server.host) == [(NOT_WEB, False)] * 3
    assert closed.asked == []


def test_a_public_host_needs_no_setting_and_a_proxy_is_not_bypassed(serve, outcomes, lookups, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    assert outcomes([server.url]) == [GOT]
    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"http": proxy.url})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "other.test")
    assert outcomes([server.url]) == [(BEHIND_PROXY, True)] and len(lookups) == 1
    assert outcomes([server.url], server.host) == [GOT]
    monkeypatch.setenv("no_proxy", "*")
    assert outcomes([server.url]) == [GOT] and proxy.asked == []


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(IMAGE)), GOT),
        ((200, {"Content-Encoding": "gzip"}, IMAGE), ("the file is broken", False)),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(MOST_BYTES + 1), 1)), (TOO_LARGE, False)),
        ((200, {"Content-Length": MOST_BYTES + 1}), (TOO_LARGE, False)),
        ((200, {"Content-Length": 999}, IMAGE), ("the connection failed", True)),
        ((200, {}, b"<html>Log in</html>"), ("it is not a JPEG, PNG, WebP, GIF or AVIF image", False)),
        ((404, {}, IMAGE), ("its host answered 404", False)),
        ((503, {"Retry-After": "soon"}), ("its host answered 503", True)),
        ((429, {"Retry-After": "0"}), ("its host answered 429", True)),
        ((302, {"Location": "/a"}), ("it redirects more than 5 times", False)),
        ((302, {"Location": "http://[/"}), (NOT_WEB, False)),
        ((302, {}), ("its host answered 302", False)),
        (lambda handler: handler.wfile.write(b"nonsense\r\n"), ("the connection failed", True)),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str) else "",
)
def test_each_answer_has_its_outcome_and_stops_nothing(answer, outcome, serve, outcomes):
    server = serve({"/a": [answer]})
    assert outcomes([f"{server.url}/a", f"{server.url}/b"], server.host) == [outcome, GOT]


def test_a_host_that_is_away_may_come_back(outcomes):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert outcomes([f"http://images.test:{deaf.getsockname()[1]}/", "http://nowhere.test/"], "images.test") == [
            ("its host cannot be reached", True),
            ("its host's name was not found", True),
        ]


@pytest.mark.parametrize(
    "start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n" + IMAGE], ids=["head", "body"]
)
def test_a_slow_drip_is_cut_off(start, serve, outcomes, monkeypatch):
    def drip(handler):
        handler.wfile.write(start)
        while not threading.Event().wait(0.01):
            handler.wfile.write(b"x")

    monkeypatch.setattr(downloader, "MOST_SECONDS", 0.2)
    server = serve({"/a": [drip]})
    assert outcomes([f"{server.url}/a"], server.host) == [(TOO_SLOW, True)]


def test_a_busy_host_is_waited_for_or_left(serve, monkeypatch):
    server = serve({"/a": [(429, {"Retry-After": "20"}), (200, {}, IMAGE)], "/b": [(503, {"Retry-After": "3600"})]})
    waits, client = [], downloader.Downloader([server.host])
    monkeypatch.setattr(client.stop, "wait", waits.append)
    assert client.download(f"{server.url}/a") == IMAGE and waits == [0, pytest.approx(20, abs=9)]
    for path, problem in (("b", "answered 503"), ("c", LEFT)):
        with pytest.raises(request.DownloadError, match=problem):
            client.download(f"{server.url}/{path}")
    assert [path for path, _ in server.asked] == ["/a", "/a", "/b"]


def test_a_failing_host_is_left_and_others_go_on(serve, outcomes):
    failing, sound = serve({f"/{n}": [(500, {})] for n in range(8)}), serve(name="other.test")
    found = outcomes([*(f"{failing.url}/{n}" for n in range(8)), sound.url], failing.host, sound.host)
    assert found == [("its host answered 500", True)] * 5 + [(LEFT, True)] * 3 + [GOT]
    assert len(failing.asked) == 5


def test_hosts_are_asked_side_by_side_but_each_once_at_a_time(serve, outcomes):
    both, busy = threading.Barrier(2), threading.Lock()

    def redirect(handler):
        both.wait(20)
        handler.reply(302, {"Location": f"{target.url}/a"})

    def alone(handler):
        if is_alone := busy.acquire(blocking=False):
            threading.Event().wait(0.1)
            busy.release()
        handler.reply(200 if is_alone else 409, {}, IMAGE)

    target, first, second = serve({"/a": [alone]}), *(serve({"/": [redirect]}, f"{n}.test") for n in "ab")
    assert outcomes([first.url, second.url], target.host, first.host, second.host) == [GOT, GOT]


def test_batches_come_as_they_finish_and_closing_stops_the_rest(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    server = serve()
    running = fetch([f"{server.url}/{n}" for n in range(9)], ImageStore(tmp_path), [server.host])
    assert next(running).schema == batches.FETCHED
    running.close()
    assert len(server.asked) <= 2 and list(fetch([], ImageStore(tmp_path), [])) == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_must_be_trusted_and_bear_the_name(serve, outcomes, tmp_path, monkeypatch):
    make = "openssl req -x509 -nodes -newkey rsa:2048 -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=DNS:images.test"], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    right, wrong = serve(tls=tls), serve(name="other.test", tls=tls)
    invalid = ("its host's certificate is not valid", False)
    assert outcomes([right.url], right.host) == [invalid]
    monkeypatch.setattr(request, "_tls", lambda: ssl.create_default_context(cafile=tmp_path / "cert"))
    assert outcomes([right.url, wrong.url], right.host, wrong.host) == [GOT, invalid]
