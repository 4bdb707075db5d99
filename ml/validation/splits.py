"""Which subjects to test on, and which of the rest to validate on."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl

from fauxward.core.errors import InputError, unknown
from fauxward.core.tables import Array
from fauxward.core.text import copies

KINDS = ("group", "time", "random", "given")
GROUPS = ("event", "story", "author", "claim")
FOLDS, FEW_GROUPS, LATEST = 5, 10, 0.2
FEWEST_TESTED = 30  # under which the latest part could hardly show a model to beat chance, and folds test all labels
RECENT, MANY = 0.6, 500


@dataclass(frozen=True)
class Fold:
    name: str
    train: Array
    test: Array
    val: Array | None = None  # only where the data names it; otherwise it is drawn from `train`
    y: Array | None = None  # the labels to train on, where they are not those of the test


@dataclass(frozen=True)
class Split:
    kind: str
    by: str | None = None
    derives_labels: ClassVar[bool] = False  # whether many subjects have their labels from one post

    def __str__(self) -> str:
        return f"unseen {self.by}" if self.by else {"time": "latest 20%"}.get(self.kind, self.kind)

    def groups(self, table: pl.DataFrame) -> Array:
        """A number for each subject's group. One without a group is alone, unless groups are few."""
        if not self.by:
            return claims(table)
        names = table[self.by]
        rank = names.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
        return np.where(rank > 0, rank, -np.arange(len(rank)) - 1) if names.n_unique() > FEW_GROUPS else rank

    def folds(self, table: pl.DataFrame, y: Array, seed: int, parts: int = FOLDS) -> list[Fold]:
        rows = np.flatnonzero(y >= 0)
        column = self.by or {"time": "created_at", "given": "split"}.get(self.kind)
        if column and (column not in table or not table[column].gather(rows).count()):
            raise InputError(f"A {self.kind} split needs {column}, which the labelled data lacks. Try --split random.")
        if self.kind == "given":
            train, val, test = (rows[table["split"].gather(rows).eq_missing(part)] for part in ("train", "val", "test"))
            folds = [Fold("test", train, test, val if len(val) else None)]
        elif self.kind == "time":
            times = table["created_at"].gather(rows)
            late = (times >= times.drop_nulls().sort()[int(times.count() * (1 - LATEST))]).fill_null(False).to_numpy()
            folds = [Fold("latest", rows[~late], rows[late])]
        else:
            groups = self.groups(table)[rows]
            if self.by and len(distinct := np.unique(groups)) <= FEW_GROUPS:
                named = {str(table[self.by][int(rows[groups == g][0])] or "(none)"): groups == g for g in distinct}
            else:
                part_of = stratified_group_folds(y[rows], groups, parts, seed)
                named = {f"fold {part + 1}": part_of == part for part in np.unique(part_of)}
            folds = [Fold(name, rows[~held], rows[held]) for name, held in named.items()]
        folds = [replace(fold, train=apart_from(table, fold.train, fold.test)) for fold in folds]
        folds = [
            replace(fold, val=apart_from(table, fold.val, fold.test)) if fold.val is not None else fold
            for fold in folds
        ]
        if not all(len(fold.test) and len(np.unique(y[fold.train])) > 1 for fold in folds):
            raise InputError(
                f"The split '{self}' leaves nothing to test, or only one class to train on. "
                "Label more, or choose another --split."
            )
        if len(np.unique(np.concatenate([y[fold.test] for fold in folds]))) < 2:
            raise InputError(
                f"The split '{self}' tests on one class only, which says nothing of a model. "
                "Label more, or choose another --split."
            )
        return folds

    def validation(
        self, table: pl.DataFrame, y: Array, rows: Array, members: int, seed: int
    ) -> list[tuple[Array, Array]]:
        """Training and validation rows for each member. Validation is held out as the test is, where data allows."""
        parts = members if members > 1 else 7
        groups = self.groups(table)[rows]
        units = [claims(table)[rows]] * ("claim" in table) + [np.arange(len(rows))]
        options = [stratified_group_folds(y[rows], each, parts, seed) for each in units]
        if self.kind == "time":
            order = table["created_at"].gather(rows).arg_sort(descending=True, nulls_last=True).to_numpy()
            _, first, claim = np.unique(units[0], return_index=True, return_inverse=True)
            options.insert(0, (np.argsort(order) * parts // len(rows))[first[claim]])
        elif self.by and len(np.unique(groups)) >= (3 if members > 1 else parts):
            options.insert(0, stratified_group_folds(y[rows], groups, parts, seed))
        for part_of in options:
            pairs = [(rows[part_of != part], rows[part_of == part]) for part in np.unique(part_of)[:members]]
            checked = np.concatenate([val for _, val in pairs])
            if all(set(y[some]) == set(y[rows]) for some in (checked, *(train for train, _ in pairs))):
                return pairs
        return [(rows, rows[:0])]  # a class has a single example

    def count(self, rows: Array) -> int:
        """How many labels were given for these rows."""
        return len(rows)

    def labels(self, y: Array, train: Array) -> Array:
        """`y`, in which the labels of the rows `train` owe nothing to those of the other rows."""
        return y

    def calibrating(self, table: pl.DataFrame, y: Array, rows: Array) -> Array:
        """Which validation rows calibrate a model.
        Where time is what splits, the oldest no longer stand for the new."""
        if self.kind == "time" and len(rows) >= MANY:
            times = table["created_at"].gather(rows).to_physical()
            recent = (times >= times.quantile(1 - RECENT)).fill_null(False).to_numpy()
            if set(y[rows[recent]]) == set(y[rows]):
                return recent
        return np.ones(len(rows), bool)


def claims(table: pl.DataFrame) -> Array:
    """For each subject, the first of its claim, or else itself."""
    if "claim" not in table:
        return np.arange(table.height)
    row = pl.col("row")
    first = pl.when(pl.col("claim").is_null()).then(row).otherwise(row.min().over("claim"))
    return table.select("claim", row=pl.int_range(pl.len())).select(first).to_series().to_numpy(writable=True)


def apart_from(table: pl.DataFrame, rows: Array, others: Array) -> Array:
    """The rows whose claims are none of the others'."""
    claim = claims(table)
    return np.asarray(rows[~np.isin(claim[rows], claim[others])])


def stratified_group_folds(y: Array, groups: Array, parts: int, seed: int) -> Array:
    """Each row's part. Whole groups go into parts that are alike in size and, as far as possible, in classes."""
    _, group = np.unique(groups, return_inverse=True)
    counts = np.zeros((group.max() + 1, y.max() + 1))
    np.add.at(counts, (group, y), 1)
    sizes = counts.sum(axis=1)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), counts.argmax(axis=1), -sizes))
    part = np.empty(len(sizes), int)
    held, shares = np.zeros((parts, counts.shape[1])), counts / counts.sum(axis=0).clip(1)
    for each in order[sizes[order] > 1]:
        part[each] = np.argmin(held @ shares[each] + 1e-9 * held.sum(axis=1))
        held[part[each]] += shares[each]
    for label in range(counts.shape[1]):
        alone = order[(sizes[order] == 1) & (counts[order, label] == 1)]
        part[alone] = np.argsort(held[:, label], kind="stable")[np.arange(len(alone)) % parts]
    return part[group]


def near_copies(table: pl.DataFrame, rows: Array) -> Array:
    """For each subject, the first of its claim; or, where none are known, of `rows` with nearly the same text."""
    first = claims(table)
    if "text" in table and "claim" not in table:
        first[rows] = rows[copies(table["text"].gather(rows))]
    return first


def choose_split(table: pl.DataFrame, y: Array, kind: str | None, by: str | None, of: str) -> Split:
    """The split asked for, or else the hardest that the labelled data allows."""
    if kind not in (None, *KINDS):
        raise unknown("split", str(kind), KINDS)
    if by not in (None, *GROUPS):
        raise unknown("group", str(by), GROUPS)
    if by and kind not in (None, "group"):
        raise InputError("--group-by goes with --split group.")
    if by or kind not in (None, "group"):
        return Split(kind or "group", by)
    order = [Split("group", "event"), Split("group", "story"), Split("given")]
    order += [Split("time")] * bool((y >= 0).sum() * LATEST >= FEWEST_TESTED)
    order += [Split("group", "claim"), Split("group", "author")]
    labelled = table.filter(y >= 0)
    for split in [Split("given")] if of == "user" else order:
        column = split.by or {"time": "created_at", "given": "split"}[split.kind]
        if kind in (None, split.kind) and column in table and labelled[column].count() >= 0.5 * labelled.height:
            try:
                split.folds(table, y, 0)
            except InputError:
                continue
            return split
    if kind:
        raise InputError("A group split needs two or more events, stories or authors. Try --split random.")
    return Split("random")
