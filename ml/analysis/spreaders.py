"""Each account's record of spreading, from its acts and people's labels. No model has a say in it.

An *act* is writing or sharing a post: `user`, `post`, `claim`, `denies`, `wrote`, `at` (if exact) and `reach`.
"""

import polars as pl

from fauxward.core.rates import Z

c = pl.col


def in_context(acts: pl.DataFrame) -> pl.DataFrame:
    """The acts that assert their claim, each with whether it was the `first`, its `delay` in seconds after that, and
    whether the account has since `taken_back` the claim, by writing or sharing a denial of it."""
    last_denials = acts.filter("denies").group_by("user", "claim").agg(last_denial=c.at.max())
    asserting = acts.filter(~c.denies).join(last_denials, ["user", "claim"], "left")
    is_earliest = (c.at == c.at.min()).fill_null(False) | (c.wrote & (c.post.n_unique() == 1))
    return asserting.with_columns(
        first=(is_earliest & (c.user.n_unique() > 1)).over("claim"),
        delay=(c.at - c.at.min().over("claim")).dt.total_seconds(),
        taken_back=(c.last_denial > c.at.max().over("user", "claim")).fill_null(False),
    ).drop("last_denial", "denies")


def by_claim(acts: pl.DataFrame) -> pl.DataFrame:
    """A row for each account and claim, from acts `in_context` with a `label` that may be `of_concern`."""
    return (
        acts.sort(~c.of_concern, c.label.is_null(), "at", "post", nulls_last=True)
        .group_by("user", "claim")
        .agg(
            c("post", "label", "of_concern", "taken_back").first(),
            c("wrote", "first").any(),
            c("at", "delay").min(),
            reach=c.reach.filter("wrote").sum(),
        )
    )


def records(claims: pl.DataFrame) -> pl.DataFrame:
    """A row an account. All but `claims` and `reviewed` count only its claims of concern."""
    concern = c.of_concern
    rows = claims.group_by("user").agg(
        claims=pl.len(),
        reviewed=c.label.count(),
        of_concern=concern.sum(),
        asserted=(concern & c.wrote).sum(),
        first=(concern & c("first")).sum(),
        median_delay=c.delay.filter(concern).median(),
        reach=c.reach.filter(concern).sum(),
        taken_back=(concern & c.taken_back).sum(),
    )
    return rows.cast({pl.UInt32: pl.Int64})


def ranked(rows: pl.DataFrame) -> pl.DataFrame:
    """Those with a claim of concern. One such claim never comes before several, whatever its reach.

    Among those with several, it is their number times the lower end of Wilson's interval for their share.
    """
    standing = c.of_concern - c.taken_back
    width = Z * (standing * (c.claims - standing) / c.claims + Z**2 / 4).sqrt()
    habit = standing * (standing + Z**2 / 2 - width) / (c.claims + Z**2)
    keys = standing > 1, habit, c("first"), c.reach
    return rows.filter(c.of_concern > 0).sort(*keys, "user", descending=[*(True for _ in keys), False])
