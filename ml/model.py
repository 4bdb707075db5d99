"""A method fitted to labels: its blocks, its members, their blend and a threshold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fauxward.core.progress import track
from fauxward.core.results.models import Card
from fauxward.core.tables import Array
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.features.block import Features
from fauxward.ml.method import Learner, Method
from fauxward.ml.state import State, TrainingSplit, TrainOptions
from fauxward.ml.tasks import task_named
from fauxward.ml.validation import calibration
from fauxward.ml.validation.splits import Fold, Split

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
    """`state` has the fitted `blocks`; `members`, each with its own `blocks` and its `learners`; the `blend`; the
    `threshold`; and the `validation` rows that chose those two."""

    method: Method[Any]
    target: Target
    state: State

    @classmethod
    def of(cls, card: Card, state: State) -> "Model":
        """A saved one."""
        target = Target(card["target"], card["classes"], card["concern"])
        return cls(task_named(card["task"]).method(card["method"]), target, state)

    @classmethod
    def fit(
        cls,
        method: Method[Any],
        data: Subjects,
        target: Target,
        y: Array,
        fold: Fold,
        split: Split,
        options: TrainOptions,
        without: str | None = None,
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
            pairs = split.validation(data.table, visible, rows, count, options.seed)
        whole = TrainingSplit(
            visible, rows, rows[:0], len(target.classes), options.seed, split.groups(data.table), options
        )
        learners = [each for each in method.learners if each.applies(data, whole)]
        shared = (block for each in learners for block in each.blocks if not block.per_member)
        features = Features(data, without=without).fit(shared, whole)
        members, logits = [], []
        for number, (train, val) in enumerate(track(pairs, f"Fitting {method.name}")):
            own = replace(whole, train=train, val=val, seed=options.seed * 100 + number)
            member, val_logits = _fit_member(learners, features, own)
            members.append(member)
            logits.append(val_logits)
        val_rows = np.concatenate([val for _, val in pairs])
        used = split.calibrating(data.table, y, val_rows)
        calibrated = _calibrate(np.concatenate(logits, axis=1)[:, used], val_rows[used], whole, target)
        return cls(method, target, {"blocks": dict(features.fitted), "members": members, **calibrated})

    def probabilities(self, data: Subjects, rows: Array, without: str | None = None) -> Array:
        """`without` leaves out a group of features."""
        if not len(rows):
            return np.zeros((0, len(self.target.classes)))
        features, members = Features(data, self.state["blocks"], without), self.state["members"]
        by_name = {each.name: each for each in self.method.learners}
        logits = np.zeros((len(members[0]["learners"]), len(rows), len(self.target.classes)))
        for start in track(range(0, len(rows), CHUNK), "Scoring"):
            some = rows[start : start + CHUNK]
            for member in members:
                own = features.with_fitted(member["blocks"])
                for number, (name, state) in enumerate(member["learners"].items()):
                    logits[number, start : start + CHUNK] += by_name[name].predict(state, own, some)
        return calibration.blend(self.state["blend"], logits / len(members))

    def decide(self, p: Array) -> Array:
        return calibration.decide(p, self.target.mask, self.state["threshold"])

    def scores(self, data: Subjects) -> pl.DataFrame:
        """A row a subject: id, node, predicted, concern, probabilities and caveat."""
        rows = np.flatnonzero(data.has_evidence)
        p = self.probabilities(data, rows)
        guesses = pl.DataFrame(
            {
                "row": pl.Series(rows, dtype=pl.UInt32),
                "predicted": pl.Series(self.target.classes).gather(self.decide(p)),
                "concern": p[:, self.target.mask].sum(axis=1),
                "probabilities": pl.Series(p, dtype=pl.Array(pl.Float64, p.shape[1])).cast(pl.List(pl.Float64)),
            }
        )
        subjects = data.table.select("id", "node", caveat=data.caveats(self.state)).with_row_index("row")
        return subjects.join(guesses, on="row", how="left", maintain_order="left").drop("row")


def _fit_member(learners: list[Learner[Any]], shared: Features[Any], split: TrainingSplit) -> tuple[State, Array]:
    """The member, and its logits for the validation rows: [learners, rows, classes]."""
    features = shared.fit((block for each in learners for block in each.blocks if block.per_member), split)
    states = {each.name: each.fit(features, split) for each in learners}
    own_blocks = {name: state for name, state in features.fitted.items() if name not in shared.fitted}
    logits = np.zeros((len(learners), 0, split.classes))
    if len(split.val):
        logits = np.stack([each.predict(states[each.name], features, split.val) for each in learners])
    return {"blocks": own_blocks, "learners": states}, logits


def _calibrate(logits: Array, rows: Array, split: TrainingSplit, target: Target) -> State:
    """The blend and the threshold, from the learners' logits for validation rows."""
    y, counts = split.y[rows], np.bincount(split.y[split.train], minlength=split.classes) + 0.01
    blend = calibration.fit_blend(logits, y, counts / counts.sum())
    p = calibration.blend(blend, logits) if len(y) else logits[0]
    if precision := split.options.precision:
        threshold = calibration.threshold_for_precision(p, y, target.mask, precision)
    else:
        threshold = calibration.best_threshold(p, y, target.mask, split.groups[rows])
    return {"blend": blend, "threshold": threshold, "validation": {"p": p.astype(np.float32), "y": y}}
