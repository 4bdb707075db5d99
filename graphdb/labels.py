"""Labels are only ever added. LABELLED points at the one in force for each target, WAS_LABELLED at all others."""

import polars as pl

from fauxward.core import schema
from fauxward.core.results.labels import LabelEntry
from fauxward.core.tables import TIME
from fauxward.graphdb.columns import Columns, as_parameters, properties, read_table
from fauxward.graphdb.cypher import EACH_SUBJECT
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.query import plain

c = pl.col
BATCH = 20_000
RANK = {"person": 2, "file": 1, "claim": 0}  # whose label is in force
KEY = ["of", "id", "target"]
LABELLER = pl.when(c.source != "file").then("by")  # all files count as one
DISPUTED = c("class").n_unique() > 1  # of the last words on one subject and target
TEXTS = ("target", "class", "source", "claim", "by", "note", "evidence", "audit_of", "audit_model", "imported")
ENTRY: Columns = {
    "of": ("CASE WHEN n:User THEN 'user' ELSE 'post' END", pl.String()),
    "id": ("n.id", pl.String()),
    **properties("l", dict.fromkeys(TEXTS, pl.String()) | {"at": TIME, "revision": pl.Int64(), "undoes": pl.Int64()}),
    "in_force": ("r:LABELLED", pl.Boolean()),
}
# An entry is added only if it differs from its labeller's last one that stands. All files count as one labeller, whose
# label stays behind a person's. A file that is loaded `again` only fills gaps, so it never undoes a later file.
ADD = """
WITH n, i, {%s} AS new
WITH n, i, new, [(n)-[r:LABELLED|WAS_LABELLED]->(l:Label {target: new.target}) | {r: r, l: l}] AS earlier
WITH n, i, new, head([e IN earlier WHERE type(e.r) = 'LABELLED']) AS current,
     [e IN earlier WHERE e.l.source = $source AND ($source = 'file' OR e.l.by = new.by)
                     AND none(u IN earlier WHERE coalesce(u.l.undoes, -1) = e.l.revision) | e.l] AS own
WITH n, i, new, current,
     reduce(last = null, l IN own | CASE WHEN last IS NULL OR l.revision > last.revision THEN l ELSE last END) AS last
WHERE last IS NULL OR NOT $again[i] AND (last.class <> new.class
      OR new.note <> coalesce(last.note, '') OR new.evidence <> coalesce(last.evidence, ''))
CREATE (l:Label {dataset: $dataset, source: $source, at: datetime(), revision: $revision}) SET l += new
WITH n, i, l, current.r AS pointer, current.l AS old,
     $source = 'file' AND coalesce(current.l.source = 'person', false) AS behind
FOREACH (_ IN CASE WHEN behind THEN [1] ELSE [] END | CREATE (n)-[:WAS_LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind THEN [] ELSE [1] END | CREATE (n)-[:LABELLED]->(l))
FOREACH (_ IN CASE WHEN behind OR old IS NULL THEN [] ELSE [1] END | DELETE pointer CREATE (n)-[:WAS_LABELLED]->(old))
RETURN collect(i)
"""
HISTORY = """
MATCH (n {dataset: $dataset, id: $id})-[r:LABELLED|WAS_LABELLED]->(l:Label) WHERE id(n) = $node
WITH n, r, l ORDER BY l.revision
RETURN l {.target, .class, .source, .claim, .by, .at, .note, .evidence, .revision, in_force: type(r) = 'LABELLED',
          undone: EXISTS { (n)-[:WAS_LABELLED]->(:Label {target: l.target, undoes: l.revision}) }}
"""
UNDO = """
MATCH (n) WHERE id(n) = $node
CREATE (n)-[:WAS_LABELLED]->(:Label {dataset: $dataset, target: $entry.target, source: 'undo', by: $entry.by,
                                     undoes: $entry.revision, at: datetime(), revision: $revision})
WITH n MATCH (n)-[r:LABELLED|WAS_LABELLED]->(l:Label {target: $entry.target})
WITH n, r, l, l.revision = $winner AS wins WHERE wins <> (type(r) = 'LABELLED')
DELETE r
FOREACH (_ IN CASE WHEN wins THEN [1] ELSE [] END | CREATE (n)-[:LABELLED]->(l))
FOREACH (_ IN CASE WHEN wins THEN [] ELSE [1] END | CREATE (n)-[:WAS_LABELLED]->(l))
"""


def add(db: Database, dataset: str, rows: pl.DataFrame, *, source: str) -> pl.DataFrame:
    """Add labels from a `file` or a `person`, and return the rows that said something new.

    Rows have node, of, id, target, class and by, and perhaps `again` and more of TEXTS.
    """
    rows = rows if "again" in rows else rows.with_columns(again=False)
    added = [rows.clear()]
    turn = pl.int_range(pl.len()).over("node", "target")  # a subject once in a transaction
    for (_, of), part in (
        rows.with_columns(turn=turn).sort("turn", maintain_order=True).group_by("turn", "of", maintain_order=True)
    ):
        for batch in part.drop("turn").iter_slices(BATCH):
            entries, parameters = as_parameters(batch.select(name for name in TEXTS if name in batch))
            with db.write(dataset) as write:
                write.run(
                    "UNWIND $targets AS target MERGE (:FauxwardTarget {dataset: $dataset, target: target, of: $of})",
                    targets=batch["target"].unique().to_list(),
                    of="post" if of == "claim" else of,
                )
                new = write.run(
                    EACH_SUBJECT + ADD % ", ".join(entries),
                    nodes=batch["node"].to_list(),
                    ids=batch["id"].to_list(),
                    again=batch["again"].to_list(),
                    kind=schema.KINDS[str(of)],
                    source=source,
                    **parameters,
                )
            added.append(batch[pl.Series(new[0][0], dtype=pl.UInt32)])
    return pl.concat(added)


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


def entries(db: Database, dataset: str, after: int | None = None) -> pl.DataFrame:
    """Every entry of the dataset, oldest first; or every entry of the subjects labelled since the write `after`."""
    match = "MATCH (l:Label {dataset: $dataset})<-[r:LABELLED|WAS_LABELLED]-(n:Post|User)"
    if after is not None:
        match = (
            "MATCH (new:Label {dataset: $dataset}) WHERE new.revision > $after WITH collect(new) AS entries "
            "UNWIND entries AS new MATCH (new)<-[:LABELLED|WAS_LABELLED]-(n:Post|User) WITH DISTINCT n "
            "MATCH (n)-[r:LABELLED|WAS_LABELLED]->(l:Label)"
        )
    rows = read_table(db, match, ENTRY, dataset=dataset, after=after).sort("revision", *KEY)
    undone = rows.select(*KEY, revision="undoes", undone=True).drop_nulls().unique()
    rows = rows.join(undone, on=[*KEY, "revision"], how="left", maintain_order="left")
    return rows.with_columns(c.undone.fill_null(False)).drop("undoes")


def last_words(rows: pl.DataFrame) -> pl.DataFrame:
    """Of entries in order, each labeller's last that stands."""
    standing = rows.filter(~c.source.is_in(["undo", "claim"]), ~c.undone)
    return standing.filter(pl.struct(*KEY, labeller=LABELLER).is_last_distinct())


def in_force(rows: pl.DataFrame) -> pl.DataFrame:
    """Of entries in order, those in force. Each is `disputed` if labellers' last words differ.

    An audit goes by the label in force, whoever gave the one for which the subject was drawn.
    """
    disputed = last_words(rows).group_by(KEY).agg(disputed=DISPUTED)
    audits = rows.drop_nulls("audit_of").unique(KEY, keep="last").select(*KEY, "audit_of", "audit_model")
    found = rows.filter("in_force").drop_nulls("class").unique(KEY, keep="last").select(*KEY, "class", "source", "by")
    found = found.join(audits, on=KEY, how="left").join(disputed, on=KEY, how="left")
    return found.with_columns(c.disputed.fill_null(False))


def history(db: Database, dataset: str, id: str, node: int) -> list[LabelEntry]:
    """Every entry of one post or user, oldest first."""
    return [plain(row[0]) for row in db.read(HISTORY, dataset=dataset, id=id, node=node)]


def undo(db: Database, dataset: str, id: str, node: int, entry: LabelEntry) -> bool:
    """Take back an entry of `history`, unless that has been done.

    In force is then the latest other label by a person, or else by a file, or else that of its claim.
    """
    with db.write(dataset) as write:
        found = (row[0] for row in write.run(HISTORY, id=id, node=node))
        standing = {
            each["revision"]: each["source"]
            for each in found
            if each["target"] == entry["target"] and each["source"] != "undo" and not each["undone"]
        }
        if standing.pop(entry["revision"], None) is None:
            return False
        winner = max(standing, key=lambda revision: (RANK[standing[revision]], revision), default=-1)
        write.run(UNDO, node=node, entry=entry, winner=winner)
    return True
