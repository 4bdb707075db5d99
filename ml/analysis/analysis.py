"""What an analysis is: something derived from a dataset with no labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from fauxward.core.results.models import DependsOn
from fauxward.ml.data.tables import Tables


@dataclass(frozen=True)
class Analysis:
    """Storing, redoing what changed and keeping people's corrections come with the declaration.

    Args:
        version: raise it when the same data would give other results; all subjects are then done anew.
        depends_on: if only on a post's own `thread`, `compute` is given the ids of the threads that changed.
        compute: a row a subject, with `id`, `node` and the `columns`; for all subjects, if the ids are None.
    """

    name: str
    version: int
    of: Literal["post", "user"]
    depends_on: DependsOn
    columns: pl.Schema
    compute: Callable[[Tables, Sequence[str] | None], pl.DataFrame]
