"""Train and retrain. A new version of a model is put in use only if it beats the one that is."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np

from fauxward.base import Base
from fauxward.core.progress import say
from fauxward.core.results.evaluation import Evaluation
from fauxward.core.results.models import Card, Challenge, ModelDescription, Trained
from fauxward.core.statements import Statement, statement
from fauxward.core.tables import Array
from fauxward.ml.data import early
from fauxward.ml.evaluation import holdout, report
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.method import Method
from fauxward.ml.model import Model
from fauxward.ml.state import State
from fauxward.ml.tasks import task_named
from fauxward.ml.validation.splits import Fold
from fauxward.workflows import evaluating, trials, versions
from fauxward.workflows.subjects import Request

MANY_SUBJECTS = 500_000  # past this, a model's own evaluation tests on one fold


def train(
    workspace: Base, request: Request, name: str, method: str | None, *, tested: bool, promote: bool | None
) -> Trained:
    """Under a name that exists, the new version must beat the one in use, unless `promote` settles the matter."""
    workspace.store.check_name(name)
    training = Training.of(workspace, request, name, method, tested=tested)
    number, finding = None, None
    if promote is None and name in workspace.store.names():
        outcome = training.challenge(promote=True)
        number, finding = outcome["version"], outcome["finding"]
    if number is None:
        number = training.save(np.flatnonzero(training.trial.y >= 0))["version"]
    if promote:
        versions.promote(workspace, f"{name}@{number}")
    card = versions.describe(workspace, f"{name}@{number}")
    reason = finding["text"] if finding else None
    return {**card, "promoted": card["in_use"] == number, "reason": reason, "finding": finding}


def retrain(workspace: Base, reference: str, dataset: str | None, *, promote: bool) -> Challenge:
    """Train a new version in the way that the named one was trained, and judge it against the one in use."""
    card = workspace.store.card(reference)
    workspace.store.check_name(card["name"])
    request = Request.of(card, dataset=dataset or card["dataset"])
    return Training.of(workspace, request, card["name"], card["method"], tested=True).challenge(promote=promote)


@dataclass
class Training:
    """A new version of the model `name`, about to be made."""

    workspace: Base
    request: Request
    name: str
    method: Method[Any]
    trial: Trial
    tested: bool

    @classmethod
    def of(cls, workspace: Base, request: Request, name: str, method: str | None, *, tested: bool) -> "Training":
        chosen = task_named(request.task).method(method)
        return cls(workspace, request, name, chosen, trials.trial(workspace, request, strict=False), tested)

    def test(self) -> tuple[Evaluation | None, Statement | None]:
        """The method on held-out folds, and why not to rely on it."""
        trial, task = self.trial, task_named(self.request.task)
        if not trial.folds:
            say("There are too few labels to hold any out, so this model has no evaluation. Do not rely on it yet.")
            return None, statement("untested")
        if len(trial.data) > MANY_SUBJECTS:
            trial.folds = trial.folds[:1]
        if "as_of" in task.options and trial.data.table["created_at"].count():
            trial.moments = early.CURVE
        found = report.evaluate(trial, evaluating.methods(task, [self.method.name, *task.compared[-2:]]))
        at_chance = any(each["kind"] == "at_chance" for each in found["findings"])
        return found, statement("failed_test") if at_chance else None

    def save(self, rows: Array) -> Card:
        """The model learns from `rows`, though never from the part that the data itself marks for testing."""
        request, trial, data, target = self.request, self.trial, self.trial.data, self.trial.target
        evaluation, unreliable = self.test() if self.tested else (None, None)
        unmarked = rows[~data.table["split"].gather(rows).eq_missing("test").to_numpy()]
        if len(np.unique(trial.y[unmarked])) > 1:
            rows = unmarked
        model = Model.fit(self.method, data, target, trial.y, Fold("all", rows, rows[:0]), trial.split, request.options)
        state: State = {
            **model.state,
            "vocabulary": data.fit_vocabulary(rows),
            "trained_on": data.table["id"].gather(rows),
        }
        y_train = np.where(np.isin(np.arange(len(data)), rows), trial.y, -1)
        card: ModelDescription = {
            "task": request.task,
            "of": task_named(request.task).of,
            "method": self.method.name,
            "depends_on": model.depends_on,
            "builds_on": model.builds_on,
            "dataset": request.dataset,
            "target": target.name,
            "classes": target.classes,
            "concern": target.concern,
            "threshold": state["threshold"],
            "encoder": state["blocks"].get("encoder", {}).get("name"),
            "labels": len(rows),
            "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "fauxward": version("fauxward"),
            "request": asdict(request),
            "typical_words": dict(zip(target.classes, data.typical_words(y_train, len(target.classes)), strict=False)),
            "unreliable": unreliable["text"] if unreliable else None,
            "evaluation": evaluation,
        }
        return self.workspace.store.save(self.name, card, state)

    def challenge(self, *, promote: bool) -> Challenge:
        """Train a rival to the version in use, keeping some new labels from both to judge them by.

        Where the two cannot be compared, nothing is trained, and `version` is None.
        """
        store, trial = self.workspace.store, self.trial
        card = store.card(self.name)
        differences = {
            "task": card["task"] != self.request.task,
            "target": card["target"] != trial.target.name,
            "classes": card["classes"] != trial.target.classes,
        }
        if what := next((name for name, differs in differences.items() if differs), None):
            return self._outcome(statement("incomparable", what=what))
        old = Model.of(card, store.state(card))
        learnt = evaluating.learnt_rows(trial, [old])
        if not (held := holdout.hold_out(trial, learnt)):
            count = len(holdout.unlike(trial, learnt))
            return self._outcome(statement("too_few_new", count=count, needed=2 * holdout.FEWEST))
        rival = self.save(held.train)
        before = evaluating.figures(trial, old, held.test)
        after = evaluating.figures(trial, Model.of(rival, store.state(rival)), held.test)
        new_f1, old_f1 = after["macro_f1"] or 0, before["macro_f1"] or 0
        wins = new_f1 > old_f1
        finding = statement("compared", new=new_f1, old=old_f1, labels=len(held.test))
        if wins and rival["unreliable"] and not card["unreliable"]:
            wins = False
            finding = statement(
                "compared_unreliable", new=new_f1, old=old_f1, labels=len(held.test), why=rival["unreliable"]
            )
        reference = f"{self.name}@{rival['version']}"
        promoted = promote and wins and store.resolve(self.name)[1] == card["version"]
        if promoted:
            versions.promote(self.workspace, reference)
        return {
            **self._outcome(finding),
            "version": rival["version"],
            "promoted": promoted,
            "held_out": len(held.test),
            "held_out_by": held.by,
            "models": {f"{self.name}@{card['version']}": before, reference: after},
        }

    def _outcome(self, finding: Statement) -> Challenge:
        return {
            "name": self.name,
            "in_use": self.workspace.store.resolve(self.name)[1],
            "version": None,
            "promoted": False,
            "held_out": 0,
            "models": {},
            "reason": finding["text"],
            "finding": finding,
        }
