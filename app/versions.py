"""Saved models: their cards, and putting versions in use or deleting them together with their scores."""

from typing import Any

import numpy as np

from fauxward import resolver, scoring
from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.core.rates import Rate, error_rates
from fauxward.graphdb import scores


def describe(home: Base, reference: str) -> dict[str, Any]:
    card = home.store.card(reference)
    return card | {
        "versions": home.store.versions(card["name"]),
        "in_use": home.store.resolve(card["name"])[1],
        "errors": _errors_when_tested(card),
    }


def _errors_when_tested(card: dict[str, Any]) -> dict[str, Rate] | None:
    """On the evaluation's test rows, which chose neither the weights nor the threshold that they were judged by."""
    if not (report := card["evaluation"]):
        return None
    confusion = np.array(report["methods"][card["method"]]["confusion"])
    concern = np.isin(report["classes"], report["concern"])
    counts = confusion[concern][:, concern], confusion[~concern][:, concern], confusion[concern], confusion[~concern]
    return error_rates(*(int(each.sum()) for each in counts))


def promote(home: Base, reference: str) -> None:
    """Put a version in use, and have it score the datasets that its model has scored for the same target."""
    home.store.promote(reference)
    card = home.store.card(reference)
    for dataset in scores.datasets_scored_by(home.db, card["name"]) if home.has_store else ():
        before = resolver.runs(home, dataset)
        if any((run["model"], run["target"]) == (card["name"], card["target"]) for run in before):
            say(f"Bringing the scores of {dataset} up to date with {card['name']}@{card['version']}.")
            try:
                scoring.score(home, reference, dataset, changed=True)
            except InputError as error:
                say(str(error))


def delete(home: Base, reference: str) -> dict[str, Any]:
    """A model, one version of it, or someone's own scores under that name. The scores go too."""
    name, mark, _ = reference.partition("@")
    datasets = scores.datasets_scored_by(home.db, name) if home.has_store else []
    version = None
    if mark or not datasets or name in home.store.names():
        version = home.store.resolve(reference)[1] if mark else None
        with home.lock(f"score-{home.store.resolve(reference)[0]}"):
            home.store.delete(reference)
    dropped = 0
    for dataset in scores.datasets_scored_by(home.db, name) if home.has_store else ():
        dropped += scores.drop_model(home.db, dataset, name, version)
        resolver.runs(home, dataset)
        home.cache.clear(dataset)
    return {"deleted": reference, "score_runs": dropped}
