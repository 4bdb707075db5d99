"""A column of texts, and what is computed from each one by itself."""

from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from fauxward.core.tables import Array
from fauxward.ml import signs
from fauxward.ml.memo import Memo
from fauxward.ml.ngrams import Counts
from fauxward.ml.polarity import polarity


class Texts(Memo):
    """Earlier moments and variants of the same threads share one, so no text is read twice."""

    def __init__(self, values: pl.Series, cache: Path | None = None) -> None:
        super().__init__()
        self.values = values.fill_null("")
        self.cache = cache  # the folder where sentence vectors are kept

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def terms(self) -> Counts:
        return Counts.of(self.values)

    @cached_property
    def polarity(self) -> Array:
        return polarity(self.values)[:, None]

    @cached_property
    def counts(self) -> Array:
        """The logs of the paper's six counts."""
        counted: Array = np.log1p(signs.count(self.values, signs.COUNTED).to_numpy(order="c").astype(np.float32))
        return counted

    @cached_property
    def doubts(self) -> Array:
        return signs.count(self.values, {"doubt": signs.DOUBT}).to_numpy() > 0
