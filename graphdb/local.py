"""A workspace's own Neo4j. The file `current` names its home folder, so a new store replaces it in one step."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fauxward.core.files import remove, write_text
from fauxward.core.settings import Settings
from fauxward.graphdb.server import Address, Server


def named_server() -> Address | None:
    """Someone's own server, if the environment names one."""
    get = os.environ.get
    if uri := get("NEO4J_URI"):
        return Address(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)
    return None


class LocalNeo4j:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings

    @property
    def exists(self) -> bool:
        return (self.folder / "current").exists()

    def start(self) -> Address:
        with self._lock("server"):
            if not self.exists:
                write_text(self.folder / "current", self._new_name())
            return self._current().start()

    def stop(self, *, kill: bool = False) -> None:
        if self.folder.exists():
            with self._lock("server"):
                if self.exists:
                    self._current().stop(kill=kill)
            with suppress(Timeout), self._lock("staging").acquire(timeout=0):
                self._sweep()

    def pid(self) -> int | None:
        return next((process.pid for process in self._current().processes()), None) if self.exists else None

    @contextmanager
    def staging(self) -> Iterator[Server]:
        """A new store beside the current one. It is deleted afterwards unless `adopt` was called."""
        with self._lock("staging"):
            self._sweep()
            try:
                with self._lock("server"):
                    server = self._server(self._new_name())
                server.home.mkdir()
                yield server
            finally:
                self._sweep()

    def adopt(self, server: Server) -> None:
        with self._lock("server"):
            write_text(self.folder / "current", server.home.name)

    def _sweep(self) -> None:
        """Delete every store but the current one, with whatever an interrupted import left running on it."""
        with self._lock("server"):
            for home in self.folder.glob("store-*"):
                if not self.exists or home != self._current().home:
                    self._server(home.name).stop(kill=True)
                    remove(home)

    def _lock(self, name: str) -> FileLock:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / f"{name}.lock")

    def _new_name(self) -> str:
        if not (self.folder / "password").exists():
            write_text(self.folder / "password", secrets.token_hex(24))
        return f"store-{secrets.token_hex(4)}"

    def _current(self) -> Server:
        return self._server((self.folder / "current").read_text())

    def _server(self, name: str) -> Server:
        return Server(self.folder / name, (self.folder / "password").read_text(), self.settings)
