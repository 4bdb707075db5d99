"""What analyses found, and people's corrections of it.

A post or user has one FOUND edge for each analysis. Comments are too many for that, and hold their results themselves.
"""

import json

import numpy as np
import polars as pl

from fauxward.core import schema
from fauxward.core.progress import track
from fauxward.core.results.scores import AnalysisRun
from fauxward.core.values import Json, Row
from fauxward.graphdb.columns import as_parameters, in_pages, properties, read_nodes, read_table
from fauxward.graphdb.cypher import EACH_SUBJECT, nodes_of
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.query import plain
from fauxward.graphdb.runs import Runs

AT_ONCE = 100_000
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


def of_subjects(db: Database, dataset: str, analysis: str, columns: pl.Schema) -> pl.DataFrame:
    match = "MATCH (:AnalysisRun {dataset: $dataset, analysis: $analysis})<-[f:FOUND]-(n)"
    wanted = {"id": ("n.id", pl.String()), **properties("f", columns)}
    return read_table(db, match, wanted, dataset=dataset, analysis=analysis)


def of_comments(db: Database, dataset: str, columns: pl.Schema, ids: pl.Series | None) -> pl.DataFrame:
    """`id` and the columns, of those comments that have a result."""
    wanted, has = properties("n", {"id": pl.String(), **columns}), f"n.{next(iter(columns))} IS NOT NULL"
    if ids is None:
        nodes = db.value(f"{nodes_of('Comment')} AND {has} RETURN collect(id(n))", dataset=dataset)
        return read_nodes(db, np.sort(np.array(nodes, np.int64)), "", wanted, "results")
    match = f"UNWIND $ids AS key MATCH (n:Comment {{dataset: $dataset, id: key}}) WHERE {has}"
    return pl.concat(in_pages(lambda page: read_table(db, match, wanted, dataset=dataset, ids=page), ids, "results"))


def write_comments(db: Database, dataset: str, run: Json, rows: pl.DataFrame, *, complete: bool) -> int:
    """Set the results that differ from those stored. Up to AT_ONCE of them appear together with their run."""
    stored = of_comments(db, dataset, rows.drop("id").schema, None if complete else rows["id"])
    before = rows.select("id").join(stored, on="id", how="left")
    changed = rows.join(before, on=rows.columns, how="anti", nulls_equal=True, maintain_order="left")
    batches = [*changed.iter_slices(AT_ONCE)] or [changed]
    for batch in track(batches, "Writing results"):
        entries, parameters = as_parameters(batch.drop("id"))
        with db.write(dataset) as write:
            write.declare(batch.columns)
            write.run(
                "UNWIND range(0, size($ids) - 1) AS i MATCH (n:Comment {dataset: $dataset, id: $ids[i]}) "
                f"WHERE n.placeholder IS NULL SET n += {{{', '.join(entries)}}}",
                ids=batch["id"].to_list(),
                **parameters,
            )
            if batch is batches[-1]:
                write.renew(run["analysis"], run | ({"base": write.revision} if complete else {}))
    return changed.height


def last_finding(db: Database, dataset: str, starters: list[str]) -> int:
    """The number of the last run of stances, claims, matches or a starter."""
    found = db.value(
        "MATCH (r:AnalysisRun|ScoreRun {dataset: $dataset}) "
        "WHERE r.analysis IN ['stance', 'claims', 'fact-checks'] OR r.model IN $starters RETURN max(r.number)",
        dataset=dataset,
        starters=starters,
    )
    return int(found or 0)


def numbers(db: Database, dataset: str, *names: str) -> list[int]:
    """Those of the last runs of some analyses, or 0, for the version of what is cached of their results."""
    found = db.read("MATCH (r:AnalysisRun {dataset: $dataset}) RETURN r.analysis, max(r.number)", dataset=dataset)
    last = {record[0]: record[1] for record in found}
    return [last.get(name, 0) for name in names]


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
            kind=schema.KINDS[of],
            analysis=analysis,
            fields=[[name, json.dumps(value)] for name, value in values.items()],
            by=by,
        )


def corrections(db: Database, dataset: str, analysis: str) -> pl.DataFrame:
    """The last correction of each subject's fields: id, thread, field, value (as JSON) and revision."""
    match = "MATCH (k:Correction {dataset: $dataset, analysis: $analysis})<-[:CORRECTED]-(n)"
    columns = properties("k", {"field": pl.String(), "value": pl.String(), "revision": pl.Int64()})
    subject = {"id": ("n.id", pl.String()), "thread": ("coalesce(n.thread, n.id)", pl.String())}
    rows = read_table(db, match, subject | columns, dataset=dataset, analysis=analysis)
    return rows.sort("revision").unique(["id", "field"], keep="last", maintain_order=True)
