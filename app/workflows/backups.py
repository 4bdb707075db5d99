"""A workspace in one zip file: the graph as pages of JSON, and the files beside it."""

import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import orjson

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.files import remove, replacing
from fauxward.core.progress import track
from fauxward.core.results.data import Backup
from fauxward.core.values import Json
from fauxward.graphdb import archive, library
from fauxward.jobs.history import FILE as HISTORY
from fauxward.jobs.history import History
from fauxward.privacy.pseudonyms import key_of
from fauxward.workflows import imaging, resolver
from fauxward.workflows.forgetting import forget_alerts

FORMAT = 2
FILES = {file.name: file.backup for file in schema.FILES if file.backup in ("copied", "offered")}


def _files(workspace: Base) -> list[str]:
    """Those that are copied as they are, without the hidden drafts of a save that was killed."""
    found = (path for name in FILES for path in (workspace.path / name, *(workspace.path / name).rglob("*")))
    names = (path.relative_to(workspace.path).as_posix() for path in found if path.is_file())
    return [name for name in names if "/." not in name]


def backup(workspace: Base, path: Path) -> Backup:
    key_of(workspace)
    with workspace.lock("graph"), replacing(path) as draft, tempfile.TemporaryDirectory() as scratch:
        workspace.db.refuse_half_restored()
        draft.touch(mode=0o600)
        about: Json = {"format": FORMAT, "graph_format": schema.FORMAT, "datasets": workspace.db.datasets()}
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            book.writestr("manifest.json", orjson.dumps(about | {"at": datetime.now(UTC)}))
            for number, page in enumerate(archive.dump(workspace.db, everything=workspace.local is not None)):
                book.writestr(f"graph/{number:08}.json", orjson.dumps(page))
            with workspace.store.lock:
                for name in _files(workspace):
                    book.write(workspace.path / name, f"files/{name}")
            with History(workspace) as history, closing(sqlite3.connect(Path(scratch, HISTORY))) as copy:
                history.db.backup(copy)
            book.write(Path(scratch, HISTORY), f"files/{HISTORY}")
    with History(workspace) as history:
        history.add_backup(path.resolve(), about["datasets"])
    return {
        "file": str(path),
        "bytes": path.stat().st_size,
        "datasets": about["datasets"],
        "models": workspace.store.names(),
    }


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Json]]:
    """The whole backup is checked before anything is replaced."""
    try:
        book = zipfile.ZipFile(path)
        about = orjson.loads(book.read("manifest.json"))
        newer = about["format"] > FORMAT or about["graph_format"] > schema.FORMAT
        if not newer and book.getinfo(f"files/{HISTORY}") and (damaged := book.testzip()):
            raise zipfile.BadZipFile(f"{damaged} is damaged")
    except (OSError, EOFError, KeyError, ValueError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole Fauxward backup: {error}") from error
    with book:
        if newer:
            raise InputError(f"{path} has a newer format than this version reads. Upgrade Fauxward.")
        yield book, about


def restore(workspace: Base, path: Path, *, overwrite: bool) -> Backup:
    with _opened(path) as (book, about), workspace.lock("graph"):
        everything = workspace.local is not None
        stored = (
            workspace.db.datasets()
            or workspace.store.names()
            or not library.is_empty(workspace.db)
            or (everything and not workspace.db.is_empty(but_for_tombstones=True))
        )
        if stored and not overwrite and workspace.db.interrupted_restore() is None:
            raise InputError(
                f"The workspace {workspace.path} already holds data. Restore into a new one, or give --overwrite."
            )
        replacing_all = bool(stored)

        def pages() -> Iterator[Json]:
            if replacing_all:
                remove(workspace.store.folder)
            for name in book.namelist():
                parts = PurePosixPath(name).parts[1:]
                if not name.startswith("files/") or parts[0] not in FILES or ".." in parts or "\\" in name:
                    continue
                if replacing_all or FILES[parts[0]] == "copied" or not (workspace.path / parts[0]).exists():
                    with replacing(workspace.path.joinpath(*parts)) as draft, book.open(name) as source:
                        draft.touch(mode=0o600)
                        with draft.open("wb") as target:
                            shutil.copyfileobj(source, target)
            with History(workspace) as history, tempfile.TemporaryDirectory() as scratch:
                history.restore(Path(book.extract(f"files/{HISTORY}", scratch)))
                history.add_backup(path.resolve(), about["datasets"])
            for name in track([name for name in book.namelist() if name.startswith("graph/")], "Restoring"):
                yield orjson.loads(book.read(name))

        erased = archive.restore(workspace.db, pages(), about["datasets"], about["graph_format"], everything=everything)
        remove(workspace.folder("cache"))
        imaging.sweep(workspace)
        for dataset in about["datasets"]:
            forget_alerts(workspace, dataset)
            resolver.runs(workspace, dataset)
    return {"file": str(path), "datasets": about["datasets"], "models": workspace.store.names(), "erased_again": erased}
