"""The public API. The CLI, the scheduler and the dashboard are thin skins over it."""

from fauxward.commands import Commands
from fauxward.core.results.data import Demo
from fauxward.core.results.operations import Jobs, Outcome


class Workspace(Commands):
    """Each command is a method, which returns what the command prints with `--json`.

    Those here are made of other commands, and the rest are in `fauxward.commands`.
    """

    def jobs_run(self, name: str) -> Outcome:
        from fauxward.scheduler import runner

        return runner.run(self, name)

    def jobs_list(self) -> Jobs:
        from fauxward.scheduler import runner

        return runner.listing(self)

    def jobs_serve(self) -> None:
        """Run the jobs on their schedules, until interrupted."""
        from fauxward.scheduler import service

        service.serve(self)

    def demo(self, *, dashboard: bool = True, port: int | None = None) -> Demo:
        """Generate threads, load them as the dataset `demo`, train two models, score and analyse."""
        from fauxward.demo import run_demo

        result = run_demo(self)
        if dashboard:
            self.dashboard(port)
        return result
