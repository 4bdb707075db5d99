"""Who in a thread doubts its post: by the replies' stances, and by word lists where a reply has none."""

import numpy as np
import polars as pl

from fauxward.core.tables import EXACT_TIME, Threads, positions
from fauxward.ml.text import cues, signs

c = pl.col
ACCOUNT = pl.coalesce("author", "id")  # what has no known author counts as an account of its own
KINDS = {"disputes": 1.0, "doubts": 0.7, "fact_checks": 2.0, "edited": 1.0}  # with how much each weighs
LISTS = {
    "disputes": f"{cues.OF_REPLIES['false']}|{cues.OF_REPLIES['refutes']}|{signs.FOREIGN_DISPUTE}",
    "doubts": f"{cues.OF_REPLIES['asks_source']}|{cues.OF_REPLIES['unconfirmed']}|{signs.FOREIGN_DOUBT}",
    "fact_checks": signs.FACT_CHECK,
    "edited": signs.EDITED,
    "vague": r"\bago\b|\bedited\b",  # these often say something else than that a picture is old or edited
    "image": signs.IMAGE,
}
QUIET = 5  # accounts that are taken to have seen a post and said nothing, so that one voice is not all voices


def of_replies(threads: Threads) -> pl.DataFrame:
    """For each reply, which KINDS it shows. The comments have the columns of the stance analysis."""
    comments, written = threads.comments, threads.comments["text"].fill_null("")
    texts = written.unique()
    listed = cues.found(cues.own_words(texts), LISTS)[positions(written, texts)]
    linked = (c.links.fill_null("") + " " + c.text.fill_null("")).str.contains(rf"(?i)://\S*(?:{signs.FACT_CHECK})")
    # Calling something fake under a post that debunks it is no doubt about that post.
    under_debunk = cues.debunks(threads.posts["text"]).gather(comments["post"])
    objects = c.stance.is_in(["deny", "query"]).fill_null(True)
    return comments.select(
        "id",
        "post",
        "placeholder",
        "depth",
        "stance",
        account=ACCOUNT,
        exact_time=EXACT_TIME,
        first_hour=threads.ages() <= 3600,
        worded=c.text.is_not_null(),
        has_phrase=listed["disputes"] | listed["doubts"],
        sureness=c.stance_probability.fill_null(1),
        disputes=(c.stance == "deny").fill_null(listed["disputes"] & ~under_debunk),
        doubts=(c.stance == "query").fill_null(listed["doubts"] & ~under_debunk),
        fact_checks=(listed["fact_checks"] | linked) & ~under_debunk,
        edited=listed["edited"] & ~under_debunk & objects,
        old_picture=listed["edited"] & (objects | ~listed["vague"] | listed["image"]),
    )


def of_threads(threads: Threads) -> pl.DataFrame:
    """For each post, how many accounts show each kind, and `doubt`: their weighted share. An account counts once."""
    replies = of_replies(threads)
    # A reply far down a thread is more likely about another reply than about the post.
    weight = pl.sum_horizontal(c(kind) * each for kind, each in KINDS.items()) * c.sureness / c.depth
    by_account = replies.filter(~c.placeholder).group_by("post", "account")
    accounts = by_account.agg(c(*KINDS).any(), weight=weight.max(), voice=(c.worded / c.depth).max())
    voices = accounts.group_by("post").agg(
        c(*KINDS).sum(),
        repliers=pl.len(),
        doubt=c.weight.sum() / (c.voice.sum() + QUIET),
        deniers=c.account.filter("disputes"),
        questioners=c.account.filter("doubts"),
    )
    totals = replies.group_by("post").agg(
        c("first_hour", "old_picture").sum(),
        comments=(~c.placeholder).sum(),
        unread=(c.worded & c.stance.is_null()).sum(),
        read=c.stance.count(),
        denials=(c.stance == "deny").sum(),
        questions=(c.stance == "query").sum(),
        absent=c.placeholder.sum(),
        first_denial=c.exact_time.filter("disputes").min(),
        last_denial=c.exact_time.filter("disputes").max(),
    )
    posts = threads.posts.select("likes", "shares", "expected_comments", post=np.arange(threads.posts.height))
    for counts in (voices, totals):
        posts = posts.join(counts, on="post", how="left", maintain_order="left")
    posts = posts.with_columns(pl.selectors.numeric().fill_null(0), c("deniers", "questioners").fill_null([]))
    return posts.with_columns(
        reach=c.comments + c.shares + c.likes.clip(0),
        missing=pl.max_horizontal("absent", c.expected_comments - c.comments),
    ).drop("likes", "shares", "expected_comments", "post", "absent")
