"""People's labels."""

import getpass

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.classes import usual_concern
from fauxward.core.errors import InputError
from fauxward.core.results.labels import LabelEntry, Labelled, TakenBack, Target, Undone
from fauxward.core.values import Row
from fauxward.graphdb import analyses, claims, labels
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.columns import find_nodes
from fauxward.ingest.tables import cells

c = pl.col
CLAIM = "claim-"  # with which every claim's id begins


def current(workspace: Base, dataset: str) -> pl.DataFrame:
    """The labels in force, of posts and users."""

    def pull() -> dict[str, pl.DataFrame]:
        return {"rows": labels.in_force(labels.entries(workspace.db, dataset)).sort("id", "of", "target")}

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        if old.revision != workspace.db.stamp(dataset).revision:
            return pull()
        newer = labels.entries(workspace.db, dataset, after=old.step)
        untouched = old.values["rows"].join(newer, on=["of", "id"], how="anti")
        return {"rows": pl.concat([untouched, labels.in_force(newer)]).sort("id", "of", "target")}

    run = analyses.last_run(workspace.db, dataset, "claims")  # a change of claims may take labels away
    found = workspace.cache.get(
        dataset, "labels", pull, version=run and run["number"], step=workspace.db.writes(), refresh=refresh
    )
    rows: pl.DataFrame = found["rows"]
    return rows


def targets(workspace: Base, dataset: str) -> list[Target]:
    """Each target with its classes' counts and those of concern. Of the learnable ones, the most labelled is first."""
    concerns = labels.concerns(workspace.db, dataset)
    found: list[Target] = []
    for (of, target), rows in current(workspace, dataset).group_by("of", "target"):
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
    workspace: Base, dataset: str, ids: pl.Series, of: str | None, target: str | None = None
) -> tuple[str, pl.Series]:
    """Whether the ids are of posts, users or a claim, and their nodes. Posts come first, but for a target of users."""
    workspace.db.require(dataset)
    kinds = [of] if of else ["post", "user"] + ["claim"] * (len(ids) == 1 and ids[0].startswith(CLAIM))
    if (
        not of
        and target
        and {each["of"] for each in targets(workspace, dataset) if each["target"] == target} == {"user"}
    ):
        kinds.reverse()
    tried = {kind: find_nodes(workspace.db, dataset, schema.KINDS[kind], ids.unique()) for kind in kinds}
    kind = max(tried, key=lambda kind: tried[kind].height)
    nodes = ids.to_frame("id").join(tried[kind], on="id", how="left", maintain_order="left")["node"]
    if len(missing := ids.filter(nodes.is_null())):
        more = f", nor {len(missing) - 1:,} more of the ids" if len(missing) > 1 else ""
        raise InputError(f"The dataset {dataset} has no {' or '.join(kinds)} '{missing[0]}'{more}.")
    return kind, nodes


def target_of(workspace: Base, dataset: str, of: str, target: str | None) -> str:
    """The one that is named, or else the first of `targets`. A claim's are those of posts."""
    of = "post" if of == "claim" else of
    return target or next((each["target"] for each in targets(workspace, dataset) if each["of"] == of), "label")


def require_classes(workspace: Base, dataset: str, rows: pl.DataFrame) -> None:
    """A class that a target does not have is more often a slip than meant."""
    for each in targets(workspace, dataset):
        known, given = (
            each["classes"],
            rows.filter(c.of.replace("claim", "post") == each["of"], c.target == each["target"])["class"],
        )
        if len(known) > 1 and (new := set(given) - set(known)):
            raise InputError(
                f"{each['target']} has the classes {', '.join(known)}. To add '{min(new)}', give --new-class."
            )


def add(workspace: Base, dataset: str, row: Row, *, new_class: bool) -> Labelled:
    """Add a person's label, unless it repeats their last. `entry` is the number by which it can be undone."""
    row = row | {"by": row["by"] or getpass.getuser()}
    rows = pl.DataFrame([row], dict.fromkeys(row, pl.String()) | {"node": pl.Int64()})
    rows = rows.with_columns(cells.classes(rows["class"]))
    if rows["class"].has_nulls():
        raise InputError("A label needs a class.")
    if not new_class:
        require_classes(workspace, dataset, rows)
    added = labels.add(workspace.db, dataset, rows, source="person").height
    _reach_posts(workspace, dataset, row["of"])
    if not (own := _standing(labels.history(workspace.db, dataset, row["id"], row["node"]), row["by"], row["target"])):
        raise InputError(f"The {row['of']} '{row['id']}' was erased just now.")
    return {
        "id": row["id"],
        "class": row["class"],
        "of": row["of"],
        "target": row["target"],
        "by": row["by"],
        "dataset": dataset,
        "labelled": added,
        "entry": own[-1]["revision"],
    }


def _reach_posts(workspace: Base, dataset: str, of: str) -> None:
    if of == "claim":
        with claims.editing(workspace.db, dataset):
            pass


def _standing(history: list[LabelEntry], by: str, target: str | None) -> list[LabelEntry]:
    own = (each for each in history if (each["source"], each["by"]) == ("person", by))
    return [each for each in own if not each["undone"] and target in (None, each["target"])]


def undo(
    workspace: Base, dataset: str, id: str, of: str | None, target: str | None, by: str | None, entry: int | None
) -> Undone:
    """Take back the person's latest label, or the numbered `entry`. Naming an entry twice takes back nothing more."""
    of, (node,) = locate(workspace, dataset, pl.Series([id]), of, target)
    by = by or getpass.getuser()
    history = labels.history(workspace.db, dataset, id, node)
    if entry is None:
        own = _standing(history, by, target)
    else:
        own = [each for each in history if (each["revision"], each["source"], each["by"]) == (entry, "person", by)]
        own = [each for each in own if target in (None, each["target"])]
    if not own:
        which = (
            f"label numbered {entry}" if entry is not None else f"label of the target {target}" if target else "label"
        )
        copied = next((each["claim"] for each in history if each["in_force"] and each["claim"]), None)
        hint = f" Its label is that of {copied}: undo that, or give the post its own." if copied else ""
        raise InputError(f"{by} has no {which} here to undo.{hint}")
    last: TakenBack = {"entry": own[-1]["revision"], "target": own[-1]["target"], "class": own[-1]["class"]}
    done = labels.undo(workspace.db, dataset, id, node, own[-1])
    _reach_posts(workspace, dataset, of)
    return {"id": id, "undone": last if done else None, "history": labels.history(workspace.db, dataset, id, node)}


def disagreements(history: list[LabelEntry]) -> dict[str, dict[str, str]]:
    """For each target of one subject on which labellers differ, what each of them last said."""
    if not history:
        return {}
    entries = pl.DataFrame(history, infer_schema_length=None).with_columns(of=0, id=0)
    words = labels.last_words(entries).filter(labels.DISPUTED.over("target"))
    return {str(target): dict(rows["by", "class"].iter_rows()) for (target,), rows in words.group_by("target")}
