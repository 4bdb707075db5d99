"""The reasons for one post's review priority, each with the records that it rests on. No torch."""

import polars as pl

from fauxward.base import Base
from fauxward.core.results.review import Reason
from fauxward.core.tables import Threads
from fauxward.core.values import Row
from fauxward.ml.analysis import doubts, priority
from fauxward.workflows import findings, pictures, quoting

c = pl.col
MOST_READ = 20  # threads of the post's claim


def of_post(workspace: Base, dataset: str, found: pl.DataFrame, thread: Threads) -> list[Reason]:
    """`found` is the post's row of `findings.prioritised`."""
    post, stated = found.row(0, named=True), priority.reasons(found)
    kinds = {each["kind"] for each in stated}
    replies, ranked = doubts.of_replies(thread), quoting.ranked(thread)
    ids = {kind: replies["id"].filter(replies[kind]).to_list() for kind in kinds & set(replies.columns)}
    quotes = {kind: quoting.best(ranked.filter(kind)) for kind in doubts.KINDS}
    if kinds & {"claim_disputes", "false_percent"}:
        others = findings.prioritised(workspace, dataset).filter(c.found == post["found"], c.id != post["id"])
        denials, questions = quoting.of_posts(workspace, dataset, others, MOST_READ)
        quotes["claim_disputes"] = denials
        quotes["false_percent"] = [*quotes["disputes"], *denials, *quotes["doubts"], *questions][: quoting.QUOTED]
    ids |= {kind: [each["id"] for each in quotes[kind]] for kind in kinds & {"claim_disputes", "false_percent"}}
    ids |= {kind: [post["claim"]] for kind in ("denies_claim", "claim_posts", "growth")}
    ids |= dict.fromkeys(("checked", "accepted"), post["checked_by"])
    ids["coordinated"] = [post["group"]]
    ids |= {kind: [post["id"]] for kind in ("rumour_percent", "reach")}
    for kind, sighting in pictures.against(workspace, dataset, post["id"]).items() if post["pictures"] else ():
        ids[kind], quotes[kind] = [sighting["picture"], sighting["id"]], [sighting]

    def quoted(row: Row) -> Row:
        return {"dataset": row.get("dataset", dataset), **{name: row[name] for name in quoting.QUOTE}}

    return [
        {**each, "ids": ids.get(each["kind"], []), "quotes": [quoted(row) for row in quotes.get(each["kind"], ())]}
        for each in stated
    ]
