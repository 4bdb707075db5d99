"""Commands that need no labels: the analyses, claims and the brief."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import By, Dataset, Limit, Result, Target, WithImages, command, listed, open_workspace

ClaimId = Annotated[str, Argument(metavar="CLAIM", help="A claim's id, such as claim-12.")]
Posts = Annotated[list[str], Argument(help="The ids of some of its posts.")]


@command("analysis")
def analyse(dataset: Dataset) -> Result:
    """Find claims, stances, pictures, fact-checks and what to review first, with no labels.

    A second run does only what has changed.

    Example: fauxward analyse --dataset election
    """
    return open_workspace().analyse(dataset)


@command("claims")
def claims(
    dataset: Dataset,
    order: Annotated[str, Option(help="priority, posts, reach, denials or new.")] = "priority",
    text: Annotated[str | None, Option(help="Only claims with a post that has all these words.")] = None,
    target: Target = None,
    limit: Limit = None,
) -> Result:
    """List the claims, the leading ones first. The data is analysed first if it has changed."""
    return open_workspace().claims(dataset, order=order, text=text, target=target, limit=listed(limit))


@command("claim")
def claim(
    id: ClaimId,
    dataset: Annotated[str | None, Option("--dataset", "-d", help="By default the one that has the claim.")] = None,
    target: Target = None,
) -> Result:
    """Show a claim: its first sighting, its spread, who carried it, and its denials and questions."""
    return open_workspace().claim(id, dataset, target=target)


@command("claim")
def rename_claim(
    id: ClaimId, name: Annotated[str, Argument(help='"" takes the name away.')], dataset: Dataset
) -> Result:
    """Give a claim a name of your own."""
    return open_workspace().rename_claim(id, name, dataset)


@command("claim")
def merge_claims(
    id: ClaimId,
    others: Annotated[list[str], Argument(help="The claims to move into it.")],
    dataset: Dataset,
    by: By = None,
) -> Result:
    """Make one claim of several."""
    return open_workspace().merge_claims(id, others, dataset, by=by)


@command("claim")
def split_claim(id: ClaimId, posts: Posts, dataset: Dataset, by: By = None) -> Result:
    """Move some of a claim's posts into a new claim."""
    return open_workspace().split_claim(id, posts, dataset, by=by)


@command("claim")
def set_side(
    id: ClaimId,
    posts: Posts,
    dataset: Dataset,
    denies: Annotated[bool, Option("--denies/--asserts", help="What they do to the claim.")],
    by: By = None,
) -> Result:
    """Say that some of a claim's posts deny it, or assert it."""
    return open_workspace().set_side(id, posts, dataset, denies=denies, by=by)


@command()
def set_stance(
    id: Annotated[str, Argument(help="A comment's id.")],
    dataset: Dataset,
    stance: Annotated[
        str | None, Argument(help="support, deny, query or comment; none goes back to the model's.")
    ] = None,
    by: By = None,
) -> Result:
    """Correct what a reply is taken to do to its post."""
    return open_workspace().set_stance(id, stance, dataset, by=by)


@command()
def brief(
    dataset: Dataset,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")],
    claims: Annotated[int, Option(min=1, max=100, help="How many leading claims.")] = 10,
    real_names: Annotated[bool, Option("--real-names", help="Do not pseudonymise accounts.")] = False,
    with_images: WithImages = False,
) -> Result:
    """Write one page for an editor. The data is analysed first if it has changed.

    Example: fauxward brief --dataset election --output brief.html
    """
    return open_workspace().brief(dataset, output, claims=claims, real_names=real_names, with_images=with_images)
