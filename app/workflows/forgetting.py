"""Erase a user, a post or a dataset from the graph and from the copies that the workspace has made of it."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.files import remove
from fauxward.core.results.data import Forgotten
from fauxward.graphdb import erasure, tombstones
from fauxward.graphdb.tombstones import Tombstones
from fauxward.jobs import alerts
from fauxward.jobs.history import History
from fauxward.runtime import background, retention
from fauxward.workflows import imaging


def forget(workspace: Base, dataset: str, user: str | None, post: str | None, *, whole: bool) -> Forgotten:
    if [user is not None, post is not None, whole].count(True) != 1:
        raise InputError("Name exactly one thing to forget: --user ID, --post ID, or --all for the whole dataset.")
    with workspace.lock("graph"):
        workspace.db.require(dataset)
        if user is not None:
            erased = erasure.forget_user(workspace.db, dataset, user)
        elif post is not None:
            erased = erasure.forget_post(workspace.db, dataset, post)
        else:
            _clear(workspace, dataset, whole=True)  # first too, since a rerun cannot name a dataset that is gone
            erased = erasure.forget_dataset(workspace.db, dataset)
        _clear(workspace, dataset, whole=whole)
    cards = (
        workspace.store.card(f"{name}@{version}")
        for name in workspace.store.names()
        for version in workspace.store.versions(name)
    )
    with History(workspace) as history:
        backups = [path for path in history.backups(dataset) if Path(path).exists()]
    return {
        "dataset": dataset,
        "erased": erased,
        "models": [f"{card['name']}@{card['version']}" for card in cards if card["dataset"] == dataset],
        "backups": backups,
    }


def _clear(workspace: Base, dataset: str, *, whole: bool) -> None:
    """Each file as the schema says. Other datasets' caches, commands and uploads stay."""
    cleaners: dict[str, Callable[[], None]] = {
        "cache": lambda: workspace.cache.clear(dataset),
        "images": lambda: imaging.sweep(workspace),
        "cache/images": lambda: None,  # it is swept with the images
        "rejected": lambda: retention.remove_rejected(workspace, dataset),
        "tasks": lambda: background.remove_finished(workspace, dataset),
        "uploads": lambda: retention.remove_abandoned_uploads(workspace),
        "history.sqlite": lambda: forget_alerts(workspace, dataset, whole=whole),
    }
    for file in schema.FILES:
        if file.erasure == "emptied":
            remove(workspace.path / file.name)
        elif file.erasure == "cleaned":
            cleaners[file.name]()


def forget_alerts(workspace: Base, dataset: str, *, whole: bool = False) -> None:
    """Take erased posts and users out of the alerts that wait, the list of those sent, and the alerts' files."""
    graves = Tombstones.of(workspace.db, dataset)

    def erased(ids: list[str]) -> set[str]:
        kinds = tombstones.THREAD, tombstones.ITEM, tombstones.USER
        found = (graves.among(kind, pl.Series(ids, dtype=pl.String)) for kind in kinds)
        return set(ids) if whole else {id for some in found for id in some}

    with History(workspace) as history:
        history.forget_alerts(dataset, erased(history.alerted_in(dataset)))
        for path in alerts.files(workspace, history):
            alerts.remove_lines(workspace, path, dataset, erased)
