"""What each kind of step does."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from fauxward.commands import Commands
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.core.results.data import Backup, Exported
from fauxward.core.results.pictures import Fetched
from fauxward.core.results.scores import Scored
from fauxward.core.statements import statement
from fauxward.core.values import Json, Row
from fauxward.jobs import alerts, config, inbox
from fauxward.jobs.history import History


@dataclass
class Steps:
    """A method for each step. Paths are taken from the workspace's folder."""

    workspace: Commands
    history: History
    name: str
    dataset: str

    def ingest(self, step: config.Ingest) -> Json:
        def load(path: Path) -> int:
            return self.workspace.ingest(path, self.dataset, **step.options)["loaded"]

        return self._from_inbox(step, load, step.options)

    def import_fact_checks(self, step: config.ImportFactChecks) -> Json:
        def load(path: Path) -> int:
            return self.workspace.import_fact_checks(path, date_order=step.date_order)["added"]

        return self._from_inbox(step, load, (step.step, step.date_order))

    def fetch_images(self, step: config.FetchImages) -> Fetched:
        return self.workspace.fetch_images(self.dataset, replies=step.replies, limit=step.limit)

    def _from_inbox(self, step: config.Inbox, load: Callable[[Path], int], reading: object) -> Json:
        """Each file or subfolder is loaded when it has stopped changing, and again if it changes later."""
        folder, seen = self.workspace.path / step.folder.expanduser(), self.history.files(self.name)

        def as_seen(mark: tuple[int, int, int]) -> str:
            return f"{self.dataset} {mark} {reading}"

        counts, bad = dict.fromkeys(("files", "loaded", "waiting"), 0), {}
        for path, mark, is_settled in inbox.arrivals(
            folder, step.pattern, step.settle_seconds, lambda path, mark: seen.get(str(path)) == as_seen(mark)
        ):
            if not is_settled:
                counts["waiting"] += 1
                continue
            try:
                counts["loaded"] += load(path)
                counts["files"] += 1
            except InputError as error:
                bad[path.name] = str(error)
            self.history.saw_file(self.name, str(path), as_seen(mark), bad.get(path.name))
        return {**counts, "bad": bad}

    def analyse(self, step: config.Analyse) -> Json:
        """The history keeps the counts, and no post's words."""
        return {"analysed": self.workspace.analyse(self.dataset)["analysed"]}

    def brief(self, step: config.Brief) -> Exported:
        return self.workspace.brief(
            self.dataset,
            self._path(step.output),
            claims=step.claims,
            real_names=step.real_names,
            with_images=step.with_images,
        )

    def score(self, step: config.Score) -> Scored:
        return self.workspace.score(step.model, self.dataset, changed=True)

    def retrain(self, step: config.Retrain) -> Json:
        """Nothing is trained unless the labels differ from those of the last attempt."""
        mark = str(self.workspace.labels(self.dataset).select("id", "target", "class").hash_rows().sum())
        if self.history.files(self.name).get(f"labels of {step.model}") == mark:
            return {"promoted": False, "reason": statement("same_labels")["text"]}
        result = self.workspace.retrain(step.model, self.dataset)
        self.history.saw_file(self.name, f"labels of {step.model}", mark, None)
        return dict(result)

    def export(self, step: config.Export) -> Exported:
        return self.workspace.export(
            self.dataset,
            self._path(step.output),
            what=step.what,
            model=step.model,
            target=step.target,
            real_names=step.real_names,
        )

    def backup(self, step: config.Backup) -> Backup:
        return self.workspace.db_backup(self._path(step.output))

    def alert(self, step: config.Alert) -> Json:
        if step.model is None:
            return self._alert_of_claims(step)
        channel = alerts.name_of(step)
        known = self.history.alerted(self.name, channel, self.dataset)
        run, posts = self.workspace.flagged(step.model, self.dataset, threshold=step.threshold, apart_from=known)
        if reason := run.get("unreliable"):
            say(note := f"No alert is sent for {run['model']}@{run['version']}, because {reason}.")
            return {"alerts": 0, "note": note}

        def message(post: Row) -> Json:
            head = (
                f"{self.dataset}: {run['of']} {post['id']} scored {post['concern']:.2f} for "
                f"{' or '.join(run['concern'])} ({run['model']})"
            )
            text = "\n".join(line for line in (head, (post["text"] or "")[:300], post.get("url")) if line)
            return {
                "job": self.name,
                "dataset": self.dataset,
                "id": post["id"],
                "concern": post["concern"],
                "text": text,
            }

        found = posts.iter_rows(named=True)
        self.history.queue_alerts(self.name, channel, self.dataset, ((post["id"], message(post)) for post in found))
        return {"alerts": alerts.deliver(self.workspace, self.history, self.name, step)}

    def _alert_of_claims(self, step: config.Alert) -> Json:
        """Once for each group, and each claim and reason, also after a merge. A claim's `id` is its quoted post's."""
        channel, messages = alerts.name_of(step), []
        known = set(self.history.alerted(self.name, channel, self.dataset))
        for claim, why in self.workspace.noteworthy_claims(self.dataset, hours=step.hours):
            keys = [f"{id} {why['kind']} {why['figures'].get('fact_check', '')}".strip() for id in why["ids"]]
            text = f"{self.dataset}: {claim['id']} is {why['text']}\n{claim['wording'][:300]}"
            about = {"job": self.name, "dataset": self.dataset, "id": claim["post"], "claim": claim["id"]}
            if not known.intersection(keys):
                messages.append((keys[0], about | {"kind": why["kind"], "text": text}))
        found = self.workspace.coordination(self.dataset, analyse=False)
        for group in (each for each in found["groups"] if not each["known"] and each["id"] not in known):
            text = f"{self.dataset}: {group['id']}: {group['evidence']} {found['caveat']}"
            about = {"job": self.name, "dataset": self.dataset, "id": group["id"], "kind": "group"}
            messages.append((group["id"], about | {"text": text}))
        self.history.queue_alerts(self.name, channel, self.dataset, messages)
        return {"alerts": alerts.deliver(self.workspace, self.history, self.name, step)}

    def _path(self, pattern: str) -> Path:
        now = datetime.now(UTC)
        return (
            self.workspace.path
            / Path(pattern.replace("{date}", f"{now:%Y-%m-%d}").replace("{time}", f"{now:%H%M%S}")).expanduser()
        )
