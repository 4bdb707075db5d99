"""Find the coordinated groups, and mark them as known. A group keeps its id while it keeps most of its members."""

import getpass

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.graphdb import analyses, groups, library, runs
from fauxward.graphdb.cache import digest
from fauxward.ml.analysis import lineage
from fauxward.workflows import acting, sightings

c = pl.col
VERSION = 1
LOCK = "analysis-coordination"
MARK = ("known", "by", "note")


def update(workspace: Base, dataset: str) -> int:
    """Returns how many groups were new, or had other members or acts. All of them change in one transaction."""
    db = workspace.db
    with workspace.lock(LOCK, dataset):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, groups.ANALYSIS)
        pictures = sightings.signs(workspace, dataset).select("id", "pictures")
        run = {"version": VERSION, "findings": digest(pictures), **stamp.as_inputs()}
        same = last and (last["version"], last.get("findings")) == (VERSION, run["findings"])
        if last and same and runs.outdated(db, dataset, last, stamp, "dataset") == []:
            return 0
        from fauxward.ml.coordination.acts import acts_of
        from fauxward.ml.coordination.groups import find

        items = acting.items(workspace, dataset).join(pictures, "id", "left").drop("post")
        found, before = find(acts_of(acting.shares(workspace, dataset), items)), groups.stored(db, dataset)
        named = _named(workspace, found.groups, found.members, before, groups.members(db, dataset))
        members, acts = (
            rows.join(named.select("group", "id"), "group").drop("group").rename({"id": "group"})
            for rows in (found.members, found.acts)
        )
        digests = pl.concat(rows.select("group", hash=rows.hash_rows()) for rows in (members, acts))
        digests = digests.group_by(id="group").agg(digest=c.hash.sum().cast(pl.String))
        named = named.join(digests, "id").select("id", *groups.CHANCE, *MARK, "digest")
        changed = named.join(before, ["id", "digest"], "anti")["id"].to_list()
        gone = before.join(named, "id", "anti")
        with db.write(dataset) as write:
            groups.delete(write, gone.filter(~c.known)["id"].to_list())
            groups.clear(write, gone.filter("known")["id"].to_list(), keep_members=True)  # in case it comes back
            groups.clear(write, changed)
            groups.describe(write, named)
            groups.fill(write, *(rows.filter(c.group.is_in(changed)) for rows in (members, acts)))
            write.renew(groups.ANALYSIS, run)
    return len(changed)


def _named(
    workspace: Base, found: pl.DataFrame, members: pl.DataFrame, before: pl.DataFrame, earlier: pl.DataFrame
) -> pl.DataFrame:
    """The groups with their ids and marks. One is known if most of its members were in a known group.

    A known group that has grown stays known, unless it is now a small part of the new one.
    """
    overlaps = lineage.overlaps(members.select("user", new="group"), earlier.select("user", old="group"))
    overlaps = overlaps.join(before.select(*MARK, old="id"), "old", maintain_order="left")
    overlaps = overlaps.filter(~c.known | (4 * c.shared >= c.new_size))
    heirs = lineage.heirs(overlaps)
    is_heir = pl.struct("new", "old").is_in(heirs.to_struct().implode())
    marks = overlaps.filter("known", is_heir | (2 * c.shared > c.new_size)).unique("new", keep="first")
    rows = found.join(heirs.select(group="new", id="old"), "group", "left").sort("group")
    rows = rows.join(marks.select(*MARK, group="new"), "group", "left", maintain_order="left")
    if not (count := rows["id"].null_count()):
        return rows
    number = library.reserve(workspace.db, "groups", count) - 1 + c.id.is_null().cum_sum()
    return rows.with_columns(c.id.fill_null(groups.PREFIX + number.cast(pl.String)))


def dataset_of(workspace: Base, id: str) -> str:
    if not (found := workspace.has_store and groups.dataset_of(workspace.db, id)):
        raise InputError(f"No dataset has a group '{id}'. `fauxward coordination` lists them.")
    return found


def mark(workspace: Base, dataset: str, id: str, note: str | None, by: str | None, *, known: bool) -> None:
    values = (True, by or getpass.getuser(), note or None) if known else (None, None, None)
    with workspace.lock(LOCK, dataset):
        if id not in groups.stored(workspace.db, dataset)["id"]:
            raise InputError(f"The dataset {dataset} has no group '{id}'. `fauxward coordination` lists them.")
        with workspace.db.write(dataset) as write:
            groups.describe(write, pl.DataFrame([dict(zip(("id", *MARK), (id, *values), strict=True))]))
            write.renew(groups.ANALYSIS, {})
