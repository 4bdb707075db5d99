"""What the analyst looks at: the queue, one post, one user. Nothing here needs torch."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import polars as pl

from fauxward import audit, labelling, pulling, resolver
from fauxward.base import Base
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.tables import HAS_IMAGE, Threads
from fauxward.core.text import copies
from fauxward.graphdb import labels, people, scores, stats
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.threads import changed_posts, pull_threads
from fauxward.resolver import Run

c = pl.col
SOUND = pl.when(c.caveat.is_null()).then("concern")  # a score, unless it rests on too little evidence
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
) -> tuple[Run | None, str, pl.DataFrame]:
    """The run to show, the target, and every post or user with its score and label.

    They are in order of score. Scores that cannot be relied on count as none, and leave the order to review priority.
    """
    choose("kind", of, {"post": 0, "user": 0})
    run = resolver.resolve(home, dataset, of, model, target)
    target = run["target"] if run else labelling.target_of(home, dataset, of, target)

    def join() -> dict[str, pl.DataFrame]:
        rows = overview(home, dataset) if of == "post" else pulling.users(home, dataset).select("id", "name")
        since = stats.before_load(home.db, dataset)
        new = (c.revision > since).fill_null(False) if of == "post" and since is not None else pl.lit(False)
        rows = rows.join(resolver.table(home, dataset, run).drop("run", "draw"), on="id", how="left")
        flagged = c.predicted.is_in(run["concern"] if run else []).fill_null(False) & c.caveat.is_null()
        rows = resolver.with_draw(rows).with_columns(new=new, flagged=flagged)
        keys = [*([SOUND] if run and "unreliable" not in run else []), *([c.priority] if of == "post" else [])]
        return {"rows": rows.sort(*keys, "draw", "id", descending=True, nulls_last=True).drop("draw")}

    name = f"ranked {of} {run and (run['target'], run['model'])}"
    rows = home.cache.get(dataset, name, join, version=run and run["number"])["rows"]
    given = labelling.current(home, dataset).filter(c.of == of, c.target == target)
    rows = rows.join(given.select("id", "disputed", label="class"), on="id", how="left", maintain_order="left")
    return run, target, rows.with_columns(c.disputed.fill_null(False))


def orders(of: str, run: Run | None) -> list[str]:
    """The orders that a queue can have, the default first."""
    plain = "priority" if of == "post" else "none"
    if not run:
        return [plain]
    return [plain, "score", "uncertainty"] if "unreliable" in run else ["score", plain, "uncertainty"]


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
    order = order or orders(of, run)[0]
    rows = _ordered(everything.filter(filters.tests(of)), of, run, order)
    drawn = audit.drawn(home, dataset, run if filters.state == "unreviewed" else None).select("id")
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
    done = labelling.current(home, dataset).filter(c.of == of, c.target == target, c.source == "person").height
    for number, item in enumerate(blind.iter_rows(named=True)):
        items.insert((-1 - done) % audit.EVERY + number * audit.EVERY, item)
    return {
        "of": of,
        "order": order,
        "target": target,
        "run": run,
        "stale": staleness(home, dataset, run) if run else None,
        "unreliable": run.get("unreliable") if run else None,
        "total": rows.height + blind.height,
        "items": items[offset:wanted],
        "audit": audit.accuracy(home, dataset, run),
    }


def _ordered(rows: pl.DataFrame, of: str, run: Run | None, order: str) -> pl.DataFrame:
    """The rows come in the default order."""
    if order == "uncertainty" and not run:
        raise InputError(
            "Ordering by what a label would teach needs scores. Train a model and score the dataset first."
        )
    if order not in (known := orders(of, run or {"threshold": 0})):
        raise unknown(f"order of {of}s", order, known)
    if order == known[0] or not run:
        return rows
    keys = {"score": -SOUND, "priority": -c.priority, "none": c.id, "uncertainty": (SOUND - run["threshold"]).abs()}
    return rows.sort(keys[order], nulls_last=True, maintain_order=True)


def staleness(home: Base, dataset: str, run: Run) -> str | None:
    if run["revision"] != home.db.stamp(dataset).revision:
        return "the data has changed since these scores were made"
    age = datetime.now(UTC) - datetime.fromisoformat(run["at"])
    if age > timedelta(hours=home.settings.stale_hours):
        return f"these scores are {age.total_seconds() / 3600:.0f} hours old"
    return None


def _judgements(
    home: Base, dataset: str, of: str, id: str, node: int, model: str | None, target: str | None
) -> dict[str, Any]:
    """The subject's `score`, all its `scores` and `labels`. Targets that await its blind label show no score."""
    run = resolver.resolve(home, dataset, of, model, target)
    shown = [each for each in resolver.runs(home, dataset) if each["in_use"] and each["of"] == of] + [run] * bool(model)
    hidden = {each["target"] for each in shown if each and audit.prediction(home, dataset, each, id)}
    history = [each for each in scores.history(home.db, node) if each["target"] not in hidden]
    given = labels.history(home.db, dataset, id, node)
    return {
        "target": run["target"] if run else labelling.target_of(home, dataset, of, target),
        "score": resolver.in_history(run, history),
        "stale": staleness(home, dataset, run) if run else None,
        "random": run is not None and run["target"] in hidden,
        "scores": history,
        "labels": given,
        "disputed": labelling.disagreements(given),
    }


def post(home: Base, dataset: str, id: str, model: str | None, target: str | None) -> dict[str, Any]:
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
        **_judgements(home, dataset, "post", id, node, model, target),
    }


def user(home: Base, dataset: str, id: str, model: str | None = None, target: str | None = None) -> dict[str, Any]:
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
    found = _judgements(home, dataset, "user", id, node, model, target)
    has_own = any(name not in ("id", "dataset", "name", "split") for name in about["properties"])
    return about | {
        "id": id,
        "evidence": evidence,
        "activity": acts,
        "rests_on_neighbours": bool(found["score"] and found["score"]["predicted"] and not has_own),
        **found,
    }
