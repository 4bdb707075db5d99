"""Run the analyses for what has changed, and keep people's corrections over what they find."""

import getpass
import json

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError, choose
from fauxward.core.results.scores import Analysed, Corrected
from fauxward.core.values import Row
from fauxward.graphdb import analyses, runs
from fauxward.ml.analysis import ANALYSES
from fauxward.ml.analysis.analysis import Analysis
from fauxward.workflows import labelling
from fauxward.workflows.subjects import Pulled

c = pl.col
MOST_IN_PART = 100_000  # subjects; a run of some replaces their results in one transaction, and one of all need not


def analyse(workspace: Base, dataset: str) -> Analysed:
    return {"dataset": dataset, "analysed": {name: _run(workspace, dataset, each) for name, each in ANALYSES.items()}}


def _run(workspace: Base, dataset: str, analysis: Analysis) -> int:
    """Returns how many subjects were done anew."""
    db = workspace.db
    with workspace.lock(f"analysis-{analysis.name}"):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, analysis.name)
        corrections, ids = analyses.corrections(db, dataset, analysis.name), None
        if last and last["version"] == analysis.version:
            ids = runs.outdated(db, dataset, last, stamp, analysis.depends_on)
            if ids is not None and len(corrected := corrections.filter(c.revision > last["number"])["id"]):
                ids = sorted({*ids, *corrected}) if analysis.depends_on == "thread" else None
            if ids == []:
                if last["revision"] != stamp.revision:
                    runs.confirm(db, dataset, schema.ANALYSIS_RUN, last["number"], stamp.revision)
                return 0
        if ids and len(ids) > MOST_IN_PART:
            ids = None
        rows = analysis.compute(Pulled(workspace, dataset), ids).select("id", "node", *analysis.columns)
        run = {"analysis": analysis.name, "version": analysis.version, **stamp.as_inputs()}
        return analyses.write_run(
            db, dataset, analysis.of, run, corrected_rows(rows, corrections), complete=ids is None
        )


def corrected_rows(rows: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """An analysis's results, with what people have put in their place."""
    for (field,), own in corrections.filter(c.field.is_in(rows.columns)).group_by("field"):
        values = pl.Series(str(field), [json.loads(text) for text in own["value"]], rows.schema[str(field)])
        rows = rows.update(own.select("id", values), on="id")
    return rows


def correct(workspace: Base, name: str, id: str, dataset: str, values: Row, by: str | None) -> Corrected:
    analysis, by = choose("analysis", name, ANALYSES), by or getpass.getuser()
    for field, value in values.items():
        kind = choose(f"field of {name}", field, analysis.columns)
        try:
            pl.Series([value], dtype=kind)
        except TypeError:
            raise InputError(f"The {field} of {name} is {kind}, which {value!r} is not.") from None
    node = labelling.locate(workspace, dataset, pl.Series([id]), analysis.of)[1][0]
    with workspace.lock(f"analysis-{name}"):  # so that no run is under way that has missed it
        analyses.correct(workspace.db, dataset, name, analysis.of, id, node, values, by)
    if analyses.last_run(workspace.db, dataset, name):
        _run(workspace, dataset, analysis)
    return {"dataset": dataset, "analysis": name, "id": id, "by": by, "values": values}
