"""What the analyst looks at: the queue, one post, one user. Nothing here needs torch."""

import zlib
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from fauxward import labelling, pulling, scoring
from fauxward.base import Base
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.tables import HAS_IMAGE, Threads
from fauxward.core.text import copies
from fauxward.graphdb import labels, people, scores, stats
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.threads import changed_posts, pull_threads

c = pl.col
RANDOM_EVERY = 10
MOST_SHARERS = 300
SHOWN = "id placeholder text created_at author author_name event story community revision likes".split()
STATES = {
    "unreviewed": c.label.is_null(),
    "reviewed": c.label.is_not_null(),
    "flagged": c.flagged,
    "disputed": c.disputed,
    "new": c.new,
    "all": pl.lit(True),
}


def overview(home: Base, dataset: str) -> pl.DataFrame:
    """A row a post, with its review priority, how complete its thread is, and the first post of the same `claim`."""

    def describe(threads: Threads, *kept: pl.DataFrame) -> dict[str, pl.DataFrame]:
        from fauxward.ml.priority import review_priority

        rows = threads.posts.select(*SHOWN, has_image=HAS_IMAGE).hstack(review_priority(threads))
        rows = pl.concat([*kept, rows]).unique("id", keep="last").sort("id")
        return {"posts": rows.with_columns(claim=rows["id"].gather(copies(rows["text"])))}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        kept = old.values["posts"].drop("claim").filter(c.id.is_in(stats.post_ids(home.db, dataset)))
        return describe(pull_threads(home.db, dataset, changed_posts(home.db, dataset, old.revision)), kept)

    found = home.cache.get(dataset, "overview", lambda: describe(pulling.threads(home, dataset)), refresh=refresh)
    rows: pl.DataFrame = found["posts"]
    return rows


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
        tests = [choose("state", self.state, STATES)]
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
    home: Base, dataset: str, of: str, model: str | None, target: str | None
) -> tuple[dict[str, Any] | None, str, pl.DataFrame]:
    """The latest run, the target, and every post or user with its score and label."""
    choose("kind", of, {"post": 0, "user": 0})
    run, scored = scoring.latest(home, dataset, of, model, target)
    known = [each["target"] for each in labelling.targets(home, dataset) if each["of"] == of]
    target = run["target"] if run else target or next(iter(known), "label")

    def join() -> dict[str, pl.DataFrame]:
        rows = overview(home, dataset) if of == "post" else pulling.users(home, dataset).select("id", "name")
        since = stats.before_load(home.db, dataset)
        new = (c.revision > since).fill_null(False) if of == "post" and since is not None else pl.lit(False)
        rows = rows.join(scored.drop("run"), on="id", how="left").with_columns(new=new)
        # The draw depends on the id alone, so it is the same for every labeller and blind to the score.
        draw = pl.Series([zlib.crc32(id.encode()) for id in rows["id"]], dtype=pl.UInt32)
        rows = rows.with_columns(flagged=c.predicted.is_in(run["concern"] if run else []).fill_null(False), draw=draw)
        return {
            "rows": rows.sort(
                "concern", *(["priority"] if of == "post" else []), "draw", descending=True, nulls_last=True
            )
        }

    rows = home.cache.get(dataset, f"ranked {of} {run and run['model']}", join, version=run and run["number"])["rows"]
    given = labelling.current(home, dataset).filter(c.of == of, c.target == target)
    rows = rows.join(given.select("id", "disputed", label="class"), on="id", how="left", maintain_order="left")
    return run, target, rows.with_columns(c.disputed.fill_null(False))


def queue(
    home: Base,
    dataset: str,
    of: str,
    model: str | None,
    target: str | None,
    order: str | None,
    filters: Filters,
    limit: int,
    offset: int,
) -> dict[str, Any]:
    run, target, everything = ranked(home, dataset, of, model, target)
    order = order or ("score" if run or of == "user" else "priority")
    if order not in (orders := ("score", "priority", "uncertainty") if of == "post" else ("score", "uncertainty")):
        raise unknown(f"order of {of}s", order, orders)
    if order == "uncertainty" and not run:
        raise InputError(
            "Ordering by what a label would teach needs scores. Train a model and score the dataset first."
        )
    rows = everything.filter(filters.tests(of))
    pool = (
        rows.filter(c.label.is_null(), c.predicted.is_not_null()) if run and filters.state == "unreviewed" else rows[:0]
    )
    if order == "priority":
        rows = rows.sort("priority", descending=True, maintain_order=True)
    elif order == "uncertainty" and run:
        rows = rows.sort((c.concern - run["threshold"]).abs(), nulls_last=True, maintain_order=True)
    if of == "post":
        rows = rows.with_columns(copies=pl.len().over("claim") - 1)
        rows = rows.unique("claim", keep="first", maintain_order=True) if filters.copies else rows
    total, wanted = rows.height, offset + limit
    # Which places hold a random item moves up as items are labelled, so those reach the top too.
    done = labelling.current(home, dataset).filter(c.of == of, c.target == target, c.source == "person").height
    is_random = (np.arange(min(wanted, total)) + done) % RANDOM_EVERY == RANDOM_EVERY - 1
    drawn = pool.bottom_k(int(is_random.sum()), by="draw").sort("draw")
    items = (
        rows.head(wanted).join(drawn, on="id", how="anti", maintain_order="left").with_columns(random=False).to_dicts()
    )
    for place, item in zip(np.flatnonzero(is_random), drawn.to_dicts(), strict=False):
        items.insert(place, item | {"random": True})
    age = datetime.now(UTC) - datetime.fromisoformat(run["at"]) if run else timedelta()
    stale = None
    if run and run["revision"] != home.db.stamp(dataset).revision:
        stale = "the data has changed since these scores were made"
    elif age > timedelta(hours=home.settings.stale_hours):
        stale = f"these scores are {age.total_seconds() / 3600:.0f} hours old"
    return {
        "of": of,
        "order": order,
        "target": target,
        "run": run,
        "stale": stale,
        "total": total,
        "items": [{key: value for key, value in item.items() if key != "draw"} for item in items[offset:wanted]],
        "audit": labelling.audited_accuracy(home, dataset, of, target),
    }


def post(home: Base, dataset: str, id: str) -> dict[str, Any]:
    """`comments` is a table whose `parent` is a row of it, or -1 for the post."""
    from fauxward.ml.priority import review_priority

    threads = pulling.threads(home, dataset, [id])
    if threads.posts.is_empty():
        raise InputError(f"The dataset {dataset} has no post '{id}'.")
    about = threads.posts.hstack(review_priority(threads)).row(0, named=True)
    node = about.pop("node")
    sharers, follows = people.sharers(home.db, node, MOST_SHARERS)
    return {
        "post": about,
        "comments": threads.comments.drop("post"),
        "sharers": sharers,
        "follows": follows,
        "scores": scores.history(home.db, node),
        "labels": labels.history(home.db, node),
    }


def user(home: Base, dataset: str, id: str) -> dict[str, Any]:
    node = labelling.locate(home, dataset, pl.Series([id]), "user")[1][0]
    judged = next((each for each in labelling.targets(home, dataset) if each["of"] == "post"), None)
    acts, about = people.activity(home.db, node, judged["target"] if judged else None), people.profile(home.db, node)
    evidence = []
    for act in people.ACTS:
        if (rows := acts.filter(c.act == act)).height:
            reviewed = rows["label"].drop_nulls()
            line = f"{act} {rows.height:,} post{'s' * (rows.height > 1)}"
            if judged and len(reviewed):
                bad = reviewed.is_in(judged["concern"]).sum()
                line += f"; {bad:,} of the {len(reviewed):,} reviewed were judged {' or '.join(judged['concern'])}"
            evidence.append(line if len(reviewed) else f"{line}, none reviewed")
    history = scores.history(home.db, node)
    has_own = any(name not in ("id", "dataset", "name", "split") for name in about["properties"])
    return about | {
        "id": id,
        "evidence": evidence,
        "activity": acts,
        "rests_on_neighbours": bool(history and history[-1]["predicted"] and not has_own),
        "scores": history,
        "labels": labels.history(home.db, node),
    }
