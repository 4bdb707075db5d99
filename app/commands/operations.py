"""The database, backups, the dashboard and other processes."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fauxward.base import Base
from fauxward.commands.arguments import PathLike
from fauxward.core.errors import InputError
from fauxward.core.results.data import Backup
from fauxward.core.results.operations import BackgroundCommand, Credentials, Status

if TYPE_CHECKING:
    pass


class OperationCommands(Base):
    def db_start(self) -> Status:
        self.db.read("RETURN 0")
        return self.db_status()

    def db_stop(self) -> Status:
        if not self.local:
            raise InputError("NEO4J_URI names a server that is not the workspace's, so Fauxward does not stop it.")
        self.close()
        self.local.stop()
        return self.db_status()

    def db_status(self) -> Status:
        """Starts nothing."""
        if self.local:
            return {
                "running": (pid := self.local.pid()) is not None,
                "pid": pid,
                "own": True,
                "workspace": str(self.path),
            }
        return {"running": self.db.answers(), "pid": None, "own": False, "workspace": str(self.path)}

    def db_credentials(self) -> Credentials:
        return cast(Credentials, asdict(self.address()))

    def db_backup(self, file: PathLike) -> Backup:
        """Save the graph, labels, models, settings and job history in one file."""
        from fauxward.workflows import backups

        return backups.backup(self, Path(file))

    def db_restore(self, file: PathLike, *, overwrite: bool = False) -> Backup:
        from fauxward.workflows import backups

        return backups.restore(self, Path(file), overwrite=overwrite)

    def dashboard(self, port: int | None = None, *, address: str = "127.0.0.1", browser: bool = True) -> None:
        """Serve the dashboard until interrupted."""
        from fauxward.runtime.serving import serve

        serve(self, port, address, browser=browser)

    def start_in_background(self, title: str, dataset: str, arguments: list[str]) -> None:
        """Run a command line in a process of its own, unless the same one is running."""
        from fauxward.runtime import background

        background.start(self, title, dataset, arguments)

    def in_background(self) -> list[BackgroundCommand]:
        """The latest commands that were started so, newest first."""
        from fauxward.runtime import background

        return background.commands(self)

    def upload_folder(self) -> AbstractContextManager[Path]:
        """A folder for files that should lie on disk only while they are read."""
        from fauxward.runtime import retention

        return retention.upload_folder(self)

    def expire_rejected(self) -> None:
        """Delete the files of rejected records that are past `keep_rejected_days`."""
        from fauxward.runtime import retention

        retention.expire_rejected(self)
