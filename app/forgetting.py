"""Erase a user, a post or a dataset from the graph and from the copies that the workspace has made of it."""

from pathlib import Path
from typing import Any

import polars as pl

from fauxward import background, retention
from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.files import remove
from fauxward.graphdb import erasure, tombstones
from fauxward.graphdb.tombstones import Tombstones
from fauxward.jobs import alerts
from fauxward.jobs.history import History


def forget(home: Base, dataset: str, user: str | None, post: str | None, *, whole: bool) -> dict[str, Any]:
    if [user is not None, post is not None, whole].count(True) != 1:
        raise InputError("Name exactly one thing to forget: --user ID, --post ID, or --all for the whole dataset.")
    with home.lock("graph"):
        home.db.require(dataset)
        if user is not None:
            erased = erasure.forget_user(home.db, dataset, user)
        elif post is not None:
            erased = erasure.forget_post(home.db, dataset, post)
        else:
            _clear(home, dataset, whole=True)  # first too, since a rerun cannot name a dataset that is gone
            erased = erasure.forget_dataset(home.db, dataset)
        _clear(home, dataset, whole=whole)
    cards = (
        home.store.card(f"{name}@{version}") for name in home.store.names() for version in home.store.versions(name)
    )
    with History(home) as history:
        backups = [path for path in history.backups(dataset) if Path(path).exists()]
    return {
        "dataset": dataset,
        "erased": erased,
        "models": [f"{card['name']}@{card['version']}" for card in cards if card["dataset"] == dataset],
        "backups": backups,
    }


def _clear(home: Base, dataset: str, *, whole: bool) -> None:
    """Vectors are kept by text and not by author, so all of them go. Other datasets' tasks and uploads stay."""
    home.cache.clear(dataset)
    remove(home.folder("cache") / "vectors")
    for file in home.folder("rejected").glob(f"{retention.rejected_prefix(dataset)}*"):
        remove(file)
    background.remove_finished(home, dataset)
    retention.remove_abandoned_uploads(home)
    forget_alerts(home, dataset, whole=whole)


def forget_alerts(home: Base, dataset: str, *, whole: bool = False) -> None:
    """Take erased posts out of the alerts that wait, the list of those sent, and the files that alerts went to."""
    graves = Tombstones.of(home.db, dataset)

    def erased(ids: list[str]) -> set[str]:
        found = (graves.among(kind, pl.Series(ids, dtype=pl.String)) for kind in (tombstones.THREAD, tombstones.ITEM))
        return set(ids) if whole else {id for some in found for id in some}

    with History(home) as history:
        history.forget_alerts(dataset, erased(history.alerted_in(dataset)))
        for path in alerts.files(home, history):
            alerts.remove_lines(home, path, dataset, erased)
