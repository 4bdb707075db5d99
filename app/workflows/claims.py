"""Claims for reading: the list, one in full, and those worth an alert. Nothing here needs torch."""

from datetime import UTC, datetime, timedelta

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.results.claims import Claim
from fauxward.core.statements import Statement, statement
from fauxward.core.tables import EXACT_TIME
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses, claims, labels
from fauxward.ml.analysis import doubts
from fauxward.workflows import claiming, findings, labelling

c = pl.col
ACCOUNT = pl.coalesce("author", "id")
ORDERS = {"priority": c.weight, "posts": c.posts, "reach": c.reach, "denials": c.denials, "new": c.first_seen}
QUOTED, CARRIERS, MOST_READ, MOST_POINTS = 5, 5, 300, 200
BY_WORD_LIST = 0.3  # how sure a reply with no stance is taken to be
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
            priority=c.priority.max(),
            weight=c.priority.filter(asserts).sum().round(2),
        )
        .rename({"claim_id": "id", "typical_id": "post", "typical_text": "wording"})
    )


def table(workspace: Base, dataset: str, order: str = "priority", target: str | None = None) -> pl.DataFrame:
    """All claims. By `priority` is by the sum of their posts' priorities, so that a widespread one leads."""

    def compute() -> Json:
        return {"claims": _summed_up(_posts(workspace, dataset))}

    key = choose("order of claims", order, ORDERS)
    version = (
        findings.version(workspace, dataset),
        analyses.corrections(workspace.db, dataset, "priority")["revision"].max(),
    )
    rows = workspace.cache.get(dataset, "claim list", compute, version=version)["claims"]
    return _with_judgements(workspace, dataset, rows, target).sort(
        key, c.weight, "id", descending=[True, True, False], nulls_last=True
    )


def _with_judgements(workspace: Base, dataset: str, rows: pl.DataFrame, target: str | None) -> pl.DataFrame:
    given = claims.labels(workspace.db, dataset).filter(
        c.target == labelling.target_of(workspace, dataset, "post", target)
    )
    rows = rows.join(claims.named(workspace.db, dataset).select("id", "name"), on="id", how="left")
    return rows.join(given.select("id", label="class"), on="id", how="left").select(
        "id", "name", "wording", "label", pl.exclude("id", "name", "wording", "label")
    )


def with_words(workspace: Base, dataset: str, rows: pl.DataFrame, text: str) -> pl.DataFrame:
    """The claims whose name or id, or one of whose posts, has all the words."""

    def has_all(column: pl.Expr) -> pl.Expr:
        return pl.all_horizontal(
            True, *(column.str.to_lowercase().str.contains(word, literal=True) for word in text.lower().split())
        )

    by_posts = _posts(workspace, dataset).filter(has_all(c.text))["claim"]
    return rows.filter(c.id.is_in(by_posts.implode()) | has_all(c.name) | (c.id == text.strip()))


def dataset_of(workspace: Base, id: str) -> str:
    if not (found := workspace.has_store and claims.dataset_of(workspace.db, id)):
        raise InputError(f"No dataset has a claim '{id}'. `fauxward claims` lists them.")
    return found


def claim(workspace: Base, dataset: str, id: str, target: str | None = None) -> Claim:
    id, target = claiming.resolve(workspace, dataset, id), labelling.target_of(workspace, dataset, "post", target)
    posts = _posts(workspace, dataset).filter(c.claim == id).sort(EXACT_TIME, "id", nulls_last=True)
    about = _with_judgements(workspace, dataset, _summed_up(posts), target).row(0, named=True)
    given = labelling.current(workspace, dataset).filter(c.of == "post", c.target == target)
    shown = posts.select("id", "text", "author", "author_name", EXACT_TIME, "denies", "reach", "comments", "priority")
    shown = shown.join(given.select("id", label="class", label_source="source"), "id", "left", maintain_order="left")
    asserting = shown.filter(~c.denies)
    carriers = (
        asserting.drop_nulls("author").group_by("author").agg(c.author_name.first(), c.reach.sum(), posts=pl.len())
    )
    denials, questions = _quotes(workspace, dataset, posts)
    node = labelling.locate(workspace, dataset, pl.Series([id]), "claim")[1][0]
    history = labels.history(workspace.db, dataset, id, node)
    return {
        "claim": about,
        "first_post": next(shown.drop_nulls("created_at").iter_rows(named=True), None),
        "curve": _curve(asserting),
        "carriers": carriers.sort("reach", "posts", "author", descending=[True, True, False]).head(CARRIERS).to_dicts(),
        "denials": denials,
        "questions": questions,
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
    return points.reverse().gather_every(1 + points.height // MOST_POINTS).reverse().to_dicts()


def _quotes(workspace: Base, dataset: str, posts: pl.DataFrame) -> tuple[list[Row], list[Row]]:
    """The denials and the questions that are surest, nearest to the post, and say most: one for each account."""
    doubted = posts.filter(~c.denies, c.disputes + c.doubts > 0).top_k(MOST_READ, by="doubt")
    threads = findings.threads(workspace, dataset, doubted["id"].to_list())
    replies = threads.comments.select("author", "text", "created_at", "likes").hstack(doubts.of_replies(threads))
    replies = replies.with_columns(post=threads.posts["id"].gather(replies["post"]))
    words = c.text.str.replace_all(r"@\w+|http\S+", "").str.len_chars().clip(1, 100)
    sureness = pl.when(c.stance.is_null()).then(BY_WORD_LIST).otherwise("sureness")
    merit = (
        sureness**3
        * (1 + c.has_phrase + c.fact_checks)
        * words.sqrt()
        * (c.likes.fill_null(0).clip(0) + 10).log()
        / c.depth
    )

    def best(rows: pl.DataFrame) -> list[Row]:
        rows = rows.filter(ACCOUNT.is_first_distinct(), c.text.is_first_distinct()).head(QUOTED)
        return rows.select("id", "post", "author", "created_at", "text").to_dicts()

    ranked = replies.drop_nulls("text").sort(merit, "id", descending=[True, False])
    debunks = posts.filter("denies").sort("reach", descending=True).head(2).with_columns(post="id")
    return best(pl.concat([debunks, ranked.filter("disputes")], how="diagonal_relaxed")), best(ranked.filter("doubts"))


def noteworthy(workspace: Base, dataset: str, hours: float) -> list[tuple[Row, Statement]]:
    """The claims that are new and growing, or disputed, within the last hours of the data, each with why.

    A reason's ids are the claim's own, and then those of the claims that were merged into it.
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
    return [
        *(
            (
                row,
                statement(
                    "claim_growing", row["ids"], accounts=row["accounts"], since=f"{row['first_seen']:%Y-%m-%d %H:%M}"
                ),
            )
            for row in growing.to_dicts()
        ),
        *((row, statement("claim_disputed", row["ids"], accounts=row["denials"])) for row in disputed.to_dicts()),
    ]
