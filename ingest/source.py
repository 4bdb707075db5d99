"""One plain file, as a format sees it: as text, as JSON, or as a table."""

from functools import cached_property

from fauxward.ingest.tables.reader import Table, open_table
from fauxward.ingest.textfile import TextFile


class Source(TextFile):
    @cached_property
    def table(self) -> Table | None:
        return open_table(self)
