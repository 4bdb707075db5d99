"""Fetch Neo4j's jars once per user. Neo4j is GPL-3.0, so it runs as its own process and is never shipped with us."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from fauxward.core.errors import DatabaseError
from fauxward.core.files import remove
from fauxward.core.progress import progress, say
from fauxward.core.settings import Settings

LOCK = Path(__file__).with_name("neo4j.lock")


def jars(settings: Settings, lock: Path = LOCK) -> Path:
    """The folder of verified jars. A jar is moved there only after its hash is checked, so a rerun resumes."""
    text = lock.read_text(encoding="utf-8")
    cache = Path(settings.cache_dir).expanduser().resolve() if settings.cache_dir else user_cache_path("fauxward")
    folder = cache / f"neo4j-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    pins = dict(line.split() for line in text.splitlines() if not line.startswith("#"))
    with FileLock(folder / "lock"):
        if missing := [coordinate for coordinate in pins if not (folder / _name(coordinate)).exists()]:
            say(f"Downloading Neo4j ({len(missing)} files, once) to {folder}")
            remove(folder / "partial")
            with progress("Downloading Neo4j", len(missing)) as advance, ThreadPoolExecutor(8) as pool:
                for _ in pool.map(lambda name: _fetch(name, pins[name], folder, settings.maven_mirror), missing):
                    advance(1)
            remove(folder / "partial")
    return folder


def _name(coordinate: str) -> str:
    return coordinate.strip(":").replace(":", "-") + ".jar"


def _fetch(coordinate: str, digest: str, folder: Path, mirror: str) -> None:
    from jgo.maven import MavenContext

    group, artifact, version, classifier = coordinate.split(":")
    remotes = {"mirror": mirror.rstrip("/")} if mirror else None
    context = MavenContext(repo_cache=folder / "partial", remote_repos=remotes, timeout=60)
    remedy = "Check the network and any proxy, or set FAUXWARD_MAVEN_MIRROR to a Maven mirror, and run this again."
    try:
        path = context.project(group, artifact).at_version(version).artifact(classifier).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise DatabaseError(f"Could not download Neo4j's {artifact} {version}: {error}. {remedy}") from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != digest:
        raise DatabaseError(f"The download of {artifact} {version} has the wrong SHA-256 hash. {remedy}")
    path.replace(folder / _name(coordinate))
