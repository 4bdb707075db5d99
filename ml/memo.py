"""Work that needs no labels, done once for all folds, methods and views."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._memo: dict[Any, Any] = {}

    def memo(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._memo:
            self._memo[key] = make()
        found: T = self._memo[key]
        return found

    def latest(self, key: str, inputs: tuple[Any, ...], make: Callable[[], T]) -> T:
        """Like `memo`, but only the result for the latest inputs is kept. Dicts and arrays are compared by identity."""
        marks = [id(each) if isinstance(each, dict | np.ndarray) else each for each in inputs]
        if key not in self._memo or self._memo[key][0] != marks:
            self._memo.pop(key, None)
            self._memo[key] = marks, inputs, make()  # holding the inputs keeps their ids from being reused
        found: T = self._memo[key][2]
        return found
