"""People's labels."""

import getpass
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

    def pull() -> dict[str, pl.DataFrame]:
        return {"rows": labels.in_force(labels.entries(home.db, dataset)).sort("id", "of", "target")}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        if old.revision != home.db.stamp(dataset).revision:
            return pull()
        newer = labels.entries(home.db, dataset, after=old.step)
        untouched = old.values["rows"].join(newer, on=["of", "id"], how="anti")
        return {"rows": pl.concat([untouched, labels.in_force(newer)]).sort("id", "of", "target")}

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


def target_of(home: Base, dataset: str, of: str, target: str | None) -> str:
    """The one that is named, or else the first of `targets`."""
    return target or next((each["target"] for each in targets(home, dataset) if each["of"] == of), "label")


def require_classes(home: Base, dataset: str, rows: pl.DataFrame) -> None:
    """A class that a target does not have is more often a slip than meant."""
    for each in targets(home, dataset):
        known, given = each["classes"], rows.filter(c.of == each["of"], c.target == each["target"])["class"]
        if len(known) > 1 and (strange := set(given) - set(known)):
            raise InputError(
                f"{each['target']} has the classes {', '.join(known)}. To add '{min(strange)}', give --new-class."
            )


def add(home: Base, dataset: str, row: dict[str, Any], *, new_class: bool) -> dict[str, Any]:
    """Add a person's label, unless it repeats their last. `entry` is the number by which it can be undone."""
    row = row | {"by": row["by"] or getpass.getuser()}
    rows = pl.DataFrame([row], dict.fromkeys(row, pl.String()) | {"node": pl.Int64()})
    rows = rows.with_columns(cells.classes(rows["class"]))
    if rows["class"].has_nulls():
        raise InputError("A label needs a class.")
    if not new_class:
        require_classes(home, dataset, rows)
    added = labels.add(home.db, dataset, rows, source="person").height
    if not (own := _standing(labels.history(home.db, dataset, row["id"], row["node"]), row["by"], row["target"])):
        raise InputError(f"The {row['of']} '{row['id']}' was erased just now.")
    about = {key: row[key] for key in ("id", "class", "of", "target", "by")}
    return about | {"dataset": dataset, "labelled": added, "entry": own[-1]["revision"]}


def _standing(history: list[dict[str, Any]], by: str, target: str | None) -> list[dict[str, Any]]:
    own = (each for each in history if (each["source"], each["by"]) == ("person", by))
    return [each for each in own if not each["undone"] and target in (None, each["target"])]


def undo(
    home: Base, dataset: str, id: str, of: str | None, target: str | None, by: str | None, entry: int | None
) -> dict[str, Any]:
    """Take back the person's latest label, or the numbered `entry`. Naming an entry twice takes back nothing more."""
    node, by = locate(home, dataset, pl.Series([id]), of, target)[1][0], by or getpass.getuser()
    history = labels.history(home.db, dataset, id, node)
    if entry is None:
        own = _standing(history, by, target)
    else:
        own = [each for each in history if (each["revision"], each["source"], each["by"]) == (entry, "person", by)]
        own = [each for each in own if target in (None, each["target"])]
    if not own:
        which = (
            f"label numbered {entry}" if entry is not None else f"label of the target {target}" if target else "label"
        )
        raise InputError(f"{by} has no {which} here to undo.")
    done = labels.undo(home.db, dataset, id, node, own[-1])
    undone = {"entry": own[-1]["revision"], "target": own[-1]["target"], "class": own[-1]["class"]} if done else None
    return {"id": id, "undone": undone, "history": labels.history(home.db, dataset, id, node)}


def disagreements(history: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    """For each target of one subject on which labellers differ, what each of them last said."""
    if not history:
        return {}
    entries = pl.DataFrame(history, infer_schema_length=None).with_columns(of=0, id=0)
    words = labels.last_words(entries).filter(labels.DISPUTED.over("target"))
    return {str(target): dict(rows["by", "class"].iter_rows()) for (target,), rows in words.group_by("target")}
