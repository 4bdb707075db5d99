"""One plain file, seen as text or as JSON."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import orjson
import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.values import Json
from fauxward.ingest.files import Opener
from fauxward.ingest.options import MAX_DOCUMENT, MAX_RECORD, MB, Options

BLOCK = 16 * MB
HEAD = 256 * 1024
SAMPLE = 20


@dataclass
class Broken:
    """Stands in for a record that is not JSON."""

    reason: str
    text: str


@dataclass
class TextFile:
    name: str  # the path, continued into any archives
    open: Opener
    options: Options

    @cached_property
    def parts(self) -> list[str]:
        """The folders and the file name, the latter without the ending of its compression."""
        return ["", "", "", "", *re.sub(r"\.(gz|bz2|xz|zst)$", "", self.name).split("/")]

    @cached_property
    def magic(self) -> bytes:
        with self.open() as stream:
            return stream.read(4)

    @property
    def is_text(self) -> bool:
        return self.magic not in (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Parquet, XLSX or ODS, XLS

    def text(self, newline: str | None = None) -> IO[str]:
        encoding = "utf-8-sig" if self.options.encoding.lower() in ("utf-8", "utf8") else self.options.encoding
        return io.TextIOWrapper(self.open(), encoding, newline=newline)

    @cached_property
    def head(self) -> str:
        """The first whole lines."""
        return next(self.blocks(HEAD, MAX_DOCUMENT), "") if self.is_text else ""

    def blocks(self, size: int = BLOCK, longest: int = MAX_RECORD) -> Iterator[str]:
        """The text in pieces that end with a line. Only a line that starts the file as JSON may be `longest`.

        Lines end as the first does. Where that is with a line feed, a lone carriage return is a stray in a cell.
        """
        with self.text("") as stream:
            ends_with_return = re.match(r"[^\r\n]*\r(?!\r*\n)", stream.read(HEAD // 32))
        with self.text(None if ends_with_return else "\n") as stream:
            while block := stream.read(size):
                limit = longest if block.lstrip()[:1] in ("[", "{") and "\n" not in block else MAX_RECORD
                rest = stream.readline(limit)
                if len(rest) == limit:
                    raise InputError(f"{self.name} has a line of more than {limit // MB} MB, which is the limit.")
                block += rest
                if "\r" in block:
                    block = block.replace("\r\n", "\n").replace("\r\n", "\n").replace("\r", " ")
                yield block

    @cached_property
    def is_json(self) -> bool:
        return bool(re.match(r"\s*[\[{]", self.head)) or self.is_json_lines

    @cached_property
    def is_json_lines(self) -> bool:
        lines = [line for line in self.head.split("\n", SAMPLE)[:SAMPLE] if line.strip()]
        if (len(lines) == 1 and len(self.head) <= HEAD) or not lines or lines[0].strip() in ("[", "{"):
            return False
        if len(lines) == 1:  # a line longer than the head: is there anything after it?
            with self.text() as stream:
                stream.readline(MAX_DOCUMENT)
                return bool(stream.read(HEAD).strip())
        return any(line[0] in "[{" and isinstance(_parse(line), dict | list) for line in lines)

    @cached_property
    def document(self) -> Any:
        """The whole file as one JSON value."""
        with self.text() as stream:
            text = stream.read(MAX_DOCUMENT + 1 if len(self.head) >= HEAD else HEAD)
        if len(text) > MAX_DOCUMENT:
            raise InputError(
                f"{self.name} is one JSON document of over {MAX_DOCUMENT // MB} MB. Save it as JSON Lines."
            )
        return _parse(text)

    @cached_property
    def sample(self) -> list[Json]:
        """The first few JSON objects."""
        if not self.is_json:
            return []
        if self.is_json_lines:
            values = [_parse(line) for line in self.head.split("\n", SAMPLE)[:SAMPLE]]
        else:
            values = [self.document]
        return [each for value in values for each in _elements(value)[:SAMPLE] if isinstance(each, dict)]

    def records(self, keep: Callable[[pl.Series], pl.Series] | None = None) -> Iterator[tuple[int, Any]]:
        """Each JSON line, or each element of a list, with its number. `keep` picks the lines worth parsing."""
        if not self.is_json_lines:
            yield from enumerate(_elements(self.document), 1)
            return
        first = 1
        for block in self.blocks():
            if keep:
                lines = pl.Series([block.removesuffix("\n")]).str.split("\n").explode()
                kept = keep(lines).arg_true()
                numbered, count = zip((kept + first).to_list(), lines.gather(kept).to_list(), strict=True), len(lines)
            else:
                texts = block.removesuffix("\n").split("\n")
                numbered, count = zip(range(first, first + len(texts)), texts, strict=True), len(texts)
            for number, line in numbered:
                if line and not line.isspace():
                    for each in _elements(_parse(line)):
                        yield number, each
            first += count


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        return Broken(f"not valid JSON: {error}", text)


def _elements(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
