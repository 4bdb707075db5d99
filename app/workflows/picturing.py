"""Group the workspace's new images into pictures, and make people's changes to them. No run moves an image."""

import getpass
from collections.abc import Sequence

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.graphdb import library, pictures
from fauxward.workflows import imaging

c = pl.col
LOCK = "analysis-pictures"
AT_ONCE = 20_000  # images between writes, so that an interrupted run keeps its work


def update(workspace: Base) -> int:
    """Returns how many images were placed."""
    db = workspace.db
    with workspace.lock(LOCK):
        if not (new := pictures.unplaced(db)):
            return 0
        from fauxward.ml.images.pictures import group

        for start in range(0, len(new), AT_ONCE):
            earlier, some = pictures.placed(db).select("image", "picture"), new[start : start + AT_ONCE]
            rows = group(earlier, some, imaging.store_of(workspace), imaging.cache_of(workspace))
            first = library.reserve(db, "pictures", rows.filter(c.picture.is_null())["number"].n_unique())
            number = first - 1 + pl.when(c.picture.is_null()).then("number").rank("dense")
            pictures.place(db, rows.with_columns(c.picture.fill_null(pictures.PREFIX + number.cast(pl.String))))
    return len(new)


def resolve(workspace: Base, id: str) -> str:
    """A picture's id, also from that of one which was merged into it."""
    if not (found := workspace.has_store and pictures.heir(workspace.db, id)):
        raise InputError(f"There is no picture '{id}'. `fauxward pictures` lists them.")
    return found


def separate(workspace: Base, id: str, images: Sequence[str], by: str | None) -> str:
    """Returns the new picture."""
    with workspace.lock(LOCK):
        own = pictures.placed(workspace.db).filter(picture=resolve(workspace, id))
        moved = own.filter(c.image.is_in([imaging.one_of(own["image"], each, f"image of {id}") for each in images]))
        if moved.height in (0, own.height):
            raise InputError(f"Name some of the images of {id}, and leave at least one in it.")
        new = f"{pictures.PREFIX}{library.reserve(workspace.db, 'pictures', 1)}"
        pictures.place(workspace.db, moved.with_columns(picture=pl.lit(new)), by or getpass.getuser())
    return new


def merge(workspace: Base, id: str, others: Sequence[str], by: str | None) -> str:
    with workspace.lock(LOCK):
        id, *merged = dict.fromkeys(resolve(workspace, each) for each in (id, *others))
        if not merged:
            raise InputError(f"Name another picture to merge into {id}.")
        pictures.absorb(workspace.db, id, merged, by or getpass.getuser())
    return id


def ignore(workspace: Base, id: str, *, ignored: bool) -> str:
    with workspace.lock(LOCK):
        pictures.ignore(workspace.db, id := resolve(workspace, id), ignored=ignored)
    return id
