"""Coordinated groups for reading: the list, one in full, and the posts that they acted on. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError
from fauxward.core.results.accounts import Group
from fauxward.core.statements import WORDING, Statement, duration, statement
from fauxward.core.values import Json, Row
from fauxward.graphdb import analyses, groups
from fauxward.graphdb.read.stored import named_items
from fauxward.workflows import acting, pulling

c = pl.col
MOST_LISTED = 200
DID = {
    "share": "shared the same post",
    "link": "posted the same link",
    "picture": "posted the same picture",
    "hashtags": "posted the same hashtags",
    "words": "posted nearly the same words",
}
SIGNS = pl.Schema({"id": pl.String(), "group": pl.String(), "coordinated": pl.Int64()})


def _occasions(acts: pl.DataFrame) -> pl.DataFrame:
    """A row for each time that a group acted together, with the `seconds` from its first act to its last."""
    first = c("kind", "thing", "item", "post", "at").sort_by("at", "user").first()
    seconds = (c.at.max() - c.at.min()).dt.total_milliseconds() / 1000
    return (
        acts.group_by("group", "occasion").agg(first, accounts=c.user.n_unique(), seconds=seconds).sort("group", "at")
    )


def _pull(workspace: Base, dataset: str) -> Json:
    members, acts = groups.members(workspace.db, dataset), groups.acts(workspace.db, dataset)
    claims = pulling.claims(workspace, dataset).select(
        "claim", item="id", side=pl.when("denies").then(pl.lit("denies")).otherwise(pl.lit("asserts"))
    )
    acts = acts.join(claims, "item", "left", maintain_order="left")
    occasions = (
        _occasions(acts)
        .group_by(id="group")
        .agg(
            occasions=pl.len(),
            kinds=c.kind.value_counts(sort=True).struct.field("kind"),
            usual_accounts=c.accounts.median(),
            usual_seconds=c.seconds.median(),
            first=c.at.min(),
            last=c.at.max(),
        )
    )
    users = members.group_by(id="group").agg(accounts=pl.len(), users=c.user).filter(c.accounts > 1)
    pushed = acts.filter(side="asserts").group_by("group", "claim").len().sort(-c.len.cast(pl.Int64), "claim")
    rows = users.join(occasions, "id").join(groups.stored(workspace.db, dataset).drop("digest"), "id")
    rows = rows.join(pushed.group_by(id="group").agg(claims=c.claim), "id", "left").with_columns(c.claims.fill_null([]))
    rows = rows.sort("known", -(c.accounts * c.occasions).cast(pl.Int64), "log10_chance", "id")
    signs = acts.join(rows.filter(~c.known).select("accounts", group="id"), "group").sort(
        "accounts", "group", descending=[True, False]
    )
    signs = signs.unique("post", keep="first").select(id="post", group="group", coordinated="accounts")
    return {
        "groups": rows,
        "members": members.join(rows, left_on="group", right_on="id", how="semi"),
        "acts": acts,
        "signs": signs.cast(SIGNS),
    }


def tables(workspace: Base, dataset: str) -> dict[str, pl.DataFrame]:
    """The `groups`, the unmarked and largest first; their `members` and `acts`; and the SIGNS of posts."""
    version = analyses.numbers(workspace.db, dataset, groups.ANALYSIS, "claims")
    return workspace.cache.get(dataset, "groups", lambda: _pull(workspace, dataset), version=version)


def limits(workspace: Base, dataset: str) -> list[str]:
    untimed = sum(table(workspace, dataset)["at"].null_count() for table in (acting.items, acting.shares))
    return [statement("untimed_acts", count=untimed)["text"]] if untimed else []


def finding(group: Row) -> Statement:
    """What a row of the `groups` did, in a sentence that can be repeated."""
    times = 10 ** min(-group["log10_chance"], 6)
    return statement(
        "group",
        [group["id"]],
        accounts=group["accounts"],
        did=" or ".join(DID[kind] for kind in group["kinds"][:2]) + " or the like" * (len(group["kinds"]) > 2),
        occasions=f"on {group['occasions']:,} occasions, typically" if group["occasions"] > 1 else "on one occasion,",
        usual=round(group["usual_accounts"]),
        within=duration(group["usual_seconds"]),
        chance="less than once in a million" if times == 10**6 else f"about once in {float(f'{times:.1g}'):,.0f}",
    )


def listed(rows: pl.DataFrame) -> list[Row]:
    return [row | {"evidence": finding(row)["text"]} for row in rows.to_dicts()]


def group(workspace: Base, dataset: str, id: str) -> Group:
    found = tables(workspace, dataset)
    if not (about := listed(found["groups"].filter(id=id))):
        raise InputError(f"The dataset {dataset} has no group '{id}' now. `fauxward coordination` lists them.")
    acts = found["acts"].filter(group=id)
    taken_part = acts.group_by("user").agg(occasions=c.occasion.n_unique())
    members = found["members"].filter(group=id).join(taken_part, "user", "left").with_columns(c.occasions.fill_null(0))
    occasions = _occasions(acts).drop("group").head(MOST_LISTED)
    pushed = acts.drop_nulls("claim").group_by("claim", "side").agg(acts=pl.len(), item=c.item.first())
    pushed = pushed.sort(-c.acts.cast(pl.Int64), "claim").head(MOST_LISTED)
    return {
        "dataset": dataset,
        "group": about[0],
        "caveat": WORDING["no_intent"],
        "members": members.sort(-c.occasions.cast(pl.Int64), "user").drop("group").to_dicts(),
        "occasions": _with_texts(workspace, dataset, occasions).to_dicts(),
        "claims": _with_texts(workspace, dataset, pushed).to_dicts(),
        "acts": acts.drop("group"),
    }


def _with_texts(workspace: Base, dataset: str, rows: pl.DataFrame) -> pl.DataFrame:
    texts = named_items(workspace.db, dataset, rows["item"]).select("text", item="id")
    return rows.join(texts, "item", "left", maintain_order="left")
