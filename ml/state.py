"""What training is told, and the plain form of what it learns."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fauxward.core.tables import Array

State: TypeAlias = dict[str, Any]  # JSON values, arrays, Polars columns, and lists and dicts of them


@dataclass(frozen=True)
class TrainOptions:
    """What a user can decide about training."""

    seed: int = 0
    encoder: str | None = None
    with_post: bool = True
    precision: float | None = None


@dataclass(frozen=True, eq=False)
class TrainingSplit:
    """`y` is a class for each subject, and -1 outside `train` and `val`, so that no method can see a test label.

    `inner_splits(split, parts)` holds out each part of a split's training rows in turn, in the way of the test. It is
    for a learner that takes labels as inputs. `derived_labels` says that many subjects have their labels from one post.
    """

    y: Array
    train: Array
    val: Array
    classes: int
    seed: int
    groups: Array  # subjects with the same number must not inform each other's training features
    options: TrainOptions = TrainOptions()
    inner_splits: Callable[["TrainingSplit", int], list["TrainingSplit"]] = lambda split, parts: [split]
    derived_labels: bool = False

    @classmethod
    def whole(cls, y: Array, classes: int, seed: int = 0) -> "TrainingSplit":
        """Every row trains, and none validates."""
        rows = np.arange(len(y))
        return cls(y, rows, rows[:0], classes, seed, rows)

    @property
    def class_weights(self) -> Array:
        counts = np.bincount(self.y[self.train], minlength=self.classes)
        weights: Array = len(self.train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        return weights


def revive(text: bytes, arrays: Mapping[str, Array]) -> State:
    """A state that was saved as JSON, with its arrays and columns beside it."""

    def hook(value: State) -> Any:
        if "$column" in value:
            return pl.read_ipc(arrays[value["$column"]].tobytes()).to_series()
        return arrays[value["$array"]] if "$array" in value else value

    return dict(json.loads(text, object_hook=hook))


class HoldsFeatures:
    """Data on which `features.block` keeps what it has computed, for all folds, methods and views of that data."""

    def __init__(self) -> None:
        self.computed: dict[Any, Any] = {}
