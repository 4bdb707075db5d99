"""What a user can say about a load, and the limits past which input is refused."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from fauxward.core.errors import InputError, unknown

MB = 2**20
MAX_RECORD = 64 * MB  # a line of JSON or a row of a table
MAX_DOCUMENT = 1024 * MB  # a JSON document or a workbook, which is read whole
MAX_ARCHIVE_DEPTH = 3
MAX_EXPANSION = 200  # times the packed size, once past FREE_EXPANSION
FREE_EXPANSION = 512 * MB
MAX_ID = 4000  # bytes; Neo4j indexes about 8,000, the dataset's name included
MAX_PAGE = 64 * MB  # a saved web page
MAX_CLAIM = 10_000  # characters of a fact-check's claim
MAX_NESTING = 1024  # of JSON and XML


@dataclass(frozen=True)
class Options:
    format: str | None = None
    map: Mapping[str, str] = field(default_factory=dict)  # our column name to the file's; "" if it has none
    target: str = "label"
    concern: Sequence[str] = ()
    undirected: bool = False
    reverse: bool = False
    weights: bool = True
    encoding: str = "utf-8"
    date_order: str | None = None
    timezone: str = "UTC"
    decimal: str | None = None
    sheet: str | None = None
    community: Sequence[str] = ()
    thread: Sequence[str] = ()
    since: str | None = None
    until: str | None = None

    def reading(self) -> str:
        """The options that decide what a row is taken to say, as against which rows are taken."""
        values = self.format, sorted(self.map.items()), self.encoding.lower(), self.date_order, self.timezone
        return repr((*values, self.decimal, self.sheet))

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise unknown("date order", str(self.date_order), ("dmy", "mdy"))
        if self.decimal not in (None, "comma", "point"):
            raise unknown("decimal mark", str(self.decimal), ("comma", "point"))
        try:
            codecs.lookup(self.encoding)
            ZoneInfo(self.timezone)
        except (LookupError, ValueError) as error:
            raise InputError(f"Check --encoding and --timezone: {error}") from error
