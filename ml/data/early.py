"""Threads as they stood at an earlier moment."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.tables import Threads

c = pl.col
MUCH_EARLIER = timedelta(days=30)  # from which a picture's earlier use is taken to be another story
CURVE = ("1h", "3h", "6h", "12h", "1d", "2d", "5d")
AGE = r"(\d+(?:\.\d+)?) ?(s|m|min|h|d|w)"
SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}


def is_time(moment: str) -> bool:
    """As against an age or a number of comments, which each thread reaches at a time of its own."""
    return not (moment.strip().isdecimal() or re.fullmatch(AGE, moment.strip().lower()))


def as_of(threads: Threads, moment: str, *, keep_posts: bool = False) -> Threads:
    """Cut at a time, an age (`90m`, `1h`, `5d`) or a number of comments. Likes and fact-checks came later, and go."""
    posts, comments, text = pl.repeat(True, threads.posts.height, eager=True), threads.comments, moment.strip()
    if text.isdecimal():
        kept = comments.select((~c.placeholder).cum_sum().over("post") <= int(text)).to_series()
    elif age := re.fullmatch(AGE, text.lower()):
        kept = threads.ages() <= float(age[1]) * SECONDS[age[2]]
    else:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(
                f"--as-of takes a time (2024-03-31T12:00), an age (1h, 5d) or a number of comments, not '{moment}'."
            ) from None
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        posts = (threads.posts["created_at"] <= time).fill_null(True)
        kept = comments.select((c.created_at <= time) & ~c.time_estimated).to_series()
    marked = Threads(threads.posts.with_columns(later=~posts), comments)
    cut = marked.select(posts.to_numpy() | keep_posts, kept.fill_null(False).to_numpy())
    unknown = pl.lit(None, pl.Int64)
    return Threads(
        cut.posts.with_columns(likes=unknown).drop("checked_by", strict=False), cut.comments.with_columns(likes=unknown)
    )
