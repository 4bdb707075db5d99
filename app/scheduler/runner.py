"""Run one job now, and say how the jobs have fared."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from filelock import Timeout

from fauxward.commands import Commands
from fauxward.core.errors import ConnectionLostError, FauxwardError, choose
from fauxward.core.progress import say
from fauxward.core.results.operations import Jobs, JobStatus, Outcome
from fauxward.core.values import Json
from fauxward.jobs import alerts
from fauxward.jobs.config import Job, Step, read_jobs
from fauxward.jobs.history import LATEST_RUNS, History
from fauxward.scheduler.steps import Steps

PASSING = (ConnectionLostError, alerts.DeliveryError)


def run(workspace: Commands, name: str) -> Outcome:
    """The status is ok, failed, or busy if the job is already running."""
    job = choose("job", name, read_jobs(workspace.path))
    try:
        held = workspace.lock(f"job-{name}").acquire(timeout=0.2)  # `jobs list` holds it for a moment
    except Timeout:
        return {"job": name, "status": "busy", "error": None, "steps": []}
    with held, History(workspace) as history:
        number, start, steps, errors = history.begin(name), time.monotonic(), [], []
        for step in job.steps:
            try:
                steps.append(
                    result := {
                        "step": step.step,
                        **_with_retries(Steps(workspace, history, name, job.dataset), step, job),
                    }
                )
                errors += result.get("bad", {}).values()
            except Exception as error:  # unattended, so even a bug must be recorded and told of
                known = isinstance(error, FauxwardError | OSError)
                errors.append(f"{step.step}: {error if known else repr(error)}")
                if not isinstance(error, alerts.DeliveryError):
                    break
        status, text = "failed" if errors else "ok", "\n".join(errors) or None
        history.end(number, time.monotonic() - start, status, text, steps)
        if days := workspace.settings.keep_runs_days:
            history.expire_runs(name, days)
        workspace.expire_rejected()
        if job.on_failure:
            _tell_of_failure(workspace, history, name, job, text)
    return {"job": name, "status": status, "error": text, "steps": steps}


def _with_retries(steps: Steps, step: Step, job: Job) -> Json:
    do = getattr(steps, step.step.replace("-", "_"))
    for attempt in range(job.retries):
        try:
            return dict(do(step))
        except PASSING as error:
            say(f"{error} Trying again in {2**attempt} s.")
            time.sleep(2**attempt)
    return dict(do(step))


def _tell_of_failure(workspace: Commands, history: History, name: str, job: Job, error: str | None) -> None:
    """Once for each spell of failures, however long it lasts. A run that was killed counts as a failure."""
    assert job.on_failure
    this, *earlier = history.runs(name, 2)
    before = [each["status"] for each in earlier]
    if (error and before != ["failed"]) or before == ["interrupted"]:
        message = {"job": name, "text": f"The Fauxward job {name} failed: {error or 'its previous run was killed'}"}
        history.queue_alerts(name, alerts.name_of(job.on_failure), "", [(f"run {this['started']}", message)])
    try:
        alerts.deliver(workspace, history, name, job.on_failure)
    except alerts.DeliveryError as undelivered:
        say(str(undelivered))


def listing(workspace: Commands) -> Jobs:
    jobs: list[JobStatus] = []
    with History(workspace) as history:
        for name, job in read_jobs(workspace.path).items():
            runs, upcoming = history.runs(name, LATEST_RUNS), job.next_run(datetime.now(UTC))
            if runs and runs[0]["status"] == "running":
                with suppress(Timeout), workspace.lock(f"job-{name}").acquire(timeout=0):
                    runs = [
                        {**each, "status": each["status"].replace("running", "interrupted")}
                        for each in history.runs(name, LATEST_RUNS)
                    ]
            jobs.append(
                {
                    "name": name,
                    "schedule": job.schedule,
                    "timezone": job.timezone,
                    "steps": [step.step for step in job.steps],
                    "next_run": upcoming.isoformat() if upcoming else None,
                    "last_success": next((each["started"] for each in history.runs(name, 1, "ok")), None),
                    "undelivered_alerts": len(history.pending_alerts(name)),
                    "notes": [step["note"] for run in runs[:1] for step in run["steps"] if step.get("note")],
                    "refused_alerts": history.refused_alerts(name),
                    "bad_files": history.bad_files(name),
                    "runs": runs,
                }
            )
    try:
        with workspace.lock("scheduler").acquire(timeout=0):
            return {"serving": False, "jobs": jobs}
    except Timeout:
        return {"serving": True, "jobs": jobs}
