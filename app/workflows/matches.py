"""Posts' and claims' nearest fact-checks as people have left them, as tables through the cache. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses, fact_checks, library, matches
from fauxward.workflows import pulling

c = pl.col
NEAREST = 5
CLAIM_LIKELY = 0.25  # the share of a claim's posts for which a fact-check must be likely
CONFIRMS = r"(?i)^\W*(?:mostly |largely )?(?:true|correct|accurate)(?: attribution)?\W*$"  # of a verdict
MATCH = {
    "fact_check": pl.String(),
    "rank": pl.Int64(),
    "likeness": pl.Float64(),
    "likely": pl.Boolean(),
    "accepted_by": pl.String(),
}
SIGNS = {
    "id": pl.String(),
    "checked_by": pl.List(pl.String),
    "checked": pl.Boolean(),
    "accepted": pl.Boolean(),
    "confirmed": pl.Boolean(),
}
NOTHING = {
    "posts": pl.DataFrame(schema={"post": pl.String(), **MATCH}),
    "claims": pl.DataFrame(schema={"claim": pl.String(), **MATCH}),
    "signs": pl.DataFrame(schema=SIGNS),
}


def stored(workspace: Base, dataset: str) -> pl.DataFrame:
    version = analyses.numbers(workspace.db, dataset, matches.ANALYSIS), library.revision(workspace.db, "fact-checks")
    rows: pl.DataFrame = workspace.cache.get(
        dataset, "matches", lambda: {"rows": matches.stored(workspace.db, dataset)}, version=version
    )["rows"]
    return rows


def decided(workspace: Base, dataset: str) -> pl.DataFrame:
    """For a `post` and a `fact_check`, whether it is `accepted`, and `by` whom: for the post, or else its claim."""
    given, members = matches.decisions(workspace.db, dataset), pulling.claims(workspace, dataset)
    inherited = given.filter(of="claim").join(members.select(post="id", id="claim"), "id")
    both = pl.concat([given.filter(of="post").with_columns(post="id"), inherited])
    return both.unique(["post", "fact_check"], keep="first").select("post", "fact_check", "accepted", "by")


def _nearest(rows: pl.DataFrame, subject: str, decisions: pl.DataFrame) -> pl.DataFrame:
    """Without the rejected ones, and with the accepted ones first, whether or not they were found."""
    rows = rows.join(decisions, [subject, "fact_check"], "full", coalesce=True).filter(c.accepted.fill_null(True))
    rows = rows.with_columns(likely=c.accepted.fill_null(c.likely), accepted_by="by")
    order = subject, c.by.is_null(), ~c.likely, -c.likeness, "fact_check"
    rows = rows.sort(order, nulls_last=True).with_columns(rank=1 + pl.int_range(pl.len()).over(subject))
    return rows.filter(c.rank <= NEAREST).select(subject, *MATCH)


def _compute(workspace: Base, dataset: str) -> Json:
    posts = _nearest(stored(workspace, dataset), "post", decided(workspace, dataset))
    members = pulling.claims(workspace, dataset).select("claim", post="id", size=pl.len().over("claim"))
    means = (
        posts.join(members, "post")
        .group_by("claim", "fact_check")
        .agg(
            likeness=(c.likeness.sum() / c.size.first()).round(3),
            likely=c.likely.sum() >= CLAIM_LIKELY * c.size.first(),
        )
    )
    of_claims = matches.decisions(workspace.db, dataset).filter(of="claim").rename({"id": "claim"})
    claims = _nearest(means, "claim", of_claims)
    likely = posts.filter("likely")
    verdicts = fact_checks.stored(workspace.db, likely["fact_check"].unique().to_list()).select(
        "verdict", fact_check="id"
    )
    signs = (
        likely.join(verdicts, "fact_check", maintain_order="left")
        .group_by(id="post")
        .agg(
            checked_by=c.fact_check,
            checked=c.accepted_by.is_null().all(),
            accepted=c.accepted_by.is_not_null().any(),
            confirmed=c.verdict.str.contains(CONFIRMS).fill_null(False).all(),
        )
    )
    return {"posts": posts, "claims": claims, "signs": signs.sort("id")}


def tables(workspace: Base, dataset: str) -> dict[str, pl.DataFrame]:
    """MATCH for the `posts` and for the `claims`, and the SIGNS of the posts that have a likely one."""
    if not (numbers := analyses.numbers(workspace.db, dataset, matches.ANALYSIS, "claims"))[0]:
        return NOTHING
    version = numbers, library.revision(workspace.db, "fact-checks")
    return workspace.cache.get(dataset, "nearest fact-checks", lambda: _compute(workspace, dataset), version=version)


def with_fact_checks(workspace: Base, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with what each `fact_check` says. Its words for the claim are `checked_claim`."""
    said = fact_checks.stored(workspace.db, rows["fact_check"].unique().to_list())
    return rows.join(said.rename({"id": "fact_check", "claim": "checked_claim"}), "fact_check", maintain_order="left")


def of_one(workspace: Base, dataset: str, of: str, id: str) -> list[Row]:
    """The nearest fact-checks of a post or claim, and after them those that were rejected for it."""
    if not analyses.last_run(workspace.db, dataset, matches.ANALYSIS):
        return []
    nearest = tables(workspace, dataset)[f"{of}s"].filter(c(of) == id).drop(of)
    rejected = matches.decisions(workspace.db, dataset).filter(~c.accepted, of=of, id=id)
    rejected = rejected.select("fact_check", likely=False, rejected_by="by")
    return with_fact_checks(workspace, pl.concat([nearest, rejected], how="diagonal")).to_dicts()
