"""Where tasks and analyses get their tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import polars as pl

from fauxward.core.tables import Network, Threads


class Tables(Protocol):
    """A dataset, as far as a request has narrowed it."""

    @property
    def images_only(self) -> bool: ...

    @property
    def with_post(self) -> bool: ...

    @property
    def vector_folder(self) -> Path: ...

    def threads(self, ids: Sequence[str] | None) -> Threads: ...

    def posts(self) -> pl.DataFrame: ...

    def network(self, *, interactions: bool, weights: bool = False) -> Network:
        """With `interactions`, replies and shares link users however many follows there are.

        With `weights`, the edges have theirs, and the users need have only `id` and `node`.
        """

    def spreading(self, posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame: ...

    def replying(self, posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
        """For each comment, the `post` of its thread and the `user` who wrote it, as rows of these tables."""

    def claims(self) -> pl.DataFrame:
        """For each post that has a claim: its `id`, the `claim`, and whether it `denies` it."""
