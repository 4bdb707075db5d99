"""Review priority: an order in which to look at posts when there are no labels. It is not a probability."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import polars as pl

from fauxward.core.statements import WORDING, Statement, column, statement
from fauxward.core.tables import EXACT_TIME
from fauxward.ml.analysis import doubts
from fauxward.ml.analysis.analysis import Analysis, Findings

c = pl.col
LATELY = timedelta(hours=6)  # before the data's last post
# Points, on the scale of log odds, for each unit of:
BASE, DOUBT, CLAIM_DOUBT, STARTER_FALSE, STARTER_RUMOUR, DEBUNK = -2.0, 0.5, 2.0, 0.7, 0.7, -1.0
REACH, PACE, GROWTH = 0.005, 0.05, 0.1
# Set by hand, since no public data has these, replies and labels together.
KNOWN_PICTURE, OLD_PICTURE, PICTURE_OF_CONCERN, OTHER_CLAIM, CHECKED, COORDINATED = 2.5, 2.0, 1.5, 0.3, 1.5, 1.0
DOUBT_ALONE = 3.5  # where starter-false, which hears the same replies, has given no score
OUT_OF_DEPTH = 0.5  # the share of its say that a starter then keeps
VIRAL = 0.7  # the share of the way to 100 that a reach of a million gives, whatever else; from none at ten thousand
WORTH_TELLING: dict[str, int | None] = dict.fromkeys(doubts.KINDS, 1) | {  # the least count of each kind of reason
    "picture_known": 1,
    "picture_earlier": 1,
    "picture_labelled": None,  # a class, and no count
    "picture_other_claim": 1,
    "coordinated": 1,
    "accepted": 1,
    "checked": 1,
    "denies_claim": 1,
    "claim_disputes": 2,
    "rumour_percent": 60,
    "false_percent": 60,
    "claim_posts": 3,
    "growth": 3,
    "first_hour": 10,
    "reach": 100,
}


def _log_odds(p: pl.Expr) -> pl.Expr:
    return (p / (1 - p)).log().clip(-6, 6).fill_null(0)


def _holds(kind: str) -> pl.Expr:
    least = WORTH_TELLING[kind]
    return c(kind).is_not_null() if least is None else c(kind).cast(pl.Int64) >= least


def _with_claims(posts: pl.DataFrame) -> pl.DataFrame:
    """What the rest of each post's claim adds. A post that denies the claim counts as one more who disputes it."""
    asserts = ~c.denies
    end = pl.min_horizontal(EXACT_TIME.max(), pl.lit(datetime.now(UTC)).cast(posts.schema["created_at"]))
    deniers = pl.when(asserts).then("deniers").otherwise(pl.concat_list(doubts.ACCOUNT))
    posts = posts.with_columns(found=pl.when(c.typicality.is_null()).then("post " + c.id).otherwise("claim"))
    by_claim = posts.with_columns(deniers=deniers, lately=end - LATELY < EXACT_TIME).group_by("found")
    claims = by_claim.agg(
        claim_posts=pl.len(),
        claim_deniers=c.deniers.explode().drop_nulls().n_unique(),
        claim_doubt=((c.doubt * (c.repliers + doubts.QUIET)).filter(asserts).sum() + 2 * c.denies.sum())
        / ((c.repliers.filter(asserts) + 1).sum() + doubts.QUIET),
        growth=doubts.ACCOUNT.filter(c.lately & asserts).n_unique(),
    )
    return posts.join(claims, on="found", how="left", maintain_order="left").with_columns(
        denies_claim=c.denies.cast(pl.Int64),
        claim_disputes=pl.when(asserts).then(c.claim_deniers - c.disputes).otherwise(0),
        claim_doubt=pl.when(asserts).then("claim_doubt").otherwise(0),
        false_percent=pl.when(~c.in_depth & asserts).then((100 * c.starter_false).round().cast(pl.Int64)),
        rumour_percent=pl.when(c.in_depth & asserts).then((100 * c.starter_rumour).round().cast(pl.Int64)),
    )


def review_priority(evidence: pl.DataFrame) -> pl.DataFrame:
    """The `Findings.evidence`, with each post's `priority` from 0 to 100, its `reasons`, and the counts behind them."""
    # starter-rumour knows only a breaking story, and starter-false only the rest.
    breaking = c.in_depth.fill_null(False)
    starters = pl.sum_horizontal(
        STARTER_RUMOUR * _log_odds(c.starter_rumour) * pl.when(breaking).then(1).otherwise(OUT_OF_DEPTH),
        STARTER_FALSE * _log_odds(c.starter_false) * pl.when(breaking).then(OUT_OF_DEPTH).otherwise(1),
    )
    seen_before = pl.max_horizontal(
        KNOWN_PICTURE * c.picture_known,
        OLD_PICTURE * c.picture_earlier.is_not_null(),
        PICTURE_OF_CONCERN * c.picture_of_concern,
        OTHER_CLAIM * c.picture_other_claim,
    )
    checked = CHECKED * (~c.confirmed).fill_null(False)
    points = (
        BASE
        + pl.when(c.starter_false.is_null()).then(DOUBT_ALONE).otherwise(DOUBT) * c.doubt.sqrt()
        + CLAIM_DOUBT * c.claim_doubt.sqrt()
        + pl.when("denies").then(DEBUNK).otherwise(starters + seen_before + checked)
        + COORDINATED * c.coordinated.is_not_null()
        + REACH * c.reach.log1p()
        + PACE * c.first_hour / (c.comments + doubts.QUIET)
        + GROWTH * c.growth.clip(1).log()
    )
    viral = VIRAL * (((c.reach + 1).log10() - 4) / 2).clip(0, 1)
    worded = {kind: pl.when(_holds(kind)).then(column(kind, count=c(kind), label=c(kind))) for kind in WORTH_TELLING}
    listed = pl.concat_str([worded.pop(kind) for kind in doubts.KINDS], separator=", ", ignore_nulls=True)
    parts = column("signs", accounts=c.repliers, signs=listed.replace("", None)), *worded.values()
    return _with_claims(evidence).with_columns(
        priority=(100 * (1 - (1 - viral) / (1 + points.exp()))).round(2),
        reasons=pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", WORDING["no_signs"]),
    )


def reasons(post: pl.DataFrame) -> list[Statement]:
    """Those of one row of `review_priority`, as yet without the ids that they rest on."""
    held = post.select(pl.when(_holds(kind)).then(kind) for kind in WORTH_TELLING).row(0, named=True)
    return [
        statement(kind, label=value) if isinstance(value, str) else statement(kind, count=int(value))
        for kind, value in held.items()
        if value is not None
    ]


def _compute(tables: Findings, ids: Sequence[str] | None) -> pl.DataFrame:
    return review_priority(tables.evidence())


ANALYSIS = Analysis(
    "priority",
    version=1,
    of="post",
    depends_on="posts",
    columns=pl.Schema({"priority": pl.Float64(), "reasons": pl.String()}),
    compute=_compute,
    uses_findings=True,
)
