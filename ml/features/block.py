"""A block of features declares its group, its `fit` and its `transform`. Caching and ablation happen here, once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import is_
from typing import Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from fauxward.ml.state import HoldsFeatures, TrainingSplit

D = TypeVar("D", covariant=True)
T = TypeVar("T")
P = ParamSpec("P")
Read: TypeAlias = tuple[str, str]  # "state" and a block's name, or "ablated" and a group


@dataclass(frozen=True, eq=False)
class Features(Generic[D]):
    """A task's data as one model sees it: with what its blocks have fitted, and perhaps without one group."""

    data: D
    fitted: Mapping[str, Any] = field(default_factory=dict)
    without: str | None = None
    reads: dict[Read, Any] = field(default_factory=dict)  # what the block that is being computed has depended on

    def state(self, block: "Block[..., Any]") -> Any:
        """What the block's `fit` returned; None if it has not been fitted."""
        return self._read(("state", block.name))

    def fit(self, blocks: Iterable["Block[..., Any]"], split: TrainingSplit) -> "Features[D]":
        """With these blocks fitted too, in order, so that each may use the earlier ones."""
        features = self
        for each in blocks:
            if each.fit and each.name not in features.fitted and (state := each.fit(features, split)) is not None:
                features = features.with_fitted({each.name: state})
        return features

    def with_fitted(self, more: Mapping[str, Any]) -> "Features[D]":
        return Features(self.data, {**self.fitted, **more}, self.without)

    def _look_up(self, read: Read) -> Any:
        kind, name = read
        return self.fitted.get(name) if kind == "state" else self.without == name

    def _read(self, read: Read) -> Any:
        self.reads[read] = self._look_up(read)
        return self.reads[read]


@dataclass
class _Computed:
    arguments: tuple[Any, ...]
    reads: dict[Read, Any]
    value: Any

    def holds(self, features: Features[Any], arguments: tuple[Any, ...]) -> bool:
        """By identity. Holding the objects keeps their ids from being given to others."""
        same_reads = all(features._look_up(read) is value for read, value in self.reads.items())
        return same_reads and all(map(is_, arguments, self.arguments))


def zeros(value: Any) -> Any:
    if sparse.issparse(value):
        return sparse.csr_array(value.shape, dtype=value.dtype)
    return np.zeros(value.shape, value.dtype)


def no_edges(edges: Any) -> Any:
    return edges[:, :0]


@dataclass(frozen=True, eq=False)
class Block(Generic[P, T]):
    """Call it like its `transform`. The last result is kept until a fitted state, an ablated group or an argument that
    it depended on, directly or through other blocks, is another. Nothing may write to a result."""

    name: str
    transform: Callable[Concatenate[Features[Any], P], T]
    group: str | None
    fit: Callable[[Features[Any], TrainingSplit], Any] | None
    per_member: bool
    ablate: Callable[[T], T]
    kept_on: Callable[[Any], HoldsFeatures]

    def __call__(self, features: Features[Any], *arguments: P.args, **named: P.kwargs) -> T:
        kept, given = self.kept_on(features.data).computed, (*arguments, *named.values())
        if self not in kept or not kept[self].holds(features, given):
            kept.pop(self, None)  # first, so that the old and the new value are not in memory together
            inner = replace(features, reads={})
            kept[self] = _Computed(given, inner.reads, self.transform(inner, *arguments, **named))
        features.reads.update(kept[self].reads)
        value: T = kept[self].value
        return self.ablate(value) if self.group and features._read(("ablated", self.group)) else value


def block(
    group: str | None = None,
    *,
    fit: Callable[[Features[Any], TrainingSplit], Any] | None = None,
    name: str | None = None,
    per_member: bool = False,
    ablate: Callable[[Any], Any] = zeros,
    kept_on: Callable[[Any], HoldsFeatures] = lambda data: data,
) -> Callable[[Callable[Concatenate[Features[Any], P], T]], Block[P, T]]:
    """Make a block of a transform.

    Args:
        group: what it is left out with, in ablations and explanations; its value then goes through `ablate`.
        fit: learns a state from the training rows, which is saved under `name` (by default the transform's).
        per_member: `fit` reads labels, so each member of a model runs it on its own split.
        kept_on: the part of the data that it depends on, where that outlasts the data: its texts, or its graph.
    """

    def declare(transform: Callable[Concatenate[Features[Any], P], T]) -> Block[P, T]:
        return Block(name or transform.__name__, transform, group, fit, per_member, ablate, kept_on)

    return declare
