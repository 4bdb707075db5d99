"""The brief: one page for an editor, on what was collected, the leading claims, and how far to trust it all."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.results.data import Exported
from fauxward.core.tables import EXACT_TIME
from fauxward.core.values import Json, Row
from fauxward.export import evidence
from fauxward.export.selection import Selection
from fauxward.graphdb import claims as stored_claims
from fauxward.graphdb.read import datasets
from fauxward.ml import shipped
from fauxward.output import curves
from fauxward.output.pages import write_page
from fauxward.workflows import analysing, claims, findings, groups, labelling, matches, pictures, spreading, summary

c = pl.col
QUOTES, CARRIERS, CHECKS, PICTURES, GROUPS, MOST_DECIDED = 3, 3, 2, 5, 5, 50


def write(selection: Selection, path: Path, most: int, *, generated: bool = False) -> Exported:
    workspace, dataset = selection.workspace, selection.dataset
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A brief is an HTML page, so its name must end in .html, not '{path.name}'.")
    analysing.update(workspace, dataset)
    listed = claims.table(workspace, dataset)
    leading = [_claim(selection, id) for id in listed["id"].head(most)]
    reused = pictures.table(workspace, dataset).filter(~c.ignored, c.known | (c.old_posts + c.recaptioned_posts > 0))
    unmarked = groups.tables(workspace, dataset)["groups"].filter(~c.known)
    checked = listed.slice(most).drop_nulls("fact_check")
    write_page(
        "brief.html",
        path,
        dataset=dataset,
        generated=generated,
        pseudonymised=not selection.real_names,
        summary=summary.of_dataset(workspace, dataset),
        collected=_collected(findings.prioritised(workspace, dataset)),
        inputs=selection.hide_rows(datasets.inputs(workspace.db, dataset)),
        claims=leading,
        total=listed.height,
        groups=[_group(selection, id) for id in unmarked["id"].head(GROUPS)],
        unmarked_groups=unmarked.height,
        spreaders=_spreaders(selection),
        pictures=[evidence.of_picture(selection, id) for id in reused["id"].head(PICTURES)],
        reused=reused.height,
        with_images=selection.with_images,
        checked=[_checked(selection, row) for row in checked.head(most).to_dicts()],
        more_checked=max(checked.height - most, 0),
        has_matches=listed["fact_check"].count(),
        decided=_decided(selection, listed),
        tested=json.loads(shipped.TESTED.read_bytes()),
    )
    return {"output": str(path), "rows": len(leading), "pseudonymised": not selection.real_names}


def _collected(posts: pl.DataFrame) -> Row:
    return posts.select(
        posts=(~c.placeholder).sum(),
        missing_posts=c.placeholder.sum(),
        authors=c.author.drop_nulls().n_unique(),
        replies=c.comments.sum(),
        missing_replies=c.missing.sum(),
        without_replies=(~c.placeholder & (c.comments == 0)).sum(),
        first=EXACT_TIME.min(),
        last=EXACT_TIME.max(),
    ).row(0, named=True)


def _claim(selection: Selection, id: str) -> Json:
    found = claims.claim(selection.workspace, selection.dataset, id)

    def hidden(rows: Sequence[Mapping[str, object]]) -> list[Row]:
        return selection.hide_rows(rows, "author")

    about = found["claim"]
    return {
        **hidden([about | {"title": about["name"]}])[0],
        "first_post": next(iter(hidden([found["first_post"]] if found["first_post"] else [])), None),
        "carriers": hidden(found["carriers"][:CARRIERS]),
        "quoted_denials": hidden(found["denials"][:QUOTES]),
        "quoted_questions": hidden(found["questions"][: QUOTES - 1]),
        "fact_checks": evidence.likely(selection, found["fact_checks"])[:CHECKS],
        "pictures": [each for each in found["pictures"] if each["known"] or each["much_earlier"]][:CHECKS],
        "groups": [each["id"] for each in found["groups"] if not each["known"]],
        "curve": curves.steps(found["curve"], about["first_denial"]),
    }


def _checked(selection: Selection, claim: Row) -> Json:
    found = matches.of_one(selection.workspace, selection.dataset, "claim", claim["id"])
    return selection.hide_rows([claim])[0] | {"fact_checks": evidence.likely(selection, found)[:1]}


def _group(selection: Selection, id: str) -> Json:
    found = groups.group(selection.workspace, selection.dataset, id)
    return {
        **{name: found["group"][name] for name in ("id", "evidence", "first", "last", "claims")},
        "occasions": selection.hide_rows(sorted(found["occasions"], key=lambda row: -row["accounts"])[:QUOTES]),
        "dots": curves.dots(found["acts"]),
    }


def _spreaders(selection: Selection) -> list[Row]:
    """Those with several claims of concern that they have not taken back. No model's score has a say."""
    workspace, dataset = selection.workspace, selection.dataset
    rows = spreading.table(workspace, dataset, labelling.target_of(workspace, dataset, "post", None))
    rows = rows.filter(c.of_concern - c.taken_back > 1).head(GROUPS).rename({"id": "author", "name": "author_name"})
    return [row | {"text": spreading.sentence(row)} for row in selection.hide(rows, "author").to_dicts()]


def _decided(selection: Selection, listed: pl.DataFrame) -> Json:
    """The claims' labels, and counts of those that posts have of their own."""
    workspace, dataset = selection.workspace, selection.dataset
    of_claims = stored_claims.labels(workspace.db, dataset).join(
        listed.select("id", "posts", wording=pl.coalesce("name", "wording")), "id"
    )
    own = labelling.current(workspace, dataset).filter(c.of == "post", c.source != "claim")
    counts = own.group_by("target", "class", "source").agg(posts=pl.len(), disputed=c.disputed.sum())
    return {
        "claims": selection.hide(of_claims.sort("posts", "id", descending=[True, False]).head(MOST_DECIDED)).to_dicts(),
        "more": max(of_claims.height - MOST_DECIDED, 0),
        "posts": counts.sort("target", "class", "source").to_dicts(),
    }
