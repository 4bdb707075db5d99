"""Pulled tables, kept on disk under the dataset's stamp. Safe to delete, and never stale."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fauxward.core.files import remove, replacing
from fauxward.graphdb.database import Database

LAYOUT = 1  # raise when a pull returns something else
UNREADABLE = (OSError, EOFError, ValueError, pl.exceptions.PolarsError)  # absent, or partly deleted
READERS: dict[str, Callable[[Path], Any]] = {
    ".npy": lambda path: np.asarray(np.load(path, "c")),
    ".arrow": pl.read_ipc,
    ".json": lambda path: json.loads(path.read_bytes()),
}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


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
        refresh: Callable[[dict[str, Any], int], Mapping[str, Any]] | None = None,
    ) -> dict[str, Any]:
        """Tables and arrays by name. Arrays are memory-mapped, and writing to one never reaches the disk.

        `version` stands for whatever else the values depend on. If only our own loads came between, `refresh` is
        given the old values and their revision, to spare a whole `pull`.
        """
        stamp = self.db.stamp(dataset)
        shelf, era = (
            self.folder / _digest(dataset) / _digest(name),
            _digest(LAYOUT, stamp.store, stamp.outside, version),
        )
        entry, old = shelf / f"{era}-{stamp.revision}", None
        with suppress(*UNREADABLE):
            return _read(entry)
        for earlier in shelf.glob(f"{era}-*") if refresh else ():
            with suppress(*UNREADABLE):
                old = _read(earlier), int(earlier.name.partition("-")[2])
        remove(shelf)
        values = dict(refresh(*old) if refresh and old else pull())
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


def _read(folder: Path) -> dict[str, Any]:
    paths = [folder / name for name in (folder / "contents").read_text().split()]
    return {path.stem: READERS[path.suffix](path) for path in paths}
