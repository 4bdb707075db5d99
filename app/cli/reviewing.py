"""Commands for reviewing and labelling."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fauxward.cli.frame import By, Dataset, Encoding, ImagesOnly, Result, Target, Whose, command, open_workspace

Id = Annotated[str, Argument(help="A post's or user's id.")]
Of = Annotated[
    Literal["post", "user", "claim"] | None, Option(help="Which is meant, where a post and a user share an id.")
]
NewClass = Annotated[bool, Option("--new-class", help="Allow a class that the target does not have yet.")]


@command("queue")
def queue(
    dataset: Dataset,
    users: Annotated[bool, Option("--users", help="Rank users, not posts.")] = False,
    model: Whose = None,
    target: Target = None,
    order: Annotated[
        str | None, Option(help="score, priority, or uncertainty (what a label would teach most).")
    ] = None,
    state: Annotated[str, Option(help="unreviewed, reviewed, flagged, disputed, new or all.")] = "unreviewed",
    since: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="The first day.")] = None,
    until: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="The last day.")] = None,
    group: Annotated[str | None, Option(help="An event, story or community.")] = None,
    text: Annotated[str | None, Option(help="Words in the text, name or id.")] = None,
    copies: Annotated[bool, Option("--group-copies/--all-copies", help="Show one post for each claim.")] = True,
    images_only: ImagesOnly = False,
    limit: Annotated[int, Option(min=1, help="How many to show.")] = 20,
) -> Result:
    """Show what to review next."""
    return open_workspace().queue(
        dataset,
        users=users,
        model=model,
        target=target,
        order=order,
        state=state,
        since=since,
        until=until,
        group=group,
        text=text,
        copies=copies,
        images_only=images_only,
        limit=limit,
    )


@command("post")
def post(id: Id, dataset: Dataset, model: Whose = None, target: Target = None) -> Result:
    """Show a post with its thread, scores and history of labels."""
    return open_workspace().post(id, dataset, model=model, target=target)


@command("subject")
def user(id: Id, dataset: Dataset, model: Whose = None, target: Target = None) -> Result:
    """Show a user with their activity, scores and history of labels."""
    return open_workspace().user(id, dataset, model=model, target=target)


@command()
def label(
    id: Id,
    cls: Annotated[str, Argument(metavar="CLASS")],
    dataset: Dataset,
    target: Target = None,
    of: Of = None,
    by: By = None,
    note: Annotated[str | None, Option(help="Why.")] = None,
    evidence: Annotated[str | None, Option(help="A link to the evidence.")] = None,
    new_class: NewClass = False,
) -> Result:
    """Label a post, a user or a claim. A claim's label reaches the posts that assert it and have none of their own.

    Example: fauxward label 1234 false --dataset election --note "old photo"
    """
    return open_workspace().label(
        id, cls, dataset, target=target, of=of, by=by, note=note, evidence=evidence, new_class=new_class
    )


@command()
def undo(
    id: Id,
    dataset: Dataset,
    target: Target = None,
    of: Of = None,
    by: By = None,
    entry: Annotated[int | None, Option(help="The number that `label` gave; by default your latest label.")] = None,
) -> Result:
    """Take back a label of yours."""
    return open_workspace().undo(id, dataset, target=target, of=of, by=by, entry=entry)


@command()
def import_labels(
    path: Annotated[Path, Argument(help="A table with id and label, and perhaps by, note, evidence and target.")],
    dataset: Dataset,
    target: Target = None,
    of: Of = None,
    by: By = None,
    new_class: NewClass = False,
    encoding: Encoding = "utf-8",
) -> Result:
    """Add people's labels from a table."""
    return open_workspace().import_labels(
        path, dataset, target=target, of=of, by=by, new_class=new_class, encoding=encoding
    )
