"""Erase a user, a post or a dataset from the graph and from everything derived from it that can be rebuilt."""

from pathlib import Path
from typing import Any

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.files import remove
from fauxward.graphdb import erasure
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
            _clear(home, dataset)  # first too, since a rerun cannot name a dataset that is gone
            erased = erasure.forget_dataset(home.db, dataset)
        _clear(home, dataset)
    cards = (
        home.store.card(f"{name}@{version}") for name in home.store.names() for version in home.store.versions(name)
    )
    with History(home) as history:
        history.forget(dataset, post, whole=whole)
        backups = [path for path in history.backups(dataset) if Path(path).exists()]
    return {
        "dataset": dataset,
        "erased": erased,
        "models": [f"{card['name']}@{card['version']}" for card in cards if card["dataset"] == dataset],
        "backups": backups,
    }


def _clear(home: Base, dataset: str) -> None:
    """Vectors are kept by text and not by author, so all of them go; so do copies that the workspace made."""
    home.cache.clear(dataset)
    for folder in (home.folder("cache") / "vectors", home.folder("tasks"), home.folder("uploads")):
        remove(folder)
    for file in home.folder("rejected").glob(f"{erasure.digest(dataset, '', '')[:8]}-*"):
        remove(file)
