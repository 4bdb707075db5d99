"""Results for people. Every value is printed as plain text, never as markup."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fauxward.core.progress import printable
from fauxward.core.rates import in_words
from fauxward.core.results.data import Forgotten, QueryResult, Receipt
from fauxward.core.results.evaluation import Evaluation
from fauxward.core.results.operations import Jobs
from fauxward.core.results.review import Judgements, Queue
from fauxward.core.results.scores import Explanation

MOST_ROWS = 200
FIGURES = ("accuracy", "macro_f1", "auc", "mcc")


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else str(value)
        case Mapping():
            return ", ".join(f"{key}: {_text(inner)}" for key, inner in value.items())
        case list():
            return ", ".join(map(_text, value))
    return printable(str(value))


def _line(text: str) -> None:
    print(printable(text))


def _table(given: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    if rows := list(given):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name in (columns := columns or list(rows[0])):
            short = max(len(_text(row.get(name))) for row in rows[:MOST_ROWS]) <= 24
            table.add_column(Text(_text(name)), overflow="fold", no_wrap=short and len(columns) < 9)
        for row in rows[:MOST_ROWS]:
            table.add_row(*(Text(_text(row.get(name))) for name in columns))
        console = Console()
        (console if console.is_terminal else Console(width=200)).print(table)
    if len(rows) > MOST_ROWS:
        _line(f"... and {len(rows) - MOST_ROWS:,} more rows; --json or --output gives all.")


def fields(result: Mapping[str, Any]) -> None:
    for name, value in result.items():
        if name == "finding":  # `reason` has its words
            continue
        value = value.to_dicts() if hasattr(value, "to_dicts") else value
        if isinstance(value, list) and value and isinstance(value[0], dict):
            _line(f"{name}:")
            _table(value, list(dict.fromkeys(key for row in value[:MOST_ROWS] for key in row)))
        elif isinstance(value, dict) and value:
            lines = (f"  {key}: {_text(inner)}" for key, inner in value.items() if inner is not None)
            _line("\n".join([f"{name}:", *lines]))
        elif value not in (None, [], {}):
            _line(f"{name.replace('_', ' ')}: {_text(value)}")


def receipt(result: Receipt) -> None:
    counts = " + ".join(f"{result.get(name):,} {name}" for name in ("loaded", "duplicates", "skipped", "rejected"))
    _line(f"{'Dry run, nothing stored. ' * result['dry_run']}{result['read']:,} read = {counts}")
    fields({name: result.get(name) or None for name in ("formats", "updated", "labels", "would_add", "preview")})
    fields(
        {
            "skipped": result["skipped_reasons"],
            "rejected": result["rejected_reasons"],
            "rejected records": result["rejected_file"],
        }
    )
    for note in result["notes"]:
        _line(note)


def stats(result: Mapping[str, object]) -> None:
    fields({name: f"{value:,}" if type(value) is int else value for name, value in result.items()})


def rows(result: QueryResult) -> None:
    _table(result["rows"], result["columns"])
    _line(f"{len(result['rows']):,} rows{', cut at the limit' * result['truncated']}")
    fields({"changes": result["changes"]})


def _named(title: str, named: Mapping[str, Any] | None) -> None:
    _table(({title: name, **row} for name, row in (named or {}).items() if row), (title, "tested", *FIGURES))


def report(result: Evaluation) -> None:
    _line(
        f"Target {result['target']}; split: {result['protocol']}; {result['tested']:,} "
        f"tested in {result['folds']} folds."
    )
    methods = result["methods"]
    table = (
        {"method": name, "95% of macro_f1": each["intervals"]["macro_f1"], **each} for name, each in methods.items()
    )
    _table(table, ("method", *FIGURES, "95% of macro_f1", "precision", "recall", "ece"))
    name, first = next(iter(methods.items()))
    if len(first["groups"]) > 1:
        _named(f"{name} on", dict(list(first["groups"].items())[:10]))
    _named("without near duplicates", {name: each["without_near_duplicates"] for name, each in methods.items()})
    _named(f"{name} without", result.get("ablations"))
    _named(f"{name} at the age", result.get("early"))
    for line in result["verdict"]:
        _line(line)


def card(result: Mapping[str, Any]) -> None:
    """Whatever `train` or `models` returns."""
    shown = ("name", "version", "task", "method", "dataset", "target", "labels", "trained_at")
    if result.get("models") == []:
        _line("There is no model yet; `fauxward train` makes one.")
    elif "models" in result:
        _table(result["models"], shown)
    else:
        more = "classes", "concern", "threshold", "encoder", "versions", "in_use", "deleted", "score_runs"
        fields({name: result.get(name) for name in (*shown, *more)})
        if result.get("evaluation"):
            report(result["evaluation"])
            fields(
                {
                    "at its threshold, on the test rows": {
                        name: in_words(each) for name, each in result["errors"].items()
                    }
                }
            )
        if result.get("unreliable"):
            _line(f"Its scores will order no queue and send no alert: {result['unreliable']}.")
        if result.get("promoted") is False:
            why = f": {result['reason']}" if result["reason"] else ""
            _line(f"Version {result['in_use']} stays in use{why}.")
            _line(f'To use the new one anyway: fauxward models "{result["name"]}@{result["version"]}" --promote')
        elif result.get("reason"):
            _line(f"This version is now in use: {result['reason']}.")


def subject(result: Judgements) -> None:
    fields({name: value for name, value in result.items() if name not in ("random", "caveats", "reasons")})
    if result["random"]:
        _line("It was drawn at random to measure the model, so its score is hidden until someone labels it.")


def explanation(result: Explanation) -> None:
    fields({name: value for name, value in result.items() if name != "feature_groups"})
    _table({"feature group": name, **row} for name, row in result["feature_groups"].items())


def queue(result: Queue) -> None:
    run = result["run"]
    ranking = ("concern", "predicted") if run else ()
    doubtful = ("caveat",) * any(item["caveat"] for item in result["items"])
    about = ("priority", "reasons", "text") if result["of"] == "post" else ("name",)
    items = (
        item | {"text": (item.get("text") or "")[:120], "random": "yes" * item["random"]} for item in result["items"]
    )
    _table(items, ("id", *ranking, *doubtful, "label", *about, *(("random",) if ranking else ())))
    order = "in no order" if result["order"] == "none" else f"by {result['order']}"
    _line(f"{len(result['items']):,} of {result['total']:,}, {order}.")
    if run:
        version = f"@{run['version']}" if "version" in run else ""
        _line(
            f"Scores: the probability of {' or '.join(run['concern'])} ({run['target']}), by {run['model']}{version}."
        )
    if result["unreliable"]:
        _line(f"Do not rely on this model: {result['unreliable']}.")
    fields({"warning": result["stale"], "right on random items": result["audit"] and in_words(result["audit"])})


def jobs(result: Jobs) -> None:
    last = ({**job, **next(iter(job["runs"]), {})} for job in result["jobs"])
    _table(last, ("name", "schedule", "next_run", "last_success", "started", "status", "seconds", "error"))
    fields({job["name"]: " ".join(job["notes"]) or None for job in result["jobs"]})
    fields({f"alerts of {job['name']} that were refused": job["refused_alerts"] for job in result["jobs"]})
    _line(
        "The scheduler is running."
        if result["serving"]
        else "No scheduler is running; `fauxward jobs serve` starts one."
    )


def forgotten(result: Forgotten) -> None:
    fields({"erased": result["erased"]})
    fields({"models that may still derive from it (train them again, or delete them)": result["models"]})
    fields({"backups that may still hold it": result["backups"]})
