"""What analyses found, and people's corrections of it. A subject has one FOUND edge for each analysis."""

import json

import polars as pl

from fauxward.core import schema
from fauxward.core.results.scores import AnalysisRun
from fauxward.core.values import Json, Row
from fauxward.graphdb.columns import properties, read_table
from fauxward.graphdb.cypher import EACH_SUBJECT
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.query import plain
from fauxward.graphdb.runs import Runs

ANALYSES = Runs(schema.ANALYSIS_RUN, schema.FOUND, maker="analysis")
EARLIER = "MATCH (old:AnalysisRun {dataset: $dataset, analysis: r.analysis}) WHERE old <> r"
HIDE = "REMOVE old:AnalysisRun SET old:PendingAnalysisRun"
REPLACE_ALL = f"WITH r CALL (r) {{ {EARLIER} {HIDE} }}"
REPLACE_SOME = f"""WITH r
CALL (r) {{ MATCH (r)<-[:FOUND]-()-[f:FOUND]->(:AnalysisRun {{analysis: r.analysis}}) DELETE f }}
CALL (r) {{ {EARLIER} AND NOT (old)<-[:FOUND]-() {HIDE} }}"""


def write_run(db: Database, dataset: str, of: str, run: Json, rows: pl.DataFrame, *, complete: bool) -> int:
    """The rows replace the earlier results of their subjects, or of all if they are `complete`."""
    _, count = ANALYSES.write(db, dataset, of, run, rows, REPLACE_ALL if complete else REPLACE_SOME)
    ANALYSES.drop_pending(db, dataset, run["analysis"])
    return count


def last_run(db: Database, dataset: str, analysis: str) -> AnalysisRun | None:
    match = "MATCH (r:AnalysisRun {dataset: $dataset, analysis: $analysis})"
    found: AnalysisRun | None = plain(
        db.value(f"{match} RETURN properties(r) ORDER BY r.number DESC LIMIT 1", dataset=dataset, analysis=analysis)
    )
    return found


def correct(db: Database, dataset: str, analysis: str, of: str, id: str, node: int, values: Row, by: str) -> None:
    """Corrections are only ever added. One with the value None takes back those before it."""
    with db.write(dataset) as write:
        write.run(
            f"{EACH_SUBJECT} UNWIND $fields AS field CREATE (n)-[:CORRECTED]->(:Correction {{dataset: $dataset, "
            "analysis: $analysis, field: field[0], value: field[1], by: $by, at: datetime(), revision: $revision})",
            nodes=[node],
            ids=[id],
            kind=schema.LABELS[of],
            analysis=analysis,
            fields=[[name, json.dumps(value)] for name, value in values.items()],
            by=by,
        )


def corrections(db: Database, dataset: str, analysis: str) -> pl.DataFrame:
    """The last correction of each subject's fields: id, field, value (as JSON) and revision."""
    match = "MATCH (k:Correction {dataset: $dataset, analysis: $analysis})<-[:CORRECTED]-(n)"
    columns = properties("k", {"field": pl.String(), "value": pl.String(), "revision": pl.Int64()})
    rows = read_table(db, match, {"id": ("n.id", pl.String()), **columns}, dataset=dataset, analysis=analysis)
    return rows.sort("revision").unique(["id", "field"], keep="last", maintain_order=True)
