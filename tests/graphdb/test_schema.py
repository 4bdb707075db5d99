"""Whatever the schema declares is backed up, restored and erased, and nothing is stored that it does not declare."""

import json
from collections import Counter

import pytest
from helpers import CASES, declare, rows, threads
from photographs import photograph

from fauxward import Workspace
from fauxward.core import schema
from fauxward.ml.analysis import ANALYSES

SAMPLES = {
    "text": "'x'",
    "integer": "7",
    "number": "0.5",
    "boolean": "true",
    "time": "datetime('2024-05-01T10:00:00.123Z')",
    "texts": "['a', 'b']",
    "numbers": "[0.25, 0.75]",
}
SECRET = "zanzibar"  # in the id and the words of all that is to be erased


def everything(home):
    """Every node but the store's own, and every edge, with all their properties."""
    nodes = rows(home, "MATCH (n) WHERE NOT n:FauxwardStore RETURN labels(n), properties(n)")
    edges = rows(home, "MATCH (a)-[r]->(b) RETURN properties(a), type(r), properties(r), properties(b)")
    return Counter(json.dumps(each, sort_keys=True) for each in nodes + edges)


def fill(home, dataset):
    """By the schema alone: a node of each kind that a dataset has, and each edge between each pair of its ends."""

    def values(kind, **fixed):
        given = {each.name: SAMPLES[each.type] for each in kind.properties} | fixed
        return "{" + ", ".join(f"`{name}`: {value}" for name, value in given.items()) + "}"

    own = [kind for kind in schema.NODES if kind.scope == "dataset"]
    parts = [f"({kind.label}:{kind.label} {values(kind, dataset='$d')})" for kind in own]
    parts += [
        f"({kind.label}:{kind.label} {values(kind)})" for kind in (schema.IMAGE, schema.PICTURE, schema.FACT_CHECK)
    ]
    parts += [
        f"({a})-[:{edge.type} {values(edge)}]->({b})"
        for edge in schema.EDGES
        for a in edge.sources
        for b in edge.targets
    ]
    home.db.ensure_schema()
    home.query(f"CREATE (:FauxwardDataset {{name: $d, revision: 0}}), {', '.join(parts)}", {"d": dataset}, write=True)


@pytest.fixture
def used(fresh, tmp_path):
    """A workspace in which every command has left what it leaves."""
    table = (
        threads(40).write_csv() + f"{SECRET},2024-03-01T10:00:00Z,{SECRET},Look {SECRET},1,wildfire,1,fauxtography,\n"
    )
    table += f"reply,2024-03-01T11:00:00Z,bob,This is fake. Source?,1,,,,{SECRET}\n,,{SECRET},no id,,,,,post-000\n"
    (tmp_path / "a.csv").write_text(table)
    (tmp_path / "edges.csv").write_text(f"source,target\n{SECRET},bob\n")
    (tmp_path / "shares.csv").write_text(f"user,post\n{SECRET},post-000\n")
    fresh.ingest([tmp_path / f"{name}.csv" for name in ("a", "edges", "shares")], "used")
    for seed, file in enumerate((SECRET, "known")):
        photograph(seed).save(tmp_path / f"{file}.png")
    (tmp_path / "media.csv").write_text(f"id,text,media\n{SECRET},Look {SECRET},{SECRET}.png\nlost,Lost,lost.gif\n")
    fresh.ingest(tmp_path / "media.csv", "used")
    fresh.ingest(CASES / "analysis/same-link.csv", "used")
    fresh.import_images(tmp_path / "known.png")
    (tmp_path / "checks.csv").write_text("id,claim,verdict\nf1,The valley is burning,False\n")
    fresh.import_fact_checks(tmp_path / "checks.csv")
    fresh.train("comments", "used", "m", method="tfidf", evaluate=False)
    fresh.label(SECRET, "genuine", "used", note=SECRET)
    fresh.label(SECRET, "spreader", "used", of="user", note=SECRET)
    fresh.analyse("used")
    fresh.correct("priority", SECRET, "used", {"reasons": SECRET})
    claim = fresh.rename_claim(fresh.post(SECRET, "used")["post"]["claim"], SECRET, "used")["claim"]["id"]
    fresh.label(claim, "genuine", "used", note=SECRET)
    first, second = (fresh.post(id, "used")["post"]["claim"] for id in ("post-001", "post-002"))
    fresh.set_side(fresh.merge_claims(first, second, "used")["claim"]["id"], ["post-002"], "used", denies=True)
    fresh.mark_group(fresh.coordination("used")["groups"][0]["id"], note="A newsroom")
    fresh.accept_match(SECRET, "f1", "used", by=SECRET)
    fresh.reject_match("post-003", "f1", "used")
    fresh.set_stance("reply", "query", "used")
    fresh.forget("used", post="post-039")
    declare(
        fresh, "used", '{step = "score", model = "m"}, {step = "alert", model = "m", threshold = 0, file = "../alerts"}'
    )
    assert fresh.jobs_run("used")["status"] == "ok"
    fresh.queries("mine", "RETURN 1")
    (fresh.path / "settings.toml").write_text("stale_hours = 5")
    fresh.export("used", tmp_path / "posts.csv")
    (fresh.folder("cache") / "vectors").mkdir(exist_ok=True)
    (fresh.path / "cache/vectors/file").write_text(SECRET)
    with fresh.upload_folder():
        fresh.in_background()
    return fresh


def test_the_commands_store_every_declared_kind_and_nothing_else(used):
    declared = {kind.label: kind for kind in schema.NODES} | {kind.type: kind for kind in schema.EDGES}
    stored = rows(used, "MATCH (n) UNWIND labels(n) AS label UNWIND keys(n) AS key RETURN label, collect(DISTINCT key)")
    stored += rows(used, "MATCH ()-[r]->() UNWIND keys(r) + 'dataset' AS key RETURN type(r), collect(DISTINCT key)")
    assert {name for name, _ in stored} == set(declared)
    for name, keys in stored:
        found = {column for each in ANALYSES.values() for column in each.columns} if name == "FOUND" else set()
        assert set(keys) <= {"dataset", *found, *(each.name for each in declared[name].properties)}, name
    assert {path.name for path in used.path.iterdir()} == {file.name.partition("/")[0] for file in schema.FILES}

    used.forget("used", user=SECRET)
    used.forget("used", post=SECRET)
    assert SECRET not in "".join(everything(used)) and len([*used.path.glob("images/*/*")]) == 1
    files = (
        path
        for file in schema.FILES
        if file.erasure in ("emptied", "cleaned")
        for path in used.path.glob(f"{file.name}*/**/*")
    )
    for path in (*files, used.path / "history.sqlite", used.path.parent / "alerts"):
        assert path.is_dir() or SECRET.encode() not in path.read_bytes(), path


def test_a_backup_restores_every_declared_kind_and_erasure_clears_it(used, tmp_path):
    fill(used, "filled")
    used.query(
        "MATCH (r:ScoreRun {dataset: 'filled'}) REMOVE r.in_use", write=True
    )  # or a restore would mend the marks
    used.query("MATCH (t:FauxwardTarget {dataset: 'filled'}) REMOVE t.model, t.chosen", write=True)
    before = everything(used)
    visitor = Workspace(tmp_path / "visitor", address=used.address())  # to it, the server is someone else's
    for saver in (used, visitor):
        saver.db_backup(tmp_path / "backup.zip")
        for dataset in used.datasets():
            used.forget(dataset, all=True)
        used.drop_images(all=True)
        used.drop_fact_checks(all=True)
        kept = {kind.label for kind in schema.NODES if kind.erasure == "never" or kind is schema.LIBRARY}
        assert {label for (label,) in rows(used, "MATCH (n) UNWIND labels(n) AS label RETURN label")} == kept
        visitor.db_restore(tmp_path / "backup.zip", overwrite=True)
        assert everything(used) == before
        assert len([*visitor.path.glob("images/*/*")]) == 2 or saver is visitor
        for file in schema.FILES if saver is used else ():
            assert not file.backup or (visitor.path / file.name).exists(), file.name

    used.forget("filled", post="x")
    used.forget("filled", user="x")
    left = rows(used, "MATCH (n {dataset: 'filled'}) RETURN labels(n)[0], COUNT { (n)--() }")
    outlasting = (kind for kind in schema.NODES if kind.erasure in ("with its dataset", "never"))
    assert set(left) == {(kind.label, 0) for kind in outlasting if kind.scope == "dataset" or kind is schema.TOMBSTONE}
