"""Run the analyses for what has changed, and keep people's corrections over what they find."""

import getpass

import polars as pl

from fauxward.base import Base
from fauxward.core import schema
from fauxward.core.errors import InputError, choose, unknown
from fauxward.core.results.claims import Analysed
from fauxward.core.results.scores import Corrected
from fauxward.core.values import Row
from fauxward.graphdb import analyses, images, pictures, runs
from fauxward.ml.analysis import ANALYSES
from fauxward.ml.analysis.analysis import Analysis
from fauxward.workflows import (
    claiming,
    clustering,
    coordinating,
    findings,
    labelling,
    matching,
    picturing,
    scoring,
    summary,
)
from fauxward.workflows.subjects import Pulled

c = pl.col
MOST_IN_PART = 100_000  # subjects; a run of some replaces their results in one transaction, and one of all need not


class Found(Pulled):
    def evidence(self) -> pl.DataFrame:
        return findings.evidence(self.workspace, self.dataset)


def update(workspace: Base, dataset: str) -> dict[str, int]:
    """Bring all up to date. Returns, for each analysis and starter, how many subjects' results were written."""
    done = {name: _run(workspace, dataset, each) for name, each in ANALYSES.items() if not each.uses_findings}
    done["claims"] = claiming.update(workspace, dataset)
    done["pictures"] = picturing.update(workspace)
    done["fact-checks"] = matching.update(workspace, dataset)
    done["coordination"] = coordinating.update(workspace, dataset)
    done["clusters"] = clustering.update(workspace, dataset)
    done |= {name: scoring.score_as_evidence(workspace, name, dataset) for name in workspace.store.starters()}
    return done | _follow(workspace, dataset)


def _follow(workspace: Base, dataset: str) -> dict[str, int]:
    return {name: _run(workspace, dataset, each) for name, each in ANALYSES.items() if each.uses_findings}


def is_current(workspace: Base, dataset: str) -> bool:
    """Other commands run some of the analyses by themselves, so no one run can tell."""
    last = [analyses.last_run(workspace.db, dataset, name) for name in ("stance", "claims", "coordination", "priority")]
    revision = workspace.db.stamp(dataset).revision
    has_new_images = dataset in images.revisions(workspace.db) and pictures.unplaced(workspace.db)
    return all(run and run.get("revision") == revision for run in last) and not has_new_images


def after_edit(workspace: Base, dataset: str) -> None:
    """So that what is stored follows a person's change at once."""
    if analyses.last_run(workspace.db, dataset, "priority"):
        _follow(workspace, dataset)


def after_shared_edit(workspace: Base) -> None:
    """The same for every dataset that has images, after a change to the pictures."""
    for dataset in images.revisions(workspace.db):
        after_edit(workspace, dataset)


def analyse(workspace: Base, dataset: str) -> Analysed:
    return {"analysed": update(workspace, dataset), **summary.of_dataset(workspace, dataset)}


def _run(workspace: Base, dataset: str, analysis: Analysis) -> int:
    db = workspace.db
    with workspace.lock(f"analysis-{analysis.name}", dataset):
        stamp, last = db.stamp(dataset), analyses.last_run(db, dataset, analysis.name)
        corrections, ids = analyses.corrections(db, dataset, analysis.name), None
        found = findings.version(workspace, dataset) if analysis.uses_findings else ""
        last = last if last and last["version"] == analysis.version else None
        if last and last.get("findings") == found:
            ids = runs.outdated(db, dataset, last, stamp, analysis.depends_on)
            if ids is not None and len(threads := corrections.filter(c.revision > last["number"])["thread"]):
                ids = sorted({*ids, *threads}) if analysis.depends_on == "thread" else None
            if ids == []:
                if last["revision"] != stamp.revision:
                    runs.confirm(db, dataset, schema.ANALYSIS_RUN, last["number"], stamp)
                return 0
        ids = ids if analysis.depends_on == "thread" else None
        rows = findings.corrected(analysis.compute(Found(workspace, dataset), ids), corrections)
        run = {"analysis": analysis.name, "version": analysis.version, "findings": found, **stamp.as_inputs()}
        if analysis.of == "comment":
            return analyses.write_comments(db, dataset, run, rows.select("id", *analysis.columns), complete=ids is None)
        rows = rows.select("id", "node", *analysis.columns)
        if last and ids is None:
            stored = analyses.of_subjects(db, dataset, analysis.name, analysis.columns)
            if (moved := rows.join(stored, stored.columns, "anti", nulls_equal=True)).height < MOST_IN_PART:
                return analyses.write_run(db, dataset, analysis.of, run, moved, complete=False)
        return analyses.write_run(db, dataset, analysis.of, run, rows, complete=ids is None)


def correct(workspace: Base, name: str, id: str, dataset: str, values: Row, by: str | None) -> Corrected:
    analysis, by = choose("analysis", name, ANALYSES), by or getpass.getuser()
    for field, value in values.items():
        kind = choose(f"field of {name}", field, analysis.columns)
        if value is not None and value not in analysis.choices.get(field, [value]):
            raise unknown(field, str(value), analysis.choices[field])
        try:
            pl.Series([value], dtype=kind)
        except TypeError:
            raise InputError(f"The {field} of {name} is {kind}, which {value!r} is not.") from None
    node = labelling.locate(workspace, dataset, pl.Series([id]), analysis.of)[1][0]
    with workspace.lock(f"analysis-{name}", dataset):  # so that no run is under way that has missed it
        analyses.correct(workspace.db, dataset, name, analysis.of, id, node, values, by)
    if analysis.of == "comment" or analyses.last_run(workspace.db, dataset, name):
        _run(workspace, dataset, analysis)
    after_edit(workspace, dataset)
    return {"dataset": dataset, "analysis": name, "id": id, "by": by, "values": values}
