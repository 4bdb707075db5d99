"""The replies that are most worth quoting."""

import polars as pl

from fauxward.base import Base
from fauxward.core.tables import Threads
from fauxward.core.values import Row
from fauxward.ml.analysis import doubts
from fauxward.workflows import findings

c = pl.col
QUOTE = ("id", "post", "author", "created_at", "text")
QUOTED, MOST_READ = 5, 300
BY_WORD_LIST = 0.3  # how sure a reply with no stance is taken to be


def ranked(threads: Threads) -> pl.DataFrame:
    """`doubts.of_replies` with their words: first those that are surest, nearest to the post, and say most."""
    replies = threads.comments.select("author", "text", "created_at", "likes").hstack(doubts.of_replies(threads))
    words = c.text.str.replace_all(r"@\w+|http\S+", "").str.len_chars().clip(1, 100)
    sureness = pl.when(c.stance.is_null()).then(BY_WORD_LIST).otherwise("sureness")
    endorsement = (c.likes.fill_null(0).clip(0) + 10).log()
    merit = sureness**3 * (1 + c.has_phrase + c.fact_checks) * words.sqrt() * endorsement / c.depth
    replies = replies.with_columns(post=threads.posts["id"].gather(replies["post"]))
    return replies.drop_nulls("text").sort(merit, "id", descending=[True, False])


def best(rows: pl.DataFrame) -> list[Row]:
    """The first few, one for each account."""
    return (
        rows.filter(doubts.ACCOUNT.is_first_distinct(), c.text.is_first_distinct())
        .head(QUOTED)
        .select(QUOTE)
        .to_dicts()
    )


def of_posts(workspace: Base, dataset: str, posts: pl.DataFrame, most: int = MOST_READ) -> tuple[list[Row], list[Row]]:
    """The denials and the questions among some of a claim's posts, and in the `most` doubted of their threads."""
    doubted = posts.filter(~c.denies, c.disputes + c.doubts > 0).top_k(most, by="doubt")
    replies = ranked(findings.threads(workspace, dataset, doubted["id"].to_list()))
    debunks = posts.filter("denies").sort("reach", descending=True).head(2).with_columns(post="id")
    denials = pl.concat([debunks.select(QUOTE), replies.filter("disputes").select(QUOTE)])
    return best(denials), best(replies.filter("doubts"))
