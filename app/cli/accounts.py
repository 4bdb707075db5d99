"""Commands for coordinated groups, clusters and spreaders."""

from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import By, Dataset, Limit, Result, Target, command, listed, open_workspace

GroupId = Annotated[str, Argument(metavar="GROUP", help="A group's id, such as group-3.")]
ItsDataset = Annotated[str | None, Option("--dataset", "-d", help="By default the one that has the group.")]


@command("coordination")
def coordination(dataset: Dataset, limit: Limit = None) -> Result:
    """Find accounts that act together more often than chance explains. It needs no window and no threshold.

    Example: fauxward coordination --dataset election
    """
    return open_workspace().coordination(dataset, limit=listed(limit))


@command("group")
def group(id: GroupId, dataset: ItsDataset = None) -> Result:
    """Show a coordinated group: who did what and when, and the claims that it pushed."""
    return open_workspace().group(id, dataset)


@command("group")
def mark_group(
    id: GroupId,
    dataset: ItsDataset = None,
    known: Annotated[bool, Option("--known/--not-known", help="A known group raises no priority and no alert.")] = True,
    note: Annotated[str | None, Option(help="Who they are.")] = None,
    by: By = None,
) -> Result:
    """Mark a group as known, such as a newsroom's or a fan club's."""
    return open_workspace().mark_group(id, dataset, known=known, note=note, by=by)


@command("clusters")
def clusters(dataset: Dataset, limit: Limit = None) -> Result:
    """List the clusters of accounts, each with its leading accounts, words and claims."""
    return open_workspace().clusters(dataset, limit=listed(limit))


@command("spreaders")
def spreaders(dataset: Dataset, target: Target = None, limit: Limit = None) -> Result:
    """List the accounts that asserted or shared claims of concern, by their record. It needs labels and no model."""
    return open_workspace().spreaders(dataset, target=target, limit=listed(limit))
