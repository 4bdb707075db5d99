"""Lines, tables and fields. Every value is printed as plain text, never as markup."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fauxward.core.progress import printable

MOST_ROWS = 200


def as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else str(value)
        case Mapping():
            return ", ".join(f"{key}: {as_text(inner)}" for key, inner in value.items())
        case list():
            return ", ".join(map(as_text, value))
    return printable(str(value))


def line(text: str) -> None:
    print(printable(text))


def table(given: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    if rows := list(given):
        drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name in (columns := columns or list(rows[0])):
            short = max(len(as_text(row.get(name))) for row in rows[:MOST_ROWS]) <= 24
            drawn.add_column(Text(as_text(name)), overflow="fold", no_wrap=short and len(columns) < 9)
        for row in rows[:MOST_ROWS]:
            drawn.add_row(*(Text(as_text(row.get(name))) for name in columns))
        console = Console()
        (console if console.is_terminal else Console(width=200)).print(drawn)
    if len(rows) > MOST_ROWS:
        line(f"... and {len(rows) - MOST_ROWS:,} more rows; --json or --output gives all.")


def fields(result: Mapping[str, Any]) -> None:
    for name, value in result.items():
        if name == "finding":  # `reason` has its words
            continue
        value = value.to_dicts() if hasattr(value, "to_dicts") else value
        if isinstance(value, list) and value and isinstance(value[0], dict):
            line(f"{name}:")
            table(value, list(dict.fromkeys(key for row in value[:MOST_ROWS] for key in row)))
        elif isinstance(value, dict) and value:
            lines = (f"  {key}: {as_text(inner)}" for key, inner in value.items() if inner is not None)
            line("\n".join([f"{name}:", *lines]))
        elif value not in (None, [], {}):
            line(f"{name.replace('_', ' ')}: {as_text(value)}")


def cut(text: str | None, most: int = 140) -> str:
    plain = " ".join((text or "").split())
    return plain[:most] + "…" * (len(plain) > most)


def minute(value: datetime | None) -> str | None:
    return f"{value:%Y-%m-%d %H:%M}" if value else None
