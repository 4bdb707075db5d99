"""What an export is of, and its tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.values import Row
from fauxward.graphdb import labels
from fauxward.graphdb.tombstones import Tombstones
from fauxward.privacy.pseudonyms import Pseudonyms
from fauxward.workflows import (
    analysing,
    claiming,
    claims,
    clustering,
    coordinating,
    findings,
    groups,
    labelling,
    matches,
    matching,
    pictures,
    picturing,
    pulling,
    resolver,
    review,
    scoring,
    spreading,
)

c = pl.col


@dataclass
class Selection:
    workspace: Base
    dataset: str
    what: str | None = None
    ids: Sequence[str] = ()
    model: str | None = None
    target: str | None = None
    real_names: bool = False
    images_only: bool = False
    with_images: bool = False  # whether a page shows pictures, which may show faces and names

    @property
    def subject(self) -> str:
        """What was asked for; else what the named model scored; else posts, if there are any."""
        if self.what:
            return self.what
        for run in resolver.runs(self.workspace, self.dataset) if self.model or self.target else ():
            named = self.model == resolver.reference(run) or (run["current"] and self.model in (None, run["model"]))
            if named and self.target in (None, run["target"]):
                return f"{run['of']}s"
        return "posts" if pulling.posts(self.workspace, self.dataset).height else "users"

    @property
    def tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return {
            "posts": self.posts,
            "comments": self.comments,
            "claims": self.claims,
            "images": self.images,
            "fact-checks": self.fact_checks,
            "users": self.users,
            "spreaders": self.spreaders,
            "groups": self.groups,
            "acts": self.acts,
            "labels": self.labels,
            "missing": self.missing,
        }

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return Pseudonyms.of_workspace(self.workspace, pulling.users(self.workspace, self.dataset))

    def hide(self, rows: pl.DataFrame, *accounts: str) -> pl.DataFrame:
        return rows if self.real_names else self.pseudonyms.table(rows, accounts)

    def hide_rows(self, rows: Sequence[Mapping[str, object]], *accounts: str) -> list[Row]:
        return self.hide(pl.DataFrame(rows, infer_schema_length=None), *accounts).to_dicts() if rows else []

    def scored(self, of: str) -> pl.DataFrame:
        run, _, rows = review.ranked(self.workspace, self.dataset, of, self.model, self.target)
        if self.ids:
            labelling.locate(self.workspace, self.dataset, pl.Series(self.ids), of)
            rows = rows.filter(c.id.is_in(self.ids))
        rows = rows.filter("has_image") if self.images_only and of == "post" else rows
        rows = scoring.with_class_columns(rows, run["classes"] if run else ()).drop(
            "new", "revision", "flagged", strict=False
        )
        return rows.with_columns(
            model=pl.lit(f"{run['model']}@{run.get('version', 1)}" if run else None, pl.String),
            unreliable=pl.lit(run and run.get("unreliable"), pl.String),
        )

    def posts(self) -> pl.DataFrame:
        more = pulling.posts(self.workspace, self.dataset).select("id", "url", "links", "media")
        return self.hide(self.scored("post").join(more, on="id", maintain_order="left"), "author")

    def claims(self) -> pl.DataFrame:
        analysing.update(self.workspace, self.dataset)
        rows = claims.table(self.workspace, self.dataset, target=self.target).rename({"name": "title"})
        wanted = [claiming.resolve(self.workspace, self.dataset, id) for id in self.ids]
        return self.hide(rows.filter(c.id.is_in(wanted)) if wanted else rows).rename({"title": "name"})

    def images(self) -> pl.DataFrame:
        picturing.update(self.workspace)
        rows = pictures.of_dataset(self.workspace, self.dataset)
        return self.hide(rows.filter(c.post.is_in(self.ids)) if self.ids else rows)

    def fact_checks(self) -> pl.DataFrame:
        matching.update(self.workspace, self.dataset)
        rows = matches.tables(self.workspace, self.dataset)["posts"]
        rows = matches.with_fact_checks(self.workspace, rows.filter(c.post.is_in(self.ids)) if self.ids else rows)
        first = "post", "fact_check", "rank", "likely"
        return self.hide_checks(rows.select(*first, pl.exclude(first)))

    def hide_checks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A fact-check is published, so its id, publisher and link stay."""
        return rows.with_columns(self.hide(rows.drop("fact_check", "publisher", "url")))

    def users(self) -> pl.DataFrame:
        return self.hide(self.with_company(self.scored("user")), "id")

    def with_company(self, rows: pl.DataFrame, account: str = "id") -> pl.DataFrame:
        """The rows with their account's `cluster` and coordinated `group`."""
        members = groups.tables(self.workspace, self.dataset)["members"].select("user", "group")
        for more in (clustering.stored(self.workspace, self.dataset), members):
            rows = rows.join(more, left_on=account, right_on="user", how="left", maintain_order="left")
        return rows

    def spreaders(self) -> pl.DataFrame:
        claiming.update(self.workspace, self.dataset)
        rows = spreading.table(
            self.workspace, self.dataset, labelling.target_of(self.workspace, self.dataset, "post", self.target)
        )
        return self.hide(rows.filter(c.id.is_in(self.ids)) if self.ids else rows, "id")

    def _of_groups(self, table: str) -> pl.DataFrame:
        coordinating.update(self.workspace, self.dataset)
        found = groups.tables(self.workspace, self.dataset)
        if strangers := set(self.ids) - set(found["groups"]["id"]):
            raise InputError(f"The dataset {self.dataset} has no group '{min(strangers)}'.")
        return found[table].filter(c.group.is_in(self.ids)) if self.ids else found[table]

    def groups(self) -> pl.DataFrame:
        """A row a member."""
        members = self._of_groups("members")
        about = groups.tables(self.workspace, self.dataset)["groups"].drop("users")
        return self.hide(members.join(about, left_on="group", right_on="id", maintain_order="left"), "user")

    def acts(self) -> pl.DataFrame:
        return self.hide(self._of_groups("acts").select("group", "user", pl.exclude("group", "user")), "user")

    def comments(self) -> pl.DataFrame:
        threads = findings.threads(self.workspace, self.dataset, self.ids or None, images_only=self.images_only)
        rows, posts = threads.comments, threads.posts["id"].gather(threads.comments["post"])
        parents = rows["id"].gather(rows["parent"].replace(-1, None)).fill_null(posts)
        shown = rows.select(
            "id", "author", "created_at", "text", "likes", "placeholder", parent_id=parents, thread_id=posts
        ).hstack(rows.select("stance", "stance_probability"))
        return self.hide(shown, "author")

    def labels(self) -> pl.DataFrame:
        rows = labels.entries(self.workspace.db, self.dataset)
        rows = rows.select(
            "of", "id", "target", "class", "source", "by", "note", "evidence", "at", "in_force", "undone", "claim"
        )
        rows = rows.filter(c.id.is_in(self.ids)) if self.ids else rows
        rows = rows.filter(c.target == self.target) if self.target else rows
        return pl.concat([self.hide(rows.filter(c.of == "post")), self.hide(rows.filter(c.of == "user"), "id")])

    def missing(self) -> pl.DataFrame:
        """What was erased, or deleted on its platform, is not to be fetched again."""
        threads = pulling.threads(self.workspace, self.dataset, self.ids or None, images_only=self.images_only)
        absent = pl.concat(
            rows.filter("placeholder").select("id", kind=pl.lit(kind))
            for kind, rows in (("post", threads.posts), ("comment", threads.comments))
        )
        return absent.filter(
            ~c.id.is_in(Tombstones.of(self.workspace.db, self.dataset).items_among(absent["id"]).implode())
        )
