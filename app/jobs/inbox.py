"""A watched folder: which of its files are new or changed, and have stopped changing."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from fauxward.core.errors import InputError
from fauxward.ingest import files

UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


class Arrival(NamedTuple):
    path: Path
    mark: tuple[int, int, int]  # how many files, how many bytes, and the time of the last change
    is_settled: bool


def arrivals(
    folder: Path, pattern: str, settle_seconds: float, is_known: Callable[[Path, tuple[int, int, int]], bool]
) -> Iterator[Arrival]:
    """The files and subfolders that are not known as they are now, oldest first."""
    if not folder.is_dir():
        raise InputError(f"The folder {folder} does not exist.")
    entries = [path for path in sorted(folder.glob(pattern)) if not files.CLUTTER.search(path.name)]
    entries = [path for path in entries if path.suffix.lower() not in UNFINISHED]
    marks = {path: mark for path in entries if (mark := _mark(path)) and not is_known(path, mark)}
    newest = max((changed for _, _, changed in marks.values()), default=0) / 1e9
    time.sleep(min(max(0, newest + settle_seconds - time.time()), settle_seconds))
    writing = _open_for_writing() if marks else []
    for path, mark in sorted(marks.items(), key=lambda item: item[1][2]):
        is_open = any(each.is_relative_to(path.resolve()) for each in writing)
        yield Arrival(path, mark, _mark(path) == mark and not is_open)


def _mark(path: Path) -> tuple[int, int, int] | None:
    """None if there is nothing to read."""
    try:
        found = [file.stat() for file in files.members(path)]
    except (OSError, InputError):
        return None
    size = sum(each.st_size for each in found)
    return (len(found), size, max(each.st_mtime_ns for each in found)) if size else None


def _open_for_writing() -> list[Path]:
    """As far as this machine and user can see."""
    paths = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths += [Path(file.path) for file in process.open_files() if getattr(file, "mode", "r") != "r"]
    return paths
