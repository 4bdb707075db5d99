"""Scores of people's own models, stored like those of ours."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.classes import usual_concern
from fauxward.core.errors import InputError
from fauxward.core.results.scores import NewScoreRun, OwnScores
from fauxward.graphdb import labels, scores
from fauxward.graphdb.columns import find_nodes
from fauxward.ml.tasks import task_named
from fauxward.workflows.scoring import standing


def write_scores(
    workspace: Base,
    name: str,
    dataset: str,
    task: str,
    ids: Sequence[str],
    probabilities: Any,
    classes: Sequence[str],
    target: str,
) -> OwnScores:
    p = np.asarray(probabilities, np.float64)
    if p.shape != (len(ids), len(classes)) or not np.allclose(p.sum(axis=1), 1, atol=1e-3) or (p < 0).any():
        raise InputError("Give a row of probabilities for each id, with a column for each class and a sum of 1.")
    if not len(ids) or "@" in name:
        raise InputError("Give at least one score, under a name without @.")
    if name in workspace.store.names():
        raise InputError(f"{name} is the name of a saved model. Choose another for your own scores.")
    of = task_named(task).of
    stamp, rows = workspace.db.stamp(dataset), pl.DataFrame({"id": pl.Series(ids, dtype=pl.String)})
    nodes = find_nodes(workspace.db, dataset, schema.LABELS[of], rows["id"].unique())
    if nodes.height < rows.height:
        raise InputError(f"{rows.height - nodes.height:,} of the ids are repeated, or not in the dataset {dataset}.")
    stored = [each for each in labels.concerns(workspace.db, dataset).get(target, ()) if each in classes]
    concern = stored or usual_concern(dict(zip(classes, p.sum(axis=0), strict=True)))
    rows = rows.with_columns(
        concern=p[:, np.isin(classes, concern)].sum(axis=1),
        predicted=pl.Series(classes).gather(p.argmax(axis=1)),
        probabilities=pl.Series(p).cast(pl.List(pl.Float64)),
        caveat=pl.lit(None, pl.String),
    )
    run: NewScoreRun = {
        **stamp.as_inputs(),
        "model": name,
        "findings": None,
        "task": task,
        "of": of,
        "target": target,
        "classes": list(classes),
        "concern": concern,
        "threshold": 0.5,
        "complete": False,
        "version": None,
        "as_of": None,
        "unreliable": None,
    }
    with workspace.lock(f"score-{quote(name, safe=' +')}"):
        number, written = scores.write_run(workspace.db, dataset, run, rows.join(nodes, on="id"))
    return {"model": name, "dataset": dataset, "run": number, "scored": written, **standing(workspace, dataset, run)}
