"""Commands that run things: the demo, the dashboard, jobs and the database."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from fauxward.cli.frame import Result, app, command, open_workspace, shared, show

Port = Annotated[int | None, Option(min=1, max=65535, help="By default 8501, or any free one.")]
jobs = Typer(no_args_is_help=True, help="Run the jobs of the workspace's jobs.toml.")
db = Typer(no_args_is_help=True, help="Manage the workspace's Neo4j, and back up or restore the workspace.")
app.add_typer(jobs, name="jobs")
app.add_typer(db, name="db")


@command()
def demo(dashboard: Annotated[bool, Option(help="Open the dashboard at the end.")] = True, port: Port = None) -> None:
    """Generate example threads, train, score and open the dashboard, in a workspace of its own unless one is named."""
    from platformdirs import user_data_path

    from fauxward.core.progress import say

    if not shared.workspace and not os.environ.get("FAUXWARD_WORKSPACE"):
        shared.workspace, shared.own_server = user_data_path("fauxward") / "demo", True
    workspace = open_workspace()
    show(workspace.demo(dashboard=False), "stats")
    if workspace.local:
        say(f'Neo4j stays up afterwards. To stop it: fauxward db stop --workspace "{workspace.path}"')
    if dashboard:
        workspace.dashboard(port)


@command()
def dashboard(
    port: Port = None,
    address: Annotated[str, Option(help="Any but loopback needs FAUXWARD_DASHBOARD_PASSWORD.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open it in the browser.")] = True,
) -> None:
    """Open the dashboard."""
    open_workspace().dashboard(port, address=address, browser=browser)


@command(group=jobs)
def run(name: Annotated[str, Argument(help="The job's name.")]) -> Result:
    """Run one job now. Exits with 0 if it succeeds, 1 if it fails, and 75 if it is already running."""
    return open_workspace().jobs_run(name)


@command("jobs", group=jobs, name="list")
def list_jobs() -> Result:
    """Show each job's schedule and history."""
    return open_workspace().jobs_list()


@command(group=jobs)
def serve() -> None:
    """Run the jobs on their schedules, until stopped."""
    open_workspace().jobs_serve()


@command(group=db)
def start() -> Result:
    """Start Neo4j. Any command that needs it does so too."""
    return open_workspace().db_start()


@command(group=db)
def stop() -> Result:
    """Stop Neo4j."""
    return open_workspace().db_stop()


@command(group=db)
def status() -> Result:
    """Say whether Neo4j is running."""
    return open_workspace().db_status()


@command(group=db)
def credentials() -> Result:
    """Print the address, user and password, for other Neo4j tools."""
    return open_workspace().db_credentials()


@command(group=db)
def backup(file: Path) -> Result:
    """Save the graph, labels, models, settings and job history in one file."""
    return open_workspace().db_backup(file)


@command(group=db)
def restore(
    file: Path, overwrite: Annotated[bool, Option("--overwrite", help="Replace all that the workspace holds.")] = False
) -> Result:
    """Load a backup into this workspace."""
    return open_workspace().db_restore(file, overwrite=overwrite)
