"""Score and explain. Torch is imported only when a model has work to do."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.results.models import Card
from fauxward.core.results.scores import Explanation, NewScoreRun, Scored, ScoreRun, Standing
from fauxward.graphdb import runs, scores
from fauxward.graphdb.cache import digest
from fauxward.ml.text.english import is_english
from fauxward.output.tablefiles import check_table_path, write_table
from fauxward.workflows import predicting, pulling, resolver
from fauxward.workflows.subjects import Request, shared_by_posts, subjects_of

c = pl.col
FEW_IN_ENGLISH = 0.02
UNMOVED = 1e-4


def score(
    workspace: Base,
    reference: str,
    dataset: str,
    *,
    output: Path | None = None,
    images_only: bool = False,
    as_of: str | None = None,
    changed: bool = False,
    ray: str | None = None,
    as_evidence: bool = False,
) -> Scored:
    """A starter's scores that are only `as_evidence` for the review priority are shown nowhere unless named."""
    if output:
        check_table_path(output)
    with workspace.lock(f"score-{workspace.store.card(reference)['name']}"):
        card, stamp = workspace.store.card(reference), workspace.db.stamp(dataset)  # it may have been deleted meanwhile
        last = _last_run(workspace, dataset, card) if changed and not as_of else None
        ids, found = None, _findings(workspace, dataset, card)
        if last and last["base"] and last.get("findings") == found:
            ids = runs.outdated(workspace.db, dataset, last, stamp, card["depends_on"])
        run: NewScoreRun = {
            **stamp.as_inputs(),
            "model": card["name"],
            "version": card["version"],
            "task": card["task"],
            "of": card["of"],
            "target": card["target"],
            "classes": card["classes"],
            "concern": card["concern"],
            "threshold": card["threshold"],
            "unreliable": card["unreliable"],
            "as_of": as_of,
            "findings": found,
            "complete": ids is None and not images_only,
        }
        if images_only:  # a run of some posts must not be taken for the state that "changed" is measured from
            run["outside"] = None
        rows, number, written = scores.NONE, None, 0
        if ids != []:
            request = Request.of(card, dataset=dataset, images_only=images_only, as_of=as_of)
            rows = predicting.scores_of(workspace, request, card, ids, ray)
            if ids is None and not as_evidence:
                _require_a_score(rows, run, dataset)
            if ids and card["depends_on"] == "posts":
                rows = _moved(rows, resolver.table(workspace, dataset, last))
            number, written = scores.write_run(workspace.db, dataset, run, rows)
        elif last and last["revision"] != stamp.revision:
            runs.confirm(workspace.db, dataset, schema.SCORE_RUN, last["number"], stamp)
        if days := workspace.settings.keep_scores_days:
            scores.prune(workspace.db, dataset, days, workspace.store.in_use())
    if not as_evidence and card["name"] in workspace.store.starters():
        resolver.runs(workspace, dataset, offer=card["name"])
    result: Scored = {
        "model": card["name"],
        "version": card["version"],
        "dataset": dataset,
        "as_of": as_of,
        **standing(workspace, dataset, run),
        "run": number,
        "scored": written,
        "flagged": rows.filter(c.predicted.is_in(card["concern"]), c.caveat.is_null()).height,
        "too_little_evidence": rows["caveat"].count(),
        "output": str(output) if output else None,
    }
    if output:
        if ids is not None and not images_only:  # the file has all the scores, not only those that changed
            rows = resolver.table(workspace, dataset, _last_run(workspace, dataset, card)).sort("id")
        shown = with_class_columns(rows, card["classes"]).drop("node", "run", "draw", strict=False)
        write_table(shown, output, exact_ids=True)
    return result


def _findings(workspace: Base, dataset: str, card: Card) -> str | None:
    """Stands for what a model reads besides the loaded data: what joins posts, or in the whole graph their claims."""
    if card["depends_on"] == "posts":
        return digest(shared_by_posts(workspace, dataset))
    if card["depends_on"] == "dataset":
        return digest(pulling.claims(workspace, dataset).select("id", "claim", "denies"))
    return None


def score_as_evidence(workspace: Base, starter: str, dataset: str) -> int:
    """Not run at all while next to no post is in English, which spares such a dataset a second encoder."""
    if not _last_run(workspace, dataset, workspace.store.card(starter)):
        texts = pulling.posts(workspace, dataset)["text"]
        if is_english(texts, np.arange(len(texts))).sum() <= FEW_IN_ENGLISH * len(texts):
            return 0
    return score(workspace, starter, dataset, changed=True, as_evidence=True)["scored"]


def _moved(rows: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    """The scores that differ from those stored by enough to show."""
    both = rows.join(before, on="id", how="left", suffix="_before", maintain_order="left")
    moved = (c.probabilities - c.probabilities_before).list.eval(pl.element().abs()).list.max() > UNMOVED
    other = [c(name).ne_missing(c(f"{name}_before")) for name in ("predicted", "caveat")]
    return rows.filter(both.select(pl.any_horizontal(moved.fill_null(False), *other)).to_series())


def _last_run(workspace: Base, dataset: str, card: Card) -> ScoreRun | None:
    own = f"{card['name']}@{card['version']}"
    return next((each for each in scores.series(workspace.db, dataset) if resolver.reference(each) == own), None)


def _require_a_score(rows: pl.DataFrame, run: NewScoreRun, dataset: str) -> None:
    if not rows["predicted"].count():
        of = run["of"]
        why = f"for every {of} there is too little evidence ({rows['caveat'][0]})" if rows.height else f"no {of} fits"
        raise InputError(f"{run['model']} could score nothing in {dataset}: {why}. Earlier scores stay as they were.")


def standing(workspace: Base, dataset: str, run: NewScoreRun) -> Standing:
    own, shown = resolver.reference(run), resolver.resolve(workspace, dataset, run["of"], target=run["target"])
    in_use, note = not run.get("as_of") and shown is not None and resolver.reference(shown) == own, None
    if run.get("unreliable"):
        note = f"Do not rely on {own}: {run['unreliable']}. Its scores order no queue and send no alert."
    elif run.get("as_of"):
        note = "Scores as of an earlier moment are kept in the history, and replace none."
    elif not in_use and run.get("version") != workspace.store.in_use().get(run["model"]):
        note = f"{own} is not the version in use, so its scores are shown only when it is named."
    elif not in_use:
        note = (
            f"The target {run['target']} keeps the scores of {shown['model'] if shown else 'another model'}. "
            f'To show these instead: fauxward use "{run["model"]}" --dataset "{dataset}"'
        )
    return {"in_use": in_use, "note": note}


def with_class_columns(rows: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """Scores with a column `p_<class>` for each class."""
    each = {f"p_{name}": c.probabilities.list.get(number, null_on_oob=True) for number, name in enumerate(classes)}
    first = rows.select("id", "predicted", **each, concern=c.concern, too_little_evidence=c.caveat)
    return first.hstack(rows.drop("id", "predicted", "probabilities", "concern", "caveat"))


def explain(workspace: Base, reference: str, ids: Sequence[str], dataset: str, as_of: str | None) -> list[Explanation]:
    from fauxward.ml import explain as why
    from fauxward.ml.model import Model

    card = workspace.store.card(reference)
    request = Request.of(card, dataset=dataset, images_only=False, as_of=as_of)
    data = subjects_of(workspace, request, ids if card["depends_on"] == "thread" else None)
    model = Model.of(card, workspace.store.state(card))
    caveats, can_score = data.caveats(model.state), model.can_score(data)
    graph = model.graph(data) if card["depends_on"] == "posts" and len(data) else None
    caveats = caveats if graph is None else graph.caveats_beside(caveats, model.state)

    def explained(id: str) -> Explanation:
        if (row := data.table["id"].index_of(id)) is None:
            raise InputError(f"The dataset {dataset} has no {card['of']} '{id}'.")
        return {
            "id": id,
            "model": card["name"],
            "version": card["version"],
            "of_concern": card["concern"],
            "unreliable": card["unreliable"],
            "caveat": caveats[row],
            **(why.explain(model, data, row, graph) if can_score[row] else why.NOTHING),
        }

    return [explained(id) for id in ids]
