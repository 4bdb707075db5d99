"""Review priority: an order in which to look at posts when there are no labels. It is not a probability."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fauxward.core.statements import Statement, column, statement
from fauxward.core.tables import Threads
from fauxward.ml.analysis.analysis import Analysis
from fauxward.ml.data.tables import Tables
from fauxward.ml.text import signs

c = pl.col
PATTERNS = {"disputes": signs.DISPUTE, "doubts": signs.DOUBT, "fact_checks": signs.FACT_CHECK, "edited": signs.EDITED}
WEIGHTS = {"disputes": 1.0, "doubts": 1.0, "fact_checks": 2.0, "edited": 1.0}
WORTH_TELLING = dict.fromkeys(PATTERNS, 1) | {"first_hour": 10, "reach": 100}  # the least count of each kind of reason
HALF = 0.35  # the strength of signs that gives 50 points


def _signs(threads: Threads) -> pl.DataFrame:
    """For each comment, whether it shows each sign."""
    comments = threads.comments
    linked = comments["links"].str.to_lowercase().str.contains(signs.FACT_CHECK).fill_null(False)  # behind t.co
    return (signs.count(comments["text"], PATTERNS) > 0).with_columns(
        c.fact_checks | linked,
        *comments["post", "placeholder", "depth"],
        first_hour=threads.ages() <= 3600,
        worded=comments["text"].is_not_null(),
    )


def _totals(threads: Threads, each: pl.DataFrame) -> pl.DataFrame:
    """For each post, the counts of `_signs`."""
    weighted = pl.sum_horizontal(c(name) * weight for name, weight in WEIGHTS.items())
    totals = each.group_by("post").agg(
        c(*PATTERNS, "first_hour").sum(),
        comments=(~c.placeholder).sum(),
        missing=c.placeholder.sum(),
        # A reply far down a thread is more likely about another reply than about the post.
        signs=(weighted / c.depth).sum() / ((c.worded / c.depth).sum() + 5),
    )
    posts = threads.posts.select("likes", "shares", "expected_comments", post=np.arange(threads.posts.height))
    posts = posts.join(totals, on="post", how="left", maintain_order="left").fill_null(0)
    return posts.with_columns(reach=c.comments + c.shares + c.likes.clip(0))


def review_priority(threads: Threads) -> pl.DataFrame:
    """For each post: comments, missing, priority (0 to 100) and reasons. A post's value depends on no other post."""
    pace = c.first_hour / (c.comments + 5)
    strength = c.signs.sqrt() * (1 + 0.03 * c.reach.log1p()) + 0.05 * pace + 0.002 * c.reach.log1p()
    worded = {
        kind: pl.when(c(kind) >= least).then(column(kind, count=c(kind))) for kind, least in WORTH_TELLING.items()
    }
    listed = pl.concat_str([worded[kind] for kind in PATTERNS], separator=", ", ignore_nulls=True).replace("", None)
    parts = column("signs", comments=c.comments, signs=listed), worded["first_hour"], worded["reach"]
    return _totals(threads, _signs(threads)).select(
        "comments",
        missing=pl.max_horizontal("missing", c.expected_comments - c.comments),
        priority=(100 * strength / (strength + HALF)).round(2),
        reasons=pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", statement("no_signs")["text"]),
    )


def reasons(thread: Threads) -> list[Statement]:
    """Those of one post's priority, each with the comments that it rests on."""
    each = _signs(thread)
    totals = _totals(thread, each).row(0, named=True)
    return [
        statement(kind, thread.comments["id"].filter(each[kind]) if kind in each else (), count=totals[kind])
        for kind, least in WORTH_TELLING.items()
        if totals[kind] >= least
    ]


def _compute(tables: Tables, ids: Sequence[str] | None) -> pl.DataFrame:
    threads = tables.threads(ids)
    return threads.posts.select("id", "node").hstack(review_priority(threads))


ANALYSIS = Analysis(
    "priority",
    version=1,
    of="post",
    depends_on="thread",
    columns=pl.Schema({"priority": pl.Float64(), "reasons": pl.String()}),
    compute=_compute,
)
