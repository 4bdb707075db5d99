"""Erase users, posts and datasets, and keep what was erased from being loaded again."""

import hashlib
from dataclasses import replace

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.progress import track
from fauxward.core.tables import Records
from fauxward.core.trees import in_threads
from fauxward.graphdb import schema, scores
from fauxward.graphdb.columns import all_nodes, find_nodes
from fauxward.graphdb.database import Database
from fauxward.graphdb.schema import EACH_NODE
from fauxward.graphdb.stored import below

c = pl.col
BATCH = 10_000
JUDGEMENTS = (
    "FOREACH (l IN [(n)-[:LABELLED|WAS_LABELLED]->(l:Label) | l] | DETACH DELETE l) "
    "FOREACH (s IN [(n)-[s:SCORED]->() | s] | DELETE s)"
)


def digest(dataset: str, of: str, id: str) -> str:
    """Only this is remembered of what was erased."""
    return hashlib.sha256(f"{dataset}\0{of}\0{id}".encode()).hexdigest()


def count(db: Database, dataset: str) -> int:
    return int(db.value("MATCH (e:FauxwardErased {dataset: $dataset}) RETURN count(e)", dataset=dataset))


def without_erased(db: Database, dataset: str, records: Records) -> Records:
    erased = set(db.value("MATCH (e:FauxwardErased {dataset: $dataset}) RETURN collect(e.digest)", dataset=dataset))
    if not erased:
        return records

    def gone(of: str, *columns: pl.Series) -> pl.Series:
        ids = pl.concat([column.unique().cast(pl.String).drop_nulls() for column in columns]).unique()
        return pl.Series([id for id in ids if digest(dataset, of, id) in erased], dtype=pl.String).implode()

    items, shares, follows = records.items, records.shares, records.follows
    users = gone("user", items["author"], records.users["id"], shares["user"], follows["source"], follows["target"])
    posts = gone("thread", items["id"], items["parent"], items["thread"], shares["post"])
    # Replies to an erased user's words stay, under a placeholder.
    kept = items.filter(~in_threads(items, posts), ~c.author.is_in(users).fill_null(False))
    if users.list.len()[0]:
        names = pl.Categorical(pl.Categories.random())  # the old categories would still list the erased ids
        ends = c("source", "target").cast(pl.String)
        follows = follows.filter(~pl.any_horizontal(ends.is_in(users))).with_columns(ends.cast(names))
    return replace(
        records,
        items=kept,
        users=records.users.filter(
            ~c.id.is_in(users), c.record | c.id.is_in(pl.concat([kept["author"], shares["user"]]).implode())
        ),
        shares=shares.filter(~c.user.is_in(users), ~c.post.is_in(posts)),
        follows=follows,
        labels=records.labels.filter(
            (c.of == "user") | ~c.id.is_in(items.join(kept, on="id", how="anti")["id"].implode())
        ),
    )


def forget_user(db: Database, dataset: str, id: str) -> dict[str, int]:
    """What the user wrote becomes a placeholder, so that others' replies keep their place, and is scored no more."""
    user = _remembered(db, dataset, "user", "User", id)
    written = db.value(f"{EACH_NODE} MATCH (n)-[:WROTE]->(w) RETURN collect(id(w))", nodes=user)
    threads = db.value(
        f"{EACH_NODE} MATCH (n)-[:WROTE|SHARED]->(w) "
        "MATCH (p:Post {dataset: $dataset, id: coalesce(w.thread, w.id)}) "
        "RETURN collect(DISTINCT id(p))",
        nodes=user,
        dataset=dataset,
    )
    with db.write(dataset) as write:
        write.run(f"{EACH_NODE} MATCH (n)-[s:SCORED]->() DELETE s", nodes=threads)
        write.stamp(threads)
    blank(db, dataset, written)
    delete(db, dataset, user)
    return {"users": len(user), "posts_and_comments": len(written)}


def forget_post(db: Database, dataset: str, id: str) -> dict[str, int]:
    post = _remembered(db, dataset, "thread", "Post", id)
    by_name = f"{schema.nodes('Comment')} AND n.thread = $id RETURN collect(id(n))"  # cut off by an interrupted run
    comments = below(db, post).tolist() + db.value(by_name, dataset=dataset, id=id)
    delete(db, dataset, [*set(comments), *post])
    return {"users": 0, "posts_and_comments": len(set(comments)) + len(post)}


def forget_dataset(db: Database, dataset: str) -> dict[str, int]:
    """The dataset's own node goes last, so an interrupted run can be repeated. Erased ids stay remembered."""
    scores.drop_runs(db, dataset, "MATCH (r:ScoreRun|PendingScoreRun {dataset: $dataset})")
    found = {label: all_nodes(db, dataset, label).tolist() for label in ("Comment", "Post", "User")}
    for nodes in found.values():
        delete(db, dataset, nodes)
    with db.write(dataset) as write:
        write.run("MATCH (n:Label {dataset: $dataset}) DETACH DELETE n")
        write.run("MATCH (n:FauxwardTarget|FauxwardLoad {dataset: $dataset}) DETACH DELETE n")
        write.run("MATCH (d:FauxwardDataset {name: $dataset}) DETACH DELETE d")
    return {"users": len(found["User"]), "posts_and_comments": len(found["Post"]) + len(found["Comment"])}


def withdraw(db: Database, dataset: str, withdrawn: pl.DataFrame) -> None:
    """Apply deletions that a platform reported."""
    found = [find_nodes(db, dataset, label, withdrawn["id"].drop_nulls()) for label in ("Post", "Comment")]
    blank(db, dataset, pl.concat(found)["node"].to_list(), keep_labels=True)
    for batch in withdrawn.drop_nulls("user").iter_slices(BATCH):
        with db.write(dataset) as write:
            if write.run(
                "UNWIND $rows AS row MATCH (:User {dataset: $dataset, id: row.user})-[r:FOLLOWS|SHARED]->() "
                "WHERE r.record_key = row.record_key DELETE r RETURN count(*)",
                rows=batch.to_dicts(),
            )[0][0]:
                write.stamp()


def blank(db: Database, dataset: str, nodes: list[int], *, keep_labels: bool = False) -> None:
    """Turn posts and comments into placeholders."""
    for start in range(0, len(nodes), BATCH):
        with db.write(dataset) as write:
            threads = write.run(
                f"{EACH_NODE} WITH n WHERE n.placeholder IS NULL "
                "SET n = n {.dataset, .id, .thread, .revision, placeholder: true} "
                f"FOREACH (w IN [(n)<-[w:WROTE]-() | w] | DELETE w) {'' if keep_labels else JUDGEMENTS} "
                "WITH n MATCH (p:Post {dataset: $dataset, id: coalesce(n.thread, n.id)}) "
                "RETURN collect(DISTINCT id(p))",
                nodes=nodes[start : start + BATCH],
            )[0][0]
            if threads:
                write.stamp(threads)


def _remembered(db: Database, dataset: str, of: str, label: str, id: str) -> list[int]:
    """Record the erasure before anything goes, and return the node if it is still there."""
    nodes, mark = find_nodes(db, dataset, label, pl.Series([id]))["node"].to_list(), digest(dataset, of, id)
    if not nodes and not db.value("MATCH (e:FauxwardErased {digest: $digest}) RETURN true", digest=mark):
        raise InputError(f"The dataset {dataset} has no {label.lower()} '{id}'.")
    with db.write(dataset) as write:
        write.run("MERGE (:FauxwardErased {dataset: $dataset, digest: $digest})", digest=mark)
    return nodes


def delete(db: Database, dataset: str, nodes: list[int]) -> None:
    """Edges go first and in batches, since one hub may have millions."""
    for start in track(range(0, len(nodes), BATCH), "Erasing"):
        done = False
        while not done:
            with db.write(dataset) as write:
                some = nodes[start : start + BATCH]
                edges = (
                    f"{EACH_NODE} MATCH (n)-[r:FOLLOWS|SHARED]-() WITH DISTINCT r LIMIT "
                    f"{10 * BATCH} DELETE r RETURN count(*)"
                )
                if done := write.run(edges, nodes=some)[0][0] < 10 * BATCH:
                    write.run(f"{EACH_NODE} {JUDGEMENTS} DETACH DELETE n", nodes=some)
                write.stamp()
