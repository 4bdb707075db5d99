"""Plain tables of users, and of posts' labels. A column `id` does not say which, so the ids themselves must."""

import re
from dataclasses import replace
from functools import partial

import polars as pl

from fauxward.core.errors import InputError
from fauxward.ingest.format import feed
from fauxward.ingest.formats.plain import others, plain_format, repeats_ids, usual
from fauxward.ingest.sink import Sink
from fauxward.ingest.source import Source
from fauxward.ingest.tables import cells, columns
from fauxward.ingest.tables.reader import FILE, LINE, Table

c = pl.col
OF_A_PROFILE = re.compile("name|bio|about|description|location|city|country|state|follow|friend|verified|statuses")
RUNNING_TEXT = r"\S\s+\S+\s+\S+\s+\S|\p{Han}{8}"
TRIED = 1000  # ids that are looked up


def _read_users(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    unknown = others(table, found)
    if "label" in found and "label" not in source.options.map and _labels_are_names(table, found["label"]):
        found = {"name": found["label"]} | {field: column for field, column in found.items() if field != "label"}
        sink.note("The column label differs for every user, as in Gephi's tables, so it was read as their names.")
    if source.options.format == "users":
        _feed_users(table, found, sink)
        return
    running = [name for name in unknown if not OF_A_PROFILE.search(name) and _mostly(table.sample[name], RUNNING_TEXT)]
    if running or repeats_ids(table, found["id"]):
        sign = f"{running[0]} holds running text" if running else f"many rows have the same {found['id']}"
        raise _doubt(source, table, sign, next(iter(running), "COLUMN"))
    if found["id"] != "id" or "name" in found or any(map(OF_A_PROFILE.search, unknown)):
        _feed_users(table, found, sink)
        return
    file = len(sink.files) - 1
    sink.finishers[f"table {file}"] = partial(_settle, source, _held(table, sink), found, file)


def _settle(source: Source, table: Table, found: dict[str, str], file: int, sink: Sink) -> None:
    """Once every file is read: take the table for what its ids are."""
    ids = pl.concat([pl.Series(dtype=pl.String), *(cells.ids(batch[found["id"]])[0] for batch in table.batches())])
    tried = ids.drop_nulls().gather_every(1 + len(ids) // TRIED)
    posts, users = (len(sink.known_among(of, tried)) for of in ("post", "user"))
    unknown = others(table, found)
    free = [name for name in unknown if _is_free_text(table.sample[name])]
    only_labels = "label" in found and found.keys() <= columns.LABELS.keys() and not unknown
    if users > 2 * posts or not (only_labels or free or posts > 2 * users):
        _feed_users(table, found, sink)
    elif only_labels and posts > 2 * users:
        sink.formats[file] = LABELS.name
        _feed_labels(table, found, sink)
    elif only_labels:
        raise InputError(
            f"{source.name} holds labels, and its ids do not show whether of posts or of users. Load those first or "
            "with it, or say which with --format labels (of posts) or --format users."
        )
    else:
        sign = "its ids are those of posts" if posts > 2 * users else f"{free[-1]} holds free text"
        raise _doubt(source, table, sign, "COLUMN")


def _doubt(source: Source, table: Table, sign: str, text: str) -> InputError:
    return InputError(
        f"{source.name} may be a table of users, but {sign}. Its columns: {', '.join(table.header[:20])}. "
        f"If it holds posts or comments, name their words with --map text={text}. "
        "If it holds users, give --format users."
    )


def _mostly(values: pl.Series, pattern: str) -> bool:
    return bool(values.str.contains(pattern).sum() > len(values) / 3)


def _is_free_text(values: pl.Series) -> bool:
    """Words that are seldom the same twice, as against numbers, dates, addresses and a few categories."""
    given = cells.present(values).drop_nulls()
    return _mostly(given, r"^[^\d/]*\p{L}{2}[^/]*$") and given.n_unique() > max(2, 0.8 * len(given))


def _labels_are_names(table: Table, column: str) -> bool:
    labels = table.sample[column].drop_nulls()
    return len(labels) > 20 and labels.n_unique() > 0.9 * len(labels)


def _feed_users(table: Table, found: dict[str, str], sink: Sink) -> None:
    attributes = {columns.attribute(name): name for name in others(table, found)}
    if "label" in found:  # another load may take the same column for an attribute
        sink.label_columns.append(columns.attribute(found["label"]))
    feed("users", table, attributes | found, sink)


def _feed_labels(table: Table, found: dict[str, str], sink: Sink) -> None:
    """The rows say nothing of the posts themselves, so they make none."""
    for batch in table.batches(sink.reject):
        rows = batch.select(c(f"^({LINE}|{FILE})$"), **found, is_post=True, record=False)
        ids = cells.ids(rows["id"])[0]
        known = ids.is_in(sink.known_among("post", ids.drop_nulls()).implode()).fill_null(False)
        for row in rows.filter(~known).drop("is_post", "record").iter_rows(named=True):
            sink.reject(row.pop(LINE), "no post has this id", row, row.pop(FILE, -1))
        sink.read += int(known.sum())
        sink.add("items", rows.filter(known))


def _read_labels(source: Source, table: Table, found: dict[str, str], sink: Sink) -> None:
    """They wait until every file is read, since their posts may come later in the load."""
    file = len(sink.files) - 1
    sink.finishers[f"table {file}"] = partial(_feed_labels, _held(table, sink), found)


def _held(table: Table, sink: Sink) -> Table:
    """The table in memory, since a file in an archive cannot be opened again."""
    file = pl.lit(len(sink.files) - 1, pl.UInt32).alias(FILE)
    batches = [batch.with_columns(file) for batch in table.batches(sink.reject)]
    return replace(table, read=lambda *_: iter(batches))


LABELS = plain_format(
    "labels",
    usual(columns.LABELS),
    ("id", "label"),
    lambda source, table, found: found["id"] != "id" and "id" not in source.options.map and not others(table, found),
    _read_labels,
)
USERS = plain_format("users", usual(columns.USERS), ("id",), lambda *_: True, _read_users)
