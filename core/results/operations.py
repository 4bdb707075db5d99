"""The server, jobs, and commands in the background."""

from pathlib import Path
from typing import TypedDict

from fauxward.core.values import Json


class Status(TypedDict):
    running: bool
    pid: int | None
    own: bool
    workspace: str


class Credentials(TypedDict):
    uri: str
    user: str
    password: str
    database: str | None


class Outcome(TypedDict):
    """Each of the `steps` has its name as `step`, and what its command returned."""

    job: str
    status: str
    error: str | None
    steps: list[Json]


class JobRun(Outcome):
    started: str
    seconds: float | None


class JobStatus(TypedDict):
    name: str
    schedule: str | None
    timezone: str
    steps: list[str]
    next_run: str | None
    last_success: str | None
    undelivered_alerts: int
    notes: list[str]
    refused_alerts: dict[str, str]
    bad_files: dict[str, str]
    runs: list[JobRun]


class Jobs(TypedDict):
    serving: bool
    jobs: list[JobStatus]


class BackgroundCommand(TypedDict):
    """It is `running` with its last line of `progress`, or has a `result` or an `error`."""

    title: str
    dataset: str | None
    command: str
    arguments: list[str]
    folder: Path
    running: bool
    progress: str
    error: str | None
    result: Json
