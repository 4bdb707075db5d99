"""The workspace's server, someone else's, and users' own Cypher."""

import hashlib
import http.server
import json
import os
import signal
import socket
import subprocess
import threading
from functools import partial

import neo4j
import psutil
import pytest
from helpers import THREAD, cli, cli_json, command, rows

from fauxward import DatabaseError, InputError, Workspace
from fauxward.core.settings import Settings
from fauxward.graphdb.database import _transaction_number
from fauxward.graphdb.server import download
from fauxward.workflows import pulling, resolver


def test_two_commands_get_one_private_server(fresh):
    assert cli_json(fresh, "db", "status")["running"] is False
    both = [subprocess.Popen(command(fresh, "db", "start", "--json"), stdout=subprocess.PIPE) for _ in range(2)]
    (pid,) = {json.loads(each.communicate()[0])["pid"] for each in both}
    listening = {each.laddr.ip for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"}
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    password = cli_json(fresh, "db", "credentials")["password"]
    holders = [file for file in fresh.path.rglob("*") if file.is_file() and password.encode() in file.read_bytes()]
    assert [file.stat().st_mode & 0o077 for file in holders] == [0]
    fresh.query("CREATE (:FauxwardStore {format: 99})", write=True)
    assert "newer" in cli(fresh, "query", "RETURN 1").stderr
    assert cli_json(fresh, "db", "stop")["running"] is False
    assert not fresh.db_status()["running"]


def test_a_server_that_cannot_start_says_why(fresh):
    done = cli(fresh, "db", "start", env=os.environ | {"FAUXWARD_PAGE_CACHE_MB": "99000000"})
    assert done.returncode == 1 and "did not start" in done.stderr and "page_cache_mb" in done.stderr


def test_downloads_are_checked_and_resume(tmp_path):
    (jar := tmp_path / "mirror/org/x/a/1/a-1.jar").parent.mkdir(parents=True)
    (lock := tmp_path / "lock").write_text(f"org.x:a:1: {hashlib.sha256(b'right').hexdigest()}\n")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        settings = Settings(maven_mirror=f"http://127.0.0.1:{mirror.server_port}", cache_dir=str(tmp_path / "cache"))
        with pytest.raises(DatabaseError, match="FAUXWARD_MAVEN_MIRROR"):
            download.jars(settings, lock)
        jar.write_bytes(b"wrong")
        with pytest.raises(DatabaseError, match="wrong SHA-256"):
            download.jars(settings, lock)
        jar.write_bytes(b"right")
        download.jars(settings, lock)
        mirror.shutdown()
    assert [file.read_bytes() for file in download.jars(settings, lock).glob("*.jar")] == [b"right"]


def test_someone_elses_server(home, name, tmp_path):
    address, other = home.db_credentials(), Workspace(tmp_path / "other")
    environment = os.environ | {
        "NEO4J_URI": address["uri"],
        "NEO4J_USERNAME": "neo4j",
        "NEO4J_PASSWORD": address["password"],
    }
    home.query("CREATE (:User {id: 'ann', theirs: $d})-[:FOLLOWS]->(:Post {id: 'p1'})", {"d": name}, write=True)
    (path := tmp_path / "a.csv").write_text(THREAD)
    cli_json(other, "ingest", path, "-d", name, env=environment)
    assert home.stats(name)["users"] == 3
    cli_json(other, "forget", "-d", name, "--all", env=environment)
    assert rows(home, "MATCH (u {theirs: $d})-->(p) RETURN u.id, p.id", d=name) == [("ann", "p1")]
    assert not other.local.exists
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for change, remedy in (
            ({"NEO4J_PASSWORD": "wrong"}, "NEO4J_PASSWORD"),
            ({"NEO4J_DATABASE": "absent"}, "NEO4J_DATABASE"),
            ({"NEO4J_URI": f"bolt://127.0.0.1:{unheard.getsockname()[1]}"}, "Cannot reach"),
            ({"NEO4J_URI": "127.0.0.1"}, "bolt://HOST:PORT"),
        ):
            done = cli(other, "query", "RETURN 1", env=environment | change)
            assert done.returncode == 1 and remedy in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "cypher",
    [
        "CREATE (:Sneaked)",
        "MATCH (n) CALL (n) { SET n.x = 1 } RETURN 1",
        "CREATE INDEX FOR (n:X) ON (n.y)",
        "SHOW USERS",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "CALL db.clearQueryCaches()",
        "LOAD CSV FROM 'file:///absent.csv' AS row RETURN row",
        "PROFILE CREATE (:Sneaked)",
    ],
)
def test_read_only_refuses(home, cypher):
    with pytest.raises((InputError, DatabaseError), match=r"read-only|conflict"):
        home.query(cypher)
    assert rows(home, "MATCH (n:Sneaked) RETURN n") == []


def test_read_only_allows_reads_and_keeps_its_limits(home, tmp_path):
    found = cli_json(
        home, "query", "RETURN 'CREATE or DELETE' AS a, $n AS b, date('2020-01-02') AS c", "--param", "n:=[1]"
    )
    assert found["rows"] == [{"a": "CREATE or DELETE", "b": [1], "c": "2020-01-02"}]
    assert home.query("CALL db.labels()")["columns"] == ["label"]
    assert home.query("UNWIND range(1, 9) AS n RETURN n", limit=3)["truncated"]
    with pytest.raises(DatabaseError, match="time"):
        home.query("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b)", timeout=0.5)
    home.query("RETURN '=1+1' AS a, '-x_1' AS b", output=tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[1] == '"\'=1+1","-x_1"'


def test_the_cache_survives_labels_and_scores_but_no_other_write(load, demo, name, monkeypatch):
    load(THREAD)
    pulls, pull = [], pulling.pull_threads
    monkeypatch.setattr(pulling, "pull_threads", lambda *arguments: pulls.append(1) or pull(*arguments))
    demo.score("demo", name)
    demo.label("p2", "fake", name, note="why")
    demo.undo("p2", name)
    assert (pulling.threads(demo, name).comments.height, len(pulls)) == (2, 1)
    by_hand = (
        "MATCH (p:Post {dataset: $d, id: 'p2'}) CREATE (:Comment {dataset: $d, id: "
        "'c3', text: 'new'})-[:REPLIES_TO]->(p)"
    )
    demo.query(by_hand, {"d": name}, write=True)
    demo.label("p2", "fake", name)
    assert (pulling.threads(demo, name).comments.height, len(pulls)) == (3, 2)


def test_py2neo(load, home, name):
    load(THREAD)
    assert home.py2neo().nodes.match("Post", dataset=name, id="p2").first()["text"] == "Sunrise"


def test_every_session_waits_for_what_the_others_wrote(home, monkeypatch):
    """A single server is never behind, so this looks at the bookmarks that a cluster would be sent."""
    with home.db.session(write=True) as session:
        session.run("CREATE (n:Passing) DELETE n").consume()
        written = session.last_bookmarks().raw_values
    sent, bookmarks = [], neo4j.Session._get_bookmarks
    monkeypatch.setattr(neo4j.Session, "_get_bookmarks", lambda self: sent.append(bookmarks(self)) or sent[-1])
    for reader in (home, Workspace(home.path)):
        reader.db.read("RETURN 0")
        assert max(map(_transaction_number, sent[-1])) == _transaction_number(*written) > 0


def test_a_migration_that_is_cut_short_is_run_again(fresh, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(THREAD)
    fresh.ingest(tmp_path / "a.csv", "old")
    for model in ("first", "last"):
        fresh.write_scores(model, "old", "comments", ["p1"], [[0.9, 0.1]], ["fake", "real"])
    fresh.label("p1", "fake", "old", audit_of="fake")
    as_format_1 = "MATCH (s:FauxwardStore) SET s.format = 1 WITH s MATCH (n) REMOVE n.in_use, n.audit_model, n.chosen"
    fresh.query(f"{as_format_1} WITH n WHERE n:FauxwardTarget REMOVE n.model", write=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(resolver, "mark_migrated", lambda home: signal.raise_signal(signal.SIGINT))
        Workspace(fresh.path).datasets()
    assert rows(fresh, "MATCH (s:FauxwardStore) RETURN s.format") == [(1,)]
    again = Workspace(fresh.path)
    assert rows(again, "MATCH (s:FauxwardStore), (r:ScoreRun {in_use: true}) RETURN s.format, r.model") == [(3, "last")]
    assert again.queue("old")["audit"]["model"] == "last"
