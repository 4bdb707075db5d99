"""Read everything that a load names into one set of tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from fauxward.core.classes import usual_concern
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.images import ImageStore
from fauxward.core.progress import progress
from fauxward.core.results.data import Columns
from fauxward.core.tables import PROFILE, Records
from fauxward.core.trees import in_threads
from fauxward.ingest import files
from fauxward.ingest.format import Format
from fauxward.ingest.formats import FORMATS, PLAIN
from fauxward.ingest.local_images import Location, folder_of, locate, store_all
from fauxward.ingest.options import Options
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import TABLES, Source
from fauxward.ingest.tables import addresses, cells, columns
from fauxward.ingest.tables.reader import LINE
from fauxward.ingest.textfile import Broken

c = pl.col
FLAGS = {"true": True, "false": False, "yes": True, "no": False}
MAYBE_DATA = (".json", ".txt", ".xml", ".graphml", ".gexf", ".edges", ".edgelist", ".tab", ".dat", "")


def read(
    paths: Sequence[Path],
    sink: Sink,
    stored_among: Callable[[str, pl.Series], pl.Series] | None = None,
    *,
    images: ImageStore | None = None,
) -> tuple[Records, dict[str, int]]:
    """The records, and how many files of each format they came from.

    `stored_among` says which of some ids the dataset already has as a `post` or as a `user`.
    With `images`, the files that the records' `media` name are put into that store.
    """
    options, sink.stored_among = sink.options, stored_among or sink.stored_among
    formats = {each.name: each for each in FORMATS}
    forced = choose("format", options.format, formats) if options.format else None
    for field in options.map.keys() - columns.FIELDS.keys():
        raise unknown("field to map", field, columns.FIELDS)
    passed: list[str] = []
    folders: list[Location] = []  # of each of the sink's files
    listed = [(file, not path.is_dir(), number) for number, path in enumerate(paths) for file in files.members(path)]
    with progress("Reading files", sum(file.stat().st_size for file, _, _ in listed)) as advance:
        for file, named, number in listed:
            with files.reading(str(file)):
                for name, opener in files.unpack(file, advance):
                    source = Source(name, opener, options)
                    with files.reading(name):
                        if chosen := _recognise(source, forced, named and name == file.absolute().as_posix()):
                            sink.files.append(name)
                            sink.inputs.append(number)
                            sink.formats.append(chosen.name)
                            sink.line = 1
                            folders.append(folder_of(name, file))
                            chosen.read(source, sink)
                        elif not files.is_image(name):
                            passed.append(name)
    if not sink.files:
        raise InputError(f"No file in a known format is in {', '.join(map(str, paths))}. Known: {', '.join(formats)}.")
    for field in {field for field, column in options.map.items() if column} - sink.mapped:
        raise InputError(f"No table has the column '{options.map[field]}' that --map names for {field}.")
    if passed:
        sink.note(f"Passed over {len(passed):,} files in no known format, such as {passed[0]}.")
    records = sink.records()
    if not records.comment_tables:  # or a comment's id may yet be that of a post, and the caller filters later
        records = in_wanted_threads(records, sink)
    if images:
        records = replace(records, media=_local_media(records.items, folders, images))
    return replace(records, users=_attributes(records.users, options.decimal)), dict(Counter(sink.formats))


def _local_media(items: pl.DataFrame, folders: Sequence[Location], store: ImageStore) -> pl.DataFrame:
    named = items.select("id", "file", address="media").drop_nulls("address").explode("address")
    named = named.filter(~c.address.str.contains(addresses.WEB)).unique(
        ["id", "address"], keep="last", maintain_order=True
    )
    distinct = named.select("file", "address").unique()
    outcomes = store_all([locate(folders[file], address) for file, address in distinct.iter_rows()], store)
    return named.join(distinct.hstack(outcomes), on=["file", "address"], maintain_order="left").drop("file")


def peek(path: Path, options: Options) -> Columns:
    """`plain` says that it is a table in no collector's format, whose columns --map can name."""
    with files.reading(str(path)):
        for name, opener in files.unpack(path, lambda _: None) if path.is_file() else ():
            source = Source(name, opener, options)
            if name == path.absolute().as_posix() and (table := source.table):
                fields = max((columns.find(table.header, usual, options.map) for usual in columns.KINDS), key=len)
                rows = table.sample.drop(LINE).head(5).to_dicts()
                special = any(each.matches(source) for each in FORMATS if each not in PLAIN)
                return {"plain": not special, "columns": table.header, "fields": fields, "rows": rows}
            break
    return {"plain": False, "columns": [], "fields": {}, "rows": []}


def _recognise(source: Source, forced: Format | None, named: bool) -> Format | None:
    """A file in a folder or archive may be passed over, unless it is plainly a table."""
    for each in [forced] if forced else FORMATS:
        if each.by_path and each.matches(source):
            return each
    suffix = source.suffix
    if not named and (suffix not in TABLES + MAYBE_DATA or (forced and forced.by_path)):
        return None
    if forced and not forced.by_path and (named or suffix in TABLES):
        return forced
    try:
        if not named and not suffix and not source.is_json:
            return None
        if chosen := next((each for each in ([forced] if forced else FORMATS) if each.matches(source)), None):
            return chosen
    except (UnicodeError, InputError):
        if named or suffix in (*TABLES, ".json"):
            raise
    if not named and (suffix not in TABLES or (source.is_text and not source.head.strip())):
        return None
    if not named and _lists_images(source):
        return None
    if source.is_text and not source.head.strip():
        raise InputError(f"{source.name} is empty.")
    if source.is_json and not source.is_json_lines and isinstance(source.document, Broken):
        raise InputError(f"{source.name} is {source.document.reason}.")
    seen = ", ".join(table.header[:20])[:300] if (table := source.table) else "none"
    raise InputError(
        f"{source.name} is in no known format{f' of the kind {forced.name}' if forced else ''}. Its columns: {seen}. "
        "If it is a table, name its columns, as in --map id=COLUMN --map parent_id=COLUMN --map text=COLUMN "
        "(or --map id= if it has no ids); or name its format with --format."
    )


def _lists_images(source: Source) -> bool:
    """Whether it is a table of image files, as often lies beside them."""
    if not (table := source.table) or not (
        column := columns.find(table.header, columns.KNOWN_IMAGES, {}).get("address")
    ):
        return False
    return column == table.header[0] and any(map(files.is_image, table.sample[column].drop_nulls()))


def in_wanted_threads(records: Records, sink: Sink) -> Records:
    """Apply --thread, which may have to follow parents, and drop the shares of posts that a filter left out."""
    items, options = records.items, sink.options
    if options.thread:
        wanted = [prefix + thread for thread in options.thread for prefix in ("", "t3_")]
        items = items.filter(in_threads(items, pl.Series([wanted])))
    if options.thread or options.community:
        narrower = records.narrowed(items["id"])
        sink.skipped += Counter({"in another thread": records.count() - narrower.count()})
        return narrower
    if sink.skipped:
        present = pl.concat([items["author"], records.shares["user"]]).implode()
        return replace(records, users=records.users.filter(c.record | c.id.is_in(present)))
    return records


def _attributes(users: pl.DataFrame, decimal: str | None) -> pl.DataFrame:
    """Give each attribute its type: true or false, a number where nearly all values are one, or else text."""

    def typed(values: pl.Series) -> pl.Series:
        if (whole := values.cast(pl.Int64, strict=False)).count() == values.count():
            return whole
        given = cells.present(values)
        flags = given.str.to_lowercase().replace_strict(FLAGS, default=None)
        if flags.count() == given.count():
            return flags.cast(pl.Boolean)
        if given.str.contains(r"\d").mean() < 0.9:  # type: ignore[operator]
            return values
        numbers = cells.numbers(given, decimal)
        return numbers if numbers.count() >= 0.98 * given.count() else values

    attributes = users.drop("id", "record", *PROFILE)
    return users.select("id", "record", *PROFILE, *(typed(values) for values in attributes if values.count()))


def settle_concern(records: Records, sink: Sink, stored: dict[str, list[str]]) -> None:
    """Give each target its classes of concern: those asked for, the format's, those stored, or the usual ones."""
    wanted = cells.classes(pl.Series(sink.options.concern, dtype=pl.String)).to_list()
    counts = {str(key[0]): Counter(rows["class"]) for key, rows in records.labels.group_by("target")}
    meant = [target for target, classes in counts.items() if set(wanted) & set(classes)]
    if wanted and counts and (wrong := set(wanted) - {name for target in meant for name in counts[target]}):
        raise unknown("class", min(wrong), sorted({name for classes in counts.values() for name in classes}))
    for target, classes in sorted(counts.items()):
        if target in meant:
            records.concern[target] = [name for name in wanted if name in classes]
        elif target not in records.concern:
            records.concern[target] = stored.get(target) or usual_concern(classes)
        if len(counts) < 4:
            sink.note(f"Of concern for the target {target}: {', '.join(records.concern[target]) or 'not yet known'}.")
