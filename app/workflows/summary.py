"""What the analyses found in a dataset, and what they could not read, in a few statements."""

import polars as pl

from fauxward.base import Base
from fauxward.core.results.claims import Summary
from fauxward.core.statements import statement
from fauxward.core.tables import EXACT_TIME
from fauxward.workflows import claims, findings

c = pl.col
LEADING = 5


def of_dataset(workspace: Base, dataset: str) -> Summary:
    posts, listed = findings.prioritised(workspace, dataset), claims.table(workspace, dataset)
    shared = listed.filter(c.posts > 1)
    counts = {name: int(posts[name].sum()) for name in ("read", "unread", "denials", "questions")}
    found = [
        statement(
            "found_claims", claims=shared.height, posts=int(shared["posts"].sum()), alone=listed.height - shared.height
        )
        if listed.height
        else statement("no_claims")
    ]
    if read := counts["read"]:
        found.append(statement("found_stances", replies=read, denials=counts["denials"], questions=counts["questions"]))
    limits = [statement("unread_replies", count=counts["unread"])] if counts["unread"] else []
    if count := posts.filter(~c.in_depth).height:
        limits.append(statement("starter_out_of_depth", count=count))
    if count := posts.filter("in_depth").height:
        limits.append(statement("starter_false_out_of_depth", count=count))
    if count := posts.filter(c.typicality.is_not_null(), c.starter_rumour.is_null()).height:
        limits.append(statement("starters_silent", count=count))
    if count := posts.filter(~c.placeholder, EXACT_TIME.is_null()).height:
        limits.append(statement("untimed_posts", count=count))
    return {"dataset": dataset, "found": found, "limits": limits, "claims": listed.head(LEADING).to_dicts()}
