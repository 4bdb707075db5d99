"""A workspace's own Neo4j. The file `current` names its home folder, so a new store replaces it in one step."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fauxward.core.errors import DatabaseError
from fauxward.core.files import remove, write_text
from fauxward.core.settings import Settings, secret
from fauxward.graphdb.server.process import Address, Server

STAGING = "staging"  # the file that marks a store as ours to delete


def named_server() -> Address | None:
    """Someone's own server, if the environment names one."""
    get = os.environ.get
    if uri := get("NEO4J_URI"):
        return Address(uri, get("NEO4J_USERNAME") or "neo4j", secret("NEO4J_PASSWORD"), get("NEO4J_DATABASE") or None)
    return None


class LocalNeo4j:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings

    @property
    def exists(self) -> bool:
        return self._home() is not None

    def start(self) -> Address:
        with self._lock("server"):
            home = self._home() or self._new_home()
            self._make_current(home)
            return self._server(home).start()

    def stop(self, *, kill: bool = False) -> None:
        if self.folder.exists():
            with self._lock("server"):
                if home := self._home():
                    self._server(home).stop(kill=kill)
            with suppress(Timeout), self._lock("staging").acquire(timeout=0):
                self._sweep()

    def pid(self) -> int | None:
        home = self._home()
        return next((process.pid for process in self._server(home).processes()), None) if home else None

    @contextmanager
    def staging(self) -> Iterator[Server]:
        """A new store beside the current one. It is deleted afterwards unless `adopt` was called."""
        with self._lock("staging"):
            self._sweep()
            try:
                with self._lock("server"):
                    home = self._new_home()
                    (home / STAGING).touch()
                yield self._server(home)
            finally:
                self._sweep()

    def adopt(self, server: Server) -> None:
        """Put a staged store in the place of the current one, which the caller has found to be empty."""
        with self._lock("server"):
            if empty := self._home():
                (empty / STAGING).touch()
            self._make_current(server.home)

    def _home(self) -> Path | None:
        """The store that `current` names. If it names none, the one store that is here."""
        if self._named() in (stores := self._stores()):
            return self._named()
        kept = [home for home in stores if not (home / STAGING).exists() and (home / "data").exists()]
        if len(kept) > 1:
            raise DatabaseError(
                f"{self.folder / 'current'} should name the workspace's database, and names none. Write one of these "
                f"names into it: {', '.join(home.name for home in kept)}. Nothing was changed."
            )
        return next(iter(kept), None)

    def _named(self) -> Path:
        pointer = self.folder / "current"
        return self.folder / (pointer.read_text("utf-8-sig", "replace").strip() if pointer.exists() else "")

    def _stores(self) -> list[Path]:
        return sorted(home for home in self.folder.glob("store-*") if home.is_dir())

    def _make_current(self, home: Path) -> None:
        if self._named() != home:
            write_text(self.folder / "current", home.name)
        (home / STAGING).unlink(missing_ok=True)

    def _sweep(self) -> None:
        """Delete the stores marked as staging, with whatever an interrupted import left running on them."""
        with self._lock("server"):
            for home in self._stores():
                if (home / STAGING).exists() and home != self._named():
                    self._server(home).stop(kill=True)
                    remove(home / "data")  # first, so that what a kill leaves cannot pass for a store
                    remove(home)

    def _lock(self, name: str) -> FileLock:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / f"{name}.lock")

    def _new_home(self) -> Path:
        if not (self.folder / "password").exists() and not self.exists:
            write_text(self.folder / "password", secrets.token_hex(24))
        (home := self.folder / f"store-{secrets.token_hex(4)}").mkdir()
        return home

    def _server(self, home: Path) -> Server:
        return Server(home, (self.folder / "password").read_text().strip(), self.settings)
