"""A case file: some posts or users with their evidence, and where it all came from."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from fauxward import labelling, resolver, review, scoring
from fauxward.graphdb import labels, stats
from fauxward.pages import write_page

if TYPE_CHECKING:
    from fauxward.exporting import Export

USUAL_CASES = 10


def write_case_file(export: "Export", path: Path) -> int:
    """Without ids, the top of the ranking."""
    home, dataset = export.home, export.dataset
    of = "user" if export.subject == "users" else "post"
    if export.ids and not export.what:
        of = labelling.locate(home, dataset, pl.Series(export.ids), None)[0]
    ids = export.ids or export.scored(of)["id"].head(USUAL_CASES).to_list()
    run = resolver.resolve(home, dataset, of, export.model, export.target)
    card = home.store.card(resolver.reference(run)) if run and "version" in run else None
    chosen = replace(export, ids=ids)
    real = chosen.scored(of)["id"].to_list()
    cases = (chosen.posts() if of == "post" else chosen.users()).to_dicts() if real else []

    def hidden(rows: list[dict[str, Any]], *accounts: str) -> list[dict[str, Any]]:
        return chosen.hide(pl.DataFrame(rows, infer_schema_length=None), *accounts).to_dicts() if rows else []

    explained = scoring.explain(home, resolver.reference(run), real, dataset, None) if run and card and real else []
    for case, why in zip(cases, explained, strict=False):
        account = "author" if run and run["task"] == "comments" else "id"
        case |= {side: hidden(why[side], account) for side in ("evidence", "counter_evidence")}
    for case, id, node in zip(
        cases, real, labelling.locate(home, dataset, pl.Series(real, dtype=pl.String), of)[1], strict=True
    ):
        case["labels"] = hidden(labels.history(home.db, dataset, id, node))
        case["activity"] = review.user(home, dataset, id)["evidence"] if of == "user" else []
    values = {
        "dataset": dataset,
        "of": of,
        "cases": cases,
        "run": run,
        "card": card,
        "stale": review.staleness(home, dataset, run) if run else None,
        "pseudonymised": not export.real_names,
    }
    write_page("case.html", path, inputs=hidden(stats.inputs(home.db, dataset)), **values)
    return len(cases)
