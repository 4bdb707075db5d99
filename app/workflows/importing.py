"""Labels from a table. A row that the dataset has heard before is no new word, whatever has been said since."""

import getpass
from pathlib import Path

import polars as pl

from fauxward.base import Base
from fauxward.core.results.labels import ImportedLabels
from fauxward.graphdb import claims, labels
from fauxward.graphdb.labels import KEY
from fauxward.ingest import files
from fauxward.ingest.labelfile import read_labels
from fauxward.privacy.pseudonyms import Pseudonyms
from fauxward.workflows import labelling, pulling

c = pl.col


def import_table(
    workspace: Base,
    dataset: str,
    path: Path,
    of: str | None,
    target: str | None,
    by: str | None,
    *,
    new_class: bool,
    encoding: str,
) -> ImportedLabels:
    """All rows are checked before any is added. In a table that names targets, `of` and `target` pick rows."""
    workspace.db.require(dataset)
    rows = read_labels(path, encoding)
    for name, wanted in (("of", of), ("target", target)):
        rows = rows.with_columns(c(name).fill_null(wanted)).filter(c(name) == wanted) if wanted else rows
    rows = rows.with_columns(c.by.fill_null(by or getpass.getuser()), imported=pl.lit(files.fingerprint(path)))
    entries = labels.entries(workspace.db, dataset)
    rows = _located(workspace, dataset, _real_ids(workspace, dataset, rows, entries)).sort("row")
    read = rows.height
    # Where the claim itself was labelled, it alone decides which posts have a copy.
    rows = rows.join(claims.ever_labelled(workspace.db, dataset), ["claim", "target", "class"], "anti").sort("row")
    rows = labels.last_words(rows.drop("claim").with_columns(undone=False))
    word = [*KEY, "source", "labeller", "class"]
    differing = _with_labeller(rows).join(_with_labeller(labels.last_words(entries)), word, "anti", nulls_equal=True)
    fresh = _unheard(differing, _with_labeller(entries)).sort("row")
    if not new_class:
        labelling.require_classes(workspace, dataset, fresh)
    added = sum(
        labels.add(workspace.db, dataset, fresh.filter(c.source == source).drop("source"), source=source).height
        for source in ("file", "person")
    )
    return {
        "dataset": dataset,
        "of": ", ".join(rows["of"].unique().sort()),
        "target": ", ".join(rows["target"].unique().sort()),
        "labelled": added,
        "unchanged": read - added,
        "outdated": differing.height - fresh.height,
    }


def _with_labeller(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(labeller=labels.LABELLER)


def _unheard(rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """Of rows that differ from their labeller's last word, those that are not an earlier word over again.

    Going back to an earlier class counts only where the labeller's last word, too, came from a table, and this is
    another table that does not date the row before it.
    """
    who = [*KEY, "labeller"]
    rows = rows.join(entries, [*KEY, "class", "imported"], "anti")
    last = entries.filter(pl.struct(who).is_last_distinct()).select(*who, last_file="imported", last_at="at")
    heard = entries.select(*who, "class", heard=True).unique()
    rows = rows.join(last, who, "left", nulls_equal=True).join(heard, [*who, "class"], "left", nulls_equal=True)
    return rows.filter(c.heard.is_null() | c.last_file.is_not_null(), (c.at > c.last_at).fill_null(True))


def _real_ids(workspace: Base, dataset: str, rows: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """An export of this workspace has pseudonyms where ids, or labellers' names, name accounts."""
    if not any(rows[name].str.contains(Pseudonyms.MARK).any() for name in ("id", "by")):
        return rows
    users = pulling.users(workspace, dataset)
    pseudonyms, posts = Pseudonyms.of_workspace(workspace, users), pulling.posts(workspace, dataset)["id"]
    real = {pseudonyms.of(id): id for id in users["id"]} | {pseudonyms.text(id): id for id in posts}
    labellers = {pseudonyms.text(name): name for name in entries["by"].drop_nulls().unique()}
    return rows.with_columns(c.id.replace(real), c.by.replace(labellers))


def _located(workspace: Base, dataset: str, rows: pl.DataFrame) -> pl.DataFrame:
    """With each row's `node` and its place in the table, and with `of` and `target` filled in."""
    rows = rows.with_row_index("row")
    parts = [rows.clear().with_columns(node=pl.lit(None, pl.Int64))]
    for (named_of, named_target), part in rows.group_by("of", "target"):
        of, nodes = labelling.locate(workspace, dataset, part["id"], named_of, named_target)
        target = labelling.target_of(workspace, dataset, of, named_target)
        known = [each["target"] for each in labelling.targets(workspace, dataset) if each["of"] == of]
        if target not in known:  # a spreadsheet may have capitalised it
            target = next((name for name in known if name.casefold() == target.casefold()), target)
        parts.append(part.with_columns(of=pl.lit(of), target=pl.lit(target), node=nodes))
    return pl.concat(parts)
