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
from typing import Any

import orjson

from fauxward import resolver
from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.files import remove, replacing
from fauxward.core.progress import track
from fauxward.forgetting import forget_alerts
from fauxward.graphdb import archive, schema
from fauxward.jobs.history import FILE as HISTORY
from fauxward.jobs.history import History
from fauxward.pseudonyms import key_of

FORMAT = 2
FILES = ("settings.toml", "jobs.toml", "queries.json", "pseudonym.key")


def backup(home: Base, path: Path) -> dict[str, Any]:
    key_of(home)
    with home.lock("graph"), replacing(path) as draft, tempfile.TemporaryDirectory() as scratch:
        home.db.refuse_half_restored()
        draft.touch(mode=0o600)
        about = {"format": FORMAT, "graph_format": schema.FORMAT, "datasets": home.db.datasets()}
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            book.writestr("manifest.json", orjson.dumps(about | {"at": datetime.now(UTC)}))
            for number, page in enumerate(archive.dump(home.db, everything=home.local is not None)):
                book.writestr(f"graph/{number:08}.json", orjson.dumps(page))
            with home.store.lock:
                models = [
                    file
                    for file in home.store.folder.rglob("*")
                    if "/." not in f"/{file.relative_to(home.path).as_posix()}"
                ]
                for file in [*(home.path / name for name in FILES), *models]:
                    if file.is_file():
                        book.write(file, f"files/{file.relative_to(home.path).as_posix()}")
            with History(home) as history, closing(sqlite3.connect(Path(scratch, HISTORY))) as copy:
                history.db.backup(copy)
            book.write(Path(scratch, HISTORY), f"files/{HISTORY}")
    with History(home) as history:
        history.add_backup(path.resolve(), about["datasets"])
    return {
        "file": str(path),
        "bytes": path.stat().st_size,
        "datasets": about["datasets"],
        "models": home.store.names(),
    }


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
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


def restore(home: Base, path: Path, *, overwrite: bool) -> dict[str, Any]:
    with _opened(path) as (book, about), home.lock("graph"):
        everything = home.local is not None
        stored = (
            home.db.datasets() or home.store.names() or (everything and not home.db.is_empty(but_for_tombstones=True))
        )
        if stored and not overwrite and home.db.interrupted_restore() is None:
            raise InputError(
                f"The workspace {home.path} already holds data. Restore into a new one, or give --overwrite."
            )
        replacing_all = bool(stored)

        def pages() -> Iterator[dict[str, Any]]:
            if replacing_all:
                remove(home.store.folder)
            for name in book.namelist():
                parts = PurePosixPath(name).parts[1:]
                wanted = name.startswith("files/") and parts[0] in (*FILES, "models") and ".." not in parts
                if (
                    wanted
                    and "\\" not in name
                    and (replacing_all or parts[0] not in FILES[:2] or not (home.path / parts[0]).exists())
                ):
                    with replacing(home.path.joinpath(*parts)) as draft, book.open(name) as source:
                        draft.touch(mode=0o600)
                        with draft.open("wb") as target:
                            shutil.copyfileobj(source, target)
            with History(home) as history, tempfile.TemporaryDirectory() as scratch:
                history.restore(Path(book.extract(f"files/{HISTORY}", scratch)))
                history.add_backup(path.resolve(), about["datasets"])
            for name in track([name for name in book.namelist() if name.startswith("graph/")], "Restoring"):
                yield orjson.loads(book.read(name))

        erased = archive.restore(home.db, pages(), about["datasets"], about["graph_format"], everything=everything)
        remove(home.folder("cache"))
        for dataset in about["datasets"]:
            forget_alerts(home, dataset)
            resolver.runs(home, dataset)
    return {"file": str(path), "datasets": about["datasets"], "models": home.store.names(), "erased_again": erased}
