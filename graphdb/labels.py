"""Labels are only ever added. LABELLED points at the one in force for each target, WAS_LABELLED at all others."""

from typing import Any

import polars as pl

from fauxward.graphdb.columns import as_parameters, read_table
from fauxward.graphdb.database import Database

c = pl.col
BATCH = 20_000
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
WITH n, l, current.r AS pointer, current.l AS old, $source = 'file' AND coalesce(current.l.source = 'person', false) AS behind
FOREACH (_ IN CASE WHEN behind THEN [1] ELSE [] END | CREATE (n)-[:WAS_LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind THEN [] ELSE [1] END | CREATE (n)-[:LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind OR old IS NULL THEN [] ELSE [1] END | DELETE pointer CREATE (n)-[:WAS_LABELLED]->(old))
RETURN count(l)
"""


def add(db: Database, dataset: str, rows: pl.DataFrame, *, source: str, by: str) -> int:
    """Add labels from a `file` or a `person`. Rows have node, of, target and class, and perhaps note and evidence."""
    added = 0
    if "by" not in rows:
        rows = rows.with_columns(by=pl.lit(by))
    for batch in rows.iter_slices(BATCH):
        entries, parameters = as_parameters(batch.select(c("^(target|class|by|note|evidence)$")))
        with db.write(dataset) as write:
            write.run(
                "UNWIND $targets AS t MERGE (:FauxwardTarget {dataset: $dataset, target: t.target, of: t.of})",
                targets=batch.select("of", "target").unique().to_dicts(),
            )
            nodes = batch["node"].to_list()
            added += write.run(ADD % ", ".join(entries), count=len(nodes), nodes=nodes, source=source, **parameters)[0][
                0
            ]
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
    return {target: classes for target, classes in db.read(query, dataset=dataset)}


def current(db: Database, dataset: str, of: str | None = None) -> pl.DataFrame:
    """The labels in force: of, id, target, class and source."""
    text = pl.String()
    columns: dict[str, Any] = {
        "of": ("CASE WHEN n:User THEN 'user' ELSE 'post' END", text),
        "id": ("n.id", text),
        **{name: (f"l.{name}", text) for name in ("target", "class", "source")},
    }
    match = "MATCH (l:Label {dataset: $dataset})<-[:LABELLED]-(n:Post|User) WHERE l.class IS NOT NULL"
    rows = read_table(db, match, columns, dataset=dataset).unique(["of", "id", "target"], keep="last").sort("id")
    return rows.filter(c.of == of) if of else rows
