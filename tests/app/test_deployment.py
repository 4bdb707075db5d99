"""Away from the checkout: a wheel, a git URL, Compose's commands, a Ray cluster and the notebook."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import nbformat
import numpy as np
import polars as pl
import psutil
import pytest
import yaml
from helpers import ROOT, until
from nbclient import NotebookClient

from fauxward.workflows import predicting


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_installed_elsewhere(source, demo, tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, clone := tmp_path / "clone", ignore=ignored)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if source == "git":
        for arguments in ("init -q", "add .", "-c user.name=t -c user.email=t@example.org commit -qm all"):
            subprocess.run(["git", *arguments.split()], cwd=clone, check=True)
    else:
        subprocess.run([*uv, "build", "--wheel", "--out-dir", tmp_path, clone], check=True)
    package = f"git+{clone.as_uri()}" if source == "git" else next(tmp_path.glob("*.whl"))
    subprocess.run(
        [*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path / "site", package],
        check=True,
    )
    (tmp_path / "ml.py").write_text("raise SystemExit('shadowed')")
    script = f"""import fauxward, fauxward.dashboard.views.queue, fauxward.graphdb.server.download as d
assert d.LOCK.exists() and 'site' in d.LOCK.parts
print(fauxward.Workspace({str(demo.path)!r}).export('demo', 'case.html', ids=['post-000'], model='demo')['rows'])"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True) == "1\n"


def test_compose_is_valid_and_its_commands_run(fresh, tmp_path):
    text = (ROOT / "docker/compose.yaml").read_text()
    services, address = yaml.safe_load(text)["services"], fresh.db_credentials()
    assert all(port.startswith("127.0.0.1:") for each in services.values() for port in each.get("ports", ()))
    assert all(each["restart"] == "no" or (each["healthcheck"] and each["depends_on"]) for each in services.values())
    assert "${" not in text and "\nUSER fauxward\n" in (ROOT / "docker/Dockerfile").read_text()
    if shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        assert not subprocess.run(["docker", "compose", "-f", ROOT / "docker/compose.yaml", "config", "-q"]).returncode
    (secrets := tmp_path / "secrets").mkdir()
    (workspace := tmp_path / "workspace").mkdir()

    def outside(word):
        return word.replace("/run/secrets", str(secrets)).replace("/workspace/", f"{workspace}/")

    def environment_of(name):
        own = {key: outside(value) for key, value in services[name]["environment"].items()}
        return os.environ | own | {"NEO4J_URI": address["uri"], "FAUXWARD_WORKSPACE": str(workspace)}

    def once(name, database, dashboard="a long password"):
        (secrets / "neo4j_password").write_text(database)
        (secrets / "dashboard_password").write_text(dashboard)
        words = [sys.executable, *services[name]["entrypoint"][1:], *map(outside, services[name]["command"])]
        done = subprocess.run(words, env=environment_of(name), capture_output=True, text=True)
        assert database not in done.stdout + done.stderr and len(done.stderr.splitlines()) == done.returncode
        return done.stderr

    assert "NEO4J_PASSWORD to 8" in once("check", "a/b") and "PASSWORD to 12" in once("check", "a/b c$d'e", "brief")
    assert "another password" in once("password", "a/b c$d'e")
    # As in a new container: the factory's password, which must be changed before anything else is allowed.
    fresh.db_stop()
    server = fresh.local._server(fresh.local._home())
    for folder in ("databases", "transactions"):
        shutil.rmtree(server.home / "data" / folder)
    (server.home / "data/dbms/auth.ini").write_text("")
    address["uri"] = server.start().uri
    for password in ("a/b c$d'e", "a/b c$d'e", "changed/later"):
        assert once("check", password) == once("password", password) == ""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    datasets = [sys.executable, "-m", "fauxward", "datasets"]
    assert not subprocess.run(datasets, env=environment_of("scheduler")).returncode
    for name in ("dashboard", "scheduler"):
        environment = environment_of(name)
        # Outside a container, the test keeps to loopback and a free port.
        run, probe = (
            [word.replace("8501", port).replace("0.0.0.0", "127.0.0.1") for word in words]
            for words in (services[name]["command"], services[name]["healthcheck"]["test"][2:])
        )
        with subprocess.Popen([sys.executable, "-m", "fauxward", *run], env=environment) as service:
            try:
                until(
                    lambda probe=probe, environment=environment: (
                        not subprocess.run([sys.executable, *probe], env=environment, capture_output=True).returncode
                    )
                )
            finally:
                service.terminate()
        assert service.returncode == 0


def test_a_ray_cluster_gives_the_same_scores_though_a_worker_dies(demo, tmp_path, monkeypatch):
    for name, value in {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}.items():
        monkeypatch.setenv(name, value)  # no reports, and loopback only
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200_000_000}
    nodes, killed = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False}), []
    monkeypatch.setattr(predicting, "PART", 40)

    def kill_a_worker():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if "_in_worker" in " ".join(process.cmdline()):
                    process.kill()
                    return killed.append(process) or True

    try:
        nodes.add_node(**node)
        threading.Thread(target=until, args=(kill_a_worker,), daemon=True).start()
        for file, address in (("ray.csv", nodes.address), ("local.csv", None)):
            demo.score("demo", "demo", output=tmp_path / file, ray=address)
        there, here = (pl.read_csv(tmp_path / file).sort("id") for file in ("ray.csv", "local.csv"))
        assert killed and len(ray.nodes()) == 2 and there["id"].equals(here["id"])
        np.testing.assert_allclose(there["concern"], here["concern"], atol=1e-5)
        there, here = (
            demo.evaluate("comments", "demo", method="tfidf", ray=address) for address in (nodes.address, None)
        )
        assert there["methods"]["tfidf"]["confusion"] == here["methods"]["tfidf"]["confusion"]
    finally:
        ray.shutdown()
        nodes.shutdown()


def test_the_notebook_writes_scores_that_the_queue_shows(demo, monkeypatch):
    monkeypatch.setenv("FAUXWARD_WORKSPACE", str(demo.path))
    NotebookClient(nbformat.read(ROOT / "docs/own_model.ipynb", 4), timeout=300).execute()
    found = demo.queue("demo", model="my-network", state="all", copies=False)
    assert (found["total"], found["items"][0]["predicted"]) == (320, "fauxtography")
