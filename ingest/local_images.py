"""Image files that a table names. They may lie in or below its own folder, on disk or in the same archive."""

import io
import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from fauxward.core.images import MOST_BYTES, BadImageError, ImageStore
from fauxward.core.progress import progress
from fauxward.ingest import files

OUTSIDE = "it is not in or below the table's folder"
MISSING = "there is no such file"
UNREADABLE = "the file cannot be read"


@dataclass(frozen=True)
class Location:
    """A file or folder on disk, or one in an archive."""

    path: str
    archive: Path | None = None  # the file on disk that holds it


class Outcome(NamedTuple):
    image: str | None = None
    problem: str | None = None


def folder_of(name: str, file: Path) -> Location:
    """The folder of something that `files.unpack` found in `file`."""
    return Location(posixpath.dirname(name), None if name == file.absolute().as_posix() else file)


def locate(folder: Location, address: str) -> Location | None:
    """Where the address leads from the folder, or None if that is outside it."""
    address = address.replace("\\", "/")
    start = posixpath.normpath(folder.path).rstrip("/") + "/"
    is_absolute = re.match(r"/|[a-zA-Z][a-zA-Z0-9+.-]*:/|(?i:file:|[a-z]:)", address)
    path = posixpath.normpath(address if is_absolute else start + address)
    if not path.startswith(start):  # before the disk is asked, since Windows would connect to a `//host/share`
        return None
    if folder.archive:
        return Location(_member_name(path), folder.archive)
    root = Path(folder.path).resolve()
    relative = path.removeprefix(start)
    spellings = [root / unicodedata.normalize(form, relative) for form in ("NFC", "NFD")]  # macOS writes the latter
    real = Path(os.path.realpath(next(filter(os.path.lexists, spellings), root / relative)))
    return Location(real.as_posix()) if real.is_relative_to(root) else None


def store_all(locations: Sequence[Location | None], store: ImageStore) -> pl.DataFrame:
    """The `image` or the `problem` of each location. A file is read once, however often it is named."""
    outcomes: dict[Location | None, Outcome] = {None: Outcome(problem=OUTSIDE)}
    by_archive: dict[Path | None, set[Location]] = defaultdict(set)
    for location in filter(None, locations):
        by_archive[location.archive].add(location)
    with progress("Reading images", sum(map(len, by_archive.values()))) as advance:
        for location in by_archive.pop(None, ()):
            if os.path.isfile(location.path):  # noqa: PTH113  (pathlib raises for a name that is too long)
                outcomes[location] = _stored(partial(io.FileIO, location.path), store)
            advance(1)
        for archive in filter(None, by_archive):
            for name, opener in files.unpack(archive, lambda _: None):
                if (location := Location(_member_name(name), archive)) in by_archive[archive]:
                    outcomes[location] = _stored(opener, store)
                    advance(1)
    rows = [outcomes.get(location, Outcome(problem=MISSING)) for location in locations]
    return pl.DataFrame(rows, dict.fromkeys(Outcome._fields, pl.String), orient="row")


def _member_name(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path))


def _stored(opener: files.Opener, store: ImageStore) -> Outcome:
    try:
        with opener() as stream:
            data = stream.read(MOST_BYTES + 1)
    except OSError:
        return Outcome(problem=UNREADABLE)
    try:
        return Outcome(image=store.put(data))
    except BadImageError as error:
        return Outcome(problem=str(error))
