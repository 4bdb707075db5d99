"""A case file: some posts or users with their evidence, and where it all came from."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from fauxward.core.values import Json
from fauxward.export import evidence
from fauxward.export.selection import Selection
from fauxward.graphdb import labels
from fauxward.graphdb.read import datasets
from fauxward.workflows import details, labelling, resolver, review, scoring

USUAL_CASES, QUOTES = 10, 3


def write(selection: Selection, path: Path) -> int:
    """Without ids, the top of the ranking."""
    from fauxward.output.pages import write_page

    workspace, dataset = selection.workspace, selection.dataset
    of = "user" if selection.subject == "users" else "post"
    if selection.ids and not selection.what:
        of = labelling.locate(workspace, dataset, pl.Series(selection.ids), None)[0]
    ids = selection.ids or selection.scored(of)["id"].head(USUAL_CASES).to_list()
    run = resolver.resolve(workspace, dataset, of, selection.model, selection.target)
    card = workspace.store.card(resolver.reference(run)) if run and "version" in run else None
    chosen = replace(selection, ids=ids)
    real = chosen.scored(of)["id"].to_list()
    cases = (chosen.posts() if of == "post" else chosen.users()).to_dicts() if real else []

    explained = (
        scoring.explain(workspace, resolver.reference(run), real, dataset, None) if run and card and real else []
    )
    for case, why in zip(cases, explained, strict=False):
        for side, cited in (
            ("evidence", why["evidence"]),
            ("counter_evidence", why["counter_evidence"]),
            ("other_posts", why["other_posts"]),
        ):
            case[side] = chosen.hide_rows(
                cited, "author" if cited and "author" in cited[0] else "id"
            )  # comments, or users
    for case, id, node in zip(
        cases, real, labelling.locate(workspace, dataset, pl.Series(real, dtype=pl.String), of)[1], strict=True
    ):
        case["labels"] = chosen.hide_rows(labels.history(workspace.db, dataset, id, node))
        case |= _of_post(chosen, id) if of == "post" else _of_user(chosen, id)
    stale = review.staleness(workspace, dataset, run)
    values = {
        "dataset": dataset,
        "of": of,
        "cases": cases,
        "run": run,
        "card": card,
        "stale": stale["text"] if stale else None,
        "pseudonymised": not selection.real_names,
    }
    write_page("case.html", path, inputs=chosen.hide_rows(datasets.inputs(workspace.db, dataset)), **values)
    return len(cases)


def _of_post(selection: Selection, id: str) -> Json:
    found = details.post(selection.workspace, selection.dataset, id, selection.model, selection.target)
    shown = dict.fromkeys(
        each["picture"]["id"] for each in found["images"] if each["picture"] and not each["picture"]["ignored"]
    )
    quoted = [each for each in found["reasons"] if each["quotes"] and not each["kind"].startswith("picture")]
    return {
        "quoted_reasons": [(each["text"], selection.hide_rows(each["quotes"][:QUOTES], "author")) for each in quoted],
        "pictures": [evidence.of_picture(selection, picture) for picture in shown],
        "fact_checks": evidence.likely(selection, found["fact_checks"]),
    }


def _of_user(selection: Selection, id: str) -> Json:
    found = details.user(selection.workspace, selection.dataset, id)
    record = [found["record"]["text"]] if found["record"] else []
    return {"activity": record + found["evidence"], "coordinated": found["group"] and found["group"]["evidence"]}
