"""The queue: what to review next. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.results.review import Queue, orders
from fauxward.core.results.scores import ScoreRun
from fauxward.core.statements import Statement, statement, stored
from fauxward.graphdb import analyses, scores
from fauxward.graphdb.read import datasets
from fauxward.graphdb.read.threads import pull_posts
from fauxward.graphdb.tombstones import Tombstones
from fauxward.workflows import audit, findings, labelling, pulling, resolver, spreading

c = pl.col
SOUND = pl.when(c.caveat.is_null()).then("concern")  # a score, unless it rests on too little evidence
TAUGHT, WIDESPREAD = 0.5, 0.05  # on the scale of a probability
IN_STATE = {
    "unreviewed": c.label.is_null(),
    "reviewed": c.label.is_not_null(),
    "flagged": c.flagged,
    "disputed": c.disputed,
    "new": c.new,
    "all": pl.lit(True),
}


def overview(workspace: Base, dataset: str) -> pl.DataFrame:
    """A row a post, with its review priority, how complete its thread is, and its claim."""
    own = "has_image", "comments", "missing", "priority", "reasons", "claim"
    return findings.prioritised(workspace, dataset).select(*findings.SHOWN, *own, denies_claim="denies")


@dataclass(frozen=True)
class Filters:
    state: str = "unreviewed"
    since: date | None = None
    until: date | None = None
    group: str | None = None
    text: str | None = None
    images_only: bool = False
    copies: bool = True  # whether to show one post of each claim

    def tests(self, of: str) -> list[pl.Expr]:
        tests = [choose("state", self.state, IN_STATE)]
        if self.text:
            searched = c("id", "text", "author_name") if of == "post" else c("id", "name")
            tests.append(pl.any_horizontal(searched.str.to_lowercase().str.contains(self.text.lower(), literal=True)))
        if of == "post":
            tests += [c.created_at.dt.date() >= pl.lit(self.since).dt.date()] if self.since else []
            tests += [c.created_at.dt.date() <= pl.lit(self.until).dt.date()] if self.until else []
            tests += [pl.any_horizontal(c("event", "story", "community") == self.group.lower())] if self.group else []
            tests += [c.has_image] if self.images_only else []
        return tests


def ranked(
    workspace: Base, dataset: str, of: str, model: str | None, target: str | None
) -> tuple[ScoreRun | None, str, pl.DataFrame]:
    """The run to show, the target, and every post or user with its score and label.

    They are in order of score. Scores that cannot be relied on count as none, and leave the order to review priority.
    """
    choose("kind", of, schema.LABELS)
    run = resolver.resolve(workspace, dataset, of, model, target)
    target = run["target"] if run else labelling.target_of(workspace, dataset, of, target)

    def join() -> dict[str, pl.DataFrame]:
        rows = overview(workspace, dataset) if of == "post" else pulling.users(workspace, dataset).select("id", "name")
        since = datasets.before_load(workspace.db, dataset)
        new = (c.revision > since).fill_null(False) if of == "post" and since is not None else pl.lit(False)
        rows = rows.join(resolver.table(workspace, dataset, run).drop("run", "draw"), on="id", how="left")
        flagged = c.predicted.is_in(run["concern"] if run else []).fill_null(False) & c.caveat.is_null()
        if of == "user":
            rows = rows.with_columns(
                rests_on=pl.when(c.predicted.is_not_null())
                .then(spreading.basis(workspace, dataset, c.id) if run else None)
                .cast(pl.String)
            )
        rows = resolver.with_draw(rows).with_columns(new=new, flagged=flagged)
        keys = [*([SOUND] if run and "unreliable" not in run else []), *([c.priority] if of == "post" else [])]
        return {"rows": rows.sort(*keys, "draw", "id", descending=True, nulls_last=True).drop("draw")}

    name = f"ranked {of} {run and (run['target'], run['model'])}"
    corrected = analyses.corrections(workspace.db, dataset, "priority")["revision"].max()
    version = run and run["number"], corrected, findings.version(workspace, dataset)
    rows = workspace.cache.get(dataset, name, join, version=version)["rows"]
    given = labelling.current(workspace, dataset).filter(c.of == of, c.target == target)
    rows = rows.join(given.select("id", "disputed", label="class"), on="id", how="left", maintain_order="left")
    return run, target, rows.with_columns(c.disputed.fill_null(False))


def queue(
    workspace: Base,
    dataset: str,
    of: str,
    model: str | None,
    target: str | None,
    order: str | None,
    filters: Filters,
    limit: int,
    offset: int,
) -> Queue:
    run, target, everything = ranked(workspace, dataset, of, model, target)
    if order is None or (order == "score" and not run):
        order = orders(of, run)[0]
    if order == "uncertainty":
        everything = _by_what_it_would_teach(workspace, dataset, everything, run)
    rows = _ordered(everything.filter(filters.tests(of)), of, run, order)
    drawn = audit.drawn(workspace, dataset, run if filters.state == "unreviewed" else None).select("id")
    if of == "post":
        rows = rows.with_columns(copies=pl.len().over("claim") - 1)
    blind = drawn.join(rows, on="id", maintain_order="left").with_columns(
        *(pl.lit(None, kind).alias(name) for name, kind in scores.SCORE.items()), flagged=False, random=True
    )
    rows = rows.filter(~c.id.is_in(drawn["id"].implode()))
    if of == "post" and filters.copies:
        rows = rows.unique("claim", keep="first", maintain_order=True)
    wanted = offset + limit
    items = rows.head(wanted).with_columns(random=False).to_dicts()
    # The place of the first random item moves up as items are labelled, so that those reach the top too.
    done = labelling.current(workspace, dataset).filter(c.of == of, c.target == target, c.source == "person").height
    for number, item in enumerate(blind.iter_rows(named=True)):
        items.insert((-1 - done) % audit.EVERY + number * audit.EVERY, item)
    stale = staleness(workspace, dataset, run)
    return {
        "of": of,
        "order": order,
        "target": target,
        "run": run,
        "stale": stale["text"] if stale else None,
        "caveats": caveats(run, stale),
        "unreliable": run.get("unreliable") if run else None,
        "total": rows.height + blind.height,
        "items": items[offset:wanted],
        "audit": audit.accuracy(workspace, dataset, run),
    }


def _ordered(rows: pl.DataFrame, of: str, run: ScoreRun | None, order: str) -> pl.DataFrame:
    """The rows come in the default order."""
    if order not in (known := orders(of, run)):
        raise unknown(f"order of {of}s", order, known)
    if order in (known[0], "uncertainty"):
        return rows
    keys = {"score": -SOUND, "priority": -c.priority, "none": c.id}
    return rows.sort(keys[order], nulls_last=True, maintain_order=True)


def _by_what_it_would_teach(workspace: Base, dataset: str, rows: pl.DataFrame, run: ScoreRun | None) -> pl.DataFrame:
    """With no model, it goes by the starter."""
    if run is None:
        if "claim" not in rows or not (run := findings.starter_run(workspace, dataset, "starter-rumour")):
            raise InputError(
                "Ordering by what a label would teach needs scores. Analyse the dataset, or train a model and score it."
            )
        score = rows.select("id").join(resolver.table(workspace, dataset, run), "id", "left", maintain_order="left")
        unsure = (score["concern"] - run["threshold"]).abs()
    else:
        unsure = rows.select((SOUND - run["threshold"]).abs()).to_series()
    return teaching_order(rows, unsure)


def teaching_order(rows: pl.DataFrame, from_threshold: pl.Series) -> pl.DataFrame:
    """The least sure first. A post of a large claim teaches more, unless that claim has a label already."""
    claim = TAUGHT * c.label.is_not_null().any() - WIDESPREAD * pl.len().log()
    return rows.sort(
        from_threshold + (claim.over("claim") if "claim" in rows else 0), nulls_last=True, maintain_order=True
    )


def staleness(workspace: Base, dataset: str, run: ScoreRun | None) -> Statement | None:
    if run is None:
        return None
    if run["revision"] != workspace.db.stamp(dataset).revision:
        return statement("data_changed")
    hours = (datetime.now(UTC) - datetime.fromisoformat(run["at"])) / timedelta(hours=1)
    return statement("old_scores", hours=hours) if hours > workspace.settings.stale_hours else None


def caveats(run: ScoreRun | None, stale: Statement | None) -> list[Statement]:
    """All that speaks against a run's scores."""
    unreliable = run.get("unreliable") if run else None
    return [each for each in (stored(unreliable) if unreliable else None, stale) if each]


def flagged(
    workspace: Base, dataset: str, model: str, threshold: float | None, apart_from: Sequence[str]
) -> tuple[ScoreRun, pl.DataFrame]:
    """Those whose sound scores reach a threshold, the highest first. None do if the model is unreliable.

    A user does only if the score rests on acts of their own, and their `text` is then their record.
    """
    run = resolver.resolve(workspace, dataset, workspace.store.card(model)["of"], model)
    assert run
    rows = resolver.table(workspace, dataset, None if "unreliable" in run else run)
    rows = rows.filter((run["threshold"] if threshold is None else threshold) <= SOUND, ~c.id.is_in(apart_from))
    if run["of"] == "user":
        return run, rows.join(spreading.told_of(workspace, dataset, rows["id"].to_list()), "id").sort(
            "concern", descending=True
        )
    posts = rows.join(pull_posts(workspace.db, dataset, rows["id"].to_list()), on="id")
    if len(absent := posts.filter("placeholder")["id"]):
        posts = posts.filter(~c.id.is_in(Tombstones.of(workspace.db, dataset).items_among(absent).implode()))
    return run, posts.sort("concern", descending=True)
