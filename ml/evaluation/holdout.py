"""Which new labels a new version of a model is judged on, against the version in use."""

import zlib
from dataclasses import dataclass

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml.evaluation.trial import Trial
from fauxward.ml.validation.splits import near_copies, stratified_group_folds

FEWEST = 10


@dataclass(frozen=True)
class Holdout:
    train: Array
    test: Array
    by: str  # what was kept whole on one side


def is_enough(y: Array) -> bool:
    return len(y) >= FEWEST and len(np.unique(y)) > 1


def unlike(trial: Trial, learnt: Array) -> Array:
    """The labelled rows that are neither among those `learnt` from, nor near copies of one."""
    labelled = np.flatnonzero(trial.y >= 0)
    copy_of = near_copies(trial.data.table, np.union1d(labelled, learnt))
    return labelled[~np.isin(copy_of[labelled], copy_of[learnt])]


def hold_out(trial: Trial, learnt: Array) -> Holdout | None:
    """About half of the labels that are new to the version in use; None if they are too few to judge by.

    Whole events (or whatever the trial splits by) are held out where the new labels allow it, and near copies always
    stay together. Rows marked `test` are on neither side. The draw changes when the labels do, and only then, so that
    every label is learnt from in the end and asking again wins no second chance.
    """
    table, y = trial.data.table, trial.y
    usable = np.flatnonzero((y >= 0) & ~table["split"].eq_missing("test").to_numpy())
    new = np.intersect1d(unlike(trial, learnt), usable)
    if len(new) < FEWEST:
        return None
    copy_of = near_copies(table, usable)
    seed = zlib.crc32("\n".join(sorted(table["id"].gather(new))).encode())
    units = {trial.split.by: trial.split.groups(table)} if trial.split.by else {}
    for by, groups in (units | {"near copies" if "text" in table else "subject": copy_of}).items():
        half = stratified_group_folds(y[new], groups[new], 2, seed)
        for side in (seed % 2, 1 - seed % 2):
            test = new[half == side]
            train = usable[~np.isin(copy_of[usable], copy_of[test])]
            # With next to none of the new labels to learn from, the new version could only repeat the old.
            if is_enough(y[test]) and 4 * np.isin(new, train).sum() >= len(new):
                return Holdout(train, test, by)
    return None
