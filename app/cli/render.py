"""Results for people."""

from collections.abc import Mapping
from typing import Any

from fauxward.cli.printing import fields, line, table
from fauxward.core.rates import in_words
from fauxward.core.results.data import Forgotten, QueryResult, Receipt
from fauxward.core.results.evaluation import Evaluation
from fauxward.core.results.operations import Jobs
from fauxward.core.results.review import Judgements, Queue
from fauxward.core.results.scores import Explanation

FIGURES = ("accuracy", "macro_f1", "auc", "mcc")


def receipt(result: Receipt) -> None:
    counts = " + ".join(f"{result.get(name):,} {name}" for name in ("loaded", "duplicates", "skipped", "rejected"))
    line(f"{'Dry run, nothing stored. ' * result['dry_run']}{result['read']:,} read = {counts}")
    fields({name: result.get(name) or None for name in ("formats", "updated", "labels", "would_add", "preview")})
    fields(
        {
            "skipped": result["skipped_reasons"],
            "rejected": result["rejected_reasons"],
            "rejected records": result["rejected_file"],
        }
    )
    for note in result["notes"]:
        line(note)
    if result["next"]:
        line(f"Next, to find its claims and what to review first: {result['next']}")


def stats(result: Mapping[str, object]) -> None:
    fields({name: f"{value:,}" if type(value) is int else value for name, value in result.items()})


def rows(result: QueryResult) -> None:
    table(result["rows"], result["columns"])
    line(f"{len(result['rows']):,} rows{', cut at the limit' * result['truncated']}")
    fields({"changes": result["changes"]})


def _named(title: str, named: Mapping[str, Any] | None) -> None:
    table(({title: name, **row} for name, row in (named or {}).items() if row), (title, "tested", *FIGURES))


def report(result: Evaluation) -> None:
    line(
        f"Target {result['target']}; split: {result['protocol']}; {result['tested']:,} "
        f"tested in {result['folds']} folds."
    )
    methods = result["methods"]
    figures = (
        {"method": name, "95% of macro_f1": each["intervals"]["macro_f1"], **each} for name, each in methods.items()
    )
    table(figures, ("method", *FIGURES, "95% of macro_f1", "precision", "recall", "ece"))
    name, first = next(iter(methods.items()))
    if len(first["groups"]) > 1:
        _named(f"{name} on", dict(list(first["groups"].items())[:10]))
    _named("without near duplicates", {name: each["without_near_duplicates"] for name, each in methods.items()})
    _named(f"{name} without", result.get("ablations"))
    _named(f"{name} at the age", result.get("early"))
    for sentence in result["verdict"]:
        line(sentence)


def card(result: Mapping[str, Any]) -> None:
    """Whatever `train` or `models` returns."""
    shown = ("name", "version", "task", "method", "dataset", "target", "labels", "trained_at")
    if "models" in result:
        table(result["models"], shown)
        if not result["models"]:
            line("There is no model yet; `fauxward train` makes one.")
        if starters := [each["name"] for each in result.get("starters", ())]:
            line(f"These come with Fauxward, and need no labels: {', '.join(starters)}.")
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
            line(f"Its scores will order no queue and send no alert: {result['unreliable']}.")
        if result.get("promoted") is False:
            why = f": {result['reason']}" if result["reason"] else ""
            line(f"Version {result['in_use']} stays in use{why}.")
            line(f'To use the new one anyway: fauxward models "{result["name"]}@{result["version"]}" --promote')
        elif result.get("reason"):
            line(f"This version is now in use: {result['reason']}.")


def subject(result: Judgements) -> None:
    fields(
        {
            name: value
            for name, value in result.items()
            if name not in ("random", "caveats", "reasons", "images", "fact_checks", "rests_on_neighbours")
        }
    )
    if result["random"]:
        line("It was drawn at random to measure the model, so its score is hidden until someone labels it.")


def explanation(result: Explanation) -> None:
    fields({name: value for name, value in result.items() if name != "feature_groups"})
    table({"feature group": name, **row} for name, row in result["feature_groups"].items())


def queue(result: Queue) -> None:
    run = result["run"]
    ranking = ("concern", "predicted") if run else ()
    doubtful = ("caveat",) * any(item["caveat"] for item in result["items"])
    about = ("priority", "reasons", "text") if result["of"] == "post" else ("name", *("rests_on",) * bool(run))
    items = (
        item | {"text": (item.get("text") or "")[:120], "random": "yes" * item["random"]} for item in result["items"]
    )
    table(items, ("id", *ranking, *doubtful, "label", *about, *(("random",) if ranking else ())))
    order = "in no order" if result["order"] == "none" else f"by {result['order']}"
    line(f"{len(result['items']):,} of {result['total']:,}, {order}.")
    if run:
        version = f"@{run['version']}" if "version" in run else ""
        line(f"Scores: the probability of {' or '.join(run['concern'])} ({run['target']}), by {run['model']}{version}.")
    if result["unreliable"]:
        line(f"Do not rely on this model: {result['unreliable']}.")
    fields({"warning": result["stale"], "right on random items": result["audit"] and in_words(result["audit"])})


def jobs(result: Jobs) -> None:
    last = ({**job, **next(iter(job["runs"]), {})} for job in result["jobs"])
    table(last, ("name", "schedule", "next_run", "last_success", "started", "status", "seconds", "error"))
    fields({job["name"]: " ".join(job["notes"]) or None for job in result["jobs"]})
    fields({f"alerts of {job['name']} that were refused": job["refused_alerts"] for job in result["jobs"]})
    line(
        "The scheduler is running."
        if result["serving"]
        else "No scheduler is running; `fauxward jobs serve` starts one."
    )


def forgotten(result: Forgotten) -> None:
    fields({"erased": result["erased"]})
    fields({"models that may still derive from it (train them again, or delete them)": result["models"]})
    fields({"backups that may still hold it": result["backups"]})
