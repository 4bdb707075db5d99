"""Copies of users' data that lie beside the database, and when they go."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fauxward.base import Base
from fauxward.core.files import remove
from fauxward.graphdb.tombstones import digest

DAY = 86_400


def rejected_prefix(dataset: str) -> str:
    """How the names of a dataset's files of rejected records start."""
    return f"{digest(dataset, '', '')[:8]}-"


def expire_rejected(home: Base) -> None:
    if days := home.settings.keep_rejected_days:
        for file in home.folder("rejected").iterdir():
            with suppress(FileNotFoundError):  # another command was first
                if file.stat().st_mtime < time.time() - days * DAY:
                    remove(file)


@contextmanager
def upload_folder(home: Base) -> Iterator[Path]:
    """A folder for uploads, which lie on disk only while they are read."""
    remove_abandoned_uploads(home)
    with home.lock("uploads"):
        scratch = tempfile.TemporaryDirectory(dir=home.folder("uploads"), ignore_cleanup_errors=True)
        in_use = FileLock(Path(scratch.name, "lock")).acquire()
    with scratch, in_use:
        yield Path(scratch.name)


def remove_abandoned_uploads(home: Base) -> None:
    """Those of a dashboard that was killed while it read them."""
    with home.lock("uploads"):
        for folder in home.folder("uploads").iterdir():
            with suppress(Timeout, OSError):
                FileLock(folder / "lock", timeout=0).acquire().lock.release()
                remove(folder)
