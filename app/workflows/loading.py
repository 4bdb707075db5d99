"""From files to Neo4j, with a receipt."""

import hashlib
import secrets
import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.results.data import Input, Receipt, Route
from fauxward.core.tables import Records
from fauxward.core.values import Row
from fauxward.graphdb import clusters, labels
from fauxward.graphdb.columns import find_nodes
from fauxward.graphdb.read import stats
from fauxward.graphdb.read.datasets import attribute_types, earlier_readings, is_numbered_apart
from fauxward.graphdb.tombstones import Tombstones
from fauxward.graphdb.write import numbering
from fauxward.graphdb.write.load import Load
from fauxward.graphdb.write.plan import Plan, make_plan, with_comment_ids, with_images, with_later_likes
from fauxward.ingest import files
from fauxward.ingest.load import in_wanted_threads, read, settle_concern
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink
from fauxward.runtime import retention
from fauxward.workflows import imaging

c = pl.col
PREVIEW = 10
OUTDATED = "another copy of the record is later"


def ingest(
    workspace: Base, paths: Sequence[Path], dataset: str, options: Options, *, images_only: bool, dry_run: bool
) -> Receipt:
    if not dataset.strip() or not dataset.isprintable():
        raise InputError("A dataset needs a name of printable characters.")

    def stored_among(of: str, ids: pl.Series) -> pl.Series:
        return find_nodes(workspace.db, dataset, schema.LABELS[of], ids)["id"] if workspace.has_store else ids.clear()

    retention.expire_rejected(workspace)
    name = f"{retention.rejected_prefix(dataset)}{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.jsonl"
    with closing(Rejects(workspace.folder("rejected") / name)) as rejects, imaging.arrivals(workspace) as images:
        sink = Sink(options, rejects)
        records, formats = read(paths, sink, stored_among, images=images)
        _require_mostly_good(sink)
        inputs = [{"name": path.resolve().name, "sha256": files.fingerprint(path)} for path in paths]
        with workspace.lock("graph"):
            if "cluster" in records.users and not dry_run and workspace.has_store:
                clusters.make_way(workspace.db, dataset)
            load, receipt = _prepare(workspace, dataset, records, sink, inputs, images_only=images_only)
            has_items, media = not records.items.is_empty(), records.media
            del records  # the plan holds all that is needed, and lets go of the edges before an import
            plan, follows_read = load.plan, load.plan.edges[1].rows.height
            if dry_run:
                edges = [sum(part.height - int(part["mirror"].sum()) for part in each.parts()) for each in plan.edges]
                added = plan.labels
                receipt["would_add"] = _additions(plan, edges)
            elif workspace.local and load.suits_import(workspace.db, workspace.local):
                (edges, added), receipt = load.by_import(workspace.db, workspace.local), {"route": "import"}
            else:
                (edges, added), receipt = load.over_bolt(workspace.db), {"route": "bolt"}
            if not dry_run:
                imaging.after_load(workspace, dataset, images, media)
            if follows_read and not dry_run:
                inside, authors = stats.authors_in_graph(workspace.db, dataset)
                if authors:
                    sink.note(f"{inside:,} of the posts' {authors:,} authors are in the follower graph.")
    sink.skipped[OUTDATED] += plan.outdated + sum(each.outdated for each in plan.edges)
    skipped, rejected = sink.skipped.total(), rejects.reasons.total()
    only_labelled = 0 if dry_run else added.filter("loads")["key"].n_unique()
    loaded = min(plan.loaded + sum(edges) + only_labelled, sink.read - skipped - rejected)
    return {
        "dataset": dataset,
        "formats": formats,
        "dry_run": dry_run,
        **receipt,
        "read": sink.read,
        "loaded": loaded,
        "duplicates": sink.read - loaded - skipped - rejected,
        "skipped": skipped,
        "rejected": rejected,
        "updated": plan.updated + only_labelled,
        "labels": added.height,
        "concern": sink.concern,
        "skipped_reasons": dict(+sink.skipped),
        "rejected_reasons": dict(rejects.reasons),
        "rejected_file": str(rejects.path) if rejected else None,
        "notes": list(sink.notes),
        "next": None if dry_run or not has_items else f"fauxward analyse --dataset {shlex.quote(dataset)}",
    }


def _prepare(
    workspace: Base, dataset: str, records: Records, sink: Sink, inputs: list[dict[str, str]], *, images_only: bool
) -> tuple[Load, Route]:
    """Set the records beside what is stored. Returns the load, and a preview of it."""
    db = workspace.db if workspace.has_store and dataset in workspace.db.datasets() else None
    if workspace.has_store:
        workspace.db.refuse_half_restored()
        workspace.db.check_new_name(dataset)
    reading = hashlib.sha256(f"{version('fauxward')} {sink.options.reading()}".encode()).hexdigest()[:16]
    if db:
        records = _typed_as_stored(records, attribute_types(db, dataset))
        earlier = earlier_readings(db, dataset, [each["sha256"] for each in inputs])
        for file, number in enumerate(sink.inputs):
            then, clashes = earlier.get(inputs[number]["sha256"], (None, True))
            if then == reading:
                records.again.append(file)
            elif not clashes:  # or its rows would now overwrite the other records whose ids they share
                records.corrected.append(file)
    records, apart = with_comment_ids(records, db, dataset, before=bool(db and is_numbered_apart(db, dataset)))
    if records.comment_tables:
        records = in_wanted_threads(records, sink)
    if apart:
        sink.note(f"Comments are numbered apart from posts, so their ids start with '{numbering.PREFIX}'.")
    tombstones = Tombstones.of(workspace.db if workspace.has_store else None, dataset)
    tombstones.add_deletions(records.withdrawn)
    if tombstones:
        records = _narrowed(records, tombstones.without_erased(records), "erased", sink)
        records = _narrowed(records, tombstones.without_deleted(records), "deleted on its platform", sink)
    if db and records.likes.height:
        records = with_later_likes(records, db, dataset)
    if images_only:
        records = _narrowed(records, with_images(records, db, dataset), "in a thread without an image", sink)
    plan = make_plan(records, db, dataset)
    for row in plan.clashes.iter_rows(named=True):
        record = {field: row[field] for field in ("id", "parent", "thread", "author", "created_at", "text")}
        sink.rejects.add(sink.files[row["file"]], row["line"], "the id is that of another post or comment", record)
    _require_mostly_good(sink)
    settle_concern(replace(records, labels=plan.labels), sink, labels.concerns(db, dataset) if db else {})
    if plan.cycles:
        sink.note(f"Replies formed {plan.cycles:,} cycles. In each, one comment now answers the post instead.")
    if plan.stray_labels:
        sink.note(
            f"Labels left out: {plan.stray_labels:,}. Only posts and users take labels, and these are of comments, "
            "or of ids that the dataset lacks."
        )
    _describe_edges(records, sink)
    _describe_images(records, sink)
    clashed = {sink.inputs[file] for file in plan.clashes["file"].unique()}
    described: list[Input] = [
        {"name": each["name"], "sha256": each["sha256"], "reading": reading, "clashes": number in clashed}
        for number, each in enumerate(inputs)
    ]
    load = Load(dataset, plan, records.concern, described, records.withdrawn, tombstones, records.label_columns, apart)
    return load, {"preview": _preview(records)}


def _require_mostly_good(sink: Sink) -> None:
    considered = sink.read - sink.skipped.total()
    if 2 * sink.rejects.reasons.total() > considered and sink.rejects.reasons.total() * 1000 > sink.read:
        raise sink.rejects.failure(sink.read)


def _narrowed(records: Records, narrower: Records, reason: str, sink: Sink) -> Records:
    sink.skipped[reason] += records.count() - narrower.count()
    return narrower


def _typed_as_stored(records: Records, stored: dict[str, pl.DataType]) -> Records:
    """An attribute keeps the type that it first had, except that whole numbers may become fractions."""
    for name in stored.keys() & set(records.users.columns):
        values = records.users[name]
        if values.dtype != stored[name] and (stored[name], values.dtype) != (pl.Int64(), pl.Float64()):
            cast = values.cast(stored[name], strict=False) if values.dtype != pl.String else values.clear(len(values))
            if cast.count() < values.count():
                raise InputError(
                    f"The users' attribute {name} is stored as {stored[name]}, but is {values.dtype} here."
                )
            records.users = records.users.with_columns(cast)
    return records


def _describe_edges(records: Records, sink: Sink) -> None:
    if records.follows.is_empty():
        return
    if records.follows["mutual"].all():
        sink.note("Edges were taken as undirected, so each is stored as a follow in both directions.")
    elif sink.options.reverse:
        sink.note("Edges were taken to point from the second id to the first: the target follows the source.")
    else:
        sink.note(
            "Edges were taken to point from the first id to the second: the source follows the target "
            "(--reverse and --undirected change that)."
        )


def _describe_images(records: Records, sink: Sink) -> None:
    files = records.media.unique(["address", "image", "problem"])
    if count := files["image"].drop_nulls().n_unique():
        sink.note(f"Image files read: {count:,}.")
    for problem, count in sorted(files["problem"].drop_nulls().value_counts().iter_rows()):
        sink.note(f"Image files left out: {count:,}, as {problem}.")


def _additions(plan: Plan, edges: list[int]) -> dict[str, int]:
    users, posts, comments = (nodes.rows for nodes in plan.new)
    real = c.placeholder.is_null()
    counts = (posts.filter(real).height, comments.filter(real).height, users.height, *edges)
    return dict(zip(("posts", "comments", "users", "shares", "follows"), counts, strict=True))


def _preview(records: Records) -> list[Row]:
    items = records.items.filter("record").select("id", "parent", "thread", "author", "created_at", "likes", "text")
    tables = (items, records.follows.drop("mutual"), records.shares, records.users.drop("record")[:, :12])
    first = next((table for table in tables if table.height), items)
    return first.head(PREVIEW).cast(pl.String).to_dicts()
