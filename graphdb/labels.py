"""Labels are only ever added. LABELLED points at the one in force for each target, WAS_LABELLED at all others."""

from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.tables import TIME
from fauxward.graphdb.columns import as_parameters, properties, read_table
from fauxward.graphdb.database import Database
from fauxward.graphdb.query import plain

c = pl.col
BATCH = 20_000
SUBJECT = {"of": ("CASE WHEN n:User THEN 'user' ELSE 'post' END", pl.String()), "id": ("n.id", pl.String())}
# A file adds a label only if it differs from what files last said, and then it stays behind a person's.
ADD = """
UNWIND range(0, $count - 1) AS i MATCH (n) WHERE id(n) = $nodes[i]
WITH n, {%s} AS new
WITH n, new, [(n)-[r:LABELLED|WAS_LABELLED]->(l:Label {target: new.target}) | {r: r, l: l}] AS earlier
WITH n, new, head([e IN earlier WHERE type(e.r) = 'LABELLED']) AS current,
     reduce(last = null, e IN [e IN earlier WHERE e.l.source = 'file'] |
            CASE WHEN last IS NULL OR e.l.revision > last.revision THEN e.l ELSE last END) AS filed
WHERE $source = 'person' OR filed IS NULL OR filed.class <> new.class
CREATE (l:Label {dataset: $dataset, source: $source, at: datetime(), revision: $revision}) SET l += new
WITH n, l, current.r AS pointer, current.l AS old,
     $source = 'file' AND coalesce(current.l.source = 'person', false) AS behind
FOREACH (_ IN CASE WHEN behind THEN [1] ELSE [] END | CREATE (n)-[:WAS_LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind THEN [] ELSE [1] END | CREATE (n)-[:LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind OR old IS NULL THEN [] ELSE [1] END | DELETE pointer CREATE (n)-[:WAS_LABELLED]->(old))
RETURN count(l)
"""
HISTORY = """
MATCH (n)-[r:LABELLED|WAS_LABELLED]->(l:Label) WHERE id(n) = $node WITH n, r, l ORDER BY l.revision
RETURN l {.target, .class, .source, .by, .at, .note, .evidence, .revision, in_force: type(r) = 'LABELLED',
          undone: EXISTS { (n)-[:WAS_LABELLED]->(:Label {target: l.target, undoes: l.revision}) }}
"""


def add(db: Database, dataset: str, rows: pl.DataFrame, *, source: str, by: str) -> int:
    """Add labels from a `file` or a `person`. Rows have node, of, target and class, and perhaps note and evidence."""
    added = 0
    if "by" not in rows:
        rows = rows.with_columns(by=pl.lit(by))
    turns = rows.with_columns(turn=pl.int_range(pl.len()).over("node", "target")).partition_by("turn")
    for batch in (batch for turn in turns for batch in turn.iter_slices(BATCH)):  # a subject once in a transaction
        entries, parameters = as_parameters(batch.select(c("^(target|class|by|note|evidence|audit_of)$")))
        with db.write(dataset) as write:
            write.run(
                "UNWIND $targets AS t MERGE (:FauxwardTarget {dataset: $dataset, target: t.target, of: t.of})",
                targets=batch.select("of", "target").unique().to_dicts(),
            )
            nodes = batch["node"].to_list()
            counted = write.run(ADD % ", ".join(entries), count=len(nodes), nodes=nodes, source=source, **parameters)
            added += counted[0][0]
    return added


def set_concern(db: Database, dataset: str, concern: dict[str, list[str]]) -> None:
    before = concerns(db, dataset)
    if changed := {target: classes for target, classes in concern.items() if before.get(target) != classes}:
        with db.write(dataset) as write:
            write.run(
                "MATCH (t:FauxwardTarget {dataset: $dataset}) WHERE t.target IN keys($concern) "
                "SET t.concern = $concern[t.target]",
                concern=changed,
            )


def concerns(db: Database, dataset: str) -> dict[str, list[str]]:
    """The classes of concern of each target that has them set."""
    query = "MATCH (t:FauxwardTarget {dataset: $dataset}) WHERE t.concern IS NOT NULL RETURN t.target, t.concern"
    return {row[0]: row[1] for row in db.read(query, dataset=dataset)}


def current(db: Database, dataset: str, known: pl.DataFrame | None = None, after: int = 0) -> pl.DataFrame:
    """The labels in force: of, id, target, class, source, by, audit_of, and whether another labeller `disputed` it.

    Given those `known` at the write `after`, only the subjects labelled since are read.
    """
    text = pl.String()
    columns: dict[str, Any] = {
        **SUBJECT,
        **{name: (f"l.{name}", text) for name in ("target", "class", "source", "by", "audit_of")},
        "disputed": (
            "EXISTS { (n)-[:WAS_LABELLED]->(o:Label {target: l.target}) WHERE o.class <> l.class AND o.by <> l.by "
            "AND l.source = 'person' AND NOT EXISTS { (n)-[:WAS_LABELLED]->(:Label {undoes: o.revision}) } }",
            pl.Boolean(),
        ),
    }
    match = "MATCH (l:Label {dataset: $dataset})<-[:LABELLED]-(n:Post|User)"
    if known is not None:
        match = (
            "MATCH (new:Label {dataset: $dataset}) WHERE new.revision > $after WITH collect(new) AS entries "
            "UNWIND entries AS new MATCH (new)<-[:LABELLED|WAS_LABELLED]-(n:Post|User) WITH DISTINCT n "
            "OPTIONAL MATCH (n)-[:LABELLED]->(l:Label)"
        )
    rows = read_table(db, match, columns, dataset=dataset, after=after).unique(["of", "id", "target"], keep="last")
    rows = rows if known is None else pl.concat([known.join(rows, on=["of", "id"], how="anti"), rows])
    return rows.drop_nulls("class").sort("id")


def history(db: Database, node: int) -> list[dict[str, Any]]:
    """Every entry of one post or user, oldest first."""
    return [plain(row[0]) for row in db.read(HISTORY, node=node)]


def undo(db: Database, dataset: str, node: int, target: str, by: str) -> None:
    """Take back a person's latest label. In force is then the latest other label by a person, or else by a file."""
    with db.write(dataset) as write:
        entries = [row[0] for row in write.run(HISTORY, node=node) if row[0]["target"] == target]
        standing = [entry for entry in entries if entry["source"] != "undo" and not entry["undone"]]
        own = [entry for entry in standing if entry["source"] == "person" and entry["by"] == by]
        if not own:
            raise InputError(f"{by} has no label of the target {target} here to undo.")
        standing.remove(own[-1])
        winner = max(standing, key=lambda entry: (entry["source"] == "person", entry["revision"]), default=None)
        write.run(
            """MATCH (n) WHERE id(n) = $node
            CREATE (n)-[:WAS_LABELLED]->(:Label {dataset: $dataset, target: $target, source: 'undo', by: $by,
                                                 undoes: $undone, at: datetime(), revision: $revision})
            WITH n MATCH (n)-[r:LABELLED|WAS_LABELLED]->(l:Label {target: $target})
            WITH n, r, l, l.revision = $winner AS wins WHERE wins <> (type(r) = 'LABELLED')
            DELETE r
            FOREACH (_ IN CASE WHEN wins THEN [1] ELSE [] END | CREATE (n)-[:LABELLED]->(l))
            FOREACH (_ IN CASE WHEN wins THEN [] ELSE [1] END | CREATE (n)-[:WAS_LABELLED]->(l))""",
            node=node,
            target=target,
            by=by,
            undone=own[-1]["revision"],
            winner=winner["revision"] if winner else -1,
        )


def entries(db: Database, dataset: str) -> pl.DataFrame:
    """Every label entry of the dataset, oldest first."""
    columns: dict[str, Any] = {
        **SUBJECT,
        **properties("l", dict.fromkeys(("target", "class", "source", "by", "note", "evidence"), pl.String())),
        "at": ("l.at", TIME),
        "in_force": ("r:LABELLED", pl.Boolean()),
        "undone": ("EXISTS { (n)-[:WAS_LABELLED]->(:Label {target: l.target, undoes: l.revision}) }", pl.Boolean()),
    }
    match = "MATCH (l:Label {dataset: $dataset})<-[r:LABELLED|WAS_LABELLED]-(n) WITH n, r, l ORDER BY l.revision"
    return read_table(db, match, columns, dataset=dataset)


def last_words(db: Database, dataset: str, of: str, target: str) -> pl.DataFrame:
    """Each person's latest standing label of each subject."""
    rows = entries(db, dataset).filter(c.of == of, c.target == target, c.source == "person", ~c.undone)
    return rows.unique(["id", "by"], keep="last")
