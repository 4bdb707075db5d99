"""What an analysis is: something derived from a dataset with no labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import polars as pl

from fauxward.core.results.models import DependsOn
from fauxward.ml.data.tables import Tables


class Findings(Tables, Protocol):
    """A dataset's tables, and what has been found in them."""

    def evidence(self) -> pl.DataFrame:
        """A row a post: its `doubts.of_threads`, claim, pictures and fact-checks, and the starters' scores."""


@dataclass(frozen=True)
class Analysis:
    """Storing, redoing what changed and keeping people's corrections come with the declaration.

    Args:
        version: raise it when the same data would give other results; all subjects are then done anew.
        of: the results of posts and users are edges to the run, and those of comments are properties of their own.
        depends_on: if only on a post's own `thread`, `compute` is given the ids of the threads that changed.
        compute: a row a subject, with `id`, the `columns` and, but for comments, `node`; for all, if the ids are None.
        uses_findings: whether it reads `evidence`, and so comes after all the rest.
        choices: for a column that has only some values, those that a correction may give it.
    """

    name: str
    version: int
    of: Literal["post", "user", "comment"]
    depends_on: DependsOn
    columns: pl.Schema
    compute: Callable[[Findings, Sequence[str] | None], pl.DataFrame]
    uses_findings: bool = False
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
