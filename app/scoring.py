"""Score and explain. Torch is imported only when a model has work to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl

from fauxward import resolver
from fauxward.base import Base
from fauxward.core.classes import TASKS, usual_concern
from fauxward.core.errors import InputError, choose
from fauxward.graphdb import labels, schema, scores
from fauxward.graphdb.columns import find_nodes
from fauxward.graphdb.threads import changed_posts
from fauxward.tablefiles import check_table_path, write_table

c = pl.col
OF_THE_RUN = ("task", "target", "classes", "concern", "threshold", "version", "unreliable")


def score(
    home: Base,
    reference: str,
    dataset: str,
    *,
    output: Path | None = None,
    images_only: bool = False,
    as_of: str | None = None,
    changed: bool = False,
    ray: str | None = None,
) -> dict[str, Any]:
    if output:
        check_table_path(output)
    with home.lock(f"score-{home.store.card(reference)['name']}"):
        card, stamp = home.store.card(reference), home.db.stamp(dataset)  # it may have been deleted meanwhile
        run = {name: card[name] for name in OF_THE_RUN} | vars(stamp) | {"model": card["name"], "as_of": as_of}
        last = _last_run(home, dataset, run) if changed and not as_of else None
        ids = _changed(home, dataset, run, last) if last else None
        result = {"model": card["name"], "version": card["version"], "dataset": dataset, "as_of": as_of}
        rows, written = scores.NONE, 0
        if ids != []:
            rows = _scored(home, card, dataset, ids, images_only, as_of, ray)
            if ids is None:
                _require_a_score(rows, run, dataset)
            # A run of some posts only must not be taken for the state that "changed" is measured from.
            run |= {"complete": ids is None and not images_only} | ({"outside": None} if images_only else {})
            result["run"], written = scores.write_run(home.db, dataset, run, rows)
        elif last and last["revision"] != stamp.revision:
            scores.confirm(home.db, last, stamp.revision)
        if days := home.settings.keep_scores_days:
            scores.prune(home.db, dataset, days, home.store.in_use())
    result |= _standing(home, dataset, run) | {
        "scored": written,
        "flagged": rows.filter(c.predicted.is_in(card["concern"]), c.caveat.is_null()).height,
        "too_little_evidence": rows["caveat"].count(),
        "output": str(output) if output else None,
    }
    if output:
        if ids is not None and not images_only:  # the file has all the scores, not only those that changed
            rows = resolver.table(home, dataset, _last_run(home, dataset, run)).sort("id")
        write_table(spread_out(rows, card["classes"]).drop("node", "run", "draw", strict=False), output, exact_ids=True)
    return result


def _last_run(home: Base, dataset: str, run: dict[str, Any]) -> resolver.Run | None:
    own = resolver.reference(run)
    return next((each for each in scores.series(home.db, dataset) if resolver.reference(each) == own), None)


def _changed(home: Base, dataset: str, run: dict[str, Any], last: resolver.Run) -> list[str] | None:
    """The posts whose threads changed since the version's last run; None if everything must be scored."""
    if run["outside"] is None or not last["base"] or any(last.get(key) != run[key] for key in ("store", "outside")):
        return None
    if last["revision"] == run["revision"]:
        return []
    return changed_posts(home.db, dataset, last["revision"]) if run["task"] == "comments" else None


def _require_a_score(rows: pl.DataFrame, run: dict[str, Any], dataset: str) -> None:
    if not rows["predicted"].count():
        of = TASKS[run["task"]]
        why = f"for every {of} there is too little evidence ({rows['caveat'][0]})" if rows.height else f"no {of} fits"
        raise InputError(f"{run['model']} could score nothing in {dataset}: {why}. Earlier scores stay as they were.")


def _standing(home: Base, dataset: str, run: dict[str, Any]) -> dict[str, Any]:
    """Whether the queue and the exports show a run's scores, and in words why not."""
    own, shown = resolver.reference(run), resolver.resolve(home, dataset, TASKS[run["task"]], target=run["target"])
    in_use, note = not run.get("as_of") and shown is not None and resolver.reference(shown) == own, None
    if run.get("unreliable"):
        note = f"Do not rely on {own}: {run['unreliable']}. Its scores order no queue and send no alert."
    elif run.get("as_of"):
        note = "Scores as of an earlier moment are kept in the history, and replace none."
    elif not in_use and run.get("version") != home.store.in_use().get(run["model"]):
        note = f"{own} is not the version in use, so its scores are shown only when it is named."
    elif not in_use:
        note = (
            f"The target {run['target']} keeps the scores of {shown['model'] if shown else 'another model'}. "
            f'To show these instead: fauxward use "{run["model"]}" --dataset "{dataset}"'
        )
    return {"in_use": in_use, "note": note}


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
    about["unreliable"] = card["unreliable"]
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
    if not len(ids) or "@" in name:
        raise InputError("Give at least one score, under a name without @.")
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
    with home.lock(f"score-{quote(name, safe=' +')}"):
        run |= vars(stamp) | {"complete": False}
        number, written = scores.write_run(home.db, dataset, run, rows.join(nodes, on="id"))
    return {"model": name, "dataset": dataset, "run": number, "scored": written, **_standing(home, dataset, run)}
