"""What jobs have done. It lives in SQLite and not in Neo4j, because a run must be recorded when Neo4j is down."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from fauxward.base import Base
from fauxward.core.errors import InputError

FILE, FORMAT = "history.sqlite", 1
TABLES = f"""
CREATE TABLE IF NOT EXISTS runs (job TEXT, started TEXT, seconds REAL, status TEXT, error TEXT, steps TEXT);
CREATE INDEX IF NOT EXISTS runs_by_job ON runs (job);
CREATE TABLE IF NOT EXISTS files (job TEXT, path TEXT, mark TEXT, error TEXT, PRIMARY KEY (job, path));
CREATE TABLE IF NOT EXISTS alerts (job TEXT, channel TEXT, dataset TEXT, id TEXT, message TEXT,
                                   PRIMARY KEY (job, channel, dataset, id));
CREATE TABLE IF NOT EXISTS backups (path TEXT PRIMARY KEY, datasets TEXT);
PRAGMA user_version = {FORMAT};
"""


class History:
    """An alert's `message` is null once it is delivered."""

    def __init__(self, home: Base) -> None:
        (path := home.path / FILE).touch(mode=0o600)
        self.db = sqlite3.connect(path, timeout=60, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.execute("PRAGMA secure_delete = ON")
        if (found := self.db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise InputError(f"{path} has a newer format than this version reads. Upgrade Fauxward.")
        if not found:
            self.db.executescript(TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def begin(self, job: str) -> int:
        """Call it with the job's lock held: a run still marked as running was then killed."""
        self.db.execute("UPDATE runs SET status = 'interrupted' WHERE job = ? AND status = 'running'", (job,))
        started = datetime.now(UTC).isoformat(timespec="milliseconds")
        return (
            self.db.execute(
                "INSERT INTO runs (job, started, status) VALUES (?, ?, 'running')", (job, started)
            ).lastrowid
            or 0
        )

    def end(self, run: int, seconds: float, status: str, error: str | None, steps: list[dict[str, Any]]) -> None:
        values = round(seconds, 3), status, error, json.dumps(steps), run
        self.db.execute("UPDATE runs SET seconds = ?, status = ?, error = ?, steps = ? WHERE rowid = ?", values)

    def runs(self, job: str, most: int, status: str = "%") -> list[dict[str, Any]]:
        """Newest first."""
        rows = self.db.execute(
            "SELECT * FROM runs WHERE job = ? AND status LIKE ? ORDER BY rowid DESC LIMIT ?", (job, status, most)
        )
        return [dict(row) | {"steps": json.loads(row["steps"] or "[]")} for row in rows]

    def files(self, job: str) -> dict[str, str]:
        return {row["path"]: row["mark"] for row in self.db.execute("SELECT * FROM files WHERE job = ?", (job,))}

    def saw_file(self, job: str, path: str, mark: str, error: str | None) -> None:
        self.db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", (job, path, mark, error))

    def bad_files(self, job: str) -> dict[str, str]:
        rows = self.db.execute("SELECT * FROM files WHERE job = ? AND error IS NOT NULL", (job,))
        return {row["path"]: row["error"] for row in rows}

    def alerted(self, job: str, channel: str, dataset: str) -> list[str]:
        rows = self.db.execute(
            "SELECT id FROM alerts WHERE job = ? AND channel = ? AND dataset = ?", (job, channel, dataset)
        )
        return [row["id"] for row in rows]

    def queue_alerts(
        self, job: str, channel: str, dataset: str, messages: Iterable[tuple[str, dict[str, Any]]]
    ) -> None:
        rows = ((job, channel, dataset, id, json.dumps(message)) for id, message in messages)
        with self.db:
            self.db.execute("BEGIN")
            self.db.executemany("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?)", rows)

    def pending_alerts(self, job: str, channel: str = "%") -> list[tuple[int, dict[str, Any]]]:
        query = (
            "SELECT rowid, message FROM alerts WHERE job = ? AND channel LIKE ? AND message IS NOT NULL ORDER BY rowid"
        )
        return [(number, json.loads(message)) for number, message in self.db.execute(query, (job, channel))]

    def delivered(self, alert: int) -> None:
        self.db.execute("UPDATE alerts SET message = NULL WHERE rowid = ?", (alert,))

    def add_backup(self, path: Path, datasets: Any) -> None:
        self.db.execute("INSERT OR REPLACE INTO backups VALUES (?, ?)", (str(path), json.dumps(datasets)))

    def backups(self, dataset: str) -> list[str]:
        return [
            row["path"] for row in self.db.execute("SELECT * FROM backups") if dataset in json.loads(row["datasets"])
        ]

    def forget(self, dataset: str, post: str | None, *, whole: bool) -> None:
        """An alert still waiting may quote what was erased. It goes, and is made anew if it still applies."""
        self.db.execute(
            "DELETE FROM alerts WHERE dataset = ? AND (? OR id = ? OR message IS NOT NULL)", (dataset, whole, post)
        )
