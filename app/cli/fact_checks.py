"""Commands for fact-checks and their matches."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import (
    By,
    Dataset,
    DateOrder,
    Encoding,
    Limit,
    Result,
    Sheet,
    Target,
    command,
    listed,
    open_workspace,
)

Subject = Annotated[str, Argument(metavar="ID", help="A post's or a claim's id.")]
FactCheck = Annotated[str, Argument(metavar="FACT_CHECK", help="A fact-check's id.")]


@command("imported_fact_checks")
def import_fact_checks(
    paths: Annotated[
        list[Path], Argument(help="ClaimReview, saved pages or API replies, or tables; or folders of them.")
    ],
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    sheet: Sheet = None,
) -> Result:
    """Load fact-checks for all datasets, and match the stored posts against them.

    Example: fauxward import-fact-checks claimreview.json
    """
    return open_workspace().import_fact_checks(paths, encoding=encoding, date_order=date_order, sheet=sheet)


@command()
def drop_fact_checks(
    ids: Annotated[list[str] | None, Argument(help="Their ids.")] = None,
    all: Annotated[bool, Option("--all", help="Drop every fact-check.")] = False,
) -> Result:
    """Delete fact-checks, with their matches and what people decided of those. Labels stay."""
    return open_workspace().drop_fact_checks(ids, all=all)


@command("fact_checks")
def fact_checks(
    dataset: Annotated[str | None, Option("--dataset", "-d", help="Only those that may concern its posts.")] = None,
    text: Annotated[str | None, Option(help="Only those with all these words.")] = None,
    limit: Limit = None,
) -> Result:
    """List the fact-checks."""
    return open_workspace().fact_checks(dataset, text=text, limit=listed(limit))


@command()
def accept_match(
    id: Subject,
    fact_check: FactCheck,
    dataset: Dataset,
    label: Annotated[str | None, Option(help="Also give it this label, with the fact-check as evidence.")] = None,
    target: Target = None,
    new_class: Annotated[bool, Option("--new-class", help="Allow a class that the target does not have yet.")] = False,
    by: By = None,
) -> Result:
    """Confirm that a fact-check concerns a post or a claim.

    Example: fauxward accept-match claim-12 f0a1b2 --dataset election --label false
    """
    return open_workspace().accept_match(
        id, fact_check, dataset, label=label, target=target, new_class=new_class, by=by
    )


@command()
def reject_match(id: Subject, fact_check: FactCheck, dataset: Dataset, by: By = None) -> Result:
    """Say, for good, that a fact-check does not concern a post or a claim."""
    return open_workspace().reject_match(id, fact_check, dataset, by=by)


@command()
def undo_match(id: Subject, fact_check: FactCheck, dataset: Dataset, by: By = None) -> Result:
    """Take back accepting or rejecting a fact-check."""
    return open_workspace().undo_match(id, fact_check, dataset, by=by)
