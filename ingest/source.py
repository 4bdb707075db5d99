"""One plain file, as a format sees it: as text, as JSON, or as a table."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from fauxward.ingest import files
from fauxward.ingest.options import Options
from fauxward.ingest.tables.reader import Table, open_table
from fauxward.ingest.textfile import TextFile

TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".ndjson")  # never passed over in silence


class Source(TextFile):
    @property
    def suffix(self) -> str:
        return Path(self.parts[-1]).suffix.lower()

    @cached_property
    def table(self) -> Table | None:
        return open_table(self)


def sources(path: Path, options: Options) -> Iterator[tuple[Source, Path]]:
    """Each plain file at or under the path, with the file on disk that is it or holds it."""
    for file in files.members(path):
        with files.reading(str(file)):
            for name, opener in files.unpack(file, lambda _: None):
                yield Source(name, opener, options), file
