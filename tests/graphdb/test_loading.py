"""Loads into a real Neo4j."""

import json
import random

import numpy as np
import pytest
from helpers import THREAD, cli, cli_json, graph_of, network_tables, rows
from hypothesis import given, settings
from hypothesis import strategies as st

from fauxward import InputError
from fauxward.core.trees import climb, cycle_heads
from fauxward.graphdb.write import load as loader
from fauxward.workflows import pulling

PARENTS = "MATCH (c:Comment {dataset: $d})-[:REPLIES_TO]->(p) RETURN c.id, p.id, c.thread ORDER BY c.id"


def test_receipt_adds_up_and_rejects_have_place_and_reason(load, home, name):
    receipt = load(THREAD + "c1,p1,p1,bob,,,,\n,p1,p1,x,,no id,,\nc9,p1,p1,x,,t,many,\nc2,p2,p2,x,,another,,\n")
    assert [receipt[key] for key in ("read", "loaded", "duplicates", "skipped", "rejected")] == [8, 4, 1, 0, 3]
    with open(receipt["rejected_file"]) as file:  # noqa: PTH123
        found = [(each["line"], each["reason"]) for each in map(json.loads, file)]
    assert found == [
        (7, "the id is missing"),
        (8, "likes is not a number"),
        (9, "the id is that of another post or comment"),
    ]
    assert rows(
        home, "MATCH (p:Post {dataset: $d, id: 'p1'})-[:LABELLED]->(l) RETURN p.created_at.hour, l.class", d=name
    ) == [(10, "fake")]


def test_loading_twice_changes_nothing(load, home, name):
    load(THREAD)
    before, stamp = graph_of(home, name), home.db.stamp(name)
    assert (load(THREAD)["loaded"], load(THREAD)["duplicates"]) == (0, 4)
    assert (graph_of(home, name), home.db.stamp(name)) == (before, stamp)


def test_mostly_rejects_and_dry_runs_store_nothing(home, name, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n1,a\n,b\n,c\n")
    done = cli(home, "ingest", path, "--dataset", name)
    assert done.returncode == 1 and "2 of 3 records were rejected" in done.stderr and "Traceback" not in done.stderr
    path.write_text(THREAD)
    assert cli_json(home, "ingest", path, "--dataset", name, "--dry-run")["would_add"]["comments"] == 2
    assert name not in home.datasets()


def test_likes_move_forward_only_and_the_fuller_text_wins(load, home, name):
    for likes, seen, text in ((5, "2021-01-02", "cut…"), (9, "2021-01-03", "cut no longer"), (2, "2021-01-01", "cut…")):
        load(f"id,text,likes,retrieved_at\np,{text},{likes},{seen}\n")
    assert rows(home, "MATCH (p:Post {dataset: $d}) RETURN p.likes, p.text", d=name) == [(9, "cut no longer")]


@settings(max_examples=12)
@given(st.data())
def test_any_order_of_files_gives_the_same_graph(home, tmp_path, data):
    parents = [data.draw(st.sampled_from([None, *range(n)])) for n in range(data.draw(st.integers(2, 9)))]
    roots = climb(np.array([-1 if parent is None else parent for parent in parents]))[0]
    hinted = data.draw(st.booleans())
    lines = [
        f"n{n},{'' if p is None else f'n{p}'},{f'n{roots[n]}' * hinted},u{n % 2},t{n}\n" for n, p in enumerate(parents)
    ]
    shuffled, name = data.draw(st.permutations(lines)), f"order{random.SystemRandom().random()}"
    for dataset, parts in ((name, [lines]), (f"{name} in parts", [shuffled[k::3] for k in range(3)])):
        for part in filter(None, parts):
            (path := tmp_path / "a.csv").write_text("id,parent_id,thread_id,author,text\n" + "".join(part))
            assert home.ingest(path, dataset)["loaded"] == len(part)
    assert graph_of(home, name) == graph_of(home, f"{name} in parts")


def test_orphans_wait_under_placeholders_and_their_ids_can_be_listed(load, home, name, tmp_path):
    load("id,parent_id,thread_id,text\nc2,c1,p,deep\n")
    assert [home.stats(name)[key] for key in ("posts", "comments", "orphans", "placeholder_comments")] == [0, 1, 1, 1]
    home.export(name, tmp_path / "missing.txt")
    assert (tmp_path / "missing.txt").read_text() == "p\nc1\n"


def test_cycles_are_cut_within_and_across_loads(load, home, name):
    text = "id,parent_id,thread_id,text\np,,p,x\na,b,p,x\nb,a,p,x\nself,self,p,x\n"
    assert "Replies formed 1 cycles" in load(text)["notes"][0]
    assert load(text)["duplicates"] == 4
    load("id,parent_id,text\nx,y,t\n")
    load("id,parent_id,text\ny,x,t\n")
    expected = [
        ("a", "p", "p"),
        ("b", "a", "p"),
        ("self", "p", "p"),
        ("x", "x:thread", "x:thread"),
        ("y", "x", "x:thread"),
    ]
    assert rows(home, PARENTS, d=name) == expected


def test_a_chain_100_000_deep(load, demo, name):
    load("id,parent_id,text\nn0,,root\n" + "".join(f"n{n},n{n - 1},fake\n" for n in range(100_000, 0, -1)))
    assert pulling.threads(demo, name, ["n0"]).comments["depth"].max() == 100_000
    assert demo.score("demo", name)["scored"] == 1


@given(st.lists(st.integers(-1, 11), min_size=12, max_size=12))
def test_climbing_agrees_with_walking(parents):
    roots, depths = climb(np.array(parents))
    heads = set()
    for node in range(12):
        path = [node]
        while parents[path[-1]] >= 0 and parents[path[-1]] not in path:
            path.append(parents[path[-1]])
        if parents[path[-1]] < 0:
            assert (roots[node], depths[node]) == (path[-1], len(path) - 1)
        else:
            assert roots[node] == -1
            heads.add(min(path[path.index(parents[path[-1]]) :]))
    assert set(cycle_heads(np.array(parents))) == heads


def test_images_only(load, home, name):
    text = "id,parent_id,author,text,image_url\np1,,a,x,https://example.org/a.jpg\np2,,b,x,\nc1,p1,c,x,\nc2,p2,d,x,\n"
    load(text)
    assert [home.stats(name, images_only=True)[key] for key in ("posts", "comments", "users")] == [1, 1, 2]
    assert [graph.id for graph in home.graphs("comments", name, images_only=True)] == ["p1"]
    assert load(text, dataset=f"{name} narrow", images_only=True)["skipped"] == 2


def test_direction_and_weights(load, home):
    follows = "MATCH (a {dataset: $d})-[r:FOLLOWS]->(b) RETURN a.id, b.id, r.weight ORDER BY a.id"
    for option, expected in (
        ("weights", [("a", "b", 0.1)]),
        ("reverse", [("b", "a", 0.1)]),
        ("undirected", [("a", "b", 0.1), ("b", "a", 0.1)]),
    ):
        assert load("from,to,weight\na,b,0.1\n", dataset=option, **{option: True})["loaded"] == 1
        assert rows(home, follows, d=option) == expected
    assert load("from,to,weight\na,b,3\n", dataset="weights")["loaded"] == 1
    assert rows(home, follows, d="weights") == [("a", "b", 3)]


def test_a_name_that_others_nodes_carry_is_refused(load, home, name):
    home.query("CREATE (:User {dataset: $d, id: 'theirs'})", {"d": name}, write=True)
    with pytest.raises(InputError, match="did not write"):
        load(THREAD)


def test_the_offline_import_gives_the_graph_that_bolt_gives(home, fresh, name, tmp_path, monkeypatch):
    (folder := tmp_path / "files").mkdir()
    for file, table in network_tables().items():
        table.write_csv(folder / f"{file}.csv")
    odd = 'x1,gone,p1,ann,2021-03-24T10:00:00.123Z,"two\nlines, \\""quoted\\"" 😀",-4,\n'
    (folder / "threads.csv").write_text(THREAD.replace("p1", "q1").replace("p2", "q2") + odd, encoding="utf-8")
    (folder / "media.csv").write_text("id,text,media\nm,x,https://example.org/a;b.jpg https://example.org/c.jpg\n")
    over_bolt = home.ingest(folder, name, undirected=True)
    monkeypatch.setattr(loader, "IMPORT_START", 0)
    imported = fresh.ingest(folder, name, undirected=True)
    assert (over_bolt.pop("route"), imported.pop("route")) == ("bolt", "import")
    assert imported == over_bolt
    assert graph_of(fresh, name) == graph_of(home, name)
    assert fresh.ingest(folder, name, undirected=True)["loaded"] == 0


def test_an_id_too_long_to_index_costs_only_its_row(load):
    receipt = load(THREAD + f"{'x' * 9000},p1,p1,bob,,hello,,\n")
    assert (receipt["loaded"], receipt["rejected_reasons"]) == (4, {"the id is longer than 4,000 bytes": 1})
