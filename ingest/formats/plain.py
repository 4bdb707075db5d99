"""Plain tables of threads, edges or shares, known by the usual names of their columns."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from fauxward.core.errors import InputError
from fauxward.ingest.format import Fields, Format, all_links, feed, feed_several, header_of
from fauxward.ingest.sink import GONE, Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import columns
from fauxward.ingest.tables.reader import Table

c = pl.col
INDEX = re.compile(r"_\d+|unnamed_\d+|index|level_0|index_level_0")
ITEM_FIELDS = {"parent_id": "parent", "thread_id": "thread", "group": "event"}
NAMES_A_POST = re.compile(r"(post|video|submission|link|article)_?id")
Finder = Callable[[Source], dict[str, str]]  # the column of each field


def usual(names: Mapping[str, str]) -> Finder:
    return lambda source: columns.find(header_of(source), names, source.options.map)


def plain_format(
    name: str,
    find: Finder,
    required: Sequence[str],
    likely: Callable[[Source, Table, dict[str, str]], bool],
    read: Callable[[Source, Table, dict[str, str], Sink], None],
) -> Format:
    def matches(source: Source) -> bool:
        found = find(source)
        return source.table is not None and found.keys() >= set(required) and likely(source, source.table, found)

    def read_table(source: Source, sink: Sink) -> None:
        table, found = source.table, find(source)
        for field in required:
            if field not in found:
                raise InputError(f"{source.name} has no column for {field}. Name it with --map {field}=COLUMN.")
        if table is None:
            raise InputError(f"{source.name} is not a table.")
        sink.mapped |= {field for field, column in source.options.map.items() if columns.tidy(column) in found.values()}
        read(source, table, found, sink)

    return Format(name, matches, read_table)


def others(table: Table, found: dict[str, str]) -> list[str]:
    return [name for name in table.header if name not in found.values() and not INDEX.fullmatch(name)]


def repeats_ids(table: Table, id: str) -> bool:
    """Whether many rows that differ have the same id."""
    rows = table.sample.select(id, *others(table, {"id": id})).drop_nulls(id).unique()
    return rows[id].n_unique() < 0.8 * rows.height


def _is_nested(table: Table, column: str) -> bool:
    cells = table.sample[column].drop_nulls()
    return bool(2 * cells.str.contains(r"""^\s*(\[?\s*\{\s*["']|\[\s*[\]'"])""").sum() > len(cells))


def _find_threads(source: Source) -> dict[str, str]:
    """A column of lists or objects, such as the users that a tweet answers, holds no id, whatever its name."""
    header, table = header_of(source), source.table
    while True:
        found = columns.find(header, columns.THREADS, source.options.map)
        ids = (found[field] for field in ("parent_id", "author") if field in found and field not in source.options.map)
        nested = [name for name in ids if table and _is_nested(table, name)]
        if not nested:
            return found
        header = [name for name in header if name not in nested]


def _is_threads(source: Source, table: Table, found: dict[str, str]) -> bool:
    if "id" in found and found.keys() & {"parent_id", "thread_id"}:
        return True
    return "text" in found or ("title" in found and "id" in found and "name" not in table.header)


def _require_certain(source: Source, table: Table, found: dict[str, str], unknown: list[str]) -> None:
    """Ask about a field that the table may hold under a name that we do not know."""
    named = source.options.map
    settled = found.keys() | named.keys() | ({"text"} if "title" in found else set())
    if "id" not in settled:
        raise InputError(
            f"{source.name} looks like posts or comments, but no column is known to hold their ids. "
            "Name it with --map id=COLUMN, or have ids made from the rows with --map id=. "
            "If it is a table of users, give --format users."
        )
    id = found.get("id", "")
    may_be_thread = NAMES_A_POST.fullmatch(id) and "id" not in named and "thread_id" not in found
    if may_be_thread and (repeats_ids(table, id) or found.get("text", "").startswith("comment")):
        raise InputError(
            f"In {source.name}, {id} may be the id of each row or of the post that it answers. If the rows are "
            f"comments, give --map thread_id={id} --map id=. If they are posts, give --map id={id}."
        )
    for field in named.keys() & found.keys() & {"id", "parent_id", "thread_id", "author", "text"}:
        if _is_nested(table, found[field]):
            raise InputError(f"In {source.name}, {found[field]} holds lists or objects, so it cannot be the {field}.")
    linked = any(
        re.search("repl|parent|answer|respon", name) and "count" not in name
        for name in unknown
        if not _is_nested(table, name)
    )
    unsure = {"text": bool(unknown), "parent_id": bool(unknown) and ("thread_id" not in settled or linked)}
    unsure["author"] = any(name in columns.THREADS["author"].split() for name in unknown)
    for field in (field for field in unsure if unsure[field] and field not in settled):
        raise InputError(
            f"{source.name} has no column that is known to hold {field}, and these unknown ones: "
            f"{', '.join(unknown)}. Name it with --map {field}=COLUMN, or say there is none with --map {field}=."
        )


def _time(table: Table, found: dict[str, str]) -> tuple[pl.Expr, list[str]]:
    """The time, and the columns that complete it: one for the time of day, and one for the zone's offset."""
    time, used = c(found["created_at"]), []
    unknown = {name: table.sample[name].drop_nulls().str.strip_chars() for name in others(table, found)}

    def column_of(pattern: str, names: str) -> str | None:
        fitting = (name for name, cells in unknown.items() if len(cells) and cells.str.contains(pattern).all())
        return next((name for name in fitting if re.fullmatch(names, name)), None)

    if clock := column_of(r"(?i)^\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$", r"(.*_)?(time|hour)(_.*)?"):
        day = time.str.strip_chars().str.replace(r"[ T]00:00(:00)?$", "")
        serial = pl.date(1899, 12, 30) + pl.duration(
            days=day.str.extract(r"^(\d{5})$").cast(pl.Int64)
        )  # a spreadsheet's
        day = serial.cast(pl.String).fill_null(day)
        is_day = ~day.str.contains(r":|^\d{9}")
        time = pl.when(is_day, c(clock).is_not_null()).then(day + " " + c(clock)).otherwise(time)
        used.append(clock)
    if offset := column_of(r"^[-+]\d\d:?\d\d$", "time_?zone|tz|(utc_)?offset"):
        local = time.str.replace(r" (?:[A-Z]{3,5})$", "")
        is_local = local.str.contains(r" \d\d?:\d\d(:\d\d)?$") & ~time.str.contains("(UTC|GMT)$")
        time = pl.when(is_local, c(offset).is_not_null()).then(local + c(offset)).otherwise(time)
        used.append(offset)
    return time, used


def _made_ids(rows: pl.Series) -> pl.Series:
    return pl.Series([hashlib.blake2b(row.encode(), digest_size=10).hexdigest() for row in rows], dtype=pl.String)


def _read_threads(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    fields: dict[str, str | pl.Expr] = {ITEM_FIELDS.get(field, field): column for field, column in found.items()}
    left_out = others(table, found)
    if "created_at" in found:
        fields["created_at"], used = _time(table, found)
        left_out = [name for name in left_out if name not in used]
    if "links" in found and "links" not in source.options.map:
        fields["links"] = all_links(table)
        left_out = [name for name in left_out if not columns.find_all([name], columns.THREADS["links"])]
    _require_certain(source, table, found, left_out)
    if left_out:
        sink.note(f"Columns left out, unless --map names them: {', '.join(left_out)}.")
    if "id" not in found:
        told = (
            c(found[field]).fill_null("")
            for field in ("thread_id", "author", "created_at", "title", "text")
            if field in found
        )
        fields["id"] = pl.concat_str(pl.lit(""), *told, separator="\n").map_batches(_made_ids, pl.String)
    if fields.pop("title", None):
        body = c(found["text"]) if "text" in found else pl.lit(None, pl.String)
        parts = c(found["title"]), pl.when(~body.is_in(GONE), body.ne_missing(c(found["title"]))).then(body)
        fields |= {"text": pl.concat_str(parts, separator="\n\n", ignore_nulls=True), "deleted": body.is_in(GONE)}
    if found.get("media") in ("images", "photos"):  # may be a count instead of addresses
        media = c(found["media"])
        is_count = media.str.contains(r"^\d+$")
        fields |= {"images": pl.when(is_count).then(media), "media": pl.when(~is_count).then(media)}
    if "thread_id" in found and (NAMES_A_POST.fullmatch(found["thread_id"]) or found.get("id") in (None, "comment_id")):
        sink.comment_tables.append(len(sink.files) - 1)
    if fields.pop("shared_id", None) and "author" in found:  # a repost is a share of its original
        is_share = c(found["shared_id"]).str.contains(r"[1-9]").fill_null(False)
        shares: Fields = {
            "user": found["author"],
            "post": found["shared_id"],
            "created_at": fields.get("created_at", ""),
        }
        feed_several(table, sink, ("items", fields, ~is_share), ("shares", shares, is_share))
    else:
        feed("items", table, fields, sink)


def _read_edges(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    fields: dict[str, str | pl.Expr] = dict(found)
    if fields.pop("type", None):  # Gephi's
        fields["mutual"] = c(found["type"]).str.strip_chars().str.to_lowercase() == "undirected"
    if not sink.options.weights:
        fields.pop("weight", None)
    if found["source"] in columns.EITHER_END.split() or found["target"] in columns.EITHER_END.split():
        sink.note(f"In {source.parts[-1]}, the source is {found['source']} and the target is {found['target']}.")
    feed("follows", table, fields, sink)


def _read_shares(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    feed("shares", table, found, sink)


THREADS = plain_format("threads", _find_threads, (), _is_threads, _read_threads)
EDGES = plain_format(
    "edges",
    lambda source: columns.find_edges(header_of(source), source.options.map),
    ("source", "target"),
    lambda source, table, found: "text" not in table.header,
    _read_edges,
)
SHARES = plain_format(
    "shares", usual(columns.SHARES), ("user", "post"), lambda _, table, found: not others(table, found), _read_shares
)
