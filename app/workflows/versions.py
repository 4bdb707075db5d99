"""Saved models: their cards, and putting versions in use or deleting them together with their scores."""

import numpy as np

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.core.rates import Rate, error_rates
from fauxward.core.results.models import Card, Deleted, ModelInfo
from fauxward.graphdb import scores
from fauxward.workflows import resolver, scoring


def describe(workspace: Base, reference: str) -> ModelInfo:
    card = workspace.store.card(reference)
    return {
        **card,
        "versions": workspace.store.versions(card["name"]),
        "in_use": workspace.store.resolve(card["name"])[1],
        "errors": _errors_when_tested(card),
    }


def _errors_when_tested(card: Card) -> dict[str, Rate] | None:
    """On the evaluation's test rows, which chose neither the weights nor the threshold that they were judged by."""
    if not (report := card["evaluation"]):
        return None
    confusion = np.array(report["methods"][card["method"]]["confusion"])
    concern = np.isin(report["classes"], report["concern"])
    counts = confusion[concern][:, concern], confusion[~concern][:, concern], confusion[concern], confusion[~concern]
    return error_rates(*(int(each.sum()) for each in counts))


def promote(workspace: Base, reference: str) -> None:
    """Put a version in use, and have it score the datasets that its model has scored for the same target."""
    workspace.store.promote(reference)
    card = workspace.store.card(reference)
    for dataset in scores.datasets_scored_by(workspace.db, card["name"]) if workspace.has_store else ():
        before = resolver.runs(workspace, dataset)
        if any((run["model"], run["target"]) == (card["name"], card["target"]) for run in before):
            say(f"Bringing the scores of {dataset} up to date with {card['name']}@{card['version']}.")
            try:
                scoring.score(workspace, reference, dataset, changed=True)
            except InputError as error:
                say(str(error))


def delete(workspace: Base, reference: str) -> Deleted:
    """A model, one version of it, or someone's own scores under that name. The scores go too."""
    name, mark, _ = reference.partition("@")
    datasets = scores.datasets_scored_by(workspace.db, name) if workspace.has_store else []
    version = None
    if mark or not datasets or name in workspace.store.names() + workspace.store.starters():
        version = workspace.store.resolve(reference)[1] if mark else None
        with workspace.lock(f"score-{workspace.store.resolve(reference)[0]}"):
            workspace.store.delete(reference)
    dropped = 0
    for dataset in scores.datasets_scored_by(workspace.db, name) if workspace.has_store else ():
        dropped += scores.drop_model(workspace.db, dataset, name, version)
        resolver.runs(workspace, dataset)
        workspace.cache.clear(dataset)
    return {"deleted": reference, "score_runs": dropped}
