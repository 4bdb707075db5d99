"""Load a plan by the faster route, and record what the dataset now holds."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from fauxward.core.errors import DatabaseError
from fauxward.core.files import remove
from fauxward.core.progress import progress, say
from fauxward.graphdb import bolt, erasure, labels, offline
from fauxward.graphdb.database import Database
from fauxward.graphdb.local import LocalNeo4j
from fauxward.graphdb.plan import Plan

# Rough rates on two cores, per second. They choose the route and tell the user how long to expect.
BOLT_NODES, BOLT_EDGES = 25_000, 60_000
IMPORT_NODES, IMPORT_EDGES, IMPORT_START = 200_000, 1_000_000, 11
SERVER_START = 5
LONG = 60


@dataclass
class Load:
    """A plan, and what to record beside it."""

    dataset: str
    plan: Plan
    concern: dict[str, list[str]]
    inputs: list[dict[str, str]]  # name and sha256 of each
    withdrawn: pl.DataFrame

    def over_bolt(self, db: Database) -> tuple[list[int], int]:
        """Returns the edges written of each type, and the labels added."""
        slow, fast = self.seconds()
        if slow > 10:
            sooner = f" A new workspace would be ready about {_duration(slow - fast)} sooner." if slow > LONG else ""
            say(f"Loading over Bolt will take about {_duration(slow)}.{sooner}")
        if self.plan.size[0] and self.dataset in db.datasets():
            with db.write(self.dataset) as write:  # threads that are stamped after this are shown as new
                write.run("MATCH (d:FauxwardDataset {name: $dataset}) SET d.before_load = d.revision")
        self._register(db)
        if self.withdrawn.height:
            erasure.withdraw(db, self.dataset, self.withdrawn)
        edges = bolt.write_plan(db, self.dataset, self.plan)
        return edges, self._finish(db, sum(edges))

    def suits_import(self, db: Database, local: LocalNeo4j) -> bool:
        slow, fast = self.seconds()
        if not local.exists:
            return fast < slow + SERVER_START
        return fast < slow and db.is_empty()

    def by_import(self, db: Database, local: LocalNeo4j) -> tuple[list[int], int]:
        """Build a new store beside the empty one, and switch to it only when it is complete."""
        say(f"The workspace is empty, so Neo4j's offline import is used: about {_duration(self.seconds()[1])}.")
        with local.staging() as server:
            arguments, edges = offline.write_files(server.home / "files", self.dataset, self.plan)
            self.plan.edges.clear()  # the importer needs the memory
            with progress("Importing"):
                server.admin("database", "import", "full", *arguments, "--", "neo4j")
            remove(server.home / "files")
            staged = Database(server.start)
            self._register(staged)
            added = self._finish(staged, sum(edges))
            staged.close()
            if local.exists and not db.is_empty():
                raise DatabaseError("Something was written to the workspace during the import. Run it again.")
            local.adopt(server)
            db.close()
        return edges, added

    def seconds(self) -> tuple[float, float]:
        """Expected time over Bolt, and by import."""
        nodes, edges = self.plan.size
        return nodes / BOLT_NODES + edges / BOLT_EDGES, IMPORT_START + nodes / IMPORT_NODES + edges / IMPORT_EDGES

    def _register(self, db: Database) -> None:
        before = attribute_types(db, self.dataset, raw=True)
        users = self.plan.new[0].rows
        after = before | {name: str(users.schema[name]) for name in self.plan.attributes}
        if after != before or self.dataset not in db.datasets():
            with db.write(self.dataset) as write:
                write.run(
                    "MERGE (d:FauxwardDataset {name: $dataset}) SET d.attributes = $types", types=json.dumps(after)
                )
                write.stamp()

    def _finish(self, db: Database, edges: int) -> int:
        rows = self.plan.labels.with_columns(node=self.plan.node[self.plan.labels["key"]])
        added = labels.add(db, self.dataset, rows, source="file", by=", ".join(file["name"] for file in self.inputs))
        labels.set_concern(db, self.dataset, self.concern)
        if added or edges or self.plan.size[0]:
            with db.write(self.dataset) as write:
                write.run(
                    "UNWIND $inputs AS input MERGE (l:FauxwardLoad {dataset: $dataset, sha256: input.sha256}) "
                    "ON CREATE SET l.name = input.name, l.at = datetime()",
                    inputs=self.inputs,
                )
        return added


def attribute_types(db: Database, dataset: str, *, raw: bool = False) -> dict[str, Any]:
    """The users' attributes that loads have stored, with their Polars types."""
    text = db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.attributes", dataset=dataset)
    kinds = {str(kind): kind for kind in (pl.Int64(), pl.Float64(), pl.Boolean(), pl.String())}
    return {name: kind if raw else kinds[kind] for name, kind in json.loads(text or "{}").items()}


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
