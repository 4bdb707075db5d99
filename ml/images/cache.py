"""What has been computed from each image, in one SQLite file for each model. It is safe to delete."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path


def connect(path: Path | None) -> sqlite3.Connection:
    """A file's table of images, begun anew if the file is damaged. Without a path it is held in memory."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path or ":memory:", 60)
    try:
        connection.execute("CREATE TABLE IF NOT EXISTS images (id TEXT PRIMARY KEY, kind TEXT, vector BLOB)")
    except sqlite3.DatabaseError as error:
        connection.close()
        if not path or isinstance(error, sqlite3.OperationalError):  # locked or full, and not damaged
            raise
        path.unlink()
        return connect(path)
    return connection


def keep_only(cache: Path, ids: Iterable[str]) -> None:
    """Erase what is cached of all other images, leaving no trace in the files."""
    kept = set(ids)
    for path in cache.glob("*.sqlite"):
        with closing(connect(path)) as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            others = [row for row in connection.execute("SELECT id FROM images") if row[0] not in kept]
            connection.executemany("DELETE FROM images WHERE id = ?", others)
