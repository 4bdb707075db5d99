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
from fauxward.core.tables import HAS_IMAGE, Threads
from fauxward.core.text import copies
from fauxward.graphdb import analyses, scores
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.read import datasets, stats
from fauxward.graphdb.read.threads import changed_posts, pull_posts, pull_threads
from fauxward.graphdb.tombstones import Tombstones
from fauxward.ml.analysis.priority import review_priority
from fauxward.workflows import audit, labelling, pulling, resolver
from fauxward.workflows.analysing import corrected_rows

c = pl.col
SOUND = pl.when(c.caveat.is_null()).then("concern")  # a score, unless it rests on too little evidence
SHOWN = "id placeholder text created_at author author_name event story community revision likes".split()
IN_STATE = {
    "unreviewed": c.label.is_null(),
    "reviewed": c.label.is_not_null(),
    "flagged": c.flagged,
    "disputed": c.disputed,
    "new": c.new,
    "all": pl.lit(True),
}


def overview(workspace: Base, dataset: str) -> pl.DataFrame:
    """A row a post, with its review priority, how complete its thread is, and the first post of the same `claim`."""

    def describe(threads: Threads, *kept: pl.DataFrame) -> dict[str, pl.DataFrame]:
        rows = threads.posts.select(*SHOWN, has_image=HAS_IMAGE).hstack(review_priority(threads))
        rows = pl.concat([*kept, rows]).unique("id", keep="last").sort("id")
        return {"posts": rows.with_columns(claim=rows["id"].gather(copies(rows["text"])))}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        kept = old.values["posts"].drop("claim").filter(c.id.is_in(stats.post_ids(workspace.db, dataset)))
        return describe(pull_threads(workspace.db, dataset, changed_posts(workspace.db, dataset, old.revision)), kept)

    found = workspace.cache.get(
        dataset, "overview", lambda: describe(pulling.threads(workspace, dataset)), refresh=refresh
    )
    return corrected_rows(found["posts"], analyses.corrections(workspace.db, dataset, "priority"))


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
        rows = resolver.with_draw(rows).with_columns(new=new, flagged=flagged)
        keys = [*([SOUND] if run and "unreliable" not in run else []), *([c.priority] if of == "post" else [])]
        return {"rows": rows.sort(*keys, "draw", "id", descending=True, nulls_last=True).drop("draw")}

    name = f"ranked {of} {run and (run['target'], run['model'])}"
    corrected = analyses.corrections(workspace.db, dataset, "priority")["revision"].max()
    rows = workspace.cache.get(dataset, name, join, version=(run and run["number"], corrected))["rows"]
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
    if order == "uncertainty" and not run:
        raise InputError(
            "Ordering by what a label would teach needs scores. Train a model and score the dataset first."
        )
    if order not in (known := orders(of, run)):
        raise unknown(f"order of {of}s", order, known)
    if order == known[0] or not run:
        return rows
    keys = {"score": -SOUND, "priority": -c.priority, "none": c.id, "uncertainty": (SOUND - run["threshold"]).abs()}
    return rows.sort(keys[order], nulls_last=True, maintain_order=True)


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
    """The posts whose sound scores reach a threshold, the highest first. None do if the model is unreliable."""
    if workspace.store.card(model)["of"] != "post":
        raise InputError(f"Alerts are for posts, and the model {model} scores users.")
    run = resolver.resolve(workspace, dataset, "post", model)
    assert run
    rows = resolver.table(workspace, dataset, None if "unreliable" in run else run)
    rows = rows.filter((run["threshold"] if threshold is None else threshold) <= SOUND, ~c.id.is_in(apart_from))
    posts = rows.join(pull_posts(workspace.db, dataset, rows["id"].to_list()), on="id")
    if len(absent := posts.filter("placeholder")["id"]):
        posts = posts.filter(~c.id.is_in(Tombstones.of(workspace.db, dataset).items_among(absent).implode()))
    return run, posts.sort("concern", descending=True)
