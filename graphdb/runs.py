"""The life of derived results. A run is written while it is pending, and becomes visible whole, by a new label.

A run records the stamp of its inputs. Writing it stamps nothing, so it never outdates them, nor any other run.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from fauxward.core import schema
from fauxward.core.errors import DatabaseError
from fauxward.core.progress import track
from fauxward.core.results.models import DependsOn
from fauxward.core.results.scores import Inputs
from fauxward.core.values import Arguments
from fauxward.graphdb.columns import ahead, as_parameters
from fauxward.graphdb.cypher import EACH_SUBJECT
from fauxward.graphdb.database import Database, Stamp
from fauxward.graphdb.read.threads import changed_posts

BATCH = 10_000


@dataclass(frozen=True)
class Runs:
    """A kind of run: its node, the edge that holds a subject's result, and the property that names its maker."""

    node: schema.Node
    edge: schema.Edge
    maker: str

    def write(
        self, db: Database, dataset: str, of: str, run: Mapping[str, Any], rows: pl.DataFrame, publishing: str
    ) -> tuple[int, int]:
        """Write a result a row: `id`, `node` and the values. Returns the run's number, and how many were written.

        `publishing` is Cypher that goes on from the run `r` and its `$count`, in the transaction that shows it.
        The caller holds the maker's lock, so any run of the maker's that is still pending was killed.
        """
        maker, values = run[self.maker], rows.drop("id", "node").columns
        self.drop_pending(db, dataset, maker)
        gone = DatabaseError(f"The dataset {dataset} was erased or restored while {maker} ran on it.")
        with db.write(dataset) as write:
            write.declare(values)
            created = write.run(
                "MATCH (:FauxwardStore {uid: $run.store}), (:FauxwardDataset {name: $dataset}) "
                f"CREATE (r:{self.node.pending} {{dataset: $dataset, number: $revision}}) SET r += $run RETURN id(r)",
                run=dict(run),
            )
            if not created:
                raise gone
            this = {"run": created[0][0], "number": write.revision}

        def prepared(batch: pl.DataFrame) -> tuple[str, Arguments]:
            entries, parameters = as_parameters(batch.select(name for name in values if batch[name].count()))
            create = f"CREATE (n)-[:{self.edge.type} {{{', '.join(entries)}}}]->(r) RETURN count(*)"
            subjects = {"nodes": batch["node"].to_list(), "ids": batch["id"].to_list(), "kind": schema.LABELS[of]}
            return f"{_pending(self.node)} {EACH_SUBJECT} {create}", parameters | subjects

        count = 0
        for cypher, parameters in ahead(prepared, track([*rows.sort("node").iter_slices(BATCH)], "Writing results")):
            with db.write(dataset) as write:
                count += write.run(cypher, **this, **parameters)[0][0]
        with db.write(dataset) as write:
            show = f"REMOVE r:{self.node.pending} SET r:{self.node.label}, r.at = datetime()"
            if not write.run(f"{_pending(self.node)} {show} {publishing} RETURN 0", **this, count=count):
                raise gone
        return this["number"], count

    def drop_pending(self, db: Database, dataset: str, maker: str) -> None:
        match = f"MATCH (r:{self.node.pending} {{dataset: $dataset, {self.maker}: $maker}})"
        drop(db, dataset, self.node, match, maker=maker)


def _pending(kind: schema.Node) -> str:
    return f"MATCH (r:{kind.pending} {{number: $number}}) WHERE id(r) = $run"


def drop(db: Database, dataset: str, kind: schema.Node, match: str, **parameters: Any) -> int:
    """Delete the runs `r` that `match` finds. All are hidden at once, before their results go."""
    if not db.value(f"{match} RETURN true LIMIT 1", dataset=dataset, **parameters):
        return 0
    with db.write(dataset) as write:
        hide = f"{match} REMOVE r:{kind.label}, r.in_use SET r:{kind.pending} RETURN id(r), r.number"
        hidden = write.run(hide, **parameters)
    for node, number in hidden:
        deleted = BATCH
        while deleted == BATCH:
            with db.write(dataset) as write:
                some = f"{_pending(kind)} MATCH (r)<-[s]-() WITH s LIMIT {BATCH} DELETE s RETURN count(*)"
                deleted = write.run(some, run=node, number=number)[0][0]
                if deleted < BATCH:
                    write.run(f"{_pending(kind)} DETACH DELETE r", run=node, number=number)
    return len(hidden)


def outdated(db: Database, dataset: str, last: Inputs, now: Stamp, depends_on: DependsOn) -> list[str] | None:
    """The subjects whose inputs have changed since a run read them; None if that may be any.

    Where results depend on other `posts`, these are the threads that changed, and an erased one makes it None.
    """
    if now.outside is None or (last["store"], last.get("outside")) != (now.store, now.outside):
        return None
    if last["revision"] == now.revision:
        return []
    if depends_on == "posts" and last_erasure(db, dataset) > last["revision"]:
        return None
    return changed_posts(db, dataset, last["revision"]) if depends_on != "dataset" else None


def last_erasure(db: Database, dataset: str) -> int:
    """The write that last took scores away from some of the dataset's subjects."""
    return int(db.value("MATCH (d:FauxwardDataset {name: $dataset}) RETURN d.erasures", dataset=dataset) or 0)


def confirm(db: Database, dataset: str, kind: schema.Node, number: int, now: Stamp) -> None:
    """Record that a run's results still hold for the dataset as it is later."""
    with db.write(dataset) as write:
        match = f"MATCH (r:{kind.label} {{dataset: $dataset, number: $number}})"
        write.run(f"{match} SET r += $inputs", number=number, inputs=now.as_inputs())
