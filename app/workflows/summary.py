"""What the analyses found in a dataset, and what they could not read, in a few statements."""

import polars as pl

from fauxward.base import Base
from fauxward.core.results.claims import Summary
from fauxward.core.statements import Statement, statement
from fauxward.core.tables import EXACT_TIME
from fauxward.graphdb import fact_checks, images
from fauxward.workflows import claims, clustering, clusters, findings, groups, pulling, sightings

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
    of_images, of_checks = _of_images(workspace, dataset, posts), fact_checks.count(workspace.db)
    found += [each for each in of_images if each["kind"] == "found_pictures"]
    limits += [each for each in of_images if each["kind"] != "found_pictures"]
    found += _of_accounts(workspace, dataset)
    if of_checks:
        found.append(statement("found_matches", claims=listed["fact_check"].count(), fact_checks=of_checks))
    elif listed.height:
        limits.append(statement("no_fact_checks"))
    if count := posts.filter(~c.placeholder, EXACT_TIME.is_null()).height:
        limits.append(statement("untimed_posts", count=count))
    return {"dataset": dataset, "found": found, "limits": limits, "claims": listed.head(LEADING).to_dicts()}


def _of_images(workspace: Base, dataset: str, posts: pl.DataFrame) -> list[Statement]:
    said, failed = [], 0
    unseen = pulling.posts(workspace, dataset).filter(c.media.list.len() > 0)
    if dataset in images.revisions(workspace.db):
        seen = sightings.in_dataset(workspace, dataset)
        unseen = unseen.join(seen, "id", "anti")
        failed = images.count_failed(workspace.db, unseen["node"].to_list())
        old = posts.filter(c.picture_known | c.picture_earlier.is_not_null()).height
        if pictures := seen["picture"].drop_nulls().n_unique():
            said.append(
                statement("found_pictures", pictures=pictures, old=old, other=int(posts["picture_other_claim"].sum()))
            )
    counts = {"unfetched_images": unseen.height - failed, "failed_images": failed}
    return said + [statement(kind, count=count) for kind, count in counts.items() if count]


def _of_accounts(workspace: Base, dataset: str) -> list[Statement]:
    said = []
    if (found := groups.tables(workspace, dataset)["groups"]).height:
        said.append(statement("found_groups", groups=found.height, accounts=int(found["accounts"].sum())))
    if large := int((clustering.stored(workspace, dataset)["cluster"].unique_counts() >= 10).sum()):
        said.append(statement("found_clusters", clusters=large, edges=clusters.edges(workspace, dataset) or "edges"))
    return said
