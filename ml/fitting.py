"""Fit one step of a method: its members on their splits, then their blend and a threshold."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml.data.posts import PostGraph
from fauxward.ml.features.block import Features
from fauxward.ml.method import Learner, Method
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.validation import calibration
from fauxward.ml.validation.splits import Split

Pairs: TypeAlias = list[tuple[Array, Array]]  # each member's training and validation rows


def fit_step(
    method: Method[Any], features: Features[Any], concern: Array, whole: TrainingSplit, pairs: Pairs, split: Split
) -> tuple[State, Array]:
    """The state, and the probabilities of the members' validation rows, each by the member that did not learn it."""
    learners = [each for each in method.learners if each.applies(features.data, whole)]
    features = features.fit((block for each in learners for block in each.blocks if not block.per_member), whole)
    members, parts = [], []
    for number, (train, val) in enumerate(track(pairs, f"Fitting {method.name}")):
        own = replace(whole, y=split.labels(whole.y, train), train=train, val=val, seed=whole.seed * 100 + number)
        member, val_logits = _fit_member(learners, features, own)
        members.append(member)
        parts.append(val_logits)
    rows, logits = np.concatenate([val for _, val in pairs]), np.concatenate(parts, axis=1)
    used = split.calibrating(features.data.table, whole.y, rows)
    by_event = isinstance(features.data, PostGraph) and split.by == "event"
    calibrated = _calibrate(logits[:, used], rows[used], whole, concern, by_event=by_event)
    held_out = calibration.blend(calibrated["blend"], logits) if len(rows) else logits[0]
    return {"blocks": dict(features.fitted), "members": members, **calibrated}, held_out


def inner_splits(split: Split, table: pl.DataFrame, outer: TrainingSplit, parts: int) -> list[TrainingSplit]:
    """`outer.train` with each of its parts held out in turn, as `val`."""
    pairs = split.validation(table, outer.y, outer.train, parts, outer.seed)
    return [replace(outer, y=split.labels(outer.y, train), train=train, val=val) for train, val in pairs]


def _fit_member(learners: list[Learner[Any]], shared: Features[Any], split: TrainingSplit) -> tuple[State, Array]:
    """The member, and its logits for the validation rows: [learners, rows, classes]."""
    features = shared.fit((block for each in learners for block in each.blocks if block.per_member), split)
    states = {each.name: each.fit(features, split) for each in learners}
    own_blocks = {name: state for name, state in features.fitted.items() if name not in shared.fitted}
    logits = np.zeros((len(learners), 0, split.classes))
    if len(split.val):
        logits = np.stack([each.predict(states[each.name], features, split.val) for each in learners])
    return {"blocks": own_blocks, "learners": states}, logits


def _calibrate(logits: Array, rows: Array, split: TrainingSplit, concern: Array, *, by_event: bool) -> State:
    """The blend and the threshold, from the learners' logits for validation rows."""
    y, counts = split.y[rows], np.bincount(split.y[split.train], minlength=split.classes) + 0.01
    state: State = {"blend": calibration.fit_blend(logits, y, counts / counts.sum())}
    p = calibration.blend(state["blend"], logits) if len(y) else logits[0]
    if by_event and len(large := calibration.large_groups(y, concern, split.groups[rows])):
        state["usual"] = np.mean([np.log(p[each].clip(1e-9)).mean(axis=0) for each in large], axis=0)
        p = calibration.levelled(p, split.groups[rows], state["usual"])
    if precision := split.options.precision:
        threshold = calibration.threshold_for_precision(p, y, concern, precision)
    else:
        threshold = calibration.best_threshold(p, y, concern, split.groups[rows])
    return state | {"threshold": threshold, "validation": {"p": p.astype(np.float32), "y": y}}
