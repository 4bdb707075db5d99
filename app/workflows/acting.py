"""What accounts have written and shared, as tables through the cache. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.tables import EXACT_TIME, Threads
from fauxward.core.values import Json
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.read import stats
from fauxward.graphdb.read.shares import pull_shares
from fauxward.graphdb.read.threads import changed_posts, pull_threads
from fauxward.workflows import pulling

c = pl.col


def shares(workspace: Base, dataset: str) -> pl.DataFrame:
    found = workspace.cache.get(dataset, "shares", lambda: {"rows": pull_shares(workspace.db, dataset)})
    rows: pl.DataFrame = found["rows"]
    return rows


def _written(threads: Threads) -> pl.DataFrame:
    comments = threads.comments.with_columns(
        c.links.str.extract_all(r"\S+"), post=threads.posts["id"].gather(threads.comments["post"])
    )
    both = threads.posts.with_columns(post="id"), comments
    rows = pl.concat(
        each.filter(~c.placeholder).select("id", "post", "author", "text", "links", at=EXACT_TIME) for each in both
    )
    return rows.with_columns(is_post=c.id == c.post)


def items(workspace: Base, dataset: str) -> pl.DataFrame:
    """The posts and comments, but for placeholders. Only the threads that have changed are read again."""

    def pull() -> Json:
        return {"rows": _written(pulling.threads(workspace, dataset))}

    def refresh(old: Earlier) -> Json:
        ids = changed_posts(workspace.db, dataset, old.revision)
        kept = old.values["rows"].filter(~c.post.is_in(ids), c.post.is_in(stats.post_ids(workspace.db, dataset)))
        return {"rows": pl.concat([kept, _written(pull_threads(workspace.db, dataset, ids))])}

    rows: pl.DataFrame = workspace.cache.get(dataset, "items", pull, refresh=refresh)["rows"]
    return rows


def on_posts(workspace: Base, dataset: str) -> pl.DataFrame:
    """A row for each writing or sharing of a post, with its `author` and its `claim`, or else the post as one."""
    posts = pulling.posts(workspace, dataset).select("author", post="id", at=EXACT_TIME)
    posts = posts.join(pulling.claims(workspace, dataset).select("claim", "denies", post="id"), "post", "left")
    posts = posts.with_columns(claim=pl.coalesce("claim", "post " + c.post), denies=c.denies.fill_null(False))
    written = posts.drop_nulls("author").with_columns(user="author", wrote=True)
    shared = shares(workspace, dataset).join(posts.drop("at"), "post").with_columns(wrote=False)
    return pl.concat([written, shared.select(written.columns)])
