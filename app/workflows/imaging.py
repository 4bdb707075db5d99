"""Bring images into the workspace, from a load, from the web or as known ones, and delete those that nothing needs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.images import ImageStore
from fauxward.core.results.pictures import Fetched, KnownImages
from fauxward.core.values import Arguments
from fauxward.graphdb import images
from fauxward.graphdb.write import numbering
from fauxward.ml.images import cache
from fauxward.runtime import retention

c = pl.col
ON_THE_WEB = c.address.str.contains(r"(?i)^https?://")


def store_of(workspace: Base) -> ImageStore:
    return ImageStore(workspace.folder("images"))


def file_of(workspace: Base, id: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", id) or not (path := store_of(workspace).path(id)).exists():
        raise InputError(f"There is no image '{id}'.")
    return path


def cache_of(workspace: Base) -> Path:
    return workspace.folder("cache") / "images"


@dataclass(frozen=True)
class Arrivals(ImageStore):
    """New files wait here until something shows them, so that a failed load or an erased post leaves none behind."""

    home: ImageStore

    def path(self, id: str) -> Path:
        return self.home.path(id) if self.home.path(id).exists() else super().path(id)

    def admit(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Move the rows' images home. Returns the rows without those whose file an erasure has just taken."""
        lost = []
        for id in rows["image"].drop_nulls().unique():
            if not self.path(id).exists():
                lost.append(id)
            elif self.path(id) != (target := self.home.path(id)):
                target.parent.mkdir(exist_ok=True)
                self.path(id).replace(target)
        return rows.filter(~c.image.is_in(lost).fill_null(False))


@contextmanager
def arrivals(workspace: Base) -> Iterator[Arrivals]:
    with retention.upload_folder(workspace) as scratch:
        yield Arrivals(scratch / "images", store_of(workspace))


def sweep(workspace: Base) -> None:
    """Call it with the lock `graph` held."""
    kept = images.sweep(workspace.db)
    store_of(workspace).keep_only(kept)
    cache.keep_only(cache_of(workspace), kept)


def _record(workspace: Base, dataset: str, waiting: Arrivals, stored: pl.DataFrame, anew: pl.DataFrame) -> None:
    """`anew` has outcomes for some of the `stored` addresses. A problem never takes away an image that was had."""
    key = ["node", "address"]
    anew = anew.join(stored.select(*key, before="image"), key).filter(c.image.is_not_null() | c.before.is_null())
    anew = waiting.admit(anew).select(*key, "image", "problem", "passing")
    changed = anew.join(stored, anew.columns, "anti", nulls_equal=True)
    rows = stored.join(changed, "node", "semi").update(changed, on=key, include_nulls=True)
    images.record(workspace.db, dataset, rows)


def after_load(workspace: Base, dataset: str, waiting: Arrivals, media: pl.DataFrame) -> None:
    """Link a load's posts and comments to the files that their `media` named. Call it with the lock `graph` held."""
    if media.height:
        media = pl.concat([media, media.with_columns(id=numbering.PREFIX + c.id)])
        stored = images.addresses(workspace.db, dataset, media["id"].unique())
        anew = stored.select("node", "id", "address", passing=False).join(media, ["id", "address"])
        _record(workspace, dataset, waiting, stored, anew.unique(["node", "address"], keep="last"))
    if dataset in images.revisions(workspace.db):
        sweep(workspace)


def fetch(workspace: Base, dataset: str, *, retry: bool, replies: bool, limit: int | None) -> Fetched:
    """Each address is asked for once in the workspace. What arrives is stored as it comes, so a new run goes on."""
    from fauxward.ingest.fetching.request import NOT_PUBLIC

    workspace.db.require(dataset)
    with workspace.lock("fetch-images"), arrivals(workspace) as waiting:
        stored = images.addresses(workspace.db, dataset).filter(c.is_post | replies)
        now_allowed = (c.problem == NOT_PUBLIC) & bool(workspace.settings.image_hosts)
        wanted = stored.filter(ON_THE_WEB, c.image.is_null(), c.problem.is_null() | c.passing | now_allowed | retry)
        addresses = (
            wanted.sort(c.problem.is_not_null(), ~c.is_post, maintain_order=True)
            .select("address")
            .unique(maintain_order=True)
        )
        had = addresses.join(images.had_from(workspace.db), "address").with_columns(
            problem=pl.lit(None, pl.String), passing=False
        )
        asked = addresses.join(had, "address", "anti", maintain_order="left")["address"][:limit].to_list()
        fetched = 0
        for outcomes in _with_downloads(workspace, had, asked, waiting):
            anew = wanted.select("node", "id", "address").join(outcomes, "address")
            fetched += outcomes["image"].count()
            with workspace.lock("graph"):
                now = images.addresses(workspace.db, dataset, anew["id"].unique())
                _record(workspace, dataset, waiting, now, anew.join(now, ["node", "id"], "semi"))
        with workspace.lock("graph"):
            sweep(workspace)
    each = (
        images.addresses(workspace.db, dataset)
        .filter(c.is_post | replies)
        .sort("image", nulls_last=True)
        .unique("address", keep="first")
    )
    return {
        "dataset": dataset,
        "addresses": each.height,
        "fetched": fetched,
        "had": each["image"].count(),
        "failed": each["problem"].count(),
        "problems": _counted(each["problem"]),
        "to_try": each.filter(ON_THE_WEB, c.image.is_null(), c.problem.is_null() | c.passing).height,
    }


def _with_downloads(
    workspace: Base, had: pl.DataFrame, addresses: Sequence[str], waiting: Arrivals
) -> Iterator[pl.DataFrame]:
    from fauxward.ingest.fetching import fetch

    yield had
    yield from fetch(
        addresses, waiting, [host.strip() for host in workspace.settings.image_hosts.split(",") if host.strip()]
    )


def _counted(problems: pl.Series) -> dict[str, int]:
    return dict(Counter(problems.drop_nulls().sort()).most_common())


def import_known(workspace: Base, paths: Sequence[Path], options: Arguments, *, fetch: bool) -> KnownImages:
    """What a row leaves empty stays as an earlier load gave it."""
    from fauxward.ingest.known_images import read_known_images

    with arrivals(workspace) as waiting:
        rows = read_known_images(paths, waiting, **options)
        on_the_web = rows.filter(c.image.is_null(), c.problem.is_null())["address"].unique().to_list()
        for outcomes in _with_downloads(workspace, rows.clear(), on_the_web if fetch else [], waiting):
            rows = rows.update(outcomes.select("address", "image", "problem"), on="address")
        unasked = pl.when(c.image.is_null()).then(pl.lit("it is on the web, and fetching was not asked for"))
        problems = _counted(rows.select(c.problem.fill_null(unasked)).to_series())
        if not rows["image"].count():
            raise InputError(f"No image could be read: {next(iter(problems), 'there is none')}.")
        with workspace.lock("graph"):
            stored = images.known(workspace.db)
            found = waiting.admit(rows.drop_nulls("image")).sort("date", nulls_last=True, maintain_order=True)
            found = found.group_by("image").agg(c(*images.KNOWN).drop_nulls().first())
            merged = stored.update(found, on="image", how="full")
            changed = merged.join(stored, stored.columns, "anti", nulls_equal=True)
            images.add_known(workspace.db, changed)
    added = merged.height - stored.height
    return {
        "read": rows.height,
        "added": added,
        "updated": changed.height - added,
        "problems": problems,
        "total": merged.height,
    }


def drop_known(workspace: Base, ids: Sequence[str], *, everything: bool) -> int:
    """An id may be cut short, as it is shown."""
    if bool(ids) == everything:
        raise InputError("Name the known images to drop, or give --all.")
    with workspace.lock("graph"):
        known = images.known(workspace.db)["image"]
        dropped = known.to_list() if everything else [one_of(known, id, "known image") for id in ids]
        images.drop_known(workspace.db, dropped)
        sweep(workspace)
    return len(set(dropped))


def one_of(ids: pl.Series, start: str, what: str) -> str:
    if len(found := ids.filter(ids.str.starts_with(start.lower())).unique()) != 1:
        raise InputError(f"{'More than one' if len(found) else 'No'} {what} has an id that begins with '{start}'.")
    return str(found[0])
