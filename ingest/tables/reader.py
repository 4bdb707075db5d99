"""Any table (delimited text, workbook, Parquet, flat JSON) as a header and batches of text cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from types import NoneType
from typing import Any, TypeAlias

import polars as pl

from fauxward.core.errors import InputError, unknown
from fauxward.ingest.options import MAX_RECORD
from fauxward.ingest.tables import columns
from fauxward.ingest.textfile import BLOCK, HEAD, Broken, TextFile

LINE, FILE = "#line", "#file"  # no header can tidy to these
BATCH, SAMPLE = 100_000, 200
FOOTER = re.compile(r"```|(grand )?totals?:?", re.IGNORECASE)  # starts a last row that is no record
TITLE_ROWS = 30
SEPARATORS = ",;\t| "
PLAIN: dict[type, type[pl.DataType]] = {str: pl.String, int: pl.Int64}
Reject: TypeAlias = Callable[[int, str, Any], None]  # line, reason, record
csv.field_size_limit(MAX_RECORD)


@dataclass
class Table:
    header: list[str]
    read: Callable[[Reject, int], Iterator[pl.DataFrame]]  # with about so many rows at a time
    headed: bool = True  # false if no row looked like a header; `header` is then made from the first row
    titles: Sequence[str] = ()  # the header as it was written

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The first few rows."""
        return next(self.batches(size=SAMPLE), pl.DataFrame(schema=[*self.header, LINE]).cast(pl.String)).head(SAMPLE)

    def batches(self, reject: Reject = lambda *_: None, size: int = BATCH) -> Iterator[pl.DataFrame]:
        """The rows that are not empty, under `header`, with their number in LINE."""
        for batch in self.read(reject, size):
            cells = [name for name in batch.columns if name not in (LINE, FILE)]
            if batch[cells[0]].null_count() or batch[cells[0]].str.starts_with(" ").any():
                batch = batch.filter(pl.any_horizontal(pl.col(cells).str.contains(r"\S")))
            if self.titles and batch[cells[0]].str.ends_with(self.titles[0]).any():  # files joined end to end
                same = (
                    pl.col(name).str.strip_chars('\ufeff" ') == title
                    for name, title in zip(cells, self.titles, strict=False)
                    if title
                )
                batch = batch.filter(~pl.all_horizontal(same).fill_null(False))
            if batch.height and _is_footer(batch.select(cells).row(-1)):
                batch = batch.head(-1)
            if batch.height:
                yield batch

    def whole(self, fields: Mapping[str, str], reject: Reject) -> pl.DataFrame:
        """All rows, with LINE and the column of each field."""
        empty = pl.DataFrame(schema={LINE: pl.UInt32, **dict.fromkeys(fields, pl.String)})
        return pl.concat([empty, *(batch.select(LINE, **fields) for batch in self.batches(reject))])


def _is_footer(row: Sequence[str | None]) -> bool:
    """An account may be called total, so beside a sum the word needs its capital."""
    first, second = (*row, None)[:2]
    is_sum = bool(second and str(first).startswith(("T", "G")) and re.fullmatch(r"[\d., ]+", second))
    return bool(FOOTER.fullmatch(str(first))) and (not second or is_sum)


def open_table(source: TextFile) -> Table | None:
    if source.magic == b"PAR1":
        return _parquet(source)
    if not source.is_text:
        return _workbook(source)
    if source.is_json:
        return _objects(source) if source.sample else None
    return delimited(source) if source.head.strip() else None


def _names(cells: Iterable[Any]) -> list[str]:
    """Tidy, distinct names. A column without one gets `_<position>`."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells):
        name = columns.tidy(str(cell or ""))
        names[f"{name}_{position}" if not name or name in names else name] = None
    return list(names)


def _header_row(rows: Sequence[Sequence[Any]], source: TextFile) -> tuple[int, int]:
    """How many columns we know in the row that looks most like a header, and which row that is."""
    scores = [columns.known(_names(row), source.options.map) for row in rows]
    widths = [sum(bool(cell) for cell in row) for row in rows]
    # A title or a note may hold a known word too, but it is narrower than the table below it.
    scores = [n if n > 1 or width >= max(widths) else 0 for n, width in zip(scores, widths, strict=True)]
    best = max(scores, default=0)
    return best, scores.index(best) if best else 0


def delimited(source: TextFile, header: Sequence[str] | None = None) -> Table:
    """With `header`, the columns go by position, and the table starts at the first row that starts with a number."""
    lines = source.head.split("\n", TITLE_ROWS)[:TITLE_ROWS]
    content = [number for number, line in enumerate(lines) if line.strip() and line[0] not in "#%"] or [0]

    def cells(separator: str) -> list[list[str]]:
        return [
            next(csv.reader([line.lstrip("#% ")], delimiter=separator, skipinitialspace=True), []) for line in lines
        ]

    def merit(separator: str) -> tuple[int, int]:
        rows = cells(separator)
        if separator == " " and any(
            other in lines[at] for other in SEPARATORS[:-1] for at in (content[0], content[-1])
        ):
            return 0, 0
        return 0 if header else _header_row(rows, source)[0], len(rows[content[len(content) // 2]])

    separator = max(SEPARATORS, key=merit)
    score, row = _header_row(cells(separator), source)
    if score and not header and (lines[row][0] not in "#%" or len(cells(separator)[row]) == merit(separator)[1]):
        titles = [cell.strip() for cell in cells(separator)[row]]
        names, skip = _names(titles), row + 1
    else:
        rows = cells(separator)
        numbered = (number for number in content if rows[number] and rows[number][0].strip()[:1].isdigit())
        skip = next(numbered, content[0] + 1) if header else content[0]
        names, score, titles = list(header or _names(rows[content[0]])), 0, []
    # A writer that leaves out a row's last empty cells never ends a line with a separator.
    ragged = bool(header) or f"{separator}\n" not in source.head.split("\n", skip)[-1]
    read = partial(_delimited_rows, source, Layout(names, separator, ragged, bool(header)), skip)
    return Table(names, read, bool(score or header), titles)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    separator: str
    ragged: bool  # whether rows may lack their last cells
    by_position: bool

    def is_fragment(self, row: list[str]) -> bool:
        """Whether a row with too few cells is a piece of one that a line break cut in two."""
        first = row[0].strip() if row else ""
        if self.by_position or not "".join(row).strip() or first.startswith(("#", "%")) or FOOTER.fullmatch(first):
            return False
        return not self.ragged or " " in first or 2 * len(row) < len(self.names)


def _delimited_rows(source: TextFile, layout: Layout, skip: int, reject: Reject, size: int) -> Iterator[pl.DataFrame]:
    """Polars reads bare text, as large edge lists are. From the first quote or padding on, the csv module takes over,
    because it can say which row is malformed and carry on."""
    names, separator = layout.names, layout.separator
    in_bulk = size == BATCH and '"' not in source.head  # the csv module is quicker on small pieces
    blocks, line = source.blocks(BLOCK if in_bulk else HEAD), skip + 1
    head = "".join(next(blocks, "").split("\n", skip)[skip:])
    for block in chain([head], blocks):
        if '"' in block or f"{separator} " in block or (separator == " " and "\n " in block):
            rest = chain.from_iterable(io.StringIO(each) for each in chain([block], blocks))
            yield from _quoted_rows(source, rest, layout, line, reject, size)
            return
        if block.strip():
            try:
                rows = pl.read_csv(
                    block.encode(), has_header=False, separator=separator, schema=dict.fromkeys(names, pl.String)
                )
                padded = rows[:, -1].has_nulls() and block.count(separator) != rows.height * (len(names) - 1)
            except pl.exceptions.PolarsError:  # a row that is too long
                padded = None
            if padded is None or (padded and not layout.by_position):
                yield from _quoted_rows(source, io.StringIO(block), layout, line, reject, size)
            else:
                yield rows.with_row_index(LINE, line)
        line += block.count("\n")


def _quoted_rows(
    source: TextFile, lines: Iterable[str], layout: Layout, first: int, reject: Reject, size: int
) -> Iterator[pl.DataFrame]:
    names, separator, width = layout.names, layout.separator, len(layout.names)
    taken: list[str] = []  # the lines of the row in hand

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    def as_written() -> list[list[str]]:
        return [each.rstrip("\n").split(separator) for each in taken]

    def quotes_are_text() -> bool:
        """Tab-separated files are mostly written without quoting, so a quote cannot join lines that are whole rows."""
        return separator == "\t" and all(len(row) == width for row in as_written())

    def rows() -> Iterator[tuple[Any, ...]]:
        reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
        while True:
            start = first + reader.line_num
            taken.clear()
            try:
                found = [next(reader)]
                if len(taken) > 1 and quotes_are_text():
                    found = as_written()
            except StopIteration:
                return
            except csv.Error as error:
                if "limit" in str(error) or (len(taken) > 1 and not quotes_are_text()):
                    raise InputError(
                        f"{source.name}, line {start}: a quote opens here and is not closed properly ({error})."
                    ) from error
                if "end of data" in str(error) and not (quotes_are_text() and taken[-1].endswith("\n")):
                    reject(start, "the file ends inside a quoted cell", "".join(taken))
                    continue
                found = as_written()
            for line, row in enumerate(found, start):
                if len(row) == width:
                    yield *row, line  # the garbage collector soon stops looking at a tuple, but never at a list
                elif any(cell.strip() for cell in row[width:]) or (len(row) < width and layout.is_fragment(row)):
                    reject(line, f"{len(row)} fields where the header has {width}", row)
                else:
                    yield *(row + [""] * width)[:width], line

    stream = rows()
    while batch := list(islice(stream, min(size, 1 + 20 * BATCH // width))):
        frame = pl.DataFrame(batch, dict.fromkeys(names, pl.String) | {LINE: pl.UInt32}, orient="row")
        yield frame.with_columns(pl.when(pl.col(names) != "").then(pl.col(names)))


def _parquet(source: TextFile) -> Table:
    from pyarrow import ArrowException, parquet

    def read(_: Reject, size: int) -> Iterator[pl.DataFrame]:
        with source.open() as stream:
            line = 1
            for batch in parquet.ParquetFile(stream).iter_batches(size):
                frame = pl.DataFrame(batch)
                yield pl.DataFrame(dict(zip(names, map(as_text, frame), strict=True))).with_row_index(LINE, line)
                line += frame.height

    try:
        with source.open() as stream:
            names = _names(parquet.read_schema(stream).names)
    except ArrowException as error:
        raise InputError(f"{source.name} cannot be read as Parquet: {error}") from error
    return Table(names, read)


def as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List) and not column.dtype.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join(" ")
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        return pl.Series(dtype=pl.String).clear(len(column))
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String, strict=False)


def _workbook(source: TextFile) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        if (wanted := source.options.sheet) and wanted not in book.sheet_names:
            raise unknown("sheet", wanted, book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in ([wanted] if wanted else book.sheet_names)
        }
    except CalamineError as error:
        raise InputError(f"{source.name} cannot be read as a workbook: {error}") from error
    headers = {name: _header_row(rows[:TITLE_ROWS], source) for name, rows in sheets.items()}
    if len(tables := [name for name, (score, _) in headers.items() if score > 1]) > 1:
        raise InputError(f"{source.name} has tables on the sheets {', '.join(tables)}. Choose one with --sheet.")
    name = max(headers, key=lambda name: headers[name][0])
    start, rows = headers[name][1], sheets[name] or [[""]]
    names = _names(rows[start])

    def text(cell: Any) -> str | None:
        if isinstance(cell, float):  # past 15 digits a spreadsheet has lost the end of a number
            return (
                str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else f"{cell:e}" if cell >= 1e15 else str(cell)
            )
        return str(cell) or None

    def read(_: Reject, size: int) -> Iterator[pl.DataFrame]:
        cells = [[text(cell) for cell in row] for row in rows[start + 1 :]]
        yield pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row").with_row_index(LINE, start + 2)

    return Table(names, read, titles=[str(cell).strip() for cell in rows[start]])


def cells_of(values: list[Any]) -> pl.Series:
    """JSON values as a column of cells. Polars converts a column of one plain type far more quickly than we can."""
    kinds = set(map(type, values)) - {NoneType}
    if len(kinds) == 1 and (kind := PLAIN.get(*kinds)):
        with suppress(TypeError, OverflowError):  # a number of over 64 bits
            return pl.Series(values, dtype=kind).cast(pl.String)
    return pl.Series(
        [value if value is None or type(value) is str else _cell(value) for value in values], dtype=pl.String
    )


def _cell(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _objects(source: TextFile) -> Table:
    def read(reject: Reject, size: int) -> Iterator[pl.DataFrame]:
        records = source.records()
        while batch := list(islice(records, size)):
            for line, record in batch:
                if isinstance(record, Broken):
                    reject(line, record.reason, record.text)
                elif not isinstance(record, dict):
                    reject(line, "not a JSON object", record)
            objects = [record for _, record in batch if isinstance(record, dict)]
            cells = {name: pl.repeat(None, len(objects), dtype=pl.String, eager=True) for name in names}
            for key in dict.fromkeys(chain.from_iterable(objects)):
                values = cells_of([record.get(key) for record in objects])
                name = columns.tidy(key) or "_"
                cells[name] = cells[name].fill_null(values) if name in cells else values
            lines = pl.Series([line for line, record in batch if isinstance(record, dict)], dtype=pl.UInt32)
            yield pl.DataFrame({**cells, LINE: lines})

    # An object may leave out what is null, so a field can first appear far into the file.
    keys = dict.fromkeys(key for _, each in islice(source.records(), BATCH) if isinstance(each, dict) for key in each)
    names = list(dict.fromkeys(columns.tidy(key) or "_" for key in keys)) or ["_"]
    return Table(names, read)
