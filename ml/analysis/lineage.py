"""Which of an earlier run's sets of accounts each new one continues, so that ids last as data arrives."""

import polars as pl

c = pl.col


def overlaps(new: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """`new` has the columns `user` and `new`, and `old` has `user` and `old`. The largest overlaps come first."""
    new, old = new.with_columns(new_size=pl.len().over("new")), old.with_columns(old_size=pl.len().over("old"))
    shared = new.join(old, "user").group_by("new", "old").agg(c("new_size", "old_size").first(), shared=pl.len())
    return shared.sort("shared", "new", "old", descending=[True, False, False])


def heirs(found: pl.DataFrame) -> pl.DataFrame:
    """Of the `overlaps`, pairs of `new` and `old` that have half of the smaller in common, each in one pair at most."""
    large = found.filter(2 * c.shared >= pl.min_horizontal("new_size", "old_size"))
    return large.filter(c.old.is_first_distinct()).filter(c.new.is_first_distinct()).select("new", "old")
