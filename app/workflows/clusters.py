"""Clusters for reading: what marks each out, and a claim's way through them. No torch."""

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.text import tokens
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses, clusters
from fauxward.workflows import acting, clustering, pulling

c = pl.col
DESCRIBED, LEADING, WORDS, CLAIMS, CARRIERS = 100, 5, 8, 3, 3
MOST_READ = 200_000  # texts
FEWEST_USING = 3  # accounts, for a word to be a cluster's


def edges(workspace: Base, dataset: str) -> str | None:
    """The kind that the stored clusters were found in."""
    last = analyses.last_run(workspace.db, dataset, clusters.ANALYSIS)
    return last.get("edges") if last else None


def _words(workspace: Base, dataset: str, members: pl.DataFrame) -> pl.DataFrame:
    """For each cluster, the words that most more of its accounts wrote or shared than its size explains."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    items = acting.items(workspace, dataset)
    shared = acting.shares(workspace, dataset).join(pulling.posts(workspace, dataset).select("text", post="id"), "post")
    texts = (
        pl.concat([items.select("text", user="author"), shared.select("text", "user")])
        .join(members, "user")
        .drop_nulls()
    )
    texts = texts.sort("user", "text").gather_every(1 + texts.height // MOST_READ)
    used = texts.select("user", "cluster", word=tokens(c.text)).explode("word").unique()
    used = used.filter(c.word.str.contains(r"^#?\p{L}[\w]{2,}$"), ~c.word.is_in(["http", "amp", *ENGLISH_STOP_WORDS]))
    counts = used.group_by("cluster", "word").agg(accounts=pl.len())
    expected = c.accounts.sum().over("word") * (c.accounts.sum().over("cluster") / c.accounts.sum())
    counts = counts.with_columns(surprise=(c.accounts - expected) / (expected + 1).sqrt())
    counts = counts.filter(c.accounts >= FEWEST_USING, c.surprise > 1).sort(-c.surprise, "word")
    return counts.group_by("cluster").agg(words=c.word.head(WORDS))


def _described(workspace: Base, dataset: str) -> Json:
    members, graph = clustering.stored(workspace, dataset), clustering.graph_of(workspace, dataset)
    sizes = members.group_by("cluster").agg(accounts=pl.len().cast(pl.Int64)).sort(-c.accounts, "cluster")
    members = members.join(sizes.head(DESCRIBED), "cluster", "semi")
    users = graph.users.select("id", "name", links=np.bincount(graph.targets, minlength=graph.users.height))
    users = users.join(members, left_on="id", right_on="user").sort(-c.links, "id")
    leading = users.group_by("cluster").agg(leading=pl.struct("id", "name", "links").head(LEADING))
    spread = (
        acting.on_posts(workspace, dataset).filter(~c.denies, ~c.claim.str.starts_with("post ")).join(members, "user")
    )
    spread = spread.group_by("cluster", "claim").agg(accounts=c.user.n_unique().cast(pl.Int64), post=c.post.min())
    spread = spread.join(pulling.posts(workspace, dataset).select(post="id", wording="text"), "post")
    claims = (
        spread.sort(-c.accounts, "claim")
        .group_by("cluster")
        .agg(claims=pl.struct("claim", "accounts", "wording").head(CLAIMS))
    )
    for more in (leading, _words(workspace, dataset, members), claims):
        sizes = sizes.join(more, "cluster", "left", maintain_order="left")
    return {"rows": sizes.with_columns(c("leading", "words", "claims").fill_null([]))}


def table(workspace: Base, dataset: str) -> pl.DataFrame:
    """The largest first. A leading account's `links` are the edges that point to it."""
    version = analyses.numbers(workspace.db, dataset, clusters.ANALYSIS, "claims")
    rows: pl.DataFrame = workspace.cache.get(
        dataset, "cluster list", lambda: _described(workspace, dataset), version=version
    )["rows"]
    return rows


def way_of(workspace: Base, dataset: str, claim: str) -> list[Row]:
    """The clusters whose accounts asserted or shared a claim, in the order in which it was seen there.

    A cluster's `carriers` are its first accounts to share a post from another cluster, or else to post the claim.
    """
    if (members := clustering.stored(workspace, dataset)).is_empty():
        return []
    acts = acting.on_posts(workspace, dataset).filter(~c.denies, claim=claim).join(members, "user")
    acts = acts.join(members.select(author="user", source="cluster"), "author", "left")
    acts = acts.with_columns(from_cluster=pl.when(c.source != c.cluster).then("source"))
    acts = acts.sort("at", ~c.wrote, "user", nulls_last=True)
    brought = (c.wrote | c.from_cluster.is_not_null()) & c.user.is_first_distinct()
    found = acts.group_by("cluster", maintain_order=True).agg(
        first_seen=c.at.min(),
        accounts=c.user.n_unique(),
        carriers=pl.struct("user", "post", "at", "from_cluster").filter(brought).head(CARRIERS),
    )
    return found.head(DESCRIBED).to_dicts()
