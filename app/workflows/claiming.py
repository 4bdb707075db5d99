"""Find claims for the posts that have none, and make people's changes to them. No run moves a post that has a claim."""

import getpass
import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.graphdb import analyses, claims, library, runs
from fauxward.workflows import pulling
from fauxward.workflows.labelling import CLAIM
from fauxward.workflows.subjects import Pulled

c = pl.col
VERSION = 1


def worded(workspace: Base, dataset: str) -> pl.DataFrame:
    """The posts that have a word, each with a `digest` of its text, by which an edit is noticed."""
    posts = pulling.posts(workspace, dataset).filter(c.text.str.contains(r"\w"))
    return posts.with_columns(digest=pl.Series([zlib.crc32(text.encode()) for text in posts["text"]], dtype=pl.Int64))


def update(workspace: Base, dataset: str) -> int:
    """Returns how many posts were placed. One whose text was edited is placed anew, unless a person placed it."""
    db = workspace.db
    with workspace.lock("analysis-claims", dataset):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, "claims")
        if last and runs.outdated(db, dataset, last, stamp, "dataset") == []:
            return 0
        posts, stored = worded(workspace, dataset), pulling.claims(workspace, dataset)
        kept = stored.join(posts.select("id", now="digest"), "id").filter((c.digest == c.now) | c.by.is_not_null())
        posts = posts.join(kept.select("id", "claim", "denies", "by"), "id", "left", maintain_order="left")
        placed = stored.clear()
        if posts["claim"].has_nulls():
            placed = _placed(workspace, dataset, posts)
        elif last and kept.height == stored.height:
            runs.confirm(db, dataset, schema.ANALYSIS_RUN, last["number"], stamp)
            return 0
        done = {"version": VERSION, **stamp.as_inputs()}
        *earlier, final = [*placed.sort("claim").iter_slices(claims.BATCH)] or [placed]
        for batch in earlier:
            with claims.editing(db, dataset, done | {"outside": None}) as write:  # not yet up to date
                claims.place(write, batch)
        with claims.editing(db, dataset, done) as write:
            claims.release(write, stored.join(kept, "id", "anti").join(placed, "id", "anti")["id"].to_list())
            claims.place(write, final)
        return placed.join(kept, "id", "anti").height


def _placed(workspace: Base, dataset: str, posts: pl.DataFrame) -> pl.DataFrame:
    """All posts of the claims that gain one. Of new claims, the largest is numbered first."""
    from fauxward.ml.analysis import claims as finding

    likeness = finding.likeness_of(posts, Pulled(workspace, dataset).vector_folder)
    known = posts["claim"].rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    posts = posts.with_columns(number=finding.assign(likeness, known), is_new=c.claim.is_null()).with_row_index("row")
    posts = posts.filter(c.number >= 0, c.is_new.any().over("number")).with_columns(c.claim.max().over("number"))
    new = posts.filter(c.claim.is_null()).group_by("number").agg(pl.len(), c.id.min()).sort(-c.len.cast(pl.Int64), "id")
    first = library.reserve(workspace.db, "claims", new.height)
    new = new.select("number", claim=CLAIM + pl.int_range(first, first + pl.len()).cast(pl.String))
    posts = posts.update(new, on="number")
    typicality = finding.typicality(likeness, posts["row"].to_numpy(), posts["number"].to_numpy())
    denies = pl.when(c.by.is_null()).then(finding.denies(posts)).otherwise("denies")
    posts = posts.with_columns(typicality=np.round(typicality, 3), denies=denies)
    return posts.select("id", "node", "claim", "denies", *claims.MEMBERSHIP)


def resolve(workspace: Base, dataset: str, id: str) -> str:
    """A claim's id, also from that of one which was merged into it."""
    if id in pulling.claims(workspace, dataset)["claim"]:
        return id
    if len(heir := claims.named(workspace.db, dataset).filter(c.merged.list.contains(id))["id"]):
        return str(heir[0])
    raise InputError(f"The dataset {dataset} has no claim '{id}'. `fauxward claims` lists them.")


def rename(workspace: Base, dataset: str, id: str, name: str) -> str:
    with workspace.lock("analysis-claims", dataset):
        id = resolve(workspace, dataset, id)
        with claims.editing(workspace.db, dataset) as write:
            claims.rename(write, id, name.strip() or None)
    return id


def merge(workspace: Base, dataset: str, id: str, others: Sequence[str], by: str | None) -> str:
    with workspace.lock("analysis-claims", dataset):
        id, *merged = dict.fromkeys(resolve(workspace, dataset, each) for each in (id, *others))
        if not merged:
            raise InputError(f"Name another claim to merge into {id}.")
        labels = claims.labels(workspace.db, dataset).filter(c.id.is_in([id, *merged]))
        if (differing := labels.filter(c("class").n_unique().over("target") > 1)).height:
            given = ", ".join(f"{claim} is {label}" for claim, label in differing.sort("id")["id", "class"].iter_rows())
            raise InputError(f"These claims' labels differ: {given}. Undo one of them first.")
        posts = pulling.claims(workspace, dataset).filter(c.claim.is_in(merged))
        with claims.editing(workspace.db, dataset) as write:
            for other in merged:
                claims.absorb(write, id, other)
            # They are typical of another claim, so this one keeps its wording.
            claims.place(write, posts.with_columns(claim=pl.lit(id), by=_person(by), typicality=0.0))
    return id


def split(workspace: Base, dataset: str, id: str, posts: Sequence[str], by: str | None) -> str:
    """Returns the new claim, which has no name and no label."""
    with workspace.lock("analysis-claims", dataset):
        moved, staying = _posts_of(workspace, dataset, id, posts)
        if not staying:
            raise InputError(f"Those are all the posts of {id}. Leave at least one in it.")
        new = f"{CLAIM}{library.reserve(workspace.db, 'claims', 1)}"
        denies = c.denies & ~c.denies.all()  # with nothing left to deny, that is what they assert
        with claims.editing(workspace.db, dataset) as write:
            claims.place(write, moved.with_columns(claim=pl.lit(new), by=_person(by), denies=denies))
    return new


def take_side(workspace: Base, dataset: str, id: str, posts: Sequence[str], by: str | None, *, denies: bool) -> str:
    with workspace.lock("analysis-claims", dataset):
        chosen, _ = _posts_of(workspace, dataset, id, posts)
        with claims.editing(workspace.db, dataset) as write:
            claims.place(write, chosen.with_columns(denies=denies, by=_person(by)))
    return str(chosen["claim"][0])


def _posts_of(workspace: Base, dataset: str, id: str, posts: Sequence[str]) -> tuple[pl.DataFrame, int]:
    """The rows of those of the claim's posts, and how many others it has."""
    members = pulling.claims(workspace, dataset).filter(c.claim == resolve(workspace, dataset, id))
    if strangers := set(posts) - set(members["id"]):
        raise InputError(f"{id} has no post '{min(strangers)}'.")
    if not posts:
        raise InputError(f"Name some of the posts of {id}.")
    return members.filter(c.id.is_in(posts)), members.height - len(set(posts))


def _person(by: str | None) -> pl.Expr:
    return pl.lit(by or getpass.getuser())
