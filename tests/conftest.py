"""Every test that needs Neo4j gets a real one, in a temporary workspace. Nothing reads the user's own settings."""

import http.server
import itertools
import json
import os
import threading

import pytest
from helpers import network_tables
from hypothesis import HealthCheck, settings

import fauxward.ml  # noqa: F401  (it tunes OpenMP, so it must come before any test imports torch)
from fauxward import Workspace

for name in list(os.environ):
    if name.startswith("NEO4J_") or (
        name.startswith("FAUXWARD_") and name[9:] not in ("MAVEN_MIRROR", "CACHE_DIR", "DATA", "KILLS", "EXAMPLES")
    ):
        del os.environ[name]
os.environ.update(FAUXWARD_HEAP_MB="1024", FAUXWARD_PAGE_CACHE_MB="256")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
numbers = itertools.count()


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("workspace")) as workspace:
        yield workspace
        workspace.db_stop()


@pytest.fixture
def fresh(tmp_path):
    """A workspace with no server yet."""
    with Workspace(tmp_path / "fresh") as workspace:
        yield workspace
        workspace.db_stop()


@pytest.fixture
def name():
    """A dataset's name that no other test uses."""
    return f"set{next(numbers)}"


@pytest.fixture
def load(home, name, tmp_path):
    """Ingest text, as a file, into this test's dataset."""

    def ingest(text, file="table.csv", dataset=None, **options):
        (path := tmp_path / file).write_text(text, encoding="utf-8")
        return home.ingest(path, dataset or name, **options)

    return ingest


@pytest.fixture(scope="session")
def demo(home):
    """The dataset `demo`, with the models `demo` and `demo-ensemble`. Tests must not change its threads."""
    home.demo(dashboard=False)
    return home


@pytest.fixture(scope="session")
def network(home, tmp_path_factory):
    """The dataset `network`: two camps of users, and posts that each spread in one."""
    folder = tmp_path_factory.mktemp("network")
    for file, table in network_tables().items():
        table.write_csv(folder / f"{file}.csv")
    home.ingest([folder / "users.csv", folder / "edges.csv"], "network", target="spreader")
    home.ingest([folder / "posts.csv", folder / "shares.csv"], "network", target="veracity")
    return home


@pytest.fixture
def hook():
    """A webhook on loopback. `answer` gives the status for a body, and the bodies that get 200 are `received`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = 500 if server.broken else server.answer(body)
            server.received += [body] * (status == 200)
            self.send_response(status)
            self.send_header("Location", "/login")
            self.end_headers()
            self.wfile.write(server.page)

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.broken, server.url = [], False, f"http://127.0.0.1:{server.server_port}/"
        server.answer, server.page = lambda body: 200, b"ok"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def pytest_collection_modifyitems(items):
    for item in items:
        if {"home", "fresh", "stage"} & set(item.fixturenames):
            item.add_marker("neo4j")
