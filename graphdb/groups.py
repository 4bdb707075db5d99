"""Coordinated groups, their members, and the acts that are their evidence."""

import polars as pl

from fauxward.core import schema
from fauxward.core.tables import columns_of
from fauxward.graphdb.columns import as_parameters, properties, read_table
from fauxward.graphdb.cypher import nodes_of
from fauxward.graphdb.database import Database, Write

ANALYSIS = "coordination"
PREFIX = "group-"  # with which every group's id begins
GROUP, CHANCE, ACT = (columns_of(each) for each in (schema.GROUP.properties, schema.CHANCE, schema.ACTED.properties))
MEMBERS = f"{nodes_of('CoordinatedGroup', 'g')} MATCH (g)<-[:MEMBER_OF]-(u)"
EACH = "UNWIND $ids AS id MATCH (g:CoordinatedGroup {dataset: $dataset, id: id})"


def stored(db: Database, dataset: str) -> pl.DataFrame:
    return read_table(db, nodes_of("CoordinatedGroup"), properties("n", GROUP), dataset=dataset).sort("id")


def members(db: Database, dataset: str) -> pl.DataFrame:
    columns = {"group": ("g.id", pl.String()), "user": ("u.id", pl.String()), "name": ("u.name", pl.String())}
    return read_table(db, MEMBERS, columns, dataset=dataset).sort("group", "user")


def acts(db: Database, dataset: str) -> pl.DataFrame:
    """ACT, with the `user`, the `item` by which it was done, and that item's `post`."""
    columns = {
        **properties("a", ACT),
        "user": ("u.id", pl.String()),
        "item": ("n.id", pl.String()),
        "post": ("coalesce(n.thread, n.id)", pl.String()),
    }
    match = f"{MEMBERS} MATCH (u)-[a:ACTED {{group: g.id}}]->(n)"
    return read_table(db, match, columns, dataset=dataset).sort("group", "at", "user", "item")


def dataset_of(db: Database, id: str) -> str | None:
    found: str | None = db.value("MATCH (g:CoordinatedGroup {id: $id}) RETURN g.dataset LIMIT 1", id=id)
    return found


def clear(write: Write, ids: list[str], *, keep_members: bool = False) -> None:
    """Take the groups' evidence away, and their members too."""
    write.run(f"{EACH} MATCH (g)<-[:MEMBER_OF]-()-[a:ACTED {{group: id}}]->() DELETE a", ids=ids)
    write.run(f"{EACH} REMOVE g.digest" if keep_members else f"{EACH} MATCH (g)<-[m:MEMBER_OF]-() DELETE m", ids=ids)


def delete(write: Write, ids: list[str]) -> None:
    clear(write, ids)
    write.run(f"{EACH} DETACH DELETE g", ids=ids)


def describe(write: Write, groups: pl.DataFrame) -> None:
    """Make the groups that are new, and give all the values of their rows."""
    write.run(
        "UNWIND $rows AS row MERGE (g:CoordinatedGroup {dataset: $dataset, id: row.id}) SET g += row",
        rows=groups.to_dicts(),
    )


def fill(write: Write, members_: pl.DataFrame, acts_: pl.DataFrame) -> None:
    """The tables are as those of `members` and `acts`. An act that was erased meanwhile is left out."""
    user = "UNWIND range(0, size($users) - 1) AS i MATCH (u:User {dataset: $dataset, id: $users[i]})"
    write.run(
        f"{user} MATCH (g:CoordinatedGroup {{dataset: $dataset, id: $groups[i]}}) CREATE (u)-[:MEMBER_OF]->(g)",
        users=members_["user"].to_list(),
        groups=members_["group"].to_list(),
    )
    entries, parameters = as_parameters(acts_.select(*ACT))
    for label in schema.ITEMS:
        write.run(
            f"{user} MATCH (n:{label} {{dataset: $dataset, id: $items[i]}}) WHERE (u)-[:WROTE|SHARED]->(n) "
            f"CREATE (u)-[:ACTED {{{', '.join(entries)}}}]->(n)",
            users=acts_["user"].to_list(),
            items=acts_["item"].to_list(),
            **parameters,
        )
