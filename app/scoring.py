"""Score, explain, and read scores back. Torch is imported only when a model has work to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.classes import TASKS, usual_concern
from fauxward.core.errors import InputError, choose
from fauxward.graphdb import erasure, labels, schema, scores
from fauxward.graphdb.cache import Earlier
from fauxward.graphdb.columns import find_nodes
from fauxward.graphdb.threads import changed_posts
from fauxward.tablefiles import check_table_path, write_table

c = pl.col
OF_THE_RUN = ("task", "target", "classes", "concern", "threshold", "version")


def score(
    home: Base,
    reference: str,
    dataset: str,
    *,
    output: Path | None,
    images_only: bool,
    as_of: str | None,
    changed: bool,
    ray: str | None,
) -> dict[str, Any]:
    card = home.store.card(reference)
    if output:
        check_table_path(output)
    with home.lock(f"score-{card['name']}"):
        stamp = home.db.stamp(dataset)
        run = {name: card[name] for name in OF_THE_RUN} | vars(stamp) | {"model": card["name"], "as_of": as_of}
        ids = _changed(home, dataset, run) if changed and not as_of else None
        result = {"model": card["name"], "version": card["version"], "dataset": dataset, "as_of": as_of}
        if ids == []:
            rows = scores.NONE
        else:
            rows = _scored(home, card, dataset, ids, images_only, as_of, ray)
            # A run of some posts only must not be taken for the state that "changed" is measured from.
            run |= {"complete": ids is None and not images_only} | ({"outside": None} if images_only else {})
            result["run"] = scores.write_run(home.db, dataset, run, rows)
        if days := home.settings.keep_scores_days:
            scores.prune(home.db, dataset, days)
    if output:
        write_table(spread_out(rows, card["classes"]).drop("node", "run", strict=False), output, exact_ids=True)
    return result | {
        "scored": rows.height,
        "flagged": int(rows["predicted"].is_in(card["concern"]).sum()),
        "too_little_evidence": rows["caveat"].count(),
        "output": str(output) if output else None,
    }


def _changed(home: Base, dataset: str, run: dict[str, Any]) -> list[str] | None:
    """The posts whose threads changed since the model's last run; None if everything must be scored."""
    last = next((each for each in scores.last_runs(home.db, dataset) if each["model"] == run["model"]), {})
    if run["outside"] is None or any(last.get(key) != run[key] for key in ("version", "store", "outside")):
        return None
    if last["revision"] == run["revision"]:
        return []
    return changed_posts(home.db, dataset, last["revision"]) if run["task"] == "comments" else None


def _scored(
    home: Base,
    card: dict[str, Any],
    dataset: str,
    ids: Sequence[str] | None,
    images_only: bool,
    as_of: str | None,
    ray: str | None,
) -> pl.DataFrame:
    from fauxward import learning, problems

    model, request = (
        learning.load(home, card),
        learning.request_of(card, dataset=dataset, images_only=images_only, as_of=as_of),
    )
    if ray:
        from fauxward.cluster import score_parts

        return score_parts(home, ray, request, card, model.state, ids)
    return model.scores(problems.subjects(home, request, ids))


def spread_out(rows: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """Scores with a column `p_<class>` for each class."""
    each = {f"p_{name}": c.probabilities.list.get(number, null_on_oob=True) for number, name in enumerate(classes)}
    first = rows.select("id", "predicted", **each, concern=c.concern, too_little_evidence=c.caveat)
    return first.hstack(rows.drop("id", "predicted", "probabilities", "concern", "caveat"))


def explain(home: Base, reference: str, ids: Sequence[str], dataset: str, as_of: str | None) -> list[dict[str, Any]]:
    from fauxward import learning, problems
    from fauxward.ml import explain as why

    card = home.store.card(reference)
    data = problems.subjects(home, learning.request_of(card, dataset=dataset, images_only=False, as_of=as_of), ids)
    model, results = learning.load(home, card), []
    caveats = data.caveats(model.state["featuriser"], model.state["familiar"])
    about = {"model": card["name"], "version": card["version"], "of_concern": card["concern"]}
    for id in ids:
        if (row := data.table["id"].index_of(id)) is None:
            raise InputError(f"The dataset {dataset} has no {TASKS[card['task']]} '{id}'.")
        found = why.explain(model, data, row) if data.evidence[row] else why.NOTHING
        results.append({"id": id, **about, "caveat": caveats[row], **found})
    return results


def write_scores(
    home: Base,
    name: str,
    dataset: str,
    task: str,
    ids: Sequence[str],
    probabilities: Any,
    classes: Sequence[str],
    target: str,
) -> dict[str, Any]:
    p = np.asarray(probabilities, np.float64)
    if p.shape != (len(ids), len(classes)) or not np.allclose(p.sum(axis=1), 1, atol=1e-3) or (p < 0).any():
        raise InputError("Give a row of probabilities for each id, with a column for each class and a sum of 1.")
    if name in home.store.names():
        raise InputError(f"{name} is the name of a saved model. Choose another for your own scores.")
    stamp, rows = home.db.stamp(dataset), pl.DataFrame({"id": pl.Series(ids, dtype=pl.String)})
    nodes = find_nodes(home.db, dataset, schema.LABELS[choose("task", task, TASKS)], rows["id"].unique())
    if nodes.height < rows.height:
        raise InputError(f"{rows.height - nodes.height:,} of the ids are repeated, or not in the dataset {dataset}.")
    stored = [each for each in labels.concerns(home.db, dataset).get(target, ()) if each in classes]
    concern = stored or usual_concern(dict(zip(classes, p.sum(axis=0), strict=True)))
    rows = rows.with_columns(
        concern=p[:, np.isin(classes, concern)].sum(axis=1),
        predicted=pl.Series(classes).gather(p.argmax(axis=1)),
        probabilities=pl.Series(p).cast(pl.List(pl.Float64)),
        caveat=pl.lit(None, pl.String),
    )
    run = {
        "model": name,
        "task": task,
        "target": target,
        "classes": list(classes),
        "concern": concern,
        "threshold": 0.5,
    }
    number = scores.write_run(home.db, dataset, run | vars(stamp) | {"complete": False}, rows.join(nodes, on="id"))
    return {"model": name, "dataset": dataset, "run": number, "scored": rows.height}


def latest(
    home: Base, dataset: str, of: str, model: str | None = None, target: str | None = None
) -> tuple[dict[str, Any] | None, pl.DataFrame]:
    """A model's last run and its newest score for each post or user. By default, the model that scored last."""
    runs = (run for run in scores.last_runs(home.db, dataset) if TASKS[run["task"]] == of)
    if not (
        run := next((run for run in runs if model in (None, run["model"]) and target in (None, run["target"])), {})
    ):
        if model:
            raise InputError(f"The model {model} has not scored the {of}s of {dataset}. Run `fauxward score` first.")
        return None, scores.NONE

    def refresh(old: Earlier) -> dict[str, pl.DataFrame]:
        rows = scores.latest(home.db, run, old.step)
        return {
            "rows": rows if run["complete"] else pl.concat([old.values["rows"].join(rows, on="id", how="anti"), rows])
        }

    found = home.cache.get(
        dataset,
        f"scores {of} {run['model']}",
        lambda: {"rows": scores.latest(home.db, run)},
        version=(run["task"], run["classes"], run.get("version"), erasure.count(home.db, dataset)),
        step=run["number"],
        refresh=refresh,
    )
    return run, found["rows"]
