"""Results for people. Every value is printed as plain text, never as markup."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fauxward.core.progress import printable
from fauxward.core.rates import in_words
from fauxward.core.results.claims import Analysed, Claim, Claims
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
    if result["next"]:
        _line(f"Next, to find its claims and what to review first: {result['next']}")


def _cut(text: str | None, most: int = 140) -> str:
    plain = " ".join((text or "").split())
    return plain[:most] + "…" * (len(plain) > most)


def _time(value: datetime | None) -> str | None:
    return f"{value:%Y-%m-%d %H:%M}" if value else None


def _claims(rows: Sequence[Mapping[str, Any]]) -> None:
    labelled = ("label",) * any(row["label"] for row in rows)
    shown = (
        {**row, "first seen": _time(row["first_seen"]), "wording": _cut(row["name"] or row["wording"])} for row in rows
    )
    _table(shown, ("id", "posts", "reach", "denials", "first seen", *labelled, "wording"))


def analysis(result: Analysed) -> None:
    for each in result["found"] + result["limits"]:
        _line(each["text"])
    _claims(result["claims"])
    dataset = f"--dataset {shlex.quote(result['dataset'])}"
    commands = [f"claim {row['id']} {dataset}" for row in result["claims"][:1]]
    commands += [f"claims {dataset}", f"queue {dataset}", f"brief {dataset} --output brief.html", "dashboard"]
    _line("These are leads to check, not verdicts. Open next:")
    for command in commands:
        _line(f"  fauxward {command}")


def claims(result: Claims) -> None:
    _claims(result["claims"])
    _line(f"{len(result['claims']):,} of {result['total']:,} claims, by {result['order']}. Times are in UTC.")
    _line(
        "Denials are the accounts that a model takes to deny a claim, often wrongly. `fauxward claim ID` quotes them."
    )


def claim(result: Claim) -> None:
    about, first = result["claim"], result["first_post"]
    shown = "id name wording label event posts denying_posts accounts comments reach denials questions".split()
    fields({name: about[name] for name in shown})
    if first:
        _line(f"first seen in this data: {_time(first['created_at'])} UTC, post {first['id']}")
    if about["first_denial"]:
        _line(f"first apparent denial: {_time(about['first_denial'])} UTC")
    curve = result["curve"][::-1][:: 1 + len(result["curve"]) // 6][::-1] if len(result["curve"]) > 1 else []
    fields({"so far": [point | {"at": _time(point["at"])} for point in curve]})
    carriers = [
        {"account": row["author_name"] or row["author"], "posts": row["posts"], "reach": row["reach"]}
        for row in result["carriers"]
    ]
    fields({"carried furthest by": carriers})
    for title, quotes in (("what reads most like a denial", result["denials"]), ("questions", result["questions"])):
        fields({title: [{"id": row["id"], "text": _cut(row["text"], 300)} for row in quotes]})
    posts = [
        {
            "id": row["id"],
            "at": _time(row["created_at"]),
            "side": "denies" if row["denies"] else "asserts",
            "label": row["label"],
            "text": _cut(row["text"]),
        }
        for row in result["posts"].iter_rows(named=True)
    ]
    fields({"its posts": posts, "labels": result["labels"]})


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
    if "models" in result:
        _table(result["models"], shown)
        if not result["models"]:
            _line("There is no model yet; `fauxward train` makes one.")
        if starters := [each["name"] for each in result.get("starters", ())]:
            _line(f"These come with Fauxward, and need no labels: {', '.join(starters)}.")
    else:
        more = "classes", "concern", "threshold", "encoder", "versions", "in_use", "builds_on", "deleted", "score_runs"
        fields({name: result.get(name) for name in (*shown, *more)} | result.get("about", {}))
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
