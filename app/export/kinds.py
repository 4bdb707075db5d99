"""The kinds of export. A new one is a function that writes it, and an entry in this list."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fauxward.core.errors import choose, unknown
from fauxward.core.results.data import Exported
from fauxward.export import casefile, graph, mediaeval
from fauxward.export.selection import Selection
from fauxward.output import tablefiles


@dataclass(frozen=True)
class Kind:
    """`write` returns how many rows it wrote. A kind with `exact_ids` is for programs, and is never pseudonymised."""

    endings: tuple[str, ...]
    write: Callable[[Selection, Path], int]
    applies: Callable[[Selection, Path], object] = lambda selection, path: True
    exact_ids: bool = False


def _table(selection: Selection, path: Path) -> int:
    table = selection.tables[selection.subject]()
    tablefiles.write_table(table, path, exact_ids=selection.subject == "missing")
    return table.height


def _missing_ids(selection: Selection, path: Path) -> int:
    return tablefiles.write_lines(selection.missing()["id"], path)


def _is_of_missing(selection: Selection, path: Path) -> bool:
    return selection.what == "missing"


def _is_of_stored(selection: Selection, path: Path) -> bool:
    return selection.what in (None, "posts", "comments", "users", "labels")


KINDS = (  # the first that fits is written
    Kind(tablefiles.KINDS, _table, _is_of_missing, exact_ids=True),
    Kind(tablefiles.KINDS, _table),
    Kind((".gexf", ".graphml"), graph.write, _is_of_stored),
    Kind((".gexf", ".graphml"), graph.write_groups, lambda selection, _: selection.what in ("groups", "acts")),
    Kind((".html",), casefile.write, _is_of_stored),
    Kind((".txt",), mediaeval.write, lambda _, path: mediaeval.RUN_FILE.fullmatch(path.name), exact_ids=True),
    Kind((".txt",), _missing_ids, exact_ids=True),
)


def export(selection: Selection, path: Path) -> Exported:
    selection.workspace.db.require(selection.dataset)
    if selection.what:
        choose("thing to export", selection.what, selection.tables)
    offered = [kind for kind in KINDS if kind.applies(selection, path)]
    if not (kind := next((kind for kind in offered if path.suffix.lower() in kind.endings), None)):
        endings = dict.fromkeys(ending for kind in offered for ending in kind.endings)
        raise unknown("kind of export", path.suffix.lower(), endings)
    rows = kind.write(selection, path)
    return {"output": str(path), "rows": rows, "pseudonymised": not (kind.exact_ids or selection.real_names)}
