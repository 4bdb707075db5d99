"""Load a plan by the faster route, and record what the dataset now holds."""

import json
from dataclasses import dataclass

import polars as pl

from fauxward.core.errors import DatabaseError
from fauxward.core.files import remove
from fauxward.core.progress import progress, say
from fauxward.core.results.data import Input
from fauxward.graphdb import erasure, labels
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.datasets import attribute_types, is_numbered_apart, label_columns
from fauxward.graphdb.server.local import LocalNeo4j
from fauxward.graphdb.tombstones import Tombstones
from fauxward.graphdb.write import bolt, offline
from fauxward.graphdb.write.plan import Plan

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
    inputs: list[Input]
    withdrawn: pl.DataFrame
    tombstones: Tombstones
    label_columns: list[str]
    numbered_apart: bool

    def over_bolt(self, db: Database) -> tuple[list[int], pl.DataFrame]:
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
            erasure.withdraw(db, self.tombstones, self.withdrawn)
        edges = bolt.write_plan(db, self.dataset, self.plan)
        return edges, self._finish(db, sum(edges))

    def suits_import(self, db: Database, local: LocalNeo4j) -> bool:
        slow, fast = self.seconds()
        if not local.exists:
            return fast < slow + SERVER_START
        return fast < slow and db.is_empty()

    def by_import(self, db: Database, local: LocalNeo4j) -> tuple[list[int], pl.DataFrame]:
        """Build a new store beside the empty one, and switch to it only when it is complete."""
        say(f"The workspace is empty, so Neo4j's offline import is used: about {_duration(self.seconds()[1])}.")
        with local.staging() as server:
            arguments, edges = offline.write_files(server.home / "files", self.dataset, self.plan)
            for each in self.plan.edges:  # the importer needs the memory
                each.rows = pl.DataFrame(schema={"mutual": pl.Boolean})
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
        before = {name: str(kind) for name, kind in attribute_types(db, self.dataset).items()}
        users = self.plan.new[0].rows
        after = before | {name: str(users.schema[name]) for name in self.plan.attributes}
        if after != before or self.dataset not in db.datasets():
            with db.write(self.dataset) as write:
                write.run(
                    "MERGE (d:FauxwardDataset {name: $dataset}) SET d.attributes = $types", types=json.dumps(after)
                )
                write.stamp()
        known = label_columns(db, self.dataset)
        if set(self.label_columns) - set(known) or (self.numbered_apart and not is_numbered_apart(db, self.dataset)):
            with db.write(self.dataset) as write:
                write.run(
                    "MATCH (d:FauxwardDataset {name: $dataset}) "
                    "SET d.label_columns = $columns, d.numbered_apart = $apart OR coalesce(d.numbered_apart, false)",
                    columns=sorted({*known, *self.label_columns}),
                    apart=self.numbered_apart,
                )
        self.tombstones.save(db)

    def _finish(self, db: Database, edges: int) -> pl.DataFrame:
        by = ", ".join(file["name"] for file in self.inputs)
        rows = self.plan.labels.with_columns(node=self.plan.node[self.plan.labels["key"]], by=pl.lit(by))
        added = labels.add(db, self.dataset, rows, source="file")
        labels.set_concern(db, self.dataset, self.concern)
        if added.height or edges or self.plan.size[0]:
            with db.write(self.dataset) as write:
                write.run(
                    "UNWIND $inputs AS input MERGE (l:FauxwardLoad {dataset: $dataset, sha256: input.sha256}) "
                    "ON CREATE SET l.name = input.name, l.at = datetime() "
                    "SET l.reading = input.reading, l.clashes = input.clashes",
                    inputs=self.inputs,
                )
        return added


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
