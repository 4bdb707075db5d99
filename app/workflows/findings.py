"""What the analyses have found, as tables through the cache. Before `analyse`, plain stand-ins. No torch."""

import json
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from fauxward.base import Base
from fauxward.core.results.scores import ScoreRun
from fauxward.core.statements import WORDING
from fauxward.core.tables import HAS_IMAGE, Threads
from fauxward.core.text import copies
from fauxward.core.values import Json
from fauxward.graphdb import analyses, scores
from fauxward.graphdb.cache import Earlier, digest
from fauxward.graphdb.read import stats
from fauxward.graphdb.read.threads import changed_posts, pull_threads
from fauxward.ml.analysis import doubts, priority, stance
from fauxward.workflows import groups, matches, pulling, resolver, sightings

c = pl.col
SHOWN = "id placeholder text created_at author author_name event story community revision likes".split()
STARTERS = {"starter-rumour": "starter_rumour", "starter-false": "starter_false"}


def with_stances(workspace: Base, dataset: str, threads: Threads, *, is_all: bool = False) -> Threads:
    ids = None if is_all else threads.comments["id"]
    stored = analyses.of_comments(workspace.db, dataset, stance.ANALYSIS.columns, ids)
    return replace(threads, comments=threads.comments.join(stored, on="id", how="left", maintain_order="left"))


def threads(workspace: Base, dataset: str, ids: Sequence[str] | None = None, *, images_only: bool = False) -> Threads:
    found = pulling.threads(workspace, dataset, ids, images_only=images_only)
    return with_stances(workspace, dataset, found, is_all=ids is None)


def described(threads_: Threads) -> pl.DataFrame:
    """A row a post, with what its own thread shows."""
    posts = threads_.posts.select(*SHOWN, "node", "time_estimated", has_image=HAS_IMAGE)
    return posts.hstack(doubts.of_threads(threads_))


def each_thread(workspace: Base, dataset: str) -> pl.DataFrame:
    """`described` of all posts. Only the threads that have changed, or whose stances have, are read again."""
    db, run = workspace.db, analyses.last_run(workspace.db, dataset, "stance")
    number, stances = run["number"] if run else 0, {"revision": run["revision"] if run else 0}

    def pull() -> Json:
        return {"posts": described(threads(workspace, dataset)), "stances": stances}

    def refresh(old: Earlier) -> Json:
        ids = changed_posts(db, dataset, old.revision if old.step == number else old.values["stances"]["revision"])
        ids += analyses.corrections(db, dataset, "stance").filter(c.revision > old.step)["thread"].to_list()
        anew = described(with_stances(workspace, dataset, pull_threads(db, dataset, sorted(set(ids)))))
        kept = old.values["posts"].filter(c.id.is_in(stats.post_ids(db, dataset)))
        return {"posts": pl.concat([kept, anew]).unique("id", keep="last").sort("id"), "stances": stances}

    found = workspace.cache.get(dataset, "doubts", pull, version=run and run["base"], step=number, refresh=refresh)
    rows: pl.DataFrame = found["posts"]
    return rows


def starter_run(workspace: Base, dataset: str, name: str) -> ScoreRun | None:
    found = scores.series(workspace.db, dataset) if name in workspace.store.starters() else ()
    return next((run for run in found if run["model"] == name), None)


def _signs(workspace: Base, dataset: str) -> list[pl.DataFrame]:
    """What the pictures, the fact-checks and the coordinated groups say of some of the posts."""
    return [
        sightings.of_posts(workspace, dataset),
        *(each.tables(workspace, dataset)["signs"] for each in (matches, groups)),
    ]


def beside_others(workspace: Base, dataset: str, posts: pl.DataFrame) -> pl.DataFrame:
    """`described` posts with their claims, their `_signs` and the starters' scores.

    Near copies stand in for a claim not yet found.
    """
    members = pulling.claims(workspace, dataset).select("id", "claim", "denies", "typicality")
    posts = posts.join(members, on="id", how="left", maintain_order="left").with_columns(c.denies.fill_null(False))
    if posts["claim"].has_nulls():
        first = copies(posts["text"])
        posts = posts.with_columns(c.claim.fill_null(pl.coalesce("claim", "id").gather(first)))
    for name, column in STARTERS.items():
        run = starter_run(workspace, dataset, name)
        table = resolver.table(workspace, dataset, run).filter(
            c.caveat.is_null() | (c.caveat == WORDING["out_of_depth"])
        )
        depth = {"in_depth": c.caveat.is_null()} if name == "starter-rumour" else {}
        posts = posts.join(table.select("id", **{column: c.concern}, **depth), "id", "left", maintain_order="left")
    for signs in _signs(workspace, dataset):
        posts = posts.join(signs, "id", "left", maintain_order="left")
    return posts


def evidence(workspace: Base, dataset: str) -> pl.DataFrame:
    return beside_others(workspace, dataset, each_thread(workspace, dataset))


def version(workspace: Base, dataset: str) -> str:
    """It changes whenever the `evidence` does, other than by a load. It is empty until there are findings."""

    def compute() -> Json:
        parts = analyses.last_finding(workspace.db, dataset, list(STARTERS)), *map(digest, _signs(workspace, dataset))
        return {"found": {"version": " ".join(str(part) for part in parts if part)}}

    return str(workspace.cache.get(dataset, "findings", compute, version=workspace.db.writes())["found"]["version"])


def prioritised(workspace: Base, dataset: str) -> pl.DataFrame:
    """The `evidence` with the review priority, as people have corrected it."""

    def compute() -> Json:
        return {"posts": priority.review_priority(evidence(workspace, dataset))}

    found = workspace.cache.get(dataset, "priority", compute, version=version(workspace, dataset))
    return corrected(found["posts"], analyses.corrections(workspace.db, dataset, "priority"))


def of_one(workspace: Base, dataset: str, thread: Threads) -> pl.DataFrame:
    """One thread's row of `prioritised`. Until there are findings, it depends on no other thread."""
    if version(workspace, dataset):
        return prioritised(workspace, dataset).filter(c.id == thread.posts["id"][0])
    rows = priority.review_priority(beside_others(workspace, dataset, described(thread)))
    return corrected(rows, analyses.corrections(workspace.db, dataset, "priority"))


def corrected(rows: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """An analysis's results, with what people have put in their place."""
    for (field,), own in corrections.filter(c.field.is_in(rows.columns)).group_by("field"):
        values = pl.Series(str(field), [json.loads(text) for text in own["value"]], rows.schema[str(field)])
        rows = rows.update(own.select("id", values), on="id")
    return rows
