"""Each post's nearest fact-checks, and those that people have accepted or rejected for a post or a claim."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from fauxward.core import schema
from fauxward.core.tables import columns_of
from fauxward.core.values import Json
from fauxward.graphdb.columns import all_nodes, as_parameters, properties, read_nodes, read_table
from fauxward.graphdb.cypher import EACH_SUBJECT
from fauxward.graphdb.database import Database, Write

ANALYSIS = "fact-checks"
BATCH = 10_000  # posts
MATCH = columns_of(schema.MATCHES.properties)


def stored(db: Database, dataset: str) -> pl.DataFrame:
    """`post`, `fact_check` and MATCH."""
    columns = {"post": ("n.id", pl.String()), "fact_check": ("f.id", pl.String()), **properties("m", MATCH)}
    return read_nodes(db, all_nodes(db, dataset, "Post"), "MATCH (n)-[m:MATCHES]->(f)", columns, "matches")


def decisions(db: Database, dataset: str) -> pl.DataFrame:
    """Whether a `fact_check` was `accepted` for the post or claim `id`, and `by` whom."""
    columns = {
        "of": ("CASE WHEN n:Claim THEN 'claim' ELSE 'post' END", pl.String()),
        "id": ("n.id", pl.String()),
        "fact_check": ("f.id", pl.String()),
        "accepted": ("d:ACCEPTED", pl.Boolean()),
        "by": ("d.by", pl.String()),
    }
    match = "MATCH (f:FactCheck {fauxward: true})<-[d:ACCEPTED|REJECTED]-(n {dataset: $dataset})"
    return read_table(db, match, columns, dataset=dataset).sort("of", "id", "fact_check")


@contextmanager
def editing(db: Database, dataset: str, run: Json) -> Iterator[Write]:
    """A transaction that changes matches, and renews their run."""
    with db.write(dataset) as write:
        yield write
        write.renew(ANALYSIS, run)


def replace(write: Write, posts: pl.DataFrame, rows: pl.DataFrame) -> None:
    """Give the posts, which have `id` and `node`, those of the rows that are theirs, and no other matches."""
    write.run(
        f"{EACH_SUBJECT} MATCH (n)-[m:MATCHES]->() DELETE m",
        nodes=posts["node"].to_list(),
        ids=posts["id"].to_list(),
        kind="Post",
    )
    rows = rows.join(posts.select("node", post="id"), on="post")
    entries, parameters = as_parameters(rows.select(*MATCH))
    write.run(
        f"{EACH_SUBJECT} AND n.placeholder IS NULL MATCH (f:FactCheck {{fauxward: true, id: $checks[i]}}) "
        f"CREATE (n)-[:MATCHES {{{', '.join(entries)}}}]->(f)",
        nodes=rows["node"].to_list(),
        ids=rows["post"].to_list(),
        checks=rows["fact_check"].to_list(),
        kind="Post",
        **parameters,
    )


def decide(write: Write, of: str, id: str, fact_check: str, by: str, *, accepted: bool | None) -> None:
    """None takes a decision back. A rejection takes the match away, from a claim's posts too."""
    subject = f"(n:{schema.KINDS[of]} {{dataset: $dataset, id: $id}})"
    both = f"MATCH {subject}, (f:FactCheck {{fauxward: true, id: $fact_check}})"
    statements = [f"{both} MATCH (n)-[d:ACCEPTED|REJECTED]->(f) DELETE d"]
    if accepted is not None:
        statements += [
            f"{both} CREATE (n)-[:{'ACCEPTED' if accepted else 'REJECTED'} {{by: $by, at: datetime()}}]->(f)"
        ]
    if accepted is False:
        statements += [
            f"{both} MATCH (n)<-[:ASSERTS|DENIES*0..1]-(p:Post)-[m:MATCHES]->(f) "
            "WHERE NOT (p)-[:ACCEPTED]->(f) DELETE m"
        ]
    for statement in statements:
        write.run(statement, id=id, fact_check=fact_check, by=by)
