"""Loads, counts, queries, exports and erasures."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from fauxward.core.results.labels import Target
from fauxward.core.values import Row

Exportable: TypeAlias = Literal[
    "posts", "comments", "claims", "images", "fact-checks", "users", "spreaders", "groups", "acts", "labels", "missing"
]


class Route(TypedDict, total=False):
    """How a load was written, or what a dry run would have added."""

    route: str
    preview: list[Row]
    would_add: dict[str, int]


class Receipt(Route):
    dataset: str
    formats: dict[str, int]
    dry_run: bool
    read: int
    loaded: int
    duplicates: int
    skipped: int
    rejected: int
    updated: int
    labels: int
    concern: dict[str, list[str]]
    skipped_reasons: dict[str, int]
    rejected_reasons: dict[str, int]
    rejected_file: str | None
    notes: list[str]
    next: str | None  # the command that makes it ready to read


class Input(TypedDict):
    """A file or folder that was loaded. `reading` stands for how, and `clashes` says that ids were already taken."""

    name: str
    sha256: str
    reading: str
    clashes: bool


class Columns(TypedDict):
    plain: bool
    columns: list[str]
    fields: dict[str, str]
    rows: list[Row]


class Stats(TypedDict):
    dataset: str
    posts: int
    comments: int
    users: int
    follows: int
    shares: int
    orphans: int
    placeholder_posts: int
    placeholder_comments: int
    targets: list[Target]


class Demo(Stats):
    generated: bool
    workspace: str
    model: str
    scored: int


class QueryResult(TypedDict):
    columns: list[str]
    rows: list[Row]
    truncated: bool
    changes: dict[str, int]


class Queries(TypedDict):
    built_in: dict[str, str]
    own: dict[str, str]


class Exported(TypedDict):
    output: str
    rows: int
    pseudonymised: bool


class Forgotten(TypedDict):
    dataset: str
    erased: dict[str, int]
    models: list[str]
    backups: list[str]


class Backup(TypedDict):
    file: str
    datasets: list[str]
    models: list[str]
    bytes: NotRequired[int]
    erased_again: NotRequired[dict[str, int]]
