"""Review priority: an order in which to look at posts when there are no labels. It is not a probability."""

import numpy as np
import polars as pl

from fauxward.core.tables import Threads
from fauxward.ml import signs

c = pl.col
SIGNS = {  # pattern, weight, and the words for it
    "disputes": (signs.DISPUTE, 1.0, "dispute it"),
    "doubts": (signs.DOUBT, 1.0, "question it"),
    "fact_checks": (signs.FACT_CHECK, 2.0, "point to a fact-check"),
    "edited": (signs.EDITED, 1.0, "speak of an edited or old image"),
}
HALF = 0.35  # the strength of signs that gives 50 points


def review_priority(threads: Threads) -> pl.DataFrame:
    """For each post: comments, missing, priority (0 to 100) and reasons. A post's value depends on no other post."""
    comments = threads.comments
    found = signs.count(comments["text"], {name: pattern for name, (pattern, _, _) in SIGNS.items()}) > 0
    linked = comments["links"].str.to_lowercase().str.contains(signs.FACT_CHECK).fill_null(False)  # behind t.co
    each = found.with_columns(
        c.fact_checks | linked,
        *comments["post", "placeholder", "depth"],
        age=threads.ages(),
        worded=comments["text"].is_not_null(),
    )
    weighted = pl.sum_horizontal(c(name) * weight for name, (_, weight, _) in SIGNS.items())
    totals = each.group_by("post").agg(
        c(*SIGNS).sum(),
        comments=(~c.placeholder).sum(),
        missing=c.placeholder.sum(),
        first_hour=(c.age <= 3600).sum(),
        # A reply far down a thread is more likely about another reply than about the post.
        signs=(weighted / c.depth).sum() / ((c.worded / c.depth).sum() + 5),
    )
    posts = threads.posts.select("likes", "shares", "expected_comments", post=np.arange(threads.posts.height))
    posts = posts.join(totals, on="post", how="left", maintain_order="left").fill_null(0)
    reach = c.comments + c.shares + c.likes.clip(0)
    pace = c.first_hour / (c.comments + 5)
    strength = c.signs.sqrt() * (1 + 0.03 * reach.log1p()) + 0.05 * pace + 0.002 * reach.log1p()
    said = (pl.when(c(name) > 0).then(pl.format("{} " + words, name)) for name, (_, _, words) in SIGNS.items())
    listed = pl.concat_str(said, separator=", ", ignore_nulls=True).replace("", None)
    reasons = [pl.format("of {} replies, {}", "comments", listed)]
    reasons.append(pl.when(c.first_hour >= 10).then(pl.format("{} in the first hour", "first_hour")))
    reasons.append(pl.when(reach >= 100).then(pl.format("reach {}", reach)))
    return posts.select(
        "comments",
        missing=pl.max_horizontal("missing", c.expected_comments - c.comments),
        priority=(100 * strength / (strength + HALF)).round(2),
        reasons=pl.concat_str(reasons, separator="; ", ignore_nulls=True).replace("", "no visible signs"),
    )
