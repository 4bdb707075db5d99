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


def remove_rejected(workspace: Base, dataset: str) -> None:
    for file in workspace.folder("rejected").glob(f"{rejected_prefix(dataset)}*"):
        remove(file)


def expire_rejected(workspace: Base) -> None:
    if days := workspace.settings.keep_rejected_days:
        for file in workspace.folder("rejected").iterdir():
            with suppress(FileNotFoundError):  # another command was first
                if file.stat().st_mtime < time.time() - days * DAY:
                    remove(file)


@contextmanager
def upload_folder(workspace: Base) -> Iterator[Path]:
    """A folder for uploads, which lie on disk only while they are read."""
    remove_abandoned_uploads(workspace)
    with workspace.lock("uploads"):
        scratch = tempfile.TemporaryDirectory(dir=workspace.folder("uploads"), ignore_cleanup_errors=True)
        in_use = FileLock(Path(scratch.name, "lock")).acquire()
    with scratch, in_use:
        yield Path(scratch.name)


def remove_abandoned_uploads(workspace: Base) -> None:
    """Those of a dashboard that was killed while it read them."""
    with workspace.lock("uploads"):
        for folder in workspace.folder("uploads").iterdir():
            with suppress(Timeout, OSError):
                FileLock(folder / "lock", timeout=0).acquire().lock.release()
                remove(folder)
