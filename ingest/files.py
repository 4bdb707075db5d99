"""Walk files, folders and archives. A member's name is never used as a path, so nothing is written outside scratch."""

import bz2
import gzip
import hashlib
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

from fauxward.core.errors import InputError
from fauxward.ingest.options import FREE_EXPANSION, MAX_ARCHIVE_DEPTH, MAX_EXPANSION, MB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Opener: TypeAlias = Callable[[], IO[bytes]]
UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 9)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
}
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError, tarfile.TarError, zipfile.BadZipFile)
CLUTTER = re.compile(r"(^|/)(\.[^./][^/]*|__MACOSX|~\$[^/]*|Thumbs\.db|(README|LICEN[CS]E)[^/]*)(/|$)", re.IGNORECASE)
WORKBOOKS = {"xl/workbook.xml", "META-INF/manifest.xml"}  # what marks a zip file as XLSX or ODS
SMALL = 4 * MB  # read into memory at once
IMAGE_ENDING = r"\.(?:jpe?g|jpe|jfif|png|gif|webp|avif|hei[cf]|bmp|tiff?|svg)(?:[_:-](?:large|orig|medium|small))?"


def is_image(name: str) -> bool:
    """Whether a file is named as an image, though perhaps of a kind that cannot be read."""
    return bool(re.search(rf"{IMAGE_ENDING}$", name, re.IGNORECASE))


def members(path: Path) -> list[Path]:
    """The file itself, or the files under a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    start = len(path.as_posix())
    return [f for f in sorted(path.rglob("*"), key=str) if not CLUTTER.search(f.as_posix()[start:]) and f.is_file()]


def fingerprint(path: Path) -> str:
    """A file's SHA-256; for a folder, that of its files' hashes in order."""
    digests = []
    for file in members(path):
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return hashlib.sha256("".join(digests).encode()).hexdigest() if path.is_dir() else digests[0]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn a library's complaint about a file into ours."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not text in the expected encoding ({error}). "
            "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error
    except DAMAGE as error:
        raise InputError(f"{name} cannot be read, and may be damaged or cut short: {error}") from error


def unpack(file: Path, advance: Callable[[float], None]) -> Iterator[tuple[str, Opener]]:
    """Each plain file in `file`, by name. An opener works until the next one is asked for."""
    size = file.stat().st_size
    budget = _Budget(str(file), size)
    in_memory = size <= SMALL and not is_image(file.name)  # an image is seldom opened here
    furthest = 0
    if in_memory:
        opener: Opener = partial(io.BytesIO, file.read_bytes())
    else:

        def opener() -> IO[bytes]:
            def moved(position: int) -> None:
                nonlocal furthest
                advance(max(0, position - furthest))
                furthest = max(furthest, position)

            return _watched(file.open("rb"), moved)

    yield from _unpack(file.absolute().as_posix(), opener, budget, 0)
    advance(size - furthest)


class _Budget:
    def __init__(self, name: str, packed: int) -> None:
        self.name, self.limit, self.spent = name, max(FREE_EXPANSION, packed * MAX_EXPANSION), 0

    def check(self, size: int) -> None:
        if size > self.limit:
            raise InputError(f"{self.name} expands to over {MAX_EXPANSION} times its size. Unpack it yourself first.")

    def spend(self, size: int) -> None:
        self.spent += size
        self.check(self.spent)


def _watched(stream: IO[bytes], moved: Callable[[int], None], *also_close: IO[bytes]) -> IO[bytes]:
    """The stream, telling `moved` its position after each read."""

    class Watched(io.RawIOBase):
        def readable(self) -> bool:
            return True

        def seekable(self) -> bool:
            return True

        def seek(self, offset: int, whence: int = 0) -> int:
            return stream.seek(offset, whence)

        def readinto(self, buffer: Any) -> int:
            count: int = stream.readinto(buffer)  # type: ignore[attr-defined]
            moved(stream.tell())
            return count

        def close(self) -> None:
            for each in (stream, *also_close):
                each.close()

    return io.BufferedReader(Watched(), MB // 4)


def _unpack(name: str, opener: Opener, budget: _Budget, depth: int) -> Iterator[tuple[str, Opener]]:
    if is_image(name):
        yield name, opener
        return
    with opener() as stream:
        head = stream.read(512)
    if unpacker := next((UNPACKERS[magic] for magic in UNPACKERS if head.startswith(magic)), None):
        packed = opener

        def opener() -> IO[bytes]:
            raw = packed()
            return _watched(unpacker(raw), budget.check, raw)

        with opener() as stream:
            head = stream.read(512)
    is_zip = head.startswith(b"PK\x03\x04")
    if not is_zip and head[257:262] != b"ustar":
        yield name, opener
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise InputError(f"{name} is an archive nested more than {MAX_ARCHIVE_DEPTH} deep. Unpack it yourself first.")
    with opener() as stream:
        if is_zip and WORKBOOKS & set((book := zipfile.ZipFile(stream)).namelist()):
            budget.spend(sum(info.file_size for info in book.infolist()))
            yield name, opener
            return
        stream.seek(0)
        for member, size, content in (_zip_members if is_zip else _tar_members)(stream, name):
            budget.spend(size + 512)
            if not CLUTTER.search(member):
                with _kept(content, size) as inner:
                    yield from _unpack(f"{name}/{member.removeprefix('./')}", inner, budget, depth + 1)


def _zip_members(stream: IO[bytes], name: str) -> Iterator[tuple[str, int, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                try:
                    content = archive.open(info)
                except RuntimeError as error:  # a password, or a rare kind of compression
                    raise InputError(f"{name} cannot be opened: {error}. Unpack it yourself first.") from error
                yield info.filename.replace("\\", "/"), info.file_size, content


def _tar_members(stream: IO[bytes], name: str) -> Iterator[tuple[str, int, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for info in archive:
            if info.isfile() and (content := archive.extractfile(info)):
                yield info.name, info.size, content


@contextmanager
def _kept(content: IO[bytes], size: int) -> Iterator[Opener]:
    """Make an archive's member readable more than once."""
    if size <= SMALL:
        yield partial(io.BytesIO, content.read())
        return
    with tempfile.TemporaryDirectory(prefix="fauxward-") as scratch:
        path = Path(scratch, "member")
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy, MB)
        yield lambda: path.open("rb")
