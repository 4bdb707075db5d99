"""People's labels."""

import getpass
from pathlib import Path
from typing import Any

import polars as pl

from fauxward.base import Base
from fauxward.core.classes import usual_concern
from fauxward.core.errors import InputError
from fauxward.graphdb import labels, schema
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.columns import find_nodes
from fauxward.ingest import cells

c = pl.col


def current(home: Base, dataset: str) -> pl.DataFrame:
    """The labels in force, of posts and users."""

    def pull(known: pl.DataFrame | None = None, after: int = 0) -> dict[str, pl.DataFrame]:
        return {"rows": labels.current(home.db, dataset, known, after)}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        return pull(old.values["rows"], old.step) if old.revision == home.db.stamp(dataset).revision else pull()

    found = home.cache.get(dataset, "labels", pull, step=home.db.writes(), refresh=refresh)
    rows: pl.DataFrame = found["rows"]
    return rows


def targets(home: Base, dataset: str) -> list[dict[str, Any]]:
    """Each target with its classes' counts and those of concern. Of the learnable ones, the most labelled is first."""
    concerns, found = labels.concerns(home.db, dataset), []
    for (of, target), rows in current(home, dataset).group_by("of", "target"):
        counts = dict(sorted(rows["class"].value_counts().iter_rows()))
        found.append(
            {
                "target": target,
                "of": of,
                "classes": counts,
                "concern": concerns.get(str(target)) or usual_concern(counts),
            }
        )
    return sorted(found, key=lambda each: (len(each["classes"]) < 2, -sum(each["classes"].values()), each["target"]))


def locate(
    home: Base, dataset: str, ids: pl.Series, of: str | None, target: str | None = None
) -> tuple[str, pl.Series]:
    """Whether the ids are of posts or of users, and their nodes. Posts come first, unless the target is of users."""
    home.db.require(dataset)
    kinds = [of] if of else ["post", "user"]
    if not of and target and {each["of"] for each in targets(home, dataset) if each["target"] == target} == {"user"}:
        kinds.reverse()
    tried = {kind: find_nodes(home.db, dataset, schema.LABELS[kind], ids.unique()) for kind in kinds}
    kind = max(tried, key=lambda kind: tried[kind].height)
    nodes = ids.to_frame("id").join(tried[kind], on="id", how="left", maintain_order="left")["node"]
    if len(missing := ids.filter(nodes.is_null())):
        more = f", nor {len(missing) - 1:,} more of the ids" if len(missing) > 1 else ""
        raise InputError(f"The dataset {dataset} has no {' or '.join(kinds)} '{missing[0]}'{more}.")
    return kind, nodes


def _target(home: Base, dataset: str, of: str, target: str | None) -> tuple[str, list[str]]:
    known = [each for each in targets(home, dataset) if each["of"] == of and target in (None, each["target"])]
    return (known[0]["target"], list(known[0]["classes"])) if known else (target or "label", [])


def add(
    home: Base, dataset: str, rows: pl.DataFrame, of: str | None, target: str | None, by: str | None, *, new_class: bool
) -> dict[str, Any]:
    """Rows have id and class, and perhaps by, note, evidence and audit_of. All are checked before any is added."""
    rows = rows.with_columns(cells.classes(rows["class"]))
    if rows.is_empty() or rows["class"].has_nulls():
        raise InputError("A label needs a class.")
    of, nodes = locate(home, dataset, rows["id"], of, target)
    target, known = _target(home, dataset, of, target)
    if len(known) > 1 and not new_class and (strange := set(rows["class"]) - set(known)):
        raise InputError(f"{target} has the classes {', '.join(known)}. To add '{min(strange)}', give --new-class.")
    by = by or getpass.getuser()
    rows = rows.with_columns(
        node=nodes, of=pl.lit(of), target=pl.lit(target), by=c.by.fill_null(by) if "by" in rows else pl.lit(by)
    )
    added = labels.add(home.db, dataset, rows, source="person", by=by)
    return {"dataset": dataset, "of": of, "target": target, "by": by, "labelled": added}


def import_table(
    home: Base, dataset: str, path: Path, of: str | None, target: str | None, by: str | None, *, new_class: bool
) -> dict[str, Any]:
    """Importing the same table again adds nothing."""
    from fauxward.ingest.labelfile import read_labels

    rows = read_labels(path).with_columns(c.by.fill_null(by or getpass.getuser()))
    rows = rows.unique(["id", "by"], keep="last", maintain_order=True)
    of = locate(home, dataset, rows["id"], of, target)[0]
    target = _target(home, dataset, of, target)[0]
    fresh = rows.join(labels.last_words(home.db, dataset, of, target), on=["id", "by", "class"], how="anti")
    result = {"dataset": dataset, "of": of, "target": target, "labelled": 0}
    if fresh.height:
        result = add(home, dataset, fresh, of, target, by, new_class=new_class)
    return result | {"unchanged": rows.height - fresh.height}


def undo(home: Base, dataset: str, id: str, of: str | None, target: str | None, by: str | None) -> dict[str, Any]:
    of, nodes = locate(home, dataset, pl.Series([id]), of, target)
    by = by or getpass.getuser()
    own = [
        entry["target"]
        for entry in labels.history(home.db, nodes[0])
        if entry["by"] == by and entry["source"] == "person"
    ]
    labels.undo(home.db, dataset, nodes[0], target or (own[-1] if own else _target(home, dataset, of, None)[0]), by)
    return {"id": id, "history": labels.history(home.db, nodes[0])}


def audited_accuracy(home: Base, dataset: str, of: str, target: str) -> dict[str, Any] | None:
    """How often the model was right on the randomly drawn items that people then labelled, with Wilson's interval."""
    rows = current(home, dataset).filter(c.of == of, c.target == target).drop_nulls("audit_of")
    if not (count := rows.height):
        return None
    right = int((rows["audit_of"] == rows["class"]).sum())
    centre, width = right + 1.92, 1.96 * (right * (count - right) / count + 0.96) ** 0.5
    return {
        "labels": count,
        "accuracy": right / count,
        "interval": [(centre + side * width) / (count + 3.84) for side in (-1, 1)],
    }
