"""Commands about models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import Dataset, ImagesOnly, Result, Target, command, open_workspace

Task = Annotated[str, Argument(help="comments, sharers, users or posts.")]
Model = Annotated[str, Argument(help="A model's name, or NAME@VERSION.")]
Classes = Annotated[str | None, Option(help="Narrow the target to these classes, separated by commas.")]
Split = Annotated[str | None, Option(help="group, time, random or given; by default the hardest that the data allows.")]
GroupBy = Annotated[str | None, Option(help="event, story, author or claim.")]
Seed = Annotated[int, Option(min=0, max=10**7, help="The seed of all that is random.")]
Encoder = Annotated[str | None, Option(help="accurate, fast, lsa (no download), a hub name or folder, or fast:NAME.")]
WithPost = Annotated[
    bool, Option("--with-post/--without-post", help="Whether the default method reads posts, or replies alone.")
]
Precision = Annotated[float | None, Option(min=0.01, max=1, help="Choose the threshold for this precision.")]
AsOf = Annotated[str | None, Option(help="Use only what was known at a time, an age (1h) or a number of comments.")]
Ray = Annotated[str | None, Option(help="The address of a Ray cluster to run on.")]
Report = Annotated[Path | None, Option("--output", "-o", help="Save the evaluation as one HTML page.")]
OtherDataset = Annotated[
    str | None, Option("--dataset", "-d", help="By default the one that the model was trained on.")
]


@command("report")
def evaluate(
    task: Task,
    dataset: Dataset,
    target: Target = None,
    method: Annotated[list[str] | None, Option(help="Methods, separated by commas, or all.")] = None,
    classes: Classes = None,
    split: Split = None,
    group_by: GroupBy = None,
    seed: Seed = 0,
    encoder: Encoder = None,
    with_post: WithPost = True,
    precision: Precision = None,
    as_of: AsOf = None,
    early: Annotated[bool, Option("--early", help="Add the curve from one hour to five days.")] = False,
    ablations: Annotated[
        bool, Option("--ablations", help="Train the first method again without each feature group.")
    ] = False,
    images_only: ImagesOnly = False,
    output: Report = None,
    ray: Ray = None,
) -> Result:
    """Compare methods on held-out data.

    Example: fauxward evaluate comments --dataset pheme --method ensemble,tfidf --split group
    """
    return open_workspace().evaluate(
        task,
        dataset,
        target=target,
        method=method,
        classes=classes,
        split=split,
        group_by=group_by,
        seed=seed,
        encoder=encoder,
        with_post=with_post,
        precision=precision,
        as_of=as_of,
        early=early,
        ablations=ablations,
        images_only=images_only,
        output=output,
        ray=ray,
    )


@command("card")
def train(
    task: Task,
    dataset: Dataset,
    name: Annotated[str, Option(help="The name to save the model under.")],
    target: Target = None,
    method: Annotated[str | None, Option(help="By default, ensemble.")] = None,
    classes: Classes = None,
    split: Split = None,
    group_by: GroupBy = None,
    seed: Seed = 0,
    encoder: Encoder = None,
    with_post: WithPost = True,
    precision: Precision = None,
    images_only: ImagesOnly = False,
    evaluate: Annotated[bool, Option(help="Test the method on held-out data first, and keep the report.")] = True,
    promote: Annotated[
        bool | None, Option(help="Put the new version in use; by default only the first, or one that beats it.")
    ] = None,
) -> Result:
    """Train a model and save it.

    Example: fauxward train comments --dataset pheme --name rumours
    """
    return open_workspace().train(
        task,
        dataset,
        name,
        target=target,
        method=method,
        classes=classes,
        split=split,
        group_by=group_by,
        seed=seed,
        encoder=encoder,
        with_post=with_post,
        precision=precision,
        images_only=images_only,
        evaluate=evaluate,
        promote=promote,
    )


@command()
def retrain(
    name: Model,
    dataset: OtherDataset = None,
    promote: Annotated[bool, Option(help="Put the new version in use if it does better.")] = True,
) -> Result:
    """Train a model again with the newer labels, and judge it against the version in use."""
    return open_workspace().retrain(name, dataset, promote=promote)


@command()
def compare(
    models: Annotated[list[str], Argument(help="Names, or NAME@VERSION.")], dataset: OtherDataset = None
) -> Result:
    """Compare saved models on the labels that none of them learnt from."""
    return open_workspace().compare(models, dataset)


@command()
def score(
    name: Model,
    dataset: Dataset,
    output: Annotated[Path | None, Option("--output", "-o", help="Also save the scores as a table.")] = None,
    as_of: AsOf = None,
    changed: Annotated[bool, Option("--changed", help="Only what changed since this model's last run.")] = False,
    images_only: ImagesOnly = False,
    ray: Ray = None,
) -> Result:
    """Score a dataset, and write the scores to Neo4j.

    Example: fauxward score rumours --dataset election --output scores.csv
    """
    return open_workspace().score(
        name, dataset, output=output, as_of=as_of, changed=changed, images_only=images_only, ray=ray
    )


@command()
def use(name: Annotated[str, Argument(help="A model that has scored the dataset.")], dataset: Dataset) -> Result:
    """Choose the model whose scores are shown for its target. Until then, it is the first that scored it."""
    return open_workspace().use(name, dataset)


@command("explanation")
def explain(
    name: Model, id: Annotated[str, Argument(help="A post or user.")], dataset: Dataset, as_of: AsOf = None
) -> Result:
    """Show the evidence for one score."""
    return open_workspace().explain(name, id, dataset, as_of=as_of)


@command("card")
def models(
    name: Annotated[str | None, Argument(help="A model's name, or NAME@VERSION.")] = None,
    promote: Annotated[bool, Option("--promote", help="Put this version in use; an older one rolls back.")] = False,
    delete: Annotated[bool, Option("--delete", help="Delete NAME@VERSION, or all of NAME, with its scores.")] = False,
    output: Report = None,
) -> Result:
    """List the models, or show or manage one."""
    return open_workspace().models(name, promote=promote, delete=delete, output=output)
