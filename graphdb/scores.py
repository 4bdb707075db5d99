"""Scores are SCORED edges to a run. A run is written as a PendingScoreRun, and relabelled when it is whole."""

from typing import Any

import polars as pl

from fauxward.core.errors import DatabaseError
from fauxward.core.progress import track
from fauxward.graphdb.columns import ahead, as_parameters, in_pages, properties, read_table
from fauxward.graphdb.database import Database
from fauxward.graphdb.query import plain

BATCH = 10_000
SCORE = pl.Schema(
    {"concern": pl.Float64(), "predicted": pl.String(), "probabilities": pl.List(pl.Float64), "caveat": pl.String()}
)
NONE = pl.DataFrame(schema={"id": pl.String, **SCORE, "run": pl.Int64})


def write_run(db: Database, dataset: str, run: dict[str, Any], scores: pl.DataFrame) -> int:
    """Write one score a row (`node` and SCORE), and return the run's number."""
    drop_runs(db, dataset, "MATCH (r:PendingScoreRun {dataset: $dataset, model: $model})", model=run["model"])
    with db.write(dataset) as write:
        create = "CREATE (r:PendingScoreRun {dataset: $dataset, number: $revision}) SET r += $run RETURN id(r)"
        node, number = write.run(create, run=run)[0][0], write.revision
    this = "MATCH (r:PendingScoreRun {number: $number}) WHERE id(r) = $run"

    def prepared(batch: pl.DataFrame) -> tuple[str, dict[str, Any]]:
        entries, parameters = as_parameters(batch.select(name for name in SCORE if batch[name].count()))
        each = f"{this} UNWIND range(0, size($nodes) - 1) AS i MATCH (n) WHERE id(n) = $nodes[i]"
        return f"{each} CREATE (n)-[:SCORED {{{', '.join(entries)}}}]->(r)", parameters | {
            "nodes": batch["node"].to_list()
        }

    for cypher, parameters in ahead(prepared, track([*scores.sort("node").iter_slices(BATCH)], "Writing scores")):
        with db.write(dataset) as write:
            write.run(cypher, run=node, number=number, **parameters)
    with db.write(dataset) as write:
        publish = f"{this} REMOVE r:PendingScoreRun SET r:ScoreRun, r.at = datetime(), r.scored = $count RETURN 0"
        if not write.run(publish, run=node, number=number, count=scores.height):
            raise DatabaseError(f"Another run of {run['model']} on {dataset} overtook this one.")
    return number


def drop_runs(db: Database, dataset: str, match: str, **parameters: Any) -> None:
    """Delete the runs `r` that `match` finds, hiding each before its scores go."""
    for (node,) in db.read(f"{match} RETURN id(r)", dataset=dataset, **parameters):
        this = "MATCH (r:PendingScoreRun) WHERE id(r) = $run"
        with db.write(dataset) as write:
            write.run("MATCH (r:ScoreRun) WHERE id(r) = $run REMOVE r:ScoreRun SET r:PendingScoreRun", run=node)
        deleted = BATCH
        while deleted == BATCH:
            with db.write(dataset) as write:
                some = f"{this} MATCH (r)<-[s:SCORED]-() WITH s LIMIT {BATCH} DELETE s RETURN count(*)"
                deleted = write.run(some, run=node)[0][0]
                if deleted < BATCH:
                    write.run(f"{this} DETACH DELETE r", run=node)


def last_runs(db: Database, dataset: str) -> list[dict[str, Any]]:
    """Each model's last whole run for each task and target, newest first. Runs as of an earlier moment do not count."""
    found = db.read(
        "MATCH (r:ScoreRun {dataset: $dataset}) WHERE r.as_of IS NULL WITH r ORDER BY r.number DESC "
        "WITH [r.model, r.task, r.target] AS kind, head(collect(r)) AS r RETURN properties(r) ORDER BY r.number DESC",
        dataset=dataset,
    )
    return [plain(row[0]) for row in found]


def latest(db: Database, run: dict[str, Any], after: int = 0) -> pl.DataFrame:
    """Each subject's newest score (id, SCORE and `run`) from the runs like this one, up to it and since `after`."""
    like = (
        "MATCH (r:ScoreRun {dataset: $run.dataset, model: $run.model, task: $run.task, classes: $run.classes}) "
        "WHERE r.as_of IS NULL AND $after < r.number <= $run.number"
    )
    complete = db.value(f"{like} AND r.complete RETURN max(r.number)", run=run, after=after)
    edges = db.value(
        f"{like} WITH r ORDER BY r.number DESC MATCH (r)<-[s:SCORED]-(n) RETURN [collect(id(n)), collect(id(s))]",
        run=run,
        after=complete - 1 if complete else after,
    )
    newest = pl.DataFrame(edges, {"node": pl.Int64, "edge": pl.Int64}, orient="col").unique("node", keep="first")
    columns = {"id": ("n.id", pl.String()), **properties("s", SCORE), "run": ("r.number", pl.Int64())}
    match = "UNWIND $edges AS i MATCH (n)-[s]->(r) WHERE id(s) = i"
    return pl.concat(in_pages(lambda page: read_table(db, match, columns, edges=page), newest["edge"].sort(), "scores"))


def history(db: Database, node: int) -> list[dict[str, Any]]:
    """Every score of one post or user, oldest first."""
    found = db.read(
        "MATCH (n)-[s:SCORED]->(r:ScoreRun) WHERE id(n) = $node RETURN r {.model, .version, .target, .task, .as_of, "
        ".at, .threshold, .classes, of_concern: r.concern, concern: s.concern, predicted: s.predicted, "
        "probabilities: s.probabilities, caveat: s.caveat} AS score ORDER BY r.number",
        node=node,
    )
    return [plain(row[0]) for row in found]


def prune(db: Database, dataset: str, days: int) -> None:
    """Delete scores older than `days` that the same model has since replaced, and runs left with none."""
    old = "MATCH (r:ScoreRun {dataset: $dataset}) WHERE r.at < datetime() - duration({days: $days})"
    replaced = (
        f"{old} MATCH (r)<-[s:SCORED]-(n) WHERE EXISTS {{ (n)-[:SCORED]->(later:ScoreRun {{model: r.model}}) "
        f"WHERE later.number > r.number AND later.as_of IS NULL }} WITH s LIMIT {BATCH} DELETE s RETURN count(*)"
    )
    while db.value(f"{old} RETURN true LIMIT 1", dataset=dataset, days=days):
        with db.write(dataset) as write:
            if write.run(replaced, days=days)[0][0] < BATCH:
                write.run(f"{old} AND r.scored > 0 AND NOT (r)<-[:SCORED]-() DELETE r", days=days)
                return
