"""From the forgiving arguments of the public methods to the exact ones of the workflows."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from fauxward.core.values import Arguments

if TYPE_CHECKING:
    from fauxward.ingest.options import Options
    from fauxward.workflows.subjects import Request

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Sequence[PathLike]
Names: TypeAlias = str | Sequence[str] | None


class RequestOptions(TypedDict, total=False):
    """What to learn and how, as on the command line."""

    target: str | None
    classes: Names
    split: str | None
    group_by: str | None
    images_only: bool
    as_of: str | int | None
    seed: int
    encoder: str | None
    with_post: bool
    precision: float | None


class TableOptions(TypedDict, total=False):
    """How to read a table of fact-checks or of known images."""

    encoding: str
    date_order: str | None
    sheet: str | None


def as_names(value: Names) -> list[str]:
    """Several names may come as a list, or separated by commas."""
    parts = [value] if isinstance(value, str) else value or ()
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


def as_paths(value: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([value] if isinstance(value, str | os.PathLike) else value)]


def as_text(value: object) -> str | None:
    return None if value is None else str(value)


def as_options(given: Arguments) -> "Options":
    from fauxward.ingest.options import Options

    given = given | {name: as_names(given.get(name)) for name in ("concern", "community", "thread")}
    return Options(**{name: value for name, value in given.items() if value is not None})


def as_request(task: str, dataset: str, given: RequestOptions) -> "Request":
    from fauxward.ml.state import TrainOptions
    from fauxward.workflows.subjects import Request

    rest: Arguments = {**given, "classes": as_names(given.get("classes")), "as_of": as_text(given.get("as_of"))}
    training = {each.name: rest.pop(each.name) for each in fields(TrainOptions) if each.name in rest}
    return Request(task, dataset, options=TrainOptions(**training), **rest)
