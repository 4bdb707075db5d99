"""A method fitted to labels: its featuriser, its members, their blend and a threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml import calibration
from fauxward.ml.method import Choices, Lesson, Method, State, Subjects
from fauxward.ml.splits import Fold, Split

PLENTY = 20_000  # labels, from which one member and one validation set are enough
CHUNK = 100_000  # subjects whose features are in memory at once


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    concern: list[str]

    @property
    def mask(self) -> Array:
        return np.isin(self.classes, self.concern)


@dataclass
class Model:
    method: Method[Any]
    target: Target
    state: State

    @classmethod
    def fit(
        cls, method: Method[Any], data: Subjects, target: Target, y: Array, fold: Fold, split: Split, choices: Choices
    ) -> "Model":
        """Learn from the fold's training rows. Nothing is fitted on its test rows, nor told their labels."""
        y = y if fold.y is None else fold.y
        rows = fold.train if fold.val is None else np.union1d(fold.train, fold.val)
        visible = np.full(len(y), -1)
        visible[rows] = y[rows]
        if fold.val is not None and data.keeps_validation:
            pairs = [(fold.train, fold.val)]
        else:
            count = method.members if len(rows) < PLENTY else 1
            pairs = split.validation(data.table, visible, rows, count, choices.seed)
        featuriser, groups = method.prepare(data, rows, choices), split.groups(data.table)
        learners = [each for each in method.learners if each.applies(featuriser)]
        members, logits = [], []
        for number, (train, val) in enumerate(track(pairs, f"Fitting {method.name}")):
            lesson = Lesson(visible, train, val, len(target.classes), choices.seed * 100 + number, groups)
            members.append(member := {each.name: each.fit(data, lesson, featuriser) for each in learners})
            if len(val):
                logits.append(np.stack([each.predict(member[each.name], data, val, featuriser) for each in learners]))
        held = np.concatenate(logits, axis=1) if logits else np.zeros((len(learners), 0, len(target.classes)))
        checked = np.concatenate([val for _, val in pairs])
        judged = split.judged(data.table, y, checked)
        held, checked, truth = held[:, judged], checked[judged], y[checked[judged]]
        counts = np.bincount(y[rows], minlength=len(target.classes)) + 0.01
        blend = calibration.fit_blend(held, truth, counts / counts.sum())
        p = calibration.blend(blend, held) if len(truth) else held[0]
        if choices.precision:
            threshold = calibration.threshold_for_precision(p, truth, target.mask, choices.precision)
        else:
            threshold = calibration.best_threshold(p, truth, target.mask, groups[checked])
        state = {"featuriser": featuriser, "members": members, "blend": blend, "threshold": threshold}
        return cls(method, target, state | {"validation": {"p": p.astype(np.float32), "y": truth}})

    def probabilities(self, data: Subjects, rows: Array) -> Array:
        if not len(rows):
            return np.zeros((0, len(self.target.classes)))
        featuriser, members = self.state["featuriser"], self.state["members"]
        by_name = {each.name: each for each in self.method.learners}
        logits = np.zeros((len(members[0]), len(rows), len(self.target.classes)))
        for start in track(range(0, len(rows), CHUNK), "Scoring"):
            some = rows[start : start + CHUNK]
            for member in members:
                for number, (name, state) in enumerate(member.items()):
                    logits[number, start : start + CHUNK] += by_name[name].predict(state, data, some, featuriser)
        return calibration.blend(self.state["blend"], logits / len(members))

    def decide(self, p: Array) -> Array:
        return calibration.decide(p, self.target.mask, self.state["threshold"])

    def scores(self, data: Subjects) -> pl.DataFrame:
        """A row a subject: id, node, predicted, concern, probabilities and caveat."""
        rows = np.flatnonzero(data.evidence)
        p = self.probabilities(data, rows)
        guesses = pl.DataFrame(
            {
                "row": pl.Series(rows, dtype=pl.UInt32),
                "predicted": pl.Series(self.target.classes).gather(self.decide(p)),
                "concern": p[:, self.target.mask].sum(axis=1),
                "probabilities": pl.Series(p, dtype=pl.Array(pl.Float64, p.shape[1])).cast(pl.List(pl.Float64)),
            }
        )
        subjects = data.table.select(
            "id", "node", caveat=data.caveats(self.state["featuriser"], self.state["familiar"])
        ).with_row_index("row")
        return subjects.join(guesses, on="row", how="left", maintain_order="left").drop("row")
