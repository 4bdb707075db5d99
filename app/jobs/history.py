"""What jobs have done. It lives in SQLite and not in Neo4j, because a run must be recorded when Neo4j is down."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self, cast

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.operations import JobRun
from fauxward.core.values import Json

FILE = "history.sqlite"
MIGRATIONS = (  # each leads from one format to the next, starting from an empty file
    (
        "CREATE TABLE IF NOT EXISTS runs (job TEXT, started TEXT, seconds REAL, status TEXT, error TEXT, steps TEXT)",
        "CREATE INDEX IF NOT EXISTS runs_by_job ON runs (job)",
        "CREATE TABLE IF NOT EXISTS files (job TEXT, path TEXT, mark TEXT, error TEXT, PRIMARY KEY (job, path))",
        "CREATE TABLE IF NOT EXISTS alerts (job TEXT, channel TEXT, dataset TEXT, id TEXT, message TEXT, "
        "PRIMARY KEY (job, channel, dataset, id))",
        "CREATE TABLE IF NOT EXISTS backups (path TEXT PRIMARY KEY, datasets TEXT)",
    ),
    (
        "ALTER TABLE alerts ADD COLUMN failures INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE alerts ADD COLUMN refused TEXT",
        "CREATE TABLE alert_files (path TEXT PRIMARY KEY)",
    ),
)
FORMAT = len(MIGRATIONS)
LATEST_RUNS = 20  # of each job, which are kept however old


def _open(path: Path) -> sqlite3.Connection:
    path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA secure_delete = ON")

    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > FORMAT:
        db.close()
        raise InputError(f"{path} has a newer format than this version reads. Upgrade Fauxward.")
    if version() < FORMAT:
        with db:
            db.execute("BEGIN IMMEDIATE")  # another process may have been first
            for statements in MIGRATIONS[version() :]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {FORMAT}")
    return db


class History:
    """An alert's `message` is null once it is delivered, or once it was given up as `refused`."""

    def __init__(self, workspace: Base) -> None:
        self.db = _open(workspace.path / FILE)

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

    def end(self, run: int, seconds: float, status: str, error: str | None, steps: list[Json]) -> None:
        values = round(seconds, 3), status, error, json.dumps(steps), run
        self.db.execute("UPDATE runs SET seconds = ?, status = ?, error = ?, steps = ? WHERE rowid = ?", values)

    def runs(self, job: str, most: int, status: str = "%") -> list[JobRun]:
        """Newest first."""
        rows = self.db.execute(
            "SELECT * FROM runs WHERE job = ? AND status LIKE ? ORDER BY rowid DESC LIMIT ?", (job, status, most)
        )
        return [cast(JobRun, dict(row) | {"steps": json.loads(row["steps"] or "[]")}) for row in rows]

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

    def queue_alerts(self, job: str, channel: str, dataset: str, messages: Iterable[tuple[str, Json]]) -> None:
        rows = ((job, channel, dataset, id, json.dumps(message)) for id, message in messages)
        with self.db:
            self.db.execute("BEGIN")
            self.db.executemany("INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, ?, ?, 0, NULL)", rows)

    def pending_alerts(self, job: str, channel: str = "%") -> list[tuple[int, Json, int]]:
        """Each one's number, message and failures. Those that failed least come first, so that none blocks others."""
        rows = self.db.execute(
            "SELECT rowid, message, failures FROM alerts WHERE job = ? AND channel LIKE ? AND message IS NOT NULL "
            "ORDER BY failures, rowid",
            (job, channel),
        )
        return [(number, json.loads(message), failures) for number, message, failures in rows]

    def delivered(self, alert: int) -> None:
        self.db.execute("UPDATE alerts SET message = NULL WHERE rowid = ?", (alert,))

    def failed(self, alert: int) -> None:
        self.db.execute("UPDATE alerts SET failures = failures + 1 WHERE rowid = ?", (alert,))

    def give_up(self, alert: int, reason: str) -> None:
        self.db.execute("UPDATE alerts SET message = NULL, refused = ? WHERE rowid = ?", (reason, alert))

    def refused_alerts(self, job: str) -> dict[str, str]:
        """By the post's id, what the service answered."""
        return dict(self.db.execute("SELECT id, refused FROM alerts WHERE job = ? AND refused IS NOT NULL", (job,)))

    def add_alert_file(self, path: Path) -> None:
        self.db.execute("INSERT OR IGNORE INTO alert_files VALUES (?)", (str(path),))

    def alert_files(self) -> list[Path]:
        return [Path(row["path"]) for row in self.db.execute("SELECT path FROM alert_files")]

    def add_backup(self, path: Path, datasets: Any) -> None:
        self.db.execute("INSERT OR REPLACE INTO backups VALUES (?, ?)", (str(path), json.dumps(datasets)))

    def backups(self, dataset: str) -> list[str]:
        return [
            row["path"] for row in self.db.execute("SELECT * FROM backups") if dataset in json.loads(row["datasets"])
        ]

    def alerted_in(self, dataset: str) -> list[str]:
        """The alerts' own ids, and those of the posts that waiting alerts of claims quote."""
        rows = self.db.execute("SELECT id, json_extract(message, '$.id') FROM alerts WHERE dataset = ?", (dataset,))
        return sorted({id for row in rows for id in row if id is not None})

    def forget_alerts(self, dataset: str, ids: Iterable[str]) -> None:
        self.db.execute(
            "WITH gone AS (SELECT value FROM json_each(?2)) "
            "DELETE FROM alerts WHERE dataset = ?1 AND (id IN gone OR json_extract(message, '$.id') IN gone)",
            (dataset, json.dumps(list(ids))),
        )

    def expire_runs(self, job: str, days: int) -> None:
        """Delete a job's runs older than `days`, but for its latest few and its last success."""
        self.db.execute(
            "DELETE FROM runs WHERE job = :job AND started < :limit "
            "AND rowid NOT IN (SELECT rowid FROM runs WHERE job = :job ORDER BY rowid DESC LIMIT :latest) "
            "AND rowid NOT IN (SELECT rowid FROM runs WHERE job = :job AND status = 'ok' ORDER BY rowid DESC LIMIT 1)",
            {"job": job, "limit": (datetime.now(UTC) - timedelta(days)).isoformat(), "latest": LATEST_RUNS},
        )

    def restore(self, saved: Path) -> None:
        """Take a backup's history. What has left the workspace since, as backups and alerts, stays known."""
        _open(saved).close()
        self.db.execute("ATTACH ? AS saved", (str(saved),))
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            self.db.execute("DELETE FROM alerts WHERE message IS NOT NULL")
            for table in ("runs", "files"):
                self.db.execute(f"DELETE FROM {table}")
            for table in ("runs", "files", "alerts", "backups", "alert_files"):
                self.db.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM saved.{table} ORDER BY rowid")
        self.db.execute("DETACH saved")
