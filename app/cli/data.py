"""Commands that bring data in, count it, ask it questions, send it out and erase it."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import (
    Dataset,
    DateOrder,
    Encoding,
    ImagesOnly,
    Result,
    Sheet,
    Target,
    Whose,
    WithImages,
    command,
    open_workspace,
)
from fauxward.core.errors import InputError
from fauxward.core.values import Arguments


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    for pair in given or ():
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE, not '{pair}'.")
    return dict(pair.split("=", 1) for pair in given or ())


@command("receipt")
def ingest(
    paths: Annotated[list[Path], Argument(help="Files, folders or archives.")],
    dataset: Dataset,
    format: Annotated[str | None, Option(help="The format, if it is not recognised.")] = None,
    map: Annotated[
        list[str] | None, Option(help="FIELD=COLUMN, for a column with an unusual name. Repeatable.")
    ] = None,
    target: Annotated[str, Option(help="The target that a table's label column gives.")] = "label",
    concern: Annotated[list[str] | None, Option(help="The classes of concern, separated by commas.")] = None,
    undirected: Annotated[bool, Option("--undirected", help="Store each edge as a follow both ways.")] = False,
    reverse: Annotated[bool, Option("--reverse", help="The second id follows the first.")] = False,
    weights: Annotated[bool, Option(help="Keep edge weights, which doubles a large graph's size on disk.")] = True,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    timezone: Annotated[str, Option(help="The zone of a table's times that name none.")] = "UTC",
    decimal: Annotated[str | None, Option(help="comma or point, for numbers such as 1,234.")] = None,
    sheet: Sheet = None,
    community: Annotated[list[str] | None, Option(help="Only these subreddits or communities.")] = None,
    thread: Annotated[list[str] | None, Option(help="Only the threads of these posts.")] = None,
    since: Annotated[str | None, Option(help="Only records from this date or time on.")] = None,
    until: Annotated[str | None, Option(help="Only records before this date or time.")] = None,
    images_only: ImagesOnly = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be loaded, and store nothing.")] = False,
) -> Result:
    """Load threads, shares, follows, users and labels, and print a receipt.

    Example: fauxward ingest comments.csv --dataset election --map text=message
    """
    return open_workspace().ingest(
        paths,
        dataset,
        format=format,
        map=_pairs("--map", map),
        target=target,
        concern=concern,
        undirected=undirected,
        reverse=reverse,
        weights=weights,
        encoding=encoding,
        date_order=date_order,
        timezone=timezone,
        decimal=decimal,
        sheet=sheet,
        community=community,
        thread=thread,
        since=since,
        until=until,
        images_only=images_only,
        dry_run=dry_run,
    )


@command()
def columns(path: Path, encoding: Encoding = "utf-8", sheet: Sheet = None) -> Result:
    """Show a table's columns and first rows, and the field that each is taken for."""
    return open_workspace().columns(path, encoding=encoding, sheet=sheet)


@command("stats")
def stats(dataset: Dataset, images_only: ImagesOnly = False) -> Result:
    """Count what a dataset holds."""
    return open_workspace().stats(dataset, images_only=images_only)


@command()
def datasets() -> Result:
    """List the datasets."""
    return {"datasets": open_workspace().datasets()}


@command("rows")
def query(
    cypher: Annotated[str, Argument(help="Cypher, or the name of a saved query.")],
    param: Annotated[list[str] | None, Option(help="NAME=TEXT, or NAME:=JSON for other values. Repeatable.")] = None,
    write: Annotated[bool, Option("--write", help="Allow changes.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Also save the rows as a table.")] = None,
    timeout: Annotated[float | None, Option(min=0.001, help="Seconds after which the query is ended.")] = None,
    limit: Annotated[int | None, Option(min=0, help="The most rows to return.")] = None,
) -> Result:
    """Run Cypher, read-only unless --write.

    Example: fauxward query 'MATCH (p:Post {dataset: $d}) RETURN count(p)' --param d=election
    """
    workspace, given = open_workspace(), _pairs("--param", param)
    try:
        parameters: Arguments = {k.rstrip(":"): json.loads(v) if k.endswith(":") else v for k, v in given.items()}
    except ValueError as error:
        raise InputError(f"A value after := must be JSON: {error}") from error
    saved = workspace.queries()
    text = (saved["built_in"] | saved["own"]).get(cypher, cypher)
    return workspace.query(text, parameters, write=write, output=output, timeout=timeout, limit=limit)


@command()
def queries(
    name: Annotated[str | None, Argument(help="The name to save under.")] = None,
    cypher: Annotated[str | None, Argument(help="The query; '' deletes it.")] = None,
) -> Result:
    """List the saved queries, or save one."""
    if name and cypher is None:
        raise InputError("Give the query's text after its name, or '' to delete it.")
    return open_workspace().queries(name, cypher)


@command()
def export(
    dataset: Dataset,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help="A table, .gexf, .graphml, .html (a case file), .txt (missing ids), or a MediaEval run.",
        ),
    ],
    what: Annotated[
        str | None,
        Option(help="posts, comments, claims, images, fact-checks, users, spreaders, groups, acts, labels or missing."),
    ] = None,
    id: Annotated[list[str] | None, Option(help="Only these posts or users. Repeatable.")] = None,
    model: Whose = None,
    target: Target = None,
    real_names: Annotated[bool, Option("--real-names", help="Do not pseudonymise accounts.")] = False,
    images_only: ImagesOnly = False,
    with_images: WithImages = False,
) -> Result:
    """Write a file to share. Its ending says what kind.

    Example: fauxward export --dataset election --id 1234 --output case.html
    """
    return open_workspace().export(
        dataset,
        output,
        what=what,
        ids=id or (),
        model=model,
        target=target,
        real_names=real_names,
        images_only=images_only,
        with_images=with_images,
    )


@command("forgotten")
def forget(
    dataset: Dataset,
    user: Annotated[str | None, Option(help="Erase this user, and the words they wrote.")] = None,
    post: Annotated[str | None, Option(help="Erase this post and its thread.")] = None,
    all: Annotated[bool, Option("--all", help="Erase the whole dataset, labels included.")] = False,
) -> Result:
    """Erase a user, a post or a dataset. This cannot be undone."""
    return open_workspace().forget(dataset, user=user, post=post, all=all)
