"""Progress and remarks, on standard error so that standard output stays clean for results."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
LOG_INTERVAL = 5.0  # seconds between lines where there is no terminal to redraw


def printable(text: str) -> str:
    """Without the control characters through which a text could command a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


_bars: "Progress | None" = None


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on a terminal, or writes an occasional line to a log."""
    drawn = sys.stderr.isatty() and threading.current_thread() is threading.main_thread()
    with (_bar if drawn else _lines)(description, total) as advance:
        yield advance


def track(items: Sequence[T], description: str) -> Iterator[T]:
    with progress(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    global _bars
    bars = _bars = _bars or Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bars.start()
    task = bars.add_task(escape(description), total=total)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@contextmanager
def _lines(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    done, last = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last
        done += amount
        if time.monotonic() - last > LOG_INTERVAL:
            last = time.monotonic()
            say(f"{description}: {done / total:.0%}" if total else f"{description}: {done:,.0f}")

    yield advance
