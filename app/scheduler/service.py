"""Run the jobs on their schedules. Each run is a process of its own, so its memory and its crashes end with it."""

import signal
import subprocess
import sys
import time
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from filelock import Timeout

from fauxward.commands import Commands
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.jobs.config import Job, read_jobs
from fauxward.jobs.history import History

LOOK_SECONDS = 5  # between looks at jobs.toml


class Cron(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger numbers the weekdays differently from cron."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return self.job.next_run(previous or now)


def serve(workspace: Commands) -> None:
    """A changed jobs.toml takes effect within seconds; a broken one is reported, and the old schedule stays."""
    children: set[subprocess.Popen[bytes]] = set()
    scheduler, jobs, complaint = BackgroundScheduler(timezone=UTC), read_jobs(workspace.path), ""

    def launch(name: str) -> None:
        children.add(child := subprocess.Popen([*workspace.command(), "jobs", "run", name]))
        child.wait()
        children.discard(child)

    def schedule() -> None:
        scheduler.remove_all_jobs()
        if not any(job.schedule for job in jobs.values()):
            say(f"No job in {workspace.path / 'jobs.toml'} has a schedule yet. Waiting for one.")
        for name, job in jobs.items():
            if first := _first_run(workspace, name, job):
                scheduler.add_job(
                    launch, Cron(job), [name], next_run_time=first, coalesce=True, misfire_grace_time=None
                )
                say(f"{name}: next run at {first:%Y-%m-%d %H:%M:%S %Z}")

    try:
        held = workspace.lock("scheduler").acquire(timeout=1)
    except Timeout:
        raise InputError("Another `jobs serve` is already running for this workspace.") from None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with held:
        schedule()
        scheduler.start()
        try:
            while True:
                time.sleep(LOOK_SECONDS)
                scheduler.wakeup()  # its own timer stands still while the machine sleeps
                try:
                    if (current := read_jobs(workspace.path)) != jobs:
                        jobs = current
                        schedule()
                except InputError as error:
                    if str(error) != complaint:
                        say(complaint := str(error))
        finally:
            scheduler.shutdown(wait=False)
            for child in list(children):
                child.terminate()


def _first_run(workspace: Commands, name: str, job: Job) -> datetime | None:
    """Now, if a run was missed or killed; however many were, one catches up."""
    with History(workspace) as history:
        last, now = next(iter(history.runs(name, 1)), None), datetime.now(UTC)
    due = job.next_run(datetime.fromisoformat(last["started"]) if last else now)
    return due and (now if last and last["status"] == "running" else max(due, now))
