"""Claims, and the posts that assert or deny them. A claim holds no words of its posts, so erasing those is enough."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from fauxward.core import schema
from fauxward.core.tables import TEXTS, columns_of
from fauxward.core.values import Json
from fauxward.graphdb.columns import as_parameters, properties, read_table
from fauxward.graphdb.cypher import EACH_SUBJECT, FORSAKEN, nodes_of
from fauxward.graphdb.database import Database, Write

BATCH = 50_000
MEMBERSHIP = columns_of(schema.ASSERTS.properties)
CLAIM = "(k:Claim {dataset: $dataset, id: $claim})"
# Each post that asserts a labelled claim has a copy of that label, which is in force unless the post has its own.
DROP_COPIES = """
MATCH (l:Label {dataset: $dataset, source: 'claim'})<--(p:Post)
WHERE NOT EXISTS { (p)-[:ASSERTS]->(:Claim {id: l.claim})-[:LABELLED]->(:Label {revision: l.copy_of}) }
DETACH DELETE l
"""
ADD_COPIES = """
MATCH (o:Label {dataset: $dataset})<-[:LABELLED]-(k:Claim)<-[:ASSERTS]-(p:Post)
WHERE NOT (p)-->(:Label {source: 'claim', target: o.target})
WITH o, k, p, EXISTS { (p)-[:LABELLED]->(:Label {target: o.target}) } AS has_own
CREATE (l:Label) SET l = o {.*, source: 'claim', claim: k.id, copy_of: o.revision, revision: $revision}
FOREACH (_ IN CASE WHEN has_own THEN [1] ELSE [] END | CREATE (p)-[:WAS_LABELLED]->(l))
FOREACH (_ IN CASE WHEN has_own THEN [] ELSE [1] END | CREATE (p)-[:LABELLED]->(l))
"""


def members(db: Database, dataset: str) -> pl.DataFrame:
    """A row for each post that has a claim: `id`, `node`, `claim`, `denies` and MEMBERSHIP."""
    columns = {
        "id": ("p.id", pl.String()),
        "node": ("id(p)", pl.Int64()),
        "claim": ("n.id", pl.String()),
        "denies": ("m:DENIES", pl.Boolean()),
        **properties("m", MEMBERSHIP),
    }
    match = f"{nodes_of('Claim')} MATCH (n)<-[m:ASSERTS|DENIES]-(p:Post)"
    return read_table(db, match, columns, dataset=dataset).unique("id", keep="first").sort("id")


def named(db: Database, dataset: str) -> pl.DataFrame:
    """The claims that have a `name`, or that others were `merged` into."""
    match = f"{nodes_of('Claim')} AND (n.name IS NOT NULL OR n.merged IS NOT NULL)"
    columns = properties("n", {"id": pl.String(), "name": pl.String(), "merged": TEXTS})
    return read_table(db, match, columns, dataset=dataset)


def dataset_of(db: Database, id: str) -> str | None:
    found: str | None = db.value("MATCH (k:Claim) WHERE k.id = $id OR $id IN k.merged RETURN k.dataset LIMIT 1", id=id)
    return found


def ever_labelled(db: Database, dataset: str) -> pl.DataFrame:
    """Each `target` and `class` that a `claim` has been given, in force or not, under every id that it has had."""
    match = (
        "MATCH (l:Label {dataset: $dataset})<-[:LABELLED|WAS_LABELLED]-(k:Claim) "
        "UNWIND coalesce(k.merged, []) + k.id AS claim"
    )
    columns = properties("l", dict.fromkeys(("target", "class"), pl.String()))
    return read_table(db, match, {"claim": ("claim", pl.String()), **columns}, dataset=dataset)


def labels(db: Database, dataset: str) -> pl.DataFrame:
    """The claims' labels in force."""
    match = "MATCH (l:Label {dataset: $dataset})<-[:LABELLED]-(k:Claim)"
    columns = properties("l", dict.fromkeys(("target", "class", "by", "note", "evidence"), pl.String()))
    return read_table(db, match, {"id": ("k.id", pl.String()), **columns}, dataset=dataset)


@contextmanager
def editing(db: Database, dataset: str, run: Json | None = None) -> Iterator[Write]:
    """A transaction that changes claims. At its end their labels reach the right posts, and their run is renewed."""
    with db.write(dataset) as write:
        yield write
        for statement in (DROP_COPIES, FORSAKEN, ADD_COPIES):
            write.run(statement)
        write.renew("claims", run or {})


def place(write: Write, rows: pl.DataFrame) -> None:
    """Put posts where the rows say, which are as those of `members`."""
    write.run(
        "UNWIND $claims AS id MERGE (:Claim {dataset: $dataset, id: id})", claims=rows["claim"].unique().to_list()
    )
    for (denies,), some in rows.group_by("denies"):
        entries, parameters = as_parameters(some.select(*MEMBERSHIP))
        write.run(
            f"{EACH_SUBJECT} AND n.placeholder IS NULL MATCH (k:Claim {{dataset: $dataset, id: $claims[i]}}) "
            "FOREACH (m IN [(n)-[m:ASSERTS|DENIES]->() | m] | DELETE m) "
            f"CREATE (n)-[:{'DENIES' if denies else 'ASSERTS'} {{{', '.join(entries)}}}]->(k)",
            nodes=some["node"].to_list(),
            ids=some["id"].to_list(),
            claims=some["claim"].to_list(),
            kind="Post",
            **parameters,
        )


def release(write: Write, ids: list[str]) -> None:
    write.run("UNWIND $ids AS id MATCH (:Post {dataset: $dataset, id: id})-[m:ASSERTS|DENIES]->() DELETE m", ids=ids)


def rename(write: Write, claim: str, name: str | None) -> None:
    write.run(f"MATCH {CLAIM} SET k.name = $name", claim=claim, name=name)


def absorb(write: Write, claim: str, other: str) -> None:
    """A claim takes over another's id and labels, and its name and decided fact-checks where it has none."""
    both = f"MATCH {CLAIM}, (o:Claim {{dataset: $dataset, id: $other}})"
    write.run(
        f"{both} SET k.name = coalesce(k.name, o.name), "
        "k.merged = coalesce(k.merged, []) + coalesce(o.merged, []) + o.id "
        "WITH k, o MATCH (o)-[r:LABELLED|WAS_LABELLED]->(l:Label) "
        "WITH k, r, l, r:LABELLED AND NOT (k)-[:LABELLED]->(:Label {target: l.target}) AS in_force DELETE r "
        "FOREACH (_ IN CASE WHEN in_force THEN [1] ELSE [] END | CREATE (k)-[:LABELLED]->(l)) "
        "FOREACH (_ IN CASE WHEN in_force THEN [] ELSE [1] END | CREATE (k)-[:WAS_LABELLED]->(l))",
        claim=claim,
        other=other,
    )
    for decision in ("ACCEPTED", "REJECTED"):
        write.run(
            f"{both} MATCH (o)-[d:{decision}]->(f) WHERE NOT (k)-->(f) CREATE (k)-[e:{decision}]->(f) SET e = d {{.*}}",
            claim=claim,
            other=other,
        )
