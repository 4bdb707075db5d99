"""A column of texts."""

from functools import cached_property
from pathlib import Path

import polars as pl

from fauxward.ml.state import HoldsFeatures
from fauxward.ml.text.ngrams import Counts


class Texts(HoldsFeatures):
    """Earlier moments and variants of the same threads share one, so no text is read twice."""

    def __init__(self, values: pl.Series, vector_folder: Path | None = None) -> None:
        super().__init__()
        self.values = values.fill_null("")
        self.vector_folder = vector_folder  # where sentence vectors are cached

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def terms(self) -> Counts:
        return Counts.of(self.values)
