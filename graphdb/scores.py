"""Scores are SCORED edges to a run.

A *series* is the runs of one version of a model for one target. Each subject's score in it is its newest. The runs of
at most one series for each target are marked `in_use`.
"""

import polars as pl

from fauxward.core import schema
from fauxward.core.results.scores import NewScoreRun, Score, ScoreRun
from fauxward.core.tables import columns_of
from fauxward.graphdb import runs
from fauxward.graphdb.columns import in_pages, properties, read_table
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.query import plain
from fauxward.graphdb.runs import BATCH, Runs

SCORES = Runs(schema.SCORE_RUN, schema.SCORED, maker="model")
SCORE = columns_of(schema.SCORED.properties)
NONE = pl.DataFrame(schema={"id": pl.String, **SCORE, "run": pl.Int64})
RUNS = "MATCH (r:ScoreRun {dataset: $dataset}) WHERE r.as_of IS NULL"  # a run as of an earlier moment is in no series


def _series(run: str) -> str:
    """Cypher for what tells a run's series from others. People's own scores have no version."""
    return f"[{run}.model, coalesce({run}.version, 0), {run}.task, {run}.target, {run}.classes]"


def write_run(db: Database, dataset: str, run: NewScoreRun, scores: pl.DataFrame) -> tuple[int, int]:
    """Write one score a row (`id`, `node` and SCORE). Returns the run's number, and how many found their subject."""
    return SCORES.write(db, dataset, run["of"], run, scores.select("id", "node", *SCORE), "SET r.scored = $count")


def mark_unreliable(db: Database, dataset: str, model: str, version: int | None, reason: str) -> None:
    with db.write(dataset) as write:
        match = "MATCH (r:ScoreRun {dataset: $dataset, model: $model, version: $version})"
        write.run(f"{match} SET r.unreliable = $reason", model=model, version=version, reason=reason)


def drop_model(db: Database, dataset: str, model: str, version: int | None) -> int:
    """Delete the runs of one version of a model, or of all."""
    match = (
        "MATCH (r:ScoreRun|PendingScoreRun {dataset: $dataset, model: $model}) "
        "WHERE $version IS NULL OR r.version = $version"
    )
    return runs.drop(db, dataset, schema.SCORE_RUN, match, model=model, version=version)


def datasets_scored_by(db: Database, model: str) -> list[str]:
    found: list[str] = db.value(
        "MATCH (r:ScoreRun|PendingScoreRun {model: $model}), (d:FauxwardDataset {name: r.dataset}) "
        "RETURN collect(DISTINCT d.name)",
        model=model,
    )
    return sorted(found)


def series(db: Database, dataset: str) -> list[ScoreRun]:
    """The last run of each series, newest first."""
    found = db.read(
        f"{RUNS} WITH r ORDER BY r.number DESC WITH {_series('r')} AS series, head(collect(r)) AS last, "
        "min(r.number) AS first, max(CASE WHEN r.complete THEN r.number ELSE 0 END) AS base "
        "RETURN last {.*, first: first, base: base, in_use: last.in_use IS NOT NULL} ORDER BY last.number DESC",
        dataset=dataset,
    )
    return [plain(row[0]) for row in found]


def choices(db: Database, dataset: str) -> dict[tuple[str, str], tuple[str, bool]]:
    """By `of` and target, the model whose scores are used, and whether a person chose it."""
    found = db.read(
        "MATCH (t:FauxwardTarget {dataset: $dataset}) WHERE t.model IS NOT NULL "
        "RETURN t.of, t.target, t.model, t.chosen",
        dataset=dataset,
    )
    return {(of, target): (model, bool(chosen)) for of, target, model, chosen in found}


def put_in_use(db: Database, dataset: str, models: dict[tuple[str, str], tuple[str, bool]], numbers: list[int]) -> None:
    """Store the `choices`, and mark the series of the runs with these numbers and no others, in one transaction."""
    with db.write(dataset) as write:
        write.run("MATCH (t:FauxwardTarget {dataset: $dataset}) REMOVE t.model, t.chosen")
        write.run(
            "MATCH (:FauxwardDataset {name: $dataset}) UNWIND $rows AS row "
            "MERGE (t:FauxwardTarget {dataset: $dataset, of: row[0], target: row[1]}) "
            "SET t.model = row[2], t.chosen = row[3]",
            rows=[[*target, *choice] for target, choice in models.items()],
        )
        write.run(
            f"{RUNS} AND r.number IN $runs WITH collect({_series('r')}) AS wanted "
            f"{RUNS} WITH r, {_series('r')} IN wanted AS used WHERE used <> coalesce(r.in_use, false) "
            "SET r.in_use = CASE WHEN used THEN true END",
            runs=numbers,
        )


def latest(db: Database, run: ScoreRun, after: int = 0) -> pl.DataFrame:
    """Each subject's newest score (id, SCORE and `run`) in a series, from the runs after the number `after`."""
    edges = db.value(
        f"{RUNS} AND {_series('r')} = {_series('$run')} AND $after < r.number <= $run.number "
        "WITH r ORDER BY r.number DESC MATCH (r)<-[s:SCORED]-(n) RETURN [collect(id(n)), collect(id(s))]",
        dataset=run["dataset"],
        run=run,
        after=max(after, run["base"] - 1),
    )
    newest = pl.DataFrame(edges, {"node": pl.Int64, "edge": pl.Int64}, orient="col").unique("node", keep="first")
    columns = {"id": ("n.id", pl.String()), **properties("s", SCORE), "run": ("r.number", pl.Int64())}
    match = "UNWIND $edges AS i MATCH (n)-[s]->(r) WHERE id(s) = i"
    return pl.concat(in_pages(lambda page: read_table(db, match, columns, edges=page), newest["edge"].sort(), "scores"))


def history(db: Database, node: int) -> list[Score]:
    """Every score of one post or user, oldest first."""
    found = db.read(
        "MATCH (n)-[s:SCORED]->(r:ScoreRun) WHERE id(n) = $node RETURN r {.model, .version, .target, .task, .as_of, "
        ".at, .threshold, .classes, of_concern: r.concern, concern: s.concern, predicted: s.predicted, "
        "probabilities: s.probabilities, caveat: s.caveat} AS score ORDER BY r.number",
        node=node,
    )
    return [plain(row[0]) for row in found]


def prune(db: Database, dataset: str, days: int, versions: dict[str, int]) -> None:
    """Delete what has been replaced and is older than `days`. `versions` has the one in use of each saved model.

    A score is replaced by a later one in its series, and a whole series by a complete run of the version in use.
    """
    old = "r.at < datetime() - duration({days: $days})"
    runs.drop(
        db,
        dataset,
        schema.SCORE_RUN,
        f"{RUNS} AND r.version <> $versions[r.model] "
        f"WITH {_series('r')} AS series, collect(r) AS runs WHERE all(r IN runs WHERE {old}) UNWIND runs AS r "
        "WITH r WHERE EXISTS { (:ScoreRun {dataset: $dataset, model: r.model, version: $versions[r.model], "
        "task: r.task, target: r.target, complete: true}) }",
        days=days,
        versions=versions,
    )
    aged = f"MATCH (r:ScoreRun {{dataset: $dataset}}) WHERE {old}"
    replaced = (
        f"{aged} MATCH (r)<-[s:SCORED]-(n) WHERE EXISTS {{ (n)-[:SCORED]->(later:ScoreRun) "
        f"WHERE {_series('later')} = {_series('r')} AND later.number > r.number AND later.as_of IS NULL }} "
        f"WITH s LIMIT {BATCH} DELETE s RETURN count(*)"
    )
    while db.value(f"{aged} RETURN true LIMIT 1", dataset=dataset, days=days):
        with db.write(dataset) as write:
            if write.run(replaced, days=days)[0][0] < BATCH:
                write.run(f"{aged} AND r.scored > 0 AND NOT (r)<-[:SCORED]-() DELETE r", days=days)
                return
