"""What every task's data offers."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core import statements
from fauxward.core.tables import Array
from fauxward.ml.state import HoldsFeatures, State


class Subjects(HoldsFeatures):
    """The posts or users that a task scores, a row of `table` each."""

    groups: tuple[str, ...] = ()  # of features, which can be left out one at a time
    keeps_validation = False  # whether a given split's validation labels are never trained on, as in published results
    earlier_only = False  # whether each is taken at a moment of its own, and so may draw only on those before it

    def __init__(self, table: pl.DataFrame, has_evidence: Array, no_evidence: str) -> None:
        super().__init__()
        self.table = table
        self.has_evidence = has_evidence  # false where there is nothing at all to go on
        self.no_evidence = no_evidence  # the kind of statement for that

    def __len__(self) -> int:
        return self.table.height

    @property
    def has_words(self) -> Array:
        """Whether each has a text of its own, for a method that can do without the task's evidence."""
        return np.zeros(len(self), bool)

    def at(self, moment: str, *, keep_posts: bool = True) -> "Subjects":
        """The same subjects at an earlier moment, for a task with the option `as_of`."""
        raise NotImplementedError

    def fit_vocabulary(self, rows: Array) -> State:
        """The words of the training data, by which a model later notices another language."""
        return {}

    def typical_words(self, y: Array, classes: int) -> list[list[str]]:
        """The words most typical of each class, where there are words."""
        return []

    def caveats(self, model: State) -> pl.Series:
        """For each subject, the first reason why its score rests on too little, or null."""
        wanting, doubts = {self.no_evidence: ~self.has_evidence}, self.doubts(model)
        reasons = doubts | wanting if "between" in model else wanting | doubts  # other posts may make up for that want
        worded = (pl.when(pl.Series(holds)).then(statements.column(kind)) for kind, holds in reasons.items())
        return pl.select(pl.coalesce(worded)).to_series()

    def doubts(self, model: State) -> dict[str, Array]:
        """By the kind of caveat, the subjects that it holds for."""
        return {}

    def contributors(self, row: int) -> pl.DataFrame:
        """The comments or users that one subject's score rests on."""
        raise NotImplementedError

    def variants(self, row: int, kept: sparse.csr_array, *, alone: bool) -> Iterator[tuple["Subjects", Array]]:
        """One subject with only the contributors that each row of the mask `kept` marks: data, and its rows in it.

        `alone` says that a score depends on the subject's own thread only, so the other threads may be left out.
        """
        raise NotImplementedError
