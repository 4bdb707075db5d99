"""Erase users, posts and datasets, and apply what platforms report as deleted. Each step may be run again."""

import polars as pl

from fauxward.core import schema
from fauxward.core.errors import InputError
from fauxward.core.progress import track
from fauxward.graphdb import runs, tombstones
from fauxward.graphdb.columns import all_nodes, find_nodes, read_nodes, read_table
from fauxward.graphdb.cypher import EACH_NODE, FORSAKEN, labels_where, nodes_of, types_where
from fauxward.graphdb.database import Database
from fauxward.graphdb.read.stored import below
from fauxward.graphdb.tombstones import Tombstones

c = pl.col
BATCH = 10_000
KEY = {"id": ("n.id", pl.String()), "node": ("id(n)", pl.Int64())}
OF_A_SUBJECT = types_where(lambda edge: edge.erasure == "with its subject")
OWNED = labels_where(lambda node: node.erasure == "with its subject")
WITH_THE_WORDS = types_where(lambda edge: edge.erasure == "with the words")
WITH_AN_END = types_where(lambda edge: edge.erasure == "with an end")
BY_PEOPLE = types_where(lambda edge: edge.origin == "person")
JUDGEMENTS = (
    f"FOREACH (l IN [(n)-[:{OF_A_SUBJECT}]->(l:{OWNED}) | l] | DETACH DELETE l) "
    f"FOREACH (s IN [(n)-[s:{OF_A_SUBJECT}]->() | s] | DELETE s)"
)
THREAD_OF = "MATCH (p:Post {dataset: $dataset, id: coalesce(w.thread, w.id)}) RETURN collect(DISTINCT id(p))"


def forget_user(db: Database, dataset: str, id: str) -> dict[str, int]:
    """What the user wrote becomes a placeholder, so that others' replies keep their place."""
    graves = Tombstones.of(db, dataset)
    user = _remembered(db, graves, tombstones.USER, "User", id)
    return {"users": len(user), "posts_and_comments": _erase_users(db, graves, user)}


def forget_post(db: Database, dataset: str, id: str) -> dict[str, int]:
    graves = Tombstones.of(db, dataset)
    post = _remembered(db, graves, tombstones.THREAD, "Post", id)
    return {"users": 0, "posts_and_comments": _erase_threads(db, graves, post, [id])}


def forget_dataset(db: Database, dataset: str) -> dict[str, int]:
    """The dataset's own node goes last, so an interrupted run can be repeated. Erased ids stay remembered."""
    kinds, counts = [kind for kind in schema.NODES if kind.scope == "dataset"], {}
    for kind in (kind for kind in kinds if kind.whole):
        runs.drop(db, dataset, kind, f"MATCH (r:{kind.label}|{kind.pending} {{dataset: $dataset}})")
    for kind in (kind for kind in kinds if not kind.whole):
        match = nodes_of(kind.label) if "id" in kind.key else f"MATCH (n:{kind.label} {{dataset: $dataset}})"
        nodes = sorted(db.value(f"{match} RETURN collect(id(n))", dataset=dataset))
        delete(db, dataset, nodes)
        counts[kind.label] = len(nodes)
    with db.write(dataset) as write:
        write.run("MATCH (d:FauxwardDataset {name: $dataset}) DETACH DELETE d")
    return {"users": counts["User"], "posts_and_comments": counts["Post"] + counts["Comment"]}


def withdraw(db: Database, graves: Tombstones, withdrawn: pl.DataFrame) -> None:
    """Apply deletions that a platform reported. People's labels of what was deleted stay."""
    dataset, accounts = graves.dataset, withdrawn.filter(c.record_key.is_null())["user"].drop_nulls()
    found = [find_nodes(db, dataset, label, withdrawn["id"].drop_nulls()) for label in ("Post", "Comment")]
    _blank(db, dataset, pl.concat(found)["node"].to_list(), keep_labels=True)
    for batch in withdrawn.drop_nulls("record_key").iter_slices(BATCH):
        with db.write(dataset) as write:
            ends = write.run(
                "UNWIND $rows AS row MATCH (:User {dataset: $dataset, id: row.user})-[r:FOLLOWS|SHARED]->(w) "
                "WHERE r.record_key = row.record_key DELETE r RETURN collect(id(w))",
                rows=batch.to_dicts(),
            )[0][0]
            if ends:
                write.stamp(write.run(f"{EACH_NODE} WITH n AS w WHERE NOT w:User {THREAD_OF}", nodes=ends)[0][0])
    if users := find_nodes(db, dataset, "User", accounts)["node"].to_list():
        _erase_users(db, graves, users, keep_labels=True)


def erase_again(db: Database, dataset: str) -> dict[str, int]:
    """Take whatever has a tombstone out of a dataset that was restored from an earlier backup."""
    if not (graves := Tombstones.of(db, dataset)):
        return {"users": 0, "posts_and_comments": 0}

    def stored(*labels: str) -> pl.DataFrame:
        return pl.concat(read_nodes(db, all_nodes(db, dataset, label), "", KEY, "ids") for label in labels)

    def marked(rows: pl.DataFrame, kind: str) -> pl.DataFrame:
        return rows.filter(c.id.is_in(graves.among(kind, rows["id"]).implode()))

    users = stored("User")
    erased = marked(users, tombstones.USER)["node"].to_list()
    count = _erase_users(db, graves, erased)
    threads = marked(stored("Post", "Comment"), tombstones.THREAD)
    count += _erase_threads(db, graves, threads["node"].to_list(), threads["id"].to_list())
    items = stored("Post", "Comment")
    _blank(db, dataset, marked(items, tombstones.ITEM)["node"].to_list())
    edges = read_table(
        db,
        f"{nodes_of('User')} MATCH (n)-[r:FOLLOWS|SHARED]->() WHERE r.record_key IS NOT NULL",
        {"user": ("n.id", pl.String()), "record_key": ("r.record_key", pl.String())},
        dataset=dataset,
    ).with_columns(id=tombstones.edge_key("user"))
    deleted = [
        marked(items, tombstones.DELETED_ITEM).select("id"),
        marked(users, tombstones.DELETED_USER).select(user="id"),
        marked(edges, tombstones.DELETED_EDGE).drop("id"),
    ]
    withdraw(db, graves, pl.concat(deleted, how="diagonal"))
    return {"users": len(erased), "posts_and_comments": count}


def _erase_users(db: Database, graves: Tombstones, users: list[int], *, keep_labels: bool = False) -> int:
    """Returns how many posts and comments they wrote. Threads that they took part in keep their scores, as stale."""
    dataset = graves.dataset
    written = read_table(db, f"{EACH_NODE} MATCH (n)-[:WROTE]->(w) WITH w AS n", KEY, nodes=users)
    graves.add(tombstones.DELETED_ITEM if keep_labels else tombstones.ITEM, written["id"])
    graves.save(db)
    if shared := db.value(f"{EACH_NODE} MATCH (n)-[:SHARED]->(w) {THREAD_OF}", nodes=users, dataset=dataset):
        with db.write(dataset) as write:
            write.stamp(shared)
    _blank(db, dataset, written["node"].to_list(), keep_labels=keep_labels)
    delete(db, dataset, users, keep_labelled=keep_labels)
    if shared:  # again, in case the threads were read while the shares were still there
        with db.write(dataset) as write:
            write.stamp(shared)
    return written.height


def _erase_threads(db: Database, graves: Tombstones, tops: list[int], ids: list[str]) -> int:
    if not ids:
        return 0
    by_name = f"{nodes_of('Comment')} AND n.thread IN $ids RETURN collect(id(n))"  # cut off by an interrupted run
    comments = {*below(db, tops).tolist(), *db.value(by_name, dataset=graves.dataset, ids=ids)} - set(tops)
    graves.add(tombstones.THREAD, read_table(db, EACH_NODE, KEY, nodes=list(comments))["id"])
    graves.save(db)
    delete(db, graves.dataset, [*comments, *tops])
    with db.write(graves.dataset) as write:
        write.run(FORSAKEN)
    return len(comments) + len(tops)


def _blank(db: Database, dataset: str, nodes: list[int], *, keep_labels: bool = False) -> None:
    """Turn posts and comments into placeholders."""
    for start in range(0, len(nodes), BATCH):
        with db.write(dataset) as write:
            threads = write.run(
                f"{EACH_NODE} WITH n WHERE n.placeholder IS NULL "
                "SET n = n {.dataset, .id, .thread, .revision, placeholder: true} "
                f"FOREACH (w IN [(n)-[w:{WITH_THE_WORDS}]-() | w] | DELETE w) {'' if keep_labels else JUDGEMENTS} "
                f"WITH n AS w {THREAD_OF}",
                nodes=nodes[start : start + BATCH],
            )[0][0]
            if threads:
                write.run(FORSAKEN)
                write.stamp(threads, erased=not keep_labels)


def _remembered(db: Database, graves: Tombstones, kind: str, label: str, id: str) -> list[int]:
    """Record the erasure before anything goes, and return the node if it is still there."""
    nodes = find_nodes(db, graves.dataset, label, pl.Series([id]))["node"].to_list()
    if not nodes and graves.among(kind, pl.Series([id])).is_empty():
        raise InputError(f"The dataset {graves.dataset} has no {label.lower()} '{id}'.")
    graves.add(kind, [id])
    graves.save(db)
    return nodes


def delete(db: Database, dataset: str, nodes: list[int], *, keep_labelled: bool = False) -> None:
    """Edges go first and in batches, since one hub may have millions. A node that is kept has only its id left."""
    for start in track(range(0, len(nodes), BATCH), "Erasing"):
        done = False
        while not done:
            with db.write(dataset) as write:
                some = nodes[start : start + BATCH]
                edges = (
                    f"{EACH_NODE} MATCH (n)-[r:{WITH_AN_END}]-() WITH DISTINCT r LIMIT "
                    f"{10 * BATCH} DELETE r RETURN count(*)"
                )
                if done := write.run(edges, nodes=some)[0][0] < 10 * BATCH:
                    if keep_labelled:
                        bare = f"{EACH_NODE} SET n = n {{.dataset, .id}} WITH n WHERE NOT (n)-[:{BY_PEOPLE}]->()"
                        some = write.run(f"{bare} RETURN collect(id(n))", nodes=some)[0][0]
                    write.run(f"{EACH_NODE} {JUDGEMENTS} DETACH DELETE n", nodes=some)
                write.stamp(erased=True)
