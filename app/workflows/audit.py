"""Posts and users drawn at random and labelled blind, which measure a model free of the queue's order."""

import polars as pl

from fauxward.base import Base
from fauxward.core.rates import rate
from fauxward.core.results.review import Audit
from fauxward.core.results.scores import ScoreRun
from fauxward.workflows import labelling, resolver

c = pl.col
EVERY = 10  # one place in so many in the queue, and at most one in so many of the unlabelled
MOST_OPEN = 10  # drawn and waiting for a label


def drawn(workspace: Base, dataset: str, run: ScoreRun | None) -> pl.DataFrame:
    """The scores of the subjects that are waiting for a blind label, in the order of the draw."""
    scores = resolver.table(workspace, dataset, run)
    if run is None:
        return scores
    pool = scores.filter(c.predicted.is_not_null(), c.caveat.is_null()).join(
        _labels(workspace, dataset, run), "id", "anti"
    )
    return pool.bottom_k(min(MOST_OPEN, pool.height // EVERY), by=["draw", "id"]).sort("draw", "id")


def prediction(workspace: Base, dataset: str, run: ScoreRun | None, id: str) -> str | None:
    """The hidden class of a subject that is waiting for a blind label; None for any other."""
    return next(iter(drawn(workspace, dataset, run).filter(c.id == id)["predicted"]), None)


def accuracy(workspace: Base, dataset: str, run: ScoreRun | None) -> Audit | None:
    """How often this version of this model was right on what was drawn while it was shown."""
    if run is None:
        return None
    rows = _labels(workspace, dataset, run).filter(c.audit_model == resolver.reference(run))
    if rows.is_empty():
        return None
    right = rate(int((rows["audit_of"] == rows["class"]).sum()), rows.height)
    return {"model": resolver.reference(run), "labels": rows.height, "accuracy": right["count"] / rows.height, **right}


def _labels(workspace: Base, dataset: str, run: ScoreRun) -> pl.DataFrame:
    return labelling.current(workspace, dataset).filter(c.of == run["of"], c.target == run["target"])
