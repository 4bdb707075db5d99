"""Scores are SCORED edges to a run. A run is written as a PendingScoreRun, and relabelled when it is whole."""

from typing import Any

import numpy as np
import polars as pl

from fauxward.core.errors import DatabaseError
from fauxward.core.progress import progress
from fauxward.graphdb.columns import as_parameters, in_pages, properties, read_table
from fauxward.graphdb.database import Database
from fauxward.graphdb.query import plain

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


def runs(db: Database, dataset: str) -> list[dict[str, Any]]:
    """The dataset's whole runs, newest first."""
    found = db.read(
        "MATCH (r:ScoreRun {dataset: $dataset}) RETURN r {.*, node: id(r)} ORDER BY r.number DESC", dataset=dataset
    )
    return [plain(row[0]) for row in found]


def latest(db: Database, some: list[dict[str, Any]]) -> pl.DataFrame:
    """Each subject's newest score among runs that are listed newest first: id, SCORE and `run`."""
    types = dict(zip(SCORE, (pl.Float64(), pl.String(), pl.List(pl.Float64), pl.String()), strict=True))
    columns = {"id": ("n.id", pl.String())} | properties("s", types)
    match = "UNWIND $edges AS i MATCH (n)-[s]->() WHERE id(s) = i"
    frames = [pl.DataFrame(schema={"id": pl.String, **types, "run": pl.Int64})]
    for run in some:
        edges = np.array(
            db.value("MATCH (r)<-[s:SCORED]-() WHERE id(r) = $run RETURN collect(id(s))", run=run["node"]), int
        )
        pages = in_pages(lambda page: read_table(db, match, columns, edges=page), np.sort(edges), "scores")
        frames.append(pl.concat(pages).with_columns(run=pl.lit(run["number"], pl.Int64)))
        if run["complete"]:
            break
    return pl.concat(frames).unique("id", keep="first", maintain_order=True)


def history(db: Database, node: int) -> list[dict[str, Any]]:
    """Every score of one post or user, oldest first."""
    found = db.read(
        "MATCH (n)-[s:SCORED]->(r:ScoreRun) WHERE id(n) = $node RETURN r {.model, "
        ".version, .target, .task, .as_of, .at, "
        ".threshold, .classes, of_concern: r.concern, concern: s.concern, predicted: s.predicted, "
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
