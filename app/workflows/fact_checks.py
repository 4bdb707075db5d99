"""Load, list and drop the workspace's fact-checks."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.fact_checks import ImportedFactChecks
from fauxward.core.text import has_words
from fauxward.core.values import Arguments
from fauxward.graphdb import fact_checks
from fauxward.ingest.factchecks import NO_FACT_CHECK, read_fact_checks
from fauxward.workflows import analysing, matches, matching, pulling

c = pl.col


def load(workspace: Base, paths: Sequence[Path], options: Arguments) -> ImportedFactChecks:
    """What a record leaves empty stays as an earlier load gave it. Every dataset is then matched anew."""
    rows, left_out = read_fact_checks(paths, **options)
    with workspace.lock("graph"):
        workspace.db.refuse_half_restored()
        stored = fact_checks.stored(workspace.db)
        rows, renamed = _with_free_ids(rows.select(*fact_checks.COLUMNS), stored)
        merged = stored.update(rows, on="id", how="full")
        changed = merged.join(stored, stored.columns, "anti", nulls_equal=True)
        fact_checks.write(workspace.db, changed)
    notes = [f"Fact-checks whose id was that of another, and so has a suffix: {renamed:,}."] * bool(renamed)
    if files := left_out.pop(NO_FACT_CHECK, 0):
        notes.append(f"Files with no fact-check, which were passed over: {files:,}.")
    likely = {}
    try:
        for dataset in _match_all(workspace):
            found = matches.tables(workspace, dataset)["posts"].filter(
                "likely", c.fact_check.is_in(changed["id"].implode())
            )
            likely[dataset] = found["post"].n_unique()
    except InputError as error:  # no network, for the encoder
        notes.append(f"They are stored, but posts will be matched only by the next `analyse`. {error}")
    added = merged.height - stored.height
    return {
        "read": rows.height + sum(left_out.values()),
        "added": added,
        "updated": changed.height - added,
        "unchanged": rows.height - changed.height,
        "left_out": left_out,
        "total": merged.height,
        "likely": likely,
        "notes": notes,
    }


def _with_free_ids(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Two tables may both count from 1. A stored id names the same fact-check only if more than the id agrees."""
    both = rows.join(stored, "id", "left", suffix="_stored", maintain_order="left")
    agrees = pl.any_horizontal((c(name) == c(f"{name}_stored")).fill_null(False) for name in ("claim", "title", "url"))
    taken = both.select(c.claim_stored.is_not_null() & ~agrees).to_series()
    digests = pl.Series([hashlib.sha256(claim.encode()).hexdigest()[:6] for claim in rows["claim"]], dtype=pl.String)
    return rows.with_columns(id=pl.when(taken).then(c.id + "-" + digests).otherwise("id")), int(taken.sum())


def _match_all(workspace: Base) -> list[str]:
    for dataset in (datasets := workspace.db.datasets()):
        matching.update(workspace, dataset)
        analysing.after_edit(workspace, dataset)
    return datasets


def drop(workspace: Base, ids: Sequence[str], *, everything: bool) -> int:
    if bool(ids) == everything:
        raise InputError("Name the fact-checks to drop, or give --all.")
    with workspace.lock("graph"):
        found = fact_checks.stored(workspace.db, None if everything else ids)["id"].to_list()
        if strangers := set(ids) - set(found):
            raise InputError(f"There is no fact-check '{min(strangers)}'. None was dropped.")
        fact_checks.drop(workspace.db, found)
    _match_all(workspace)
    return len(found)


def listed(workspace: Base, dataset: str | None, text: str | None) -> pl.DataFrame:
    """All, the newest first; or those that are likely for a dataset's posts, the one with most posts first."""
    if not workspace.has_store:
        return fact_checks.COLUMNS.to_frame()
    if dataset is None:
        rows = fact_checks.stored(workspace.db).sort("date", "id", descending=[True, False], nulls_last=True)
    else:
        likely = matches.tables(workspace, dataset)["posts"].filter("likely")
        likely = likely.join(pulling.claims(workspace, dataset).select("claim", post="id"), "post", "left")
        likely = likely.sort("likeness", "post", descending=[True, False], nulls_last=True)
        counts = likely.group_by(id="fact_check").agg(
            posts=pl.len(), post=c.post.first(), claims=c.claim.drop_nulls().unique(maintain_order=True)
        )
        rows = fact_checks.stored(workspace.db, counts["id"].to_list()).join(counts, "id")
        rows = rows.sort("posts", "id", descending=[True, False])
    return rows.filter(
        has_words(pl.concat_str(c("id", "claim", "title", "publisher"), separator=" ", ignore_nulls=True), text or "")
    )
