"""Claims for reading: the list, one in full, and those worth an alert. Nothing here needs torch."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.results.claims import ORDERS, Claim
from fauxward.core.statements import Statement, credited, statement
from fauxward.core.tables import EXACT_TIME
from fauxward.core.text import has_words
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses, claims, labels
from fauxward.ml.analysis.doubts import ACCOUNT
from fauxward.workflows import claiming, clusters, findings, groups, labelling, matches, pictures, quoting

c = pl.col
CARRIERS, MOST_POINTS = 5, 200
GROWING, DISPUTED, DISPUTED_SHARE = 5, 3, 0.1  # accounts that assert it; that deny it, and their share of the repliers


def _posts(workspace: Base, dataset: str) -> pl.DataFrame:
    """Those that have a claim."""
    return findings.prioritised(workspace, dataset).filter(c.typicality.is_not_null())


def _summed_up(posts: pl.DataFrame) -> pl.DataFrame:
    """A row a claim. Its reach, denials and questions are those of the posts that assert it."""
    asserts = ~c.denies
    typical = c("id", "text").sort_by("denies", -c.typicality, -c.reach, "id").first()
    return (
        posts.group_by(claim_id="claim")
        .agg(
            typical.name.prefix("typical_"),
            event=c.event.first(),
            posts=pl.len(),
            denying_posts=c.denies.sum(),
            accounts=ACCOUNT.filter(asserts).n_unique(),
            comments=c.comments.filter(asserts).sum(),
            repliers=c.repliers.filter(asserts).sum(),
            reach=c.reach.filter(asserts).sum(),
            denials=c.claim_deniers.first(),
            questions=c.questioners.filter(asserts).explode().drop_nulls().n_unique(),
            first_seen=EXACT_TIME.min(),
            last_seen=EXACT_TIME.max(),
            first_denial=pl.when(asserts).then("first_denial").otherwise(EXACT_TIME).min(),
            last_denial=pl.when(asserts).then("last_denial").otherwise(EXACT_TIME).max(),
            old_picture_posts=(c.picture_known | c.picture_earlier.is_not_null()).sum(),
            priority=c.priority.max(),
            weight=c.priority.filter(asserts).sum().round(2),
        )
        .rename({"claim_id": "id", "typical_id": "post", "typical_text": "wording"})
    )


def table(workspace: Base, dataset: str, order: str = "priority", target: str | None = None) -> pl.DataFrame:
    """All claims. By `priority` is by the sum of their posts' priorities, so that a widespread one leads."""

    def compute() -> Json:
        return {"claims": _summed_up(_posts(workspace, dataset))}

    key = choose("order of claims", order, ORDERS).column
    version = (
        findings.version(workspace, dataset),
        analyses.corrections(workspace.db, dataset, "priority")["revision"].max(),
    )
    rows = workspace.cache.get(dataset, "claim list", compute, version=version)["claims"]
    return _with_judgements(workspace, dataset, rows, target).sort(
        key, "weight", "id", descending=[True, True, False], nulls_last=True
    )


def _with_judgements(workspace: Base, dataset: str, rows: pl.DataFrame, target: str | None) -> pl.DataFrame:
    """Unless a `target` is named, a claim that has no label of the usual one shows that of another."""
    given, usual = claims.labels(workspace.db, dataset), labelling.target_of(workspace, dataset, "post", target)
    given = (
        given.filter(target=target) if target else given.sort(c.target != usual, "target").unique("id", keep="first")
    )
    checked = matches.tables(workspace, dataset)["claims"].filter("likely", rank=1).select("fact_check", id="claim")
    rows = rows.join(claims.named(workspace.db, dataset).select("id", "name"), "id", "left").join(checked, "id", "left")
    return rows.join(given.select("id", label="class", label_target="target"), on="id", how="left").select(
        "id", "name", "wording", "label", pl.exclude("id", "name", "wording", "label")
    )


def with_words(workspace: Base, dataset: str, rows: pl.DataFrame, text: str) -> pl.DataFrame:
    """The claims whose name or id, or one of whose posts, has all the words."""
    by_posts = _posts(workspace, dataset).filter(has_words(c.text, text))["claim"]
    return rows.filter(c.id.is_in(by_posts.implode()) | has_words(c.name, text) | (c.id == text.strip()))


def dataset_of(workspace: Base, id: str) -> str:
    if not (found := workspace.has_store and claims.dataset_of(workspace.db, id)):
        raise InputError(f"No dataset has a claim '{id}'. `fauxward claims` lists them.")
    return found


def claim(workspace: Base, dataset: str, id: str, target: str | None = None) -> Claim:
    id = claiming.resolve(workspace, dataset, id)
    posts = _posts(workspace, dataset).filter(c.claim == id).sort(EXACT_TIME, "id", nulls_last=True)
    about = _with_judgements(workspace, dataset, _summed_up(posts), target).row(0, named=True)
    target = labelling.target_of(workspace, dataset, "post", target or about["label_target"])
    given = labelling.current(workspace, dataset).filter(c.of == "post", c.target == target)
    shown = posts.select("id", "text", "author", "author_name", EXACT_TIME, "denies", "reach", "comments", "priority")
    shown = shown.join(given.select("id", label="class", label_source="source"), "id", "left", maintain_order="left")
    asserting = shown.filter(~c.denies)
    carriers = (
        asserting.drop_nulls("author").group_by("author").agg(c.author_name.first(), c.reach.sum(), posts=pl.len())
    )
    carriers = carriers.filter((c.reach > 0) | (c.posts > 1))
    denials, questions = quoting.of_posts(workspace, dataset, posts)
    node = labelling.locate(workspace, dataset, pl.Series([id]), "claim")[1][0]
    history = labels.history(workspace.db, dataset, id, node)
    return {
        "claim": about,
        "first_post": next(shown.drop_nulls("created_at").iter_rows(named=True), None),
        "curve": _curve(asserting),
        "carriers": carriers.sort("reach", "posts", "author", descending=[True, True, False]).head(CARRIERS).to_dicts(),
        "denials": denials,
        "questions": questions,
        "pictures": pictures.of_posts(workspace, dataset, posts["id"]),
        "fact_checks": matches.of_one(workspace, dataset, "claim", id),
        "groups": groups.listed(groups.tables(workspace, dataset)["groups"].filter(c.claims.list.contains(id))),
        "clusters": clusters.way_of(workspace, dataset, id),
        "edges": clusters.edges(workspace, dataset),
        "posts": shown,
        "target": target,
        "labels": history,
        "disputed": labelling.disagreements(history),
    }


def _curve(posts: pl.DataFrame) -> list[Row]:
    """Totals so far. A post's reach is counted at the time of the post, since likes carry no time."""
    points = posts.drop_nulls("created_at").select(
        at="created_at", posts=pl.int_range(1, pl.len() + 1), reach=c.reach.cum_sum()
    )
    points = points.unique("at", keep="last", maintain_order=True)
    return points[np.linspace(0, points.height - 1, min(points.height, MOST_POINTS)).round().astype(int)].to_dicts()


def noteworthy(workspace: Base, dataset: str, hours: float) -> list[tuple[Row, Statement]]:
    """The claims that are new and growing, or disputed, within the last hours of the data, and those that may have been
    checked, each with why. A reason's ids are the claim's own, and then those of the claims that were merged into it.
    """
    merged = claims.named(workspace.db, dataset).select("id", "merged")
    rows = table(workspace, dataset).join(merged, on="id", how="left", maintain_order="left")
    rows = rows.with_columns(ids=pl.concat_list("id", c.merged.fill_null([])))
    end = pl.min_horizontal(pl.max_horizontal(c.last_seen.max(), c.last_denial.max()), datetime.now(UTC))
    start = end - timedelta(hours=hours)
    growing = rows.filter(c.first_seen >= start, c.accounts >= GROWING)
    disputed = rows.filter(
        (c.last_denial >= start).fill_null(True), c.denials >= DISPUTED, c.denials >= DISPUTED_SHARE * c.repliers
    )
    likely = matches.tables(workspace, dataset)["claims"].filter("likely", c.accepted_by.is_null())
    checked = rows.drop("fact_check").join(likely.select("fact_check", id="claim"), "id", maintain_order="left")
    found = []
    for row in growing.to_dicts():
        since = f"{row['first_seen']:%Y-%m-%d %H:%M}"
        found.append((row, statement("claim_growing", row["ids"], accounts=row["accounts"], since=since)))
    for row in disputed.to_dicts():
        found.append((row, statement("claim_disputed", row["ids"], accounts=row["denials"])))
    for row in matches.with_fact_checks(workspace, checked).to_dicts():
        found.append((row, statement("claim_checked", row["ids"], fact_check=row["fact_check"], says=credited(row))))
    return found
