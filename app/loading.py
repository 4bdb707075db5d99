"""From files to Neo4j, with a receipt."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.tables import Records
from fauxward.graphdb import erasure, labels, stats
from fauxward.graphdb.load import Load, attribute_types
from fauxward.graphdb.plan import Plan, make_plan, with_images, with_later_likes
from fauxward.ingest import files
from fauxward.ingest.load import read, settle_concern
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink

c = pl.col
PREVIEW = 10


def ingest(
    home: Base, paths: Sequence[Path], dataset: str, options: Options, *, images_only: bool, dry_run: bool
) -> dict[str, Any]:
    if not dataset.strip() or not dataset.isprintable():
        raise InputError("A dataset needs a name of printable characters.")
    name = f"{erasure.digest(dataset, '', '')[:8]}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.jsonl"
    with closing(Rejects(home.folder("rejected") / name)) as rejects:
        sink = Sink(options, rejects)
        records, formats = read(paths, sink)
        _require_mostly_good(sink)
        with home.lock("graph"):
            exists = home.has_store and dataset in home.db.datasets()
            db = home.db if exists else None
            if home.has_store:
                home.db.refuse_half_restored()
                home.db.claim(dataset)
                records = _typed_as_stored(records, attribute_types(home.db, dataset))
                records = _narrowed(records, erasure.without_erased(home.db, dataset, records), "erased", sink)
            if db and records.likes.height:
                records = with_later_likes(records, db, dataset)
            if images_only:
                records = _narrowed(records, with_images(records, db, dataset), "in a thread without an image", sink)
            settle_concern(records, sink, labels.concerns(home.db, dataset) if exists else {})
            plan = make_plan(records, db, dataset)
            for row in plan.clashes.iter_rows(named=True):
                record = {field: row[field] for field in ("id", "parent", "thread", "author", "created_at", "text")}
                rejects.add(sink.files[row["file"]], row["line"], "the id is that of another post or comment", record)
            _require_mostly_good(sink)
            if plan.cycles:
                sink.note(f"Replies formed {plan.cycles:,} cycles. In each, one comment now answers the post instead.")
            receipt: dict[str, Any] = {"dataset": dataset, "formats": formats, "dry_run": dry_run}
            edges_read = _describe_edges(records, sink)
            if dry_run:
                edges = [sum(part.height - int(part["mirror"].sum()) for part in each.parts()) for each in plan.edges]
                added = plan.labels.height
                receipt |= {"would_add": _additions(plan, edges), "preview": _preview(records)}
            else:
                inputs = [{"name": path.resolve().name, "sha256": files.fingerprint(path)} for path in paths]
                load = Load(dataset, plan, records.concern, inputs, records.withdrawn)
                del records  # the plan holds all that is needed, and lets go of the edges before an import
                if home.local and load.suits_import(home.db, home.local):
                    edges, added = load.by_import(home.db, home.local)
                    receipt["route"] = "import"
                else:
                    edges, added = load.over_bolt(home.db)
                    receipt["route"] = "bolt"
                if edges_read:
                    inside, authors = stats.authors_in_graph(home.db, dataset)
                    if authors:
                        sink.note(f"{inside:,} of the posts' {authors:,} authors are in the follower graph.")
    loaded, skipped, rejected = plan.loaded + sum(edges), sink.skipped.total(), rejects.reasons.total()
    return receipt | {
        "read": sink.read,
        "loaded": loaded,
        "duplicates": sink.read - loaded - skipped - rejected,
        "skipped": skipped,
        "rejected": rejected,
        "updated": plan.updated,
        "labels": added,
        "concern": sink.concern,
        "skipped_reasons": dict(+sink.skipped),
        "rejected_reasons": dict(rejects.reasons),
        "rejected_file": str(rejects.path) if rejected else None,
        "notes": list(sink.notes),
    }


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


def _describe_edges(records: Records, sink: Sink) -> bool:
    if records.follows.is_empty():
        return False
    if records.follows["mutual"].all():
        sink.note("Edges were taken as undirected, so each is stored as a follow in both directions.")
    elif sink.options.reverse:
        sink.note("Edges were taken to point from the second id to the first: the target follows the source.")
    else:
        sink.note(
            "Edges were taken to point from the first id to the second: the source follows the target "
            "(--reverse and --undirected change that)."
        )
    return True


def _additions(plan: Plan, edges: list[int]) -> dict[str, int]:
    users, posts, comments = (nodes.rows for nodes in plan.new)
    real = c.placeholder.is_null()
    counts = (posts.filter(real).height, comments.filter(real).height, users.height, *edges)
    return dict(zip(("posts", "comments", "users", "shares", "follows"), counts, strict=True))


def _preview(records: Records) -> list[dict[str, Any]]:
    items = records.items.filter("record").select("id", "parent", "thread", "author", "created_at", "likes", "text")
    tables = (items, records.follows.drop("mutual"), records.shares, records.users.drop("record")[:, :12])
    first = next((table for table in tables if table.height), items)
    return first.head(PREVIEW).cast(pl.String).to_dicts()
