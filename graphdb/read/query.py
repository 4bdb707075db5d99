"""Users' own Cypher. Whether it only reads is judged from the server's plan, never from its text."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import neo4j
from neo4j import graph, time

from fauxward.core.errors import InputError
from fauxward.core.results.data import QueryResult
from fauxward.graphdb.database import Database

# A READ transaction refuses writes, but would still run these.
SIDE_EFFECTS = {"LoadCSV": "loads a file or URL", "TerminateTransactions": "ends other transactions"}
HARMLESS_CALL = re.compile(
    r"(db\.(labels|propertyKeys|relationshipTypes|info|ping|schema\.\w+|index\.(fulltext|vector)\.query\w+)"
    r"|dbms\.components)\("
)


def run_query(
    db: Database,
    cypher: str,
    parameters: Mapping[str, Any],
    *,
    write: bool = False,
    timeout: float | None = None,
    limit: int | None = None,
) -> QueryResult:
    db.read("RETURN 0")  # reconnects if the server was restarted; a user's write must never be retried
    with db.session(write=write) as session:
        if not write:
            _require_reading(session.run(neo4j.Query(f"EXPLAIN {cypher}", timeout=timeout), dict(parameters)).consume())
        result = session.run(neo4j.Query(cypher, timeout=timeout), dict(parameters))
        columns = list(result.keys())
        rows = [plain(dict(record.items())) for record in islice(result, limit)]
        truncated = result.peek() is not None
        changes = {name: count for name, count in vars(result.consume().counters).items() if name[0] != "_"}
    return {"columns": columns, "rows": rows, "truncated": truncated, "changes": changes}


def _require_reading(summary: neo4j.ResultSummary) -> None:
    def effects(step: Mapping[str, Any]) -> Iterator[str]:
        operator, details = step["operatorType"].split("@")[0], step["args"].get("Details", "")
        if operator in SIDE_EFFECTS:
            yield SIDE_EFFECTS[operator]
        if operator == "ProcedureCall" and not HARMLESS_CALL.match(details):
            yield f"calls the procedure {details.split('(')[0]}"
        for child in step.get("children", ()):
            yield from effects(child)

    found = next(effects(summary.plan), None) if summary.plan else None
    if found or summary.query_type != "r":
        what = found or "changes or administers the database"
        raise InputError(f"Queries are read-only, and this one {what}. To allow it, run `fauxward query --write`.")


def plain(value: Any) -> Any:
    """A driver's value as JSON would hold it."""
    match value:
        case graph.Node():
            return {**plain(dict(value)), "_labels": sorted(value.labels), "_node": value.element_id}
        case graph.Relationship():
            start, end = (node.element_id if node is not None else None for node in value.nodes)
            return {**plain(dict(value)), "_type": value.type, "_from": start, "_to": end}
        case graph.Path():
            return {"nodes": plain(value.nodes), "relationships": plain(value.relationships)}
        case time.Date() | time.Time() | time.DateTime() | time.Duration():
            return value.iso_format()
        case dict():
            return {key: plain(inner) for key, inner in value.items()}
        case list() | tuple():
            return [plain(inner) for inner in value]
        case bytes():
            return value.hex()
    return value
