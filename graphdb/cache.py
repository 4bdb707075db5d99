"""Pulled tables, kept on disk under the dataset's stamp. Safe to delete, and never stale."""

import hashlib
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


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass
class Cache:
    db: Database
    folder: Path

    def get(self, dataset: str, name: str, pull: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        """Tables and arrays by name. Arrays are memory-mapped, and writing to one never reaches the disk."""
        stamp = self.db.stamp(dataset)
        shelf = self.folder / _digest(dataset) / name
        entry = shelf / _digest(LAYOUT, stamp)
        with suppress(OSError, ValueError, pl.exceptions.PolarsError):  # absent, or partly deleted
            return _read(entry)
        remove(shelf)
        values = dict(pull())
        if stamp.outside is not None and stamp == self.db.stamp(dataset):
            with suppress(OSError), replacing(entry) as draft:  # another process was first, or the disk is full
                _write(draft, values)
            with suppress(OSError):
                return _read(entry)
        return values

    def clear(self, dataset: str) -> None:
        remove(self.folder / _digest(dataset))


def _write(folder: Path, values: Mapping[str, Any]) -> None:
    folder.mkdir()
    for name, value in values.items():
        if isinstance(value, pl.DataFrame):
            value.write_ipc(folder / f"{name}.arrow")
        else:
            np.save(folder / f"{name}.npy", value)
    (folder / "contents").write_text(" ".join(path.name for path in folder.iterdir()))


def _read(folder: Path) -> dict[str, Any]:
    paths = [folder / name for name in (folder / "contents").read_text().split()]
    return {path.stem: np.load(path, "c") if path.suffix == ".npy" else pl.read_ipc(path) for path in paths}
