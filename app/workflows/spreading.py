"""Accounts' records of spreading, which need labels of posts and no model. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.statements import WORDING, Statement, duration, statement
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses
from fauxward.graphdb.read.datasets import attribute_types
from fauxward.ml.analysis import spreaders
from fauxward.workflows import acting, clustering, groups, labelling, pulling

c = pl.col


def _acts(workspace: Base, dataset: str) -> pl.DataFrame:
    def compute() -> Json:
        replies = acting.items(workspace, dataset).filter(~c.is_post).group_by("post").agg(replies=pl.len())
        posts = pulling.posts(workspace, dataset).join(replies, left_on="id", right_on="post", how="left")
        reach = posts.select(post="id", reach=pl.sum_horizontal("replies", "shares", c.likes.clip(0)))
        return {"rows": spreaders.in_context(acting.on_posts(workspace, dataset).join(reach, "post"))}

    rows: pl.DataFrame = workspace.cache.get(
        dataset, "spreading acts", compute, version=analyses.numbers(workspace.db, dataset, "claims")
    )["rows"]
    return rows


def concern_of(workspace: Base, dataset: str, target: str) -> list[str]:
    targets = labelling.targets(workspace, dataset)
    return next((each["concern"] for each in targets if (each["of"], each["target"]) == ("post", target)), [])


def claims_of(workspace: Base, dataset: str, target: str, users: list[str] | None = None) -> pl.DataFrame:
    """A row for each account, or each of the `users`, and each claim that it asserted or shared."""
    acts = _acts(workspace, dataset)
    given = labelling.current(workspace, dataset).filter(of="post", target=target).select(post="id", label="class")
    acts = (acts if users is None else acts.filter(c.user.is_in(users))).join(given, "post", "left")
    return spreaders.by_claim(
        acts.with_columns(of_concern=c.label.is_in(concern_of(workspace, dataset, target)).fill_null(False))
    )


def table(workspace: Base, dataset: str, target: str) -> pl.DataFrame:
    """The accounts that spread a claim of concern, those with a habit first."""
    rows = spreaders.ranked(spreaders.records(claims_of(workspace, dataset, target)))
    beside = (
        pulling.users(workspace, dataset).select("name", user="id"),
        clustering.stored(workspace, dataset),
        groups.tables(workspace, dataset)["members"].select("user", "group"),
    )
    for more in beside:
        rows = rows.join(more, "user", "left", maintain_order="left")
    return rows.rename({"user": "id"}).select("id", "name", pl.exclude("id", "name"))


def in_words(record: Row) -> list[Statement]:
    claims = f"{record['claims']:,} claim{'s' * (record['claims'] > 1)}"
    said = [statement("record", claims=claims, reviewed=record["reviewed"], of_concern=record["of_concern"])]
    said += [
        statement(f"record_{name}", count=record[name]) for name in ("first", "reach", "taken_back") if record[name]
    ]
    if record["median_delay"]:
        said.append(statement("record_delay", delay=duration(record["median_delay"])))
    return said


def sentence(record: Row) -> str:
    return "; ".join(each["text"] for each in in_words(record))


def told_of(workspace: Base, dataset: str, users: list[str]) -> pl.DataFrame:
    """Those of the users who have asserted or shared anything, with their record as `text`."""
    rows = spreaders.records(
        claims_of(workspace, dataset, labelling.target_of(workspace, dataset, "post", None), users)
    )
    return rows.select(id="user", text=pl.Series([sentence(row) for row in rows.to_dicts()], dtype=pl.String))


def basis(workspace: Base, dataset: str, id: pl.Expr) -> pl.Expr:
    """What a model's score of a user rests on, in words. Replying and denying are no acts of spreading."""
    has_acted = id.is_in(_acts(workspace, dataset)["user"].unique().implode())
    attributes = pulling.users(workspace, dataset).select("id", *attribute_types(workspace.db, dataset))
    has_profile = id.is_in(attributes.filter(pl.any_horizontal(False, pl.exclude("id").is_not_null()))["id"].implode())
    own, profile, neighbours = (pl.lit(WORDING[kind]) for kind in ("own_acts", "profile", "neighbours"))
    return pl.when(has_acted).then(own).when(has_profile).then(profile).otherwise(neighbours)
