"""What all commands share: the workspace, `--json`, and how results and errors are shown."""

import inspect
import json
import sqlite3
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from fauxward.core.errors import FauxwardError
from fauxward.core.progress import printable

if TYPE_CHECKING:
    from fauxward.workspace import Workspace

Result: TypeAlias = Mapping[str, object]  # any of `core.results`
TRY_LATER = 75  # the exit code that mail and batch systems take to mean a passing fault
WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", help="The workspace's folder; else FAUXWARD_WORKSPACE, or a default."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Dataset = Annotated[str, typer.Option("--dataset", "-d", help="The dataset's name.")]
Target = Annotated[
    str | None, typer.Option(help="What is labelled or predicted; by default the target with most labels.")
]
Whose = Annotated[
    str | None, typer.Option(help="Whose scores, as NAME or NAME@VERSION; by default the chosen model's.")
]
By = Annotated[str | None, typer.Option(help="Who is judging; by default your login name.")]
Encoding = Annotated[str, typer.Option(help="The encoding of text files.")]
Limit = Annotated[int | None, typer.Option(min=1, help="How many; by default 20, or all with --json.")]
WithImages = Annotated[
    bool, typer.Option("--with-images", help="Show pictures in the page. They are not pseudonymised.")
]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
DateOrder = Annotated[str | None, typer.Option(help="dmy or mdy, for dates such as 03/04/2021.")]
ImagesOnly = Annotated[bool, typer.Option("--images-only", help="Only posts with an image.")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@dataclass
class Shared:
    """The options that every command takes."""

    workspace: Path | None = None
    json: bool = False
    own_server: bool = False


shared = Shared()


@app.callback()
def before(
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
    own_server: Annotated[
        bool, typer.Option("--own-server", help="Use the workspace's Neo4j even if NEO4J_URI is set.")
    ] = False,
) -> None:
    """Score posts and accounts for misinformation from their comment and follower graphs. Start with `demo`."""
    shared.workspace, shared.json, shared.own_server = workspace, as_json, own_server


def listed(limit: int | None) -> int | None:
    return limit or (None if shared.json else 20)


def open_workspace() -> "Workspace":
    from fauxward.workspace import Workspace

    return Workspace(shared.workspace, own_server=shared.own_server)


def command(
    shown: str = "fields", *, group: typer.Typer = app, name: str | None = None
) -> Callable[[Callable[..., Result | None]], Callable[..., None]]:
    """Register a command. `shown` names the function of the `render` modules that prints its result."""

    def register(function: Callable[..., Result | None]) -> Callable[..., None]:
        @wraps(function)
        def run(workspace: Path | None, as_json: bool, **arguments: Any) -> None:
            shared.workspace, shared.json = workspace or shared.workspace, as_json or shared.json
            if (result := function(**arguments)) is not None:
                show(result, shown)
                raise typer.Exit({"failed": 1, "busy": TRY_LATER}.get(str(result.get("status")), 0))

        signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        common = [
            inspect.Parameter("workspace", keyword, default=None, annotation=WorkspaceOption),
            inspect.Parameter("as_json", keyword, default=False, annotation=JsonOption),
        ]
        run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *common])  # type: ignore[attr-defined]
        run.__annotations__ = function.__annotations__ | {each.name: each.annotation for each in common}
        return group.command(name)(run)

    return register


def show(result: Result, shown: str) -> None:
    if shared.json:
        import orjson

        text = orjson.dumps(
            result, lambda value: value.to_dicts(), orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
        )
        sys.stdout.buffer.write(text)
        sys.stdout.flush()
    else:
        from fauxward.cli import render, render_accounts, render_findings

        (vars(render) | vars(render_findings) | vars(render_accounts))[shown](result)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="fauxward")
    except (FauxwardError, OSError, sqlite3.OperationalError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        if shared.json:
            print(json.dumps({"error": str(error)}))
        sys.exit(1)
