"""Methods, or saved models, side by side."""

from typing import Any

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.evaluation import Comparison, DatasetEvaluation, Figures
from fauxward.core.tables import Array, positions
from fauxward.ml.data import early
from fauxward.ml.evaluation import holdout, report
from fauxward.ml.evaluation.trial import FoldResult, Trial, predict
from fauxward.ml.method import Method
from fauxward.ml.model import Model
from fauxward.ml.tasks import Task, task_named
from fauxward.ml.validation import metrics
from fauxward.ml.validation.splits import Fold
from fauxward.runtime.distributed import map_parts
from fauxward.workflows import trials
from fauxward.workflows.subjects import Request


def methods(task: Task, names: list[str]) -> list[Method[Any]]:
    wanted = task.methods if names == ["all"] else names or task.compared
    return [task.method(name) for name in dict.fromkeys(wanted)]


def evaluate(
    workspace: Base, request: Request, names: list[str], *, ablations: bool, curve: bool, ray: str | None
) -> DatasetEvaluation:
    task = task_named(request.task)
    if curve:
        task.require_times()
    chosen, trial = methods(task, names), trials.trial(workspace, request)
    if curve:
        trial.moments = early.CURVE
    if ray:
        about = request, trial.data.table["id"], trial.y
        trial.run_remotely = lambda method, without: map_parts(
            workspace, ray, _run_fold, (*about, method, without), trial.folds
        )
    found = report.evaluate(trial, chosen, ablations=ablations)
    return {"task": request.task, "dataset": request.dataset, "as_of": request.as_of, **found}


def _run_fold(worker: Base, shared: tuple[Request, pl.Series, Array, str, str | None], fold: Fold) -> FoldResult:
    request, ids, y, method, without = shared
    trial = trials.trial(worker, request)
    if not trial.data.table["id"].equals(ids) or (trial.y != y).any():
        raise InputError("The dataset changed during the evaluation. Run it again.")
    return trial.run_fold(task_named(request.task).method(method), without, fold)


def learnt_rows(trial: Trial, models: list[Model]) -> Array:
    """The rows that any of the models learnt from."""
    ids = trial.data.table["id"]
    return np.flatnonzero(np.any([positions(ids, model.state["trained_on"]) >= 0 for model in models], axis=0))


def figures(trial: Trial, model: Model, rows: Array) -> Figures:
    return metrics.point(trial.y[rows], *predict(model, trial.data, rows), model.target.mask)


def compare(workspace: Base, references: list[str], dataset: str | None) -> Comparison:
    """Models side by side on the labels that none of them learnt from, near copies included."""
    cards = [workspace.store.card(reference) for reference in references]
    if len({(card["task"], card["target"], *card["classes"]) for card in cards}) > 1:
        raise InputError("Only models of the same task, target and classes can be compared.")
    request = Request.of(cards[0], dataset=dataset or cards[0]["dataset"], classes=cards[0]["classes"])
    trial = trials.trial(workspace, request, strict=False)
    models = {f"{card['name']}@{card['version']}": Model.of(card, workspace.store.state(card)) for card in cards}
    rows = holdout.unlike(trial, learnt_rows(trial, list(models.values())))
    if not holdout.is_enough(trial.y[rows]):
        return {"held_out": len(rows), "models": {}}
    return {"held_out": len(rows), "models": {name: figures(trial, model, rows) for name, model in models.items()}}
