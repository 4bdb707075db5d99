"""What each kind of step does."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import psutil

from fauxward import resolver
from fauxward.core.classes import TASKS
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.graphdb.threads import pull_posts
from fauxward.graphdb.tombstones import Tombstones
from fauxward.ingest import files
from fauxward.jobs import alerts, config
from fauxward.jobs.history import History

if TYPE_CHECKING:
    from fauxward.workspace import Workspace

c = pl.col
UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


@dataclass
class Steps:
    """A method for each step. Paths are taken from the workspace's folder."""

    home: "Workspace"
    history: History
    name: str
    dataset: str

    def ingest(self, step: config.Ingest) -> dict[str, Any]:
        """Each file or subfolder is loaded when it has stopped changing, and again if it changes later."""
        folder = self.home.path / step.folder.expanduser()
        if not folder.is_dir():
            raise InputError(f"The folder {folder} does not exist.")
        seen = self.history.files(self.name)
        entries = [path for path in sorted(folder.glob(step.pattern)) if not files.CLUTTER.search(path.name)]
        marks = {path: _mark(path) for path in entries if path.suffix.lower() not in UNFINISHED}
        marks = {
            path: mark
            for path, mark in marks.items()
            if mark and seen.get(str(path)) != f"{self.dataset} {mark} {step.options}"
        }
        newest = max((mark[2] for mark in marks.values() if mark), default=0) / 1e9
        time.sleep(min(max(0, newest + step.settle_seconds - time.time()), step.settle_seconds))
        writing = _open_for_writing() if marks else []
        counts, bad = dict.fromkeys(("files", "loaded", "waiting"), 0), {}
        for path, mark in sorted(marks.items(), key=lambda item: item[1][2] if item[1] else 0):
            if _mark(path) != mark or any(each.is_relative_to(path.resolve()) for each in writing):
                counts["waiting"] += 1
                continue
            try:
                counts["loaded"] += self.home.ingest(path, self.dataset, **step.options)["loaded"]
                counts["files"] += 1
            except InputError as error:
                bad[path.name] = str(error)
            self.history.saw_file(self.name, str(path), f"{self.dataset} {mark} {step.options}", bad.get(path.name))
        return {**counts, "bad": bad}

    def score(self, step: config.Score) -> dict[str, Any]:
        return self.home.score(step.model, self.dataset, changed=True)

    def retrain(self, step: config.Retrain) -> dict[str, Any]:
        """Nothing is trained unless the labels differ from those of the last attempt."""
        mark = str(self.home.labels(self.dataset).select("id", "target", "class").hash_rows().sum())
        if self.history.files(self.name).get(f"labels of {step.model}") == mark:
            return {"promoted": False, "reason": "no label has changed"}
        result = self.home.retrain(step.model, self.dataset)
        self.history.saw_file(self.name, f"labels of {step.model}", mark, None)
        return result

    def export(self, step: config.Export) -> dict[str, Any]:
        return self.home.export(
            self.dataset,
            self._path(step.output),
            what=step.what,
            model=step.model,
            target=step.target,
            real_names=step.real_names,
        )

    def backup(self, step: config.Backup) -> dict[str, Any]:
        return self.home.db_backup(self._path(step.output))

    def alert(self, step: config.Alert) -> dict[str, Any]:
        of, channel = TASKS[self.home.store.card(step.model)["task"]], alerts.name_of(step)
        if of != "post":
            raise InputError(f"Alerts are for posts, and the model {step.model} scores users.")
        run = resolver.resolve(self.home, self.dataset, of, step.model)
        assert run
        if reason := run.get("unreliable"):
            say(note := f"No alert is sent for {resolver.reference(run)}, because {reason}.")
            return {"alerts": 0, "note": note}
        threshold = run["threshold"] if step.threshold is None else step.threshold
        crossed = resolver.table(self.home, self.dataset, run).filter(c.concern >= threshold, c.caveat.is_null())
        crossed = crossed.filter(~c.id.is_in(self.history.alerted(self.name, channel, self.dataset)))
        posts = crossed.join(pull_posts(self.home.db, self.dataset, crossed["id"].to_list()), on="id")
        if len(absent := posts.filter("placeholder")["id"]):
            posts = posts.filter(~c.id.is_in(Tombstones.of(self.home.db, self.dataset).items_among(absent).implode()))

        def message(post: dict[str, Any]) -> dict[str, Any]:
            head = (
                f"{self.dataset}: post {post['id']} scored {post['concern']:.2f} for "
                f"{' or '.join(run['concern'])} ({run['model']})"
            )
            text = "\n".join(line for line in (head, (post["text"] or "")[:300], post["url"]) if line)
            return {
                "job": self.name,
                "dataset": self.dataset,
                "id": post["id"],
                "concern": post["concern"],
                "text": text,
            }

        found = posts.sort("concern", descending=True).iter_rows(named=True)
        self.history.queue_alerts(self.name, channel, self.dataset, ((post["id"], message(post)) for post in found))
        return {"alerts": alerts.deliver(self.home, self.history, self.name, step)}

    def _path(self, pattern: str) -> Path:
        now = datetime.now(UTC)
        return (
            self.home.path
            / Path(pattern.replace("{date}", f"{now:%Y-%m-%d}").replace("{time}", f"{now:%H%M%S}")).expanduser()
        )


def _mark(path: Path) -> tuple[int, int, int] | None:
    """How many files, how many bytes, and the time of the last change; None if there is nothing to read."""
    try:
        found = [file.stat() for file in files.members(path)]
    except (OSError, InputError):
        return None
    size = sum(each.st_size for each in found)
    return (len(found), size, max(each.st_mtime_ns for each in found)) if size else None


def _open_for_writing() -> list[Path]:
    """As far as this machine and user can see."""
    paths = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            paths += [Path(file.path) for file in process.open_files() if getattr(file, "mode", "r") != "r"]
    return paths
