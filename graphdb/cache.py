"""Pulled tables, kept on disk under the dataset's stamp. Safe to delete, and never stale."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fauxward.core.files import remove, replacing
from fauxward.graphdb.database import Database

Values: TypeAlias = dict[str, Any]  # tables, arrays and dictionaries, by name
LAYOUT = 6  # raise when a pull returns something else
UNREADABLE = (OSError, EOFError, ValueError, pl.exceptions.PolarsError)  # absent, or partly deleted
READERS: dict[str, Callable[[Path], Any]] = {
    ".npy": lambda path: np.asarray(np.load(path, "c")),
    ".arrow": pl.read_ipc,
    ".json": lambda path: json.loads(path.read_bytes()),
}


def digest(rows: pl.DataFrame) -> str | None:
    """Stands for a table's rows, in any order, in the version of what is derived from them. None if there are none."""
    return f"{rows.hash_rows().sum():x}" if rows.height else None


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass
class Earlier:
    values: Values
    revision: int
    step: int


@dataclass
class Cache:
    db: Database
    folder: Path

    def get(
        self,
        dataset: str,
        name: str,
        pull: Callable[[], Mapping[str, Any]],
        *,
        version: object = None,
        step: int = 0,
        refresh: Callable[[Earlier], Mapping[str, Any]] | None = None,
    ) -> Values:
        """Tables and arrays by name. Arrays are memory-mapped, and writing to one never reaches the disk.

        `version` and the counter `step` stand for whatever else the values depend on. If only `step` or our own
        loads have moved on, `refresh` may bring the earlier values up to date, to spare a whole `pull`.
        """
        stamp, shelf = self.db.stamp(dataset), self.folder / _digest(dataset) / _digest(name)
        era = _digest(LAYOUT, stamp.store, stamp.outside, version)
        entry, old = shelf / f"{era}-{stamp.revision}-{step}", None
        with suppress(*UNREADABLE):
            return _read(entry)
        with suppress(*UNREADABLE):  # another reader may be clearing the shelf
            for path in shelf.glob(f"{era}-*") if refresh else ():
                then, done = map(int, path.name.split("-")[1:])
                old = Earlier(_read(path), then, done) if then <= stamp.revision and done <= step else old
        remove(shelf)
        values = dict(refresh(old) if refresh and old else pull())
        if stamp.outside is not None and stamp == self.db.stamp(dataset):
            with suppress(*UNREADABLE), replacing(entry) as draft:  # someone was first, or no room
                _write(draft, values)
            with suppress(*UNREADABLE):
                return _read(entry)
        return values

    def clear(self, dataset: str) -> None:
        remove(self.folder / _digest(dataset))


def _write(folder: Path, values: Mapping[str, Any]) -> None:
    folder.mkdir()
    for name, value in values.items():
        if isinstance(value, pl.DataFrame):
            value.write_ipc(folder / f"{name}.arrow")
        elif isinstance(value, dict):
            (folder / f"{name}.json").write_text(json.dumps(value))
        else:
            np.save(folder / f"{name}.npy", value)
    (folder / "contents").write_text(" ".join(path.name for path in folder.iterdir()))


def _read(folder: Path) -> Values:
    paths = [folder / name for name in (folder / "contents").read_text().split()]
    return {path.stem: READERS[path.suffix](path) for path in paths}
