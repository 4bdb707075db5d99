"""Which scores are *the* scores: for each target, those of the chosen model's version in use. Every reader asks here.

The answer is also marked on the runs as `in_use`, so that Cypher gives the same.
"""

import zlib
from contextlib import suppress
from typing import TypeAlias

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.scores import NewScoreRun, Score, ScoreRun
from fauxward.graphdb import scores
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.runs import last_erasure
from fauxward.workflows import labelling


def reference(run: NewScoreRun) -> str:
    """`name@version`, or the bare name of someone's own scores."""
    return f"{run['model']}@{run['version']}" if run.get("version") else str(run["model"])


def runs(workspace: Base, dataset: str, choose: str | None = None, offer: str | None = None) -> list[ScoreRun]:
    """Each series' last run, newest first. It is `current` if its version is in use, and `in_use` if its model is too.

    A target's model is the one that a person chose, or else the first reliable one to score it. Another model's run
    never displaces it. A starter stands in only if it was `offer`ed, and until a model of one's own scores.
    The marks in Neo4j are mended here if they say otherwise.
    """
    found, stored, wanted = _compare_marks(workspace, dataset, choose, offer)
    if stored != wanted:
        with workspace.lock("resolver"):
            found, _, wanted = _compare_marks(workspace, dataset, choose, offer)
            scores.put_in_use(workspace.db, dataset, *wanted)
    return [{**run, "in_use": run["number"] in wanted[1]} for run in found]


Marks: TypeAlias = tuple[dict[tuple[str, str], tuple[str, bool]], list[int]]  # the arguments of `scores.put_in_use`


def _compare_marks(
    workspace: Base, dataset: str, choose: str | None, offer: str | None
) -> tuple[list[ScoreRun], Marks, Marks]:
    """The runs, the marks that are stored, and those that should be."""
    found, versions, stored = (
        scores.series(workspace.db, dataset),
        workspace.store.in_use(),
        scores.choices(workspace.db, dataset),
    )
    offered: dict[tuple[str, str], dict[str, ScoreRun]] = {target: {} for target in stored}
    for run in found:  # someone's own scores may have several series under one name, of which the newest counts
        models = offered.setdefault((run["of"], run["target"]), {})
        run["current"] = run.get("version") == versions.get(run["model"]) and run["model"] not in models
        if run["current"]:
            models[run["model"]] = run
    choices, starters = {}, workspace.store.starters()
    for target, models in offered.items():
        model, by_person = (choose, True) if choose in models else stored.get(target, (None, False))
        candidates = [run for name, run in models.items() if name not in starters or name in (model, offer)]
        best = min(
            candidates, key=lambda run: ("unreliable" in run, run["model"] in starters, run["first"]), default=None
        )
        if model in models and model in starters:
            stays = by_person
        elif model in models:
            stays = by_person or "unreliable" not in models[model] or (best is not None and "unreliable" in best)
        else:  # its version in use may not have scored the dataset yet
            stays = model in versions and _predicts(workspace, str(model)) == target
        if model and stays:
            choices[target] = model, by_person
        elif best:
            choices[target] = best["model"], False
    used = [offered[target][model]["number"] for target, (model, _) in choices.items() if model in offered[target]]
    return found, (stored, sorted(run["number"] for run in found if run["in_use"])), (choices, sorted(used))


def _predicts(workspace: Base, model: str) -> tuple[str, str] | None:
    with suppress(InputError):  # damaged
        card = workspace.store.card(model)
        return card["of"], card["target"]
    return None


def choose(workspace: Base, dataset: str, model: str) -> list[ScoreRun]:
    """Make a model the chosen one for the targets that it has scored, and return its runs for those."""
    workspace.db.require(dataset)
    if "@" in model:
        raise InputError(f"Name the model without a version. `fauxward models {model} --promote` picks the version.")
    if not (own := [run for run in runs(workspace, dataset, model) if run["model"] == model and run["in_use"]]):
        raise InputError(f"The model {model} has not scored {dataset}. Run `fauxward score` first.")
    return own


def resolve(
    workspace: Base, dataset: str, of: str, model: str | None = None, target: str | None = None
) -> ScoreRun | None:
    """The run whose scores to show. `model` asks for another's than the chosen one, and may name a version.

    Without a `target`, it is the first of `labelling.targets` that has scores.
    """
    found = [run for run in runs(workspace, dataset) if run["of"] == of and target in (None, run["target"])]
    if model is None:
        found = [run for run in found if run["in_use"]]
    elif "@" in model:
        found = [run for run in found if reference(run) == model and workspace.store.resolve(model)]
    else:
        found = [run for run in found if run["model"] == model and run["current"]]
    if model and not found:
        what = f"the target {target} of {dataset}" if target else f"the {of}s of {dataset}"
        raise InputError(f"The model {model} has not scored {what}. Run `fauxward score` first.")
    if len(found) > 1:
        order = [each["target"] for each in labelling.targets(workspace, dataset) if each["of"] == of]
        rank = {name: place for place, name in enumerate(order)}
        found.sort(key=lambda run: ("unreliable" in run, rank.get(run["target"], len(rank)), run["first"]))
    return next(iter(found), None)


def table(workspace: Base, dataset: str, run: ScoreRun | None) -> pl.DataFrame:
    """Each subject's score in the run's series, with its place in the random `draw`."""
    if run is None:
        return with_draw(scores.NONE)

    def pull() -> dict[str, pl.DataFrame]:
        return {"rows": with_draw(scores.latest(workspace.db, run))}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        newer = with_draw(scores.latest(workspace.db, run, old.step))
        return {"rows": pl.concat([old.values["rows"], newer]).unique("id", keep="last", maintain_order=True)}

    series = (
        reference(run),
        run["task"],
        run["classes"],
        run["first"],
        run["base"],
        last_erasure(workspace.db, dataset),
    )
    name = f"scores {run['of']} {run['target']} {run['model']}"
    rows: pl.DataFrame = workspace.cache.get(dataset, name, pull, version=series, step=run["number"], refresh=refresh)[
        "rows"
    ]
    return rows


def with_draw(rows: pl.DataFrame) -> pl.DataFrame:
    """The draw depends on the id alone, so it is the same for every labeller and blind to the score."""
    return rows.with_columns(draw=pl.Series([zlib.crc32(id.encode()) for id in rows["id"]], dtype=pl.UInt32))


def in_history(run: ScoreRun | None, history: list[Score]) -> Score | None:
    """The one of a subject's scores that the run's series gives it."""
    if run is None:
        return None
    same = ("model", "version", "task", "target", "classes")
    own = [score for score in history if score["as_of"] is None and all(score.get(key) == run.get(key) for key in same)]
    return {**own[-1], "unreliable": run.get("unreliable")} if own else None


def mark_migrated(workspace: Base) -> None:
    """Runs of format 1 say neither whether they are in use, nor what their model's test found."""
    for dataset in workspace.db.datasets():
        for run in scores.series(workspace.db, dataset):
            saved = run["model"] in workspace.store.names() and run.get("version") in workspace.store.versions(
                run["model"]
            )
            with suppress(InputError):  # a damaged model must not keep the database from opening
                if saved and (reason := workspace.store.card(reference(run))["unreliable"]):
                    scores.mark_unreliable(workspace.db, dataset, run["model"], run["version"], reason)
        runs(workspace, dataset)
