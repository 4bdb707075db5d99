"""Evaluate, train and retrain."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from fauxward import problems, versions
from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.progress import say
from fauxward.core.tables import Array, positions
from fauxward.ml import early, evaluation, holdout, metrics, store
from fauxward.ml.evaluation import Trial
from fauxward.ml.method import Choices, Method, State
from fauxward.ml.methods import METHODS
from fauxward.ml.model import Model, Target
from fauxward.ml.splits import Fold
from fauxward.problems import Request

USUAL = {  # what an evaluation compares unless told otherwise; a model is compared with the last two
    "comments": ("ensemble", "fauxward", "tfidf", "majority"),
    "sharers": ("ensemble", "gcnn", "statistics", "majority"),
    "users": ("ensemble", "gcn", "sage", "cutdown", "attributes", "label-propagation", "majority"),
    "posts": ("ensemble", "text", "majority"),
}
MANY_SUBJECTS = 500_000  # past this, a model's own evaluation tests on one fold


def methods(task: str, names: list[str]) -> list[Method[Any]]:
    known = choose("task", task, METHODS)
    wanted = known if names == ["all"] else names or USUAL[task]
    return [choose(f"method for {task}", name, known) for name in dict.fromkeys(wanted)]


def evaluate(
    home: Base, request: Request, names: list[str], *, ablations: bool, curve: bool, ray: str | None
) -> dict[str, Any]:
    chosen, trial = methods(request.task, names), problems.trial(home, request)
    if curve:
        trial.moments = {age: partial(problems.at_moment, trial.data, age) for age in early.CURVE}
    if ray:
        from fauxward.cluster import fold_runner

        trial.elsewhere = fold_runner(home, ray, request, trial)
    report = evaluation.evaluate(trial, chosen, ablations=ablations)
    return {"task": request.task, "dataset": request.dataset, "as_of": request.as_of, **report}


def train(
    home: Base, request: Request, name: str, method_name: str | None, *, tested: bool, promote: bool | None
) -> dict[str, Any]:
    """Under a name that exists, the new version must beat the one in use, unless `promote` settles the matter."""
    home.store.check_name(name)
    method = methods(request.task, [method_name or "ensemble"])[0]
    trial = problems.trial(home, request, strict=False)
    outcome: dict[str, Any] = {}
    if promote is None and name in home.store.names():
        outcome = _challenge(home, request, name, method, trial, tested=tested, promote=True)
    if not outcome.get("version"):
        everything = np.flatnonzero(trial.y >= 0)
        outcome["version"] = _save(home, request, name, method, trial, everything, tested=tested)["version"]
    reference = f"{name}@{outcome['version']}"
    if promote:
        versions.promote(home, reference)
    card = versions.describe(home, reference)
    return card | {"promoted": card["in_use"] == card["version"], "reason": outcome.get("reason")}


def _save(
    home: Base,
    request: Request,
    name: str,
    method: Method[Any],
    trial: Trial,
    rows: Array,
    *,
    tested: bool,
) -> dict[str, Any]:
    """The evaluation is of the method, on held-out folds. The saved model then learns from `rows`, though never from
    the part that the data itself marks for testing. It is put in use only if it is the first version."""
    data, target, report, unreliable = trial.data, trial.target, None, None
    if tested and trial.folds:
        trial.folds = trial.folds[: 1 if len(data) > MANY_SUBJECTS else None]
        if request.task == "comments" and data.table["created_at"].count():
            trial.moments = {age: partial(problems.at_moment, data, age) for age in early.CURVE}
        report = evaluation.evaluate(trial, methods(request.task, [method.name, *USUAL[request.task][-2:]]))
        unreliable = None if report["beats_chance"] else store.CHANCE
    elif tested:
        unreliable = store.NO_EVALUATION
        say("There are too few labels to hold any out, so this model has no evaluation. Do not rely on it yet.")
    held_out = rows[data.table["split"].gather(rows).eq_missing("test").to_numpy()]
    if len(np.unique(trial.y[np.setdiff1d(rows, held_out)])) > 1:
        rows = np.setdiff1d(rows, held_out)
    model = Model.fit(method, data, target, trial.y, Fold("all", rows, rows[:0]), trial.split, request.choices)
    state: State = model.state | {"familiar": data.familiar(rows), "trained_on": data.table["id"].gather(rows)}
    taught = np.where(np.isin(np.arange(len(data)), rows), trial.y, -1)
    card = {
        "task": request.task,
        "method": method.name,
        "dataset": request.dataset,
        "target": target.name,
        "classes": target.classes,
        "concern": target.concern,
        "threshold": state["threshold"],
        "encoder": state["featuriser"].get("encoder", {}).get("name"),
        "labels": len(rows),
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "fauxward": version("fauxward"),
        "request": asdict(request),
        "typical_words": dict(zip(target.classes, data.typical(taught, len(target.classes)), strict=False)),
        "unreliable": unreliable,
        "evaluation": report,
    }
    return home.store.save(name, card, state)


def revive(card: dict[str, Any], state: State) -> Model:
    return Model(
        methods(card["task"], [card["method"]])[0], Target(card["target"], card["classes"], card["concern"]), state
    )


def load(home: Base, card: dict[str, Any]) -> Model:
    return revive(card, home.store.state(card))


def request_of(card: dict[str, Any], **changes: Any) -> Request:
    """How the model was asked for."""
    asked = card["request"]
    return replace(Request(**asked | {"target": card["target"], "choices": Choices(**asked["choices"])}), **changes)


def _learnt(trial: Trial, models: list[Model]) -> Array:
    """The rows that any of the models learnt from."""
    ids = trial.data.table["id"]
    return np.flatnonzero(np.any([positions(ids, model.state["trained_on"]) >= 0 for model in models], axis=0))


def _side_by_side(trial: Trial, models: dict[str, Model], rows: Array) -> dict[str, dict[str, Any]]:
    return {
        name: metrics.point(trial.y[rows], *evaluation.answer(model, trial.data, rows), model.target.mask)
        for name, model in models.items()
    }


def compare(home: Base, references: list[str], dataset: str | None) -> dict[str, Any]:
    """Models side by side on the labels that none of them learnt from, near copies included."""
    cards = [home.store.card(reference) for reference in references]
    if len({(card["task"], card["target"], *card["classes"]) for card in cards}) > 1:
        raise InputError("Only models of the same task, target and classes can be compared.")
    request = request_of(cards[0], dataset=dataset or cards[0]["dataset"], classes=cards[0]["classes"])
    trial = problems.trial(home, request, strict=False)
    models = {f"{card['name']}@{card['version']}": load(home, card) for card in cards}
    rows = holdout.unlike(trial, _learnt(trial, list(models.values())))
    return {
        "held_out": len(rows),
        "models": _side_by_side(trial, models, rows) if holdout.is_enough(trial.y[rows]) else {},
    }


def retrain(home: Base, reference: str, dataset: str | None, *, promote: bool) -> dict[str, Any]:
    """Train a new version in the way that the named one was trained, and judge it against the one in use."""
    card = home.store.card(reference)
    request = request_of(card, dataset=dataset or card["dataset"])
    trial, method = problems.trial(home, request, strict=False), methods(card["task"], [card["method"]])[0]
    return _challenge(home, request, card["name"], method, trial, tested=True, promote=promote)


def _challenge(
    home: Base, request: Request, name: str, method: Method[Any], trial: Trial, *, tested: bool, promote: bool
) -> dict[str, Any]:
    """Train a rival to the version in use, keeping some new labels from both to judge them by.

    Where the two cannot be compared, nothing is trained, and `version` is None.
    """
    card = home.store.card(name)
    result = {"name": name, "in_use": card["version"], "version": None, "promoted": False, "held_out": 0, "models": {}}
    kinds = {"task": request.task, "target": trial.target.name, "classes": trial.target.classes}
    if changed := [key for key, value in kinds.items() if card[key] != value]:
        return result | {"reason": f"it cannot be compared with the version in use, which differs in its {changed[0]}"}
    old = load(home, card)
    learnt = _learnt(trial, [old])
    if not (held := holdout.hold_out(trial, learnt)):
        count = len(holdout.unlike(trial, learnt))
        return result | {
            "reason": f"too few new labels to judge by: {count}, apart from near copies of old ones; "
            f"about {2 * holdout.FEWEST} of two classes, not marked test, are needed"
        }
    rival = _save(home, request, name, method, trial, held.train, tested=tested)
    references = [f"{name}@{each['version']}" for each in (card, rival)]
    figures = _side_by_side(trial, dict(zip(references, (old, load(home, rival)), strict=True)), held.test)
    before, after = (figures[reference]["macro_f1"] for reference in references)
    reason = f"macro-F1 {after:.3f} against {before:.3f} for the version in use, on {len(held.test)} held-out labels"
    wins = after > before
    if wins and rival["unreliable"] and not card["unreliable"]:
        wins, reason = False, f"{reason}, but {rival['unreliable']}"
    if promoted := promote and wins and home.store.resolve(name)[1] == card["version"]:
        versions.promote(home, references[1])
    return result | {
        "in_use": home.store.resolve(name)[1],
        "version": rival["version"],
        "promoted": promoted,
        "held_out": len(held.test),
        "held_out_by": held.by,
        "models": figures,
        "reason": reason,
    }
