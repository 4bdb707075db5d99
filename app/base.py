"""A workspace's folder, settings and database: what every command stands on."""

import os
import sys
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock
from platformdirs import user_data_path

from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.settings import Settings
from fauxward.graphdb.database import Database
from fauxward.graphdb.server.local import LocalNeo4j, named_server
from fauxward.graphdb.server.process import Address

if TYPE_CHECKING:
    from fauxward.graphdb.cache import Cache
    from fauxward.ml.store import ModelStore


class Base:
    DEMO, DEMO_FILE = "demo", "generated-threads.csv"

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, own_server: bool = False, address: Address | None = None
    ) -> None:
        """Without a path: FAUXWARD_WORKSPACE, or else a folder in the user's data directory.

        NEO4J_URI selects someone's own Neo4j, unless `own_server` insists on the workspace's.
        """
        named = path or os.environ.get("FAUXWARD_WORKSPACE") or user_data_path("fauxward") / "default"
        self.path = Path(named).expanduser().resolve()
        if self.path.is_file():
            raise InputError(f"The workspace {self.path} is a file, and should be a folder.")
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = Settings.load(self.path)
        remote = None if own_server else address or named_server()
        local = LocalNeo4j(self.path / "neo4j", self.settings)
        self.local = None if remote else local
        # A named server's password may be in a file, which is read again for each connection.
        self._locate: Callable[[], Address] = (lambda: address or named_server() or remote) if remote else local.start
        self.db = Database(self._locate, self.local, self._after_migration)

    def _after_migration(self) -> None:
        """What a migration leaves to the workspace, because it depends on the saved models."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. The server stays up until `db_stop`."""
        self.db.close()

    def address(self) -> Address:
        return self._locate()

    @property
    def has_store(self) -> bool:
        return self.local is None or self.local.exists

    def is_generated(self, dataset: str) -> bool:
        """Whether it is the demo's."""
        from fauxward.graphdb.read import datasets

        return dataset == self.DEMO and {each["name"] for each in datasets.inputs(self.db, dataset)} <= {self.DEMO_FILE}

    def folder(self, name: str) -> Path:
        """A folder that only the owner can enter, whatever the workspace's own permissions."""
        assert any(file.name == name for file in schema.FILES), "Declare it, or no backup or erasure will know of it."
        (path := self.path / name).mkdir(mode=0o700, exist_ok=True)
        return path

    def command(self) -> list[str]:
        """How to run the CLI on this workspace in another process."""
        own = ["--own-server"] if self.local else []
        return [sys.executable, "-P", "-m", "fauxward", "--workspace", str(self.path), *own]

    def lock(self, name: str, dataset: str | None = None) -> FileLock:
        """A lock among all processes that use this workspace, or one `dataset`. It ends with its holder."""
        suffix = "" if dataset is None else f"-{zlib.crc32(dataset.encode()):x}"
        return FileLock(self.folder("locks") / f"{name}{suffix}")

    @cached_property
    def cache(self) -> "Cache":
        from fauxward.graphdb.cache import Cache

        return Cache(self.db, self.folder("cache"))

    @cached_property
    def store(self) -> "ModelStore":
        from fauxward.ml.store import ModelStore

        return ModelStore(self.folder("models"))
