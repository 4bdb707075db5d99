"""Columns of text as ids, numbers, times and classes, however people spell them. What cannot be read becomes null."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import polars as pl
from dateutil import parser

from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.core.tables import TIME

x = pl.col("cell")
BLANK = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"]
DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b"
ZONED = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%a %b %d %H:%M:%S %z %Y")
LOCAL = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d")
HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
HOURS |= {"EET": 2, "EEST": 3, "MSK": 3, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


def _each(values: pl.Series, result: pl.Expr) -> pl.Series:
    return values.to_frame("cell").select(result.alias(values.name)).to_series()


def present(values: pl.Series) -> pl.Series:
    """Trimmed, and null where a number or time is marked as missing."""
    trimmed = x.str.normalize("NFKC").str.strip_chars()
    return _each(values, pl.when(~trimmed.str.to_lowercase().is_in(BLANK)).then(trimmed))


def ids(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The ids, and which of them a spreadsheet or pandas has rounded."""
    if not values.str.contains(r"^$|[\s.,+]|\d{15}00$").any():
        return values, pl.repeat(False, len(values), eager=True)
    values = values.str.strip_chars().replace("", None)
    rounded = values.str.contains(r"^\d([.,]\d+[eE]\+?|[eE]\+)\d+$|^\d{16,}\.0$")
    if values.str.contains(r"^\d+\.0$").all():  # pandas writes whole numbers so in a column that has gaps
        values = values.str.strip_suffix(".0")
    long = values.filter(values.str.len_bytes().is_between(17, 20))
    if long.str.contains(r"^\d{15}0+$").all() and long.n_unique() >= 10:  # a spreadsheet keeps 15 digits
        rounded |= values.is_in(long.implode())
    return values, rounded.fill_null(False)


def classes(values: pl.Series) -> pl.Series:
    name = x.str.normalize("NFKC").str.to_lowercase().str.strip_chars().str.replace_all(r"\s+", " ")
    name = name.str.replace(r"^(-?\d+)[.,]0$", "$1")
    return _each(values, pl.when((name == "none") | ~name.is_in(BLANK)).then(name))


def numbers(values: pl.Series, decimal: str | None = None, *, whole: bool = False) -> pl.Series:
    """The column as a whole shows its decimal mark. Where it does not, 1,234 is 1234 only in a column of counts."""
    plain = values.cast(pl.Int64, strict=False)
    if plain.null_count() == values.null_count():
        return plain
    text = present(values).str.replace_all(r"[\s'’_]", "").str.replace("−", "-").str.replace(r"^\((.+)\)$", "-$1")
    if decimal is None:
        marked = text.filter(text.str.contains(r"^[-+]?[\d.,]*[.,][\d.,]*([eE][-+]?\d+)?$"))
        grouped = {mark: marked.str.contains(rf"^[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+$") for mark in ".,"}
        last = marked.filter(~grouped["."] & ~grouped[","]).str.extract(r"([.,])[^.,]*$")
        if len(last):
            decimal = "comma" if (last == ",").mean() > 0.5 else "point"  # type: ignore[operator]
        elif whole or marked.str.contains("[.,].*[.,]").any():
            decimal = "comma" if grouped["."].any() else "point"
        elif grouped[","].any() or 0 < len(marked) < text.count():  # 1.200 among whole numbers is as doubtful
            raise InputError(
                f"In the column {values.name}, the mark in {marked[0]} could be decimal or for thousands. "
                "Say which mark is the decimal one with --decimal comma or --decimal point."
            )
    group, mark = (r"\.", ",") if decimal == "comma" else (",", ".")
    text = text.str.replace_all(rf"{group}(\d{{3}})\b", "$1").str.replace(mark, ".", literal=True)
    scale = text.str.extract("([kKmM])$").str.to_lowercase().replace_strict({"k": 1e3, "m": 1e6}, default=1.0)
    found = (
        text.str.replace(r"^(\d+),(\d+[kKmM])$", "${1}.${2}").str.replace("[kKmM]$", "").cast(pl.Float64, strict=False)
        * scale
    )
    found = _each(found, pl.when(x.is_finite()).then(x)).alias(values.name)
    return found.round().cast(pl.Int64, strict=False) if whole else found


def date_order(columns: Iterable[pl.Series]) -> str:
    """Whether dates such as 03/04/2021 put the day first, judged from all of them."""
    orders, example = set(), None
    for values in columns:
        dates = values.str.strip_chars().str.extract_groups(DAY_AND_MONTH).struct.unnest().cast(pl.Int64)
        first, second = dates[:, 0], dates[:, 1]
        orders |= {order for order, day, month in (("dmy", first, second), ("mdy", second, first))
                   if ((day > 12) & (month <= 12)).any()}  # fmt: skip
        unclear = values.filter((first != second) & (first <= 12) & (second <= 12))
        example = example or next(iter(unclear), None)
    if len(orders) == 1 or (example is None and not orders):
        return min(orders, default="dmy")
    raise InputError(
        f"The dates{f', such as {example},' if example else ''} do not show whether the day or the month comes first. "
        "Say which with --date-order dmy or --date-order mdy."
    )


def times(values: pl.Series, zone: str = "UTC", order: Callable[[], str] | None = None) -> pl.Series:
    """Times that name no zone are in `zone`. `order` is asked only if a date starts with its day or month."""
    found = pl.Series(values.name, dtype=TIME).clear(len(values))
    for parse in (_epochs, _standard, _respelled):
        if (left := (found.is_null() & values.is_not_null()).arg_true()).is_empty():
            break
        rest = values.gather(left) if parse in (_epochs, _standard) else present(values.gather(left))
        found = found.scatter(left, parse(rest, zone, order or (lambda: date_order([values]))).cast(TIME))
    return _each(found, pl.when(x.dt.year().is_between(1900, 2200)).then(x))


def dates(values: pl.Series, order: str | None = None, *, mixed: bool = False) -> pl.Series:
    """As `times`, for dates that people type: a year alone names no day, and is no count of seconds.

    `mixed` dates have many writers, so each must show by itself whether the day or the month comes first.
    """
    given = present(values)
    typed = _each(given, pl.when(~x.str.contains(r"^-?\d{1,4}([.,]\d+)?$")).then(x))
    if mixed and not order:
        day_first, month_first = times(typed, order=lambda: "dmy"), times(typed, order=lambda: "mdy")
        is_certain = (day_first == month_first).fill_null(True)
        found = _each(day_first.fill_null(month_first), pl.when(is_certain).then(x))
    else:
        found = times(typed, order=(lambda: order) if order else None)
    if unread := given.filter(found.is_null()).drop_nulls().to_list():
        say(f"Dates left empty, because they name no certain day: {len(unread):,}, such as '{unread[0][:40]}'.")
    return found


def _local(naive: pl.Series, zone: str) -> pl.Series:
    return naive.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null").dt.convert_time_zone("UTC")


def _epochs(values: pl.Series, zone: str, _: Callable[[], str]) -> pl.Series:
    number = values.cast(pl.Float64, strict=False)
    if number.count() and number.is_between(25_000, 75_000).all():  # a spreadsheet's days since 1899-12-30
        return _local((((number - 25_569) * 86_400).round() * 1000).cast(pl.Int64).cast(pl.Datetime("ms")), zone)
    is_date = x.is_between(19e6, 21e6) | x.is_between(19e12, 21e12)  # 20210403, 20210403120000
    unit = pl.when(x < 1e11).then(1e3).when(x < 1e14).then(1.0).when(x < 1e17).then(1e-3).otherwise(1e-6)
    return _each(number, pl.when(~is_date & x.is_between(-2e9, 1e19)).then(x * unit).round().cast(pl.Int64))


def _standard(values: pl.Series, zone: str, _: Callable[[], str]) -> pl.Series:
    found = pl.Series(dtype=TIME).clear(len(values))
    for layout in (*ZONED, *LOCAL):
        if (left := found.is_null().arg_true()).is_empty():
            break
        if len(left) > 100 and not _fits(values.gather(left.gather_every(len(left) // 50)), layout):
            continue
        parsed = values.gather(left).str.to_datetime(layout, time_unit="ms", strict=False)
        found = found.scatter(left, _local(parsed, zone) if layout in LOCAL else parsed.cast(TIME))
    return found


def _fits(sample: pl.Series, layout: str) -> bool:
    """A failed parse is slow, so a layout is tried on a sample first. What that misses is left to `_free`."""
    return sample.str.to_datetime(layout, strict=False).count() > 0


def _respelled(values: pl.Series, zone: str, order: Callable[[], str]) -> pl.Series:
    if values.str.contains(DAY_AND_MONTH).any():
        values = values.str.replace(DAY_AND_MONTH, "${3}-${2}-${1}" if order() == "dmy" else "${3}-${1}-${2}")
        values = values.str.replace(r"^(\d\d)-(\d\d?-)", "20${1}-${2}")
    values = values.str.replace(r"^(\d{4})[./年](\d\d?)[./月](\d\d?)日?", "${1}-${2}-${3}")
    values = values.str.replace(r"^(\d{10}),(\d+)$", "${1}.${2}")
    found = _epochs(values, zone, order).cast(TIME).fill_null(_standard(values, zone, order))
    return found.fill_null(_free(_each(values, pl.when(found.is_null()).then(x)), zone))


def _free(values: pl.Series, zone: str) -> pl.Series:
    def parse(text: str) -> datetime | None:
        zones = {name: hours * 3600 for name, hours in HOURS.items()}
        text = re.sub(r"\b(?:GMT|UTC)(?=[+-])", " ", text)  # dateutil would turn the sign round
        try:
            first, second = (
                parser.parse(text, default=datetime(y, m, m), tzinfos=zones) for y, m in ((2000, 1), (2004, 3))
            )
            if first == second:  # otherwise part of the date came from the default
                return first.replace(tzinfo=first.tzinfo or ZoneInfo(zone)).astimezone(UTC)
        except (ValueError, ArithmeticError, Warning):
            pass
        return None

    with warnings.catch_warnings(action="error"):
        parsed = {text: parse(text) if len(text) < 80 else None for text in values.drop_nulls().unique()}
    return pl.Series([parsed.get(text) for text in values], dtype=TIME)
