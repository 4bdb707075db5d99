"""Evaluate, train and retrain."""

import zlib
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from fauxward import problems
from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.progress import say
from fauxward.core.tables import Array, positions
from fauxward.ml import early, evaluation, metrics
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
FEWEST_TO_COMPARE = 10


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
    home: Base, request: Request, name: str, method_name: str | None, *, tested: bool, promote: bool
) -> dict[str, Any]:
    home.store.check_name(name)
    method = methods(request.task, [method_name or "ensemble"])[0]
    trial = problems.trial(home, request, strict=False)
    return _save(home, request, name, method, trial, np.flatnonzero(trial.y >= 0), tested=tested, promote=promote)


def _save(
    home: Base,
    request: Request,
    name: str,
    method: Method[Any],
    trial: Trial,
    rows: Array,
    *,
    tested: bool,
    promote: bool,
) -> dict[str, Any]:
    """The evaluation is of the method, on held-out folds. The saved model then learns from `rows`, though never from
    the part that the data itself marks for testing."""
    data, target, report = trial.data, trial.target, None
    if tested and trial.folds:
        trial.folds = trial.folds[: 1 if len(data) > MANY_SUBJECTS else None]
        if request.task == "comments" and data.table["created_at"].count():
            trial.moments = {age: partial(problems.at_moment, data, age) for age in early.CURVE}
        report = evaluation.evaluate(trial, methods(request.task, [method.name, *USUAL[request.task][-2:]]))
    elif tested:
        say("There are too few labels to hold any out, so this model has no evaluation. Do not rely on it yet.")
    held_out = rows[data.table["split"].gather(rows).eq_missing("test").to_numpy()]
    if len(np.unique(trial.y[np.setdiff1d(rows, held_out)])) > 1:
        rows = np.setdiff1d(rows, held_out)
    model = Model.fit(method, data, target, trial.y, Fold("all", rows, rows[:0]), trial.split, request.choices)
    state: State = model.state | {"familiar": data.familiar(rows), "trained_on": data.table["id"].gather(rows)}
    validation, taught = state["validation"], np.where(np.isin(np.arange(len(data)), rows), trial.y, -1)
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
        "validation": metrics.curves(validation["p"][:, target.mask].sum(axis=1), target.mask[validation["y"]])
        if len(validation["y"])
        else None,
        "evaluation": report,
    }
    return home.store.save(name, card, state, promote=promote)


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


def _unseen(trial: Trial, models: list[Model]) -> Array:
    """The labelled rows that none of the models learnt from."""
    fresh = trial.y >= 0
    for model in models:
        fresh &= positions(trial.data.table["id"], model.state["trained_on"]) < 0
    return np.flatnonzero(fresh)


def compare(home: Base, references: list[str], dataset: str | None, trial: Trial | None = None) -> dict[str, Any]:
    """Models side by side on the labels that none of them learnt from."""
    cards = [home.store.card(reference) for reference in references]
    if len({(card["task"], card["target"], *card["classes"]) for card in cards}) > 1:
        raise InputError("Only models of the same task, target and classes can be compared.")
    request = request_of(cards[0], dataset=dataset or cards[0]["dataset"], classes=cards[0]["classes"])
    trial, models = trial or problems.trial(home, request, strict=False), [load(home, card) for card in cards]
    rows = _unseen(trial, models)
    figures = {}
    if len(rows) >= FEWEST_TO_COMPARE and len(np.unique(trial.y[rows])) > 1:
        for card, model in zip(cards, models, strict=True):
            said, p = evaluation.answer(model, trial.data, rows)
            figures[f"{card['name']}@{card['version']}"] = metrics.point(trial.y[rows], said, p, model.target.mask)
    return {"held_out": len(rows), "models": figures}


def retrain(home: Base, name: str, dataset: str | None, *, promote: bool) -> dict[str, Any]:
    """Train a new version like the one in use. Half of the newer labels are kept from both, to judge them by."""
    card = home.store.card(name)
    request, old = request_of(card, dataset=dataset or card["dataset"]), load(home, card)
    trial = problems.trial(home, request, strict=False)
    new = _unseen(trial, [old])
    held = new[np.array([zlib.crc32(id.encode()) % 2 == 0 for id in trial.data.table["id"].gather(new)], bool)]
    result = {
        "name": card["name"],
        "in_use": card["version"],
        "version": None,
        "promoted": False,
        "held_out": len(held),
        "models": {},
    }
    if trial.target.classes != card["classes"]:
        return result | {"reason": "the classes have changed, so the two cannot be compared; train a new model"}
    if len(held) < FEWEST_TO_COMPARE or len(np.unique(trial.y[held])) < 2:
        return result | {
            "reason": (
                f"too few new labels to judge by: {len(new)}, and about "
                f"{2 * FEWEST_TO_COMPARE} of two classes are needed"
            )
        }
    rows = np.setdiff1d(np.flatnonzero(trial.y >= 0), held)
    rival = _save(home, request, card["name"], old.method, trial, rows, tested=True, promote=False)
    references = [f"{card['name']}@{each['version']}" for each in (card, rival)]
    comparison = compare(home, references, request.dataset, trial)
    before, after = (comparison["models"][reference]["macro_f1"] for reference in references)
    if promote and after > before:
        home.store.promote(references[1])
    reason = (
        f"macro-F1 {after:.3f} against {before:.3f} for the version in use, on {comparison['held_out']} held-out labels"
    )
    return result | comparison | {"version": rival["version"], "promoted": promote and after > before, "reason": reason}
