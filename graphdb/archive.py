"""The graph as pages of plain values and back, through Bolt alone, so that it works on any server."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np

from fauxward.core import schema
from fauxward.core.tables import Array
from fauxward.core.values import Json
from fauxward.graphdb import erasure
from fauxward.graphdb.columns import in_pages
from fauxward.graphdb.cypher import EACH_NODE, labels_where
from fauxward.graphdb.database import Database
from fauxward.graphdb.encoding import decoded, encoded

PAGE = 10_000
OF_A_DATASET = labels_where(lambda kind: kind.scope == "dataset")
OF_THE_WORKSPACE = labels_where(
    lambda kind: kind.scope == "workspace" and kind.origin == "bookkeeping" and kind is not schema.STORE
)
KEPT = labels_where(lambda kind: kind.erasure == "never")  # through a restore too
IS_SHARED = f"(n:{labels_where(lambda kind: schema.OURS in kind.properties)} AND n.fauxward)"
WHOLE = {kind.label: kind.pending for kind in schema.NODES if kind.whole}
PENDING = "|".join(WHOLE.values())
# Text is far quicker to move than the driver's own temporal objects, so our times travel as text.
TIMES = sorted(
    {each.name for kind in (*schema.NODES, *schema.EDGES) for each in kind.properties if each.type == "time"}
)


def _properties(variable: str) -> str:
    """Cypher for a map of the properties, with the usual times as `{time: text}`."""
    times = (
        f"{name}: CASE WHEN {variable}.{name} IS :: ZONED DATETIME NOT NULL "
        f"THEN {{time: toString({variable}.{name})}} ELSE {variable}.{name} END"
        for name in TIMES
    )
    return f"{variable} {{.*, {', '.join(times)}}}"


def _packed(maps: list[Json]) -> list[Json]:
    return [{name: encoded(value) for name, value in each.items() if value is not None} for each in maps]


def dump(db: Database, *, everything: bool) -> Iterator[Json]:
    """Pages of nodes, then of edges. Holding the gateway's lock meanwhile keeps our own writers waiting.

    Unless `everything`, the nodes are ours and those that people attached directly to ours.
    """
    with db.write() as write:
        yield {"writes": write.revision}
        ours = f"(n:{OF_A_DATASET} AND n.dataset IN $datasets OR n:{OF_THE_WORKSPACE} OR {IS_SHARED})"
        match = f"MATCH (n) WHERE NOT n:FauxwardStore|{PENDING}" if everything else f"MATCH (n) WHERE {ours}"
        own = nodes = np.unique(np.array(db.value(f"{match} RETURN collect(id(n))", datasets=db.datasets()), np.int64))
        if not everything:
            attached = f"{EACH_NODE} MATCH (n)--(m) WHERE NOT m:{PENDING} RETURN collect(DISTINCT id(m))"
            found = in_pages(lambda page: np.array(db.value(attached, nodes=page), np.int64), own, "attached nodes")
            nodes = np.unique(np.concatenate([own, *found]))
        kept = np.zeros(int(nodes.max(initial=0)) + 2, bool)
        kept[nodes] = True
        read = f"{EACH_NODE} WITH labels(n) AS labels, collect(i) AS ids, collect({_properties('n')}) AS maps RETURN *"
        for page in in_pages(lambda page: db.read(read, nodes=page), nodes, "nodes", PAGE):
            yield from ({"labels": row["labels"], "ids": row["ids"], "maps": _packed(row["maps"])} for row in page)
        follow = (
            f"{EACH_NODE} MATCH (n)-[r]->(m) WITH type(r) AS type, isEmpty(keys(r)) AS bare, i, m, r "
            f"RETURN type, bare, collect(i), collect(id(m)), collect(CASE WHEN NOT bare THEN {_properties('r')} END)"
        )
        edges = db.value("MATCH ()-[r]->() RETURN count(r)")
        size = int(np.clip(10 * PAGE * len(nodes) / max(edges, 1), 100, 2 * PAGE))
        for page in in_pages(lambda page: db.read(follow, nodes=page), nodes, "edges", size):
            for kind, _, sources, targets, maps in page:
                inside = np.flatnonzero(kept.take(targets, mode="clip"))
                ends = {"sources": np.take(sources, inside).tolist(), "targets": np.take(targets, inside).tolist()}
                yield {"type": kind, **ends, "maps": _packed([maps[at] for at in inside] if maps else [])}
        write.transaction.rollback()


def _quoted(name: str) -> str:
    return "`" + name.replace("\\u0060", "`").replace("`", "``") + "`"


def _setting(variable: str, maps: list[Json]) -> tuple[str, Json]:
    """Cypher that gives the variable the properties of row `i`, and its parameters."""
    times = {name: [each[name]["time"] if "time" in _map(each.get(name)) else None for each in maps] for name in TIMES}
    times = {name: values for name, values in times.items() if any(values)}
    plain = [{name: decoded(value) for name, value in each.items() if "time" not in _map(value)} for each in maps]
    more = "".join(f", {variable}.{name} = coalesce(datetime(${name}[i]), {variable}.{name})" for name in times)
    return f"SET {variable} = $maps[i]{more}" if maps else "", {"maps": plain, **times}


def _map(value: Any) -> Json:
    return value if type(value) is dict else {}


def restore(
    db: Database, pages: Iterable[Json], datasets: list[str], format: int, *, everything: bool
) -> dict[str, int]:
    """Replace what is stored, but for tombstones, and count what was erased again because of those.

    Datasets and runs appear only at the end, in one write.
    """
    old = sorted({*db.datasets(), *(db.interrupted_restore() or ())})
    for name in set(datasets) - set(old):
        db.check_new_name(name)
    with db.write() as write:
        write.run("MATCH (s:FauxwardStore) SET s.restoring = $names, s.uid = randomUUID()", names=old + datasets)
        write.run("MATCH (d:FauxwardDataset) DETACH DELETE d")
    for name in old:
        erasure.forget_dataset(db, name)
    leftovers = f"NOT n:{KEPT}" if everything else f"n:FauxwardRestoring|FauxwardLibrary OR {IS_SHARED}"
    erasure.delete(db, "", db.value(f"MATCH (n) WHERE {leftovers} RETURN collect(id(n))"))
    node: Array = np.zeros(0, np.int64)
    survivors = set[int]()
    for page in pages:
        if "writes" in page:  # revisions from now on must come after all those in the backup
            with db.write() as write:
                write.run("MATCH (s:FauxwardStore) SET s.writes = s.writes + $writes", writes=page["writes"])
        elif page.get("labels") == ["FauxwardErased"]:
            with db.write() as write:
                merge = "UNWIND $maps AS e MERGE (:FauxwardErased {digest: e.digest, dataset: e.dataset})"
                write.run(merge, maps=page["maps"])
            continue
        elif "labels" in page:
            node = np.pad(node, (0, 2 * max(page["ids"]) + 1)) if max(page["ids"]) >= len(node) else node
            found = set() if everything else _still_there(db, page)
            node[list(found)] = list(found)
            survivors |= found
            page = _rows(page, [id not in found for id in page["ids"]])
        elif "type" in page and survivors:
            page = _rows(
                page, [not survivors.issuperset(ends) for ends in zip(page["sources"], page["targets"], strict=True)]
            )
        for start in range(0, len(page.get("ids") or page.get("sources") or ()), 2 * PAGE):
            some = slice(start, start + 2 * PAGE)
            clause, parameters = _setting("x", page["maps"][some])
            with db.write() as write:
                if "labels" in page:
                    ids = page["ids"][some]
                    labels = "".join(f":{_quoted(name)}" for name in _while_restoring(page["labels"]))
                    create = f"UNWIND range(0, $count - 1) AS i CREATE (x{labels}) {clause} RETURN collect(id(x))"
                    node[ids] = write.run(create, count=len(ids), **parameters)[0][0]
                else:
                    write.run(
                        "UNWIND range(0, size($sources) - 1) AS i MATCH (a) WHERE id(a) = $sources[i] "
                        f"WITH a, i MATCH (b) WHERE id(b) = $targets[i] CREATE "
                        f"(a)-[x:{_quoted(page['type'])}]->(b) {clause}",
                        sources=node[page["sources"][some]].tolist(),
                        targets=node[page["targets"][some]].tolist(),
                        **parameters,
                    )
    erased = {name: erasure.erase_again(db, name) for name in datasets}
    with db.write() as write:
        write.run(
            "MATCH (d:PendingFauxwardDataset) WHERE d.name IN $changed SET d.revision = $revision",
            changed=[name for name, counts in erased.items() if any(counts.values())],
        )
        for label, pending in WHOLE.items():
            write.run(f"MATCH (n:FauxwardRestoring:{pending}) REMOVE n:{pending} SET n:{label}")
        write.run("MATCH (n:FauxwardRestoring) REMOVE n:FauxwardRestoring")
        write.run("MATCH (s:FauxwardStore) REMOVE s.restoring SET s.format = $format", format=format)
    db.migrate()
    return {kind: sum(counts[kind] for counts in erased.values()) for kind in ("users", "posts_and_comments")}


def _still_there(db: Database, page: Json) -> set[int]:
    """Those of other people's nodes that this server still holds unchanged. They are linked to again, not copied."""
    if any(kind.label in page["labels"] for kind in schema.NODES):
        return set()
    saved = dict(zip(page["ids"], page["maps"], strict=True))
    match = f"{EACH_NODE} WITH n, i WHERE labels(n) = $labels AND NOT n:FauxwardRestoring RETURN i, {_properties('n')}"
    found = db.read(match, nodes=page["ids"], labels=page["labels"])
    return {id for id, properties in found if _packed([properties]) == [saved[id]]}


def _rows(page: Json, kept: list[bool]) -> Json:
    columns = page.keys() & {"ids", "sources", "targets", "maps"}
    return page | {name: list(compress(page[name], kept)) for name in columns}


def _while_restoring(labels: list[str]) -> list[str]:
    """Whatever a dataset's name does not lead to is marked, so that a second attempt can clear it away."""
    if any(name in OF_A_DATASET.split("|") and name not in WHOLE for name in labels):
        return labels
    return [*(WHOLE.get(name, name) for name in labels), "FauxwardRestoring"]
