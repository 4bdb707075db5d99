"""Scores are SCORED edges to a run. A run is written as a PendingScoreRun, and relabelled when it is whole."""

from typing import Any

import polars as pl

from fauxward.core.errors import DatabaseError
from fauxward.core.progress import progress
from fauxward.graphdb.columns import as_parameters
from fauxward.graphdb.database import Database

BATCH = 25_000
SCORE = ("concern", "predicted", "probabilities", "caveat")


def write_run(db: Database, dataset: str, run: dict[str, Any], scores: pl.DataFrame) -> int:
    """Write one score a row (`node` and SCORE), and return the run's number."""
    drop_runs(db, dataset, "MATCH (r:PendingScoreRun {dataset: $dataset, model: $model})", model=run["model"])
    with db.write(dataset) as write:
        create = "CREATE (r:PendingScoreRun {dataset: $dataset, number: $revision}) SET r += $run RETURN id(r)"
        node, number = write.run(create, run=run)[0][0], write.revision
    this = "MATCH (r:PendingScoreRun {number: $number}) WHERE id(r) = $run"
    with progress("Writing scores", scores.height) as advance:
        for batch in scores.sort("node").iter_slices(BATCH):
            entries, parameters = as_parameters(batch.select(name for name in SCORE if batch[name].count()))
            with db.write(dataset) as write:
                write.run(
                    f"{this} UNWIND range(0, size($nodes) - 1) AS i MATCH (n) WHERE id(n) = $nodes[i] "
                    f"CREATE (n)-[:SCORED {{{', '.join(entries)}}}]->(r)",
                    run=node,
                    number=number,
                    nodes=batch["node"].to_list(),
                    **parameters,
                )
            advance(batch.height)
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
