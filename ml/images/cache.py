"""What has been computed from each image, in one SQLite file for each model. It is safe to delete."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def opened(cache: Path | None, name: str) -> Iterator[sqlite3.Connection]:
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache / f"{name}.sqlite" if cache else ":memory:", 60)) as connection:
        connection.execute("CREATE TABLE IF NOT EXISTS images (id TEXT PRIMARY KEY, kind TEXT, vector BLOB)")
        yield connection


def keep_only(cache: Path, ids: Iterable[str]) -> None:
    """Erase what is cached of all other images, leaving no trace in the files."""
    kept = set(ids)
    for path in cache.glob("*.sqlite"):
        try:
            with opened(cache, path.stem) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")
                others = [row for row in connection.execute("SELECT id FROM images") if row[0] not in kept]
                connection.executemany("DELETE FROM images WHERE id = ?", others)
        except sqlite3.DatabaseError:
            path.unlink()
