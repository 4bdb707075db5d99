"""The queue, labels, exports and erasure."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import networkx
import polars as pl
import pytest
from helpers import THREAD, cli, cli_json, graph_of, rows
from python_calamine import CalamineWorkbook

from fauxward import InputError
from fauxward.dashboard.components import drawing
from fauxward.workflows import resolver

IN_FORCE = "MATCH (:Post {dataset: $d, id: 'p1'})-[:LABELLED]->(l) RETURN l.class, l.source"
HOSTILE = pl.DataFrame(
    {
        "id": ["1380242611781386245", "at://did:plc:secretdid/app.bsky.feed.post/1"],
        "parent_id": [None, "1380242611781386245"],
        "author": ["secret_ann", "secret_bob"],
        "text": [
            '=HYPERLINK("http://x") <script>alert(1)</script> by @secret_bob',
            "see u/secret_cy, https://www.reddit.com/user/secret_cy and x.com/secret_dee\x07",
        ],
        "url": ["https://twitter.com/secret_ann/status/1", None],
        "label": ["fake", None],
    }
).write_csv()


def test_the_queue_without_a_model_ranks_by_visible_signs(load, home, name):
    load(THREAD + "p3,,p3,d,2021-05-01,A shark on the motorway!,99999,\n")
    found = home.queue(name, state="all")
    assert (found["order"], [(item["id"], item["copies"]) for item in found["items"]]) == (
        "priority",
        [("p1", 1), ("p2", 0)],
    )
    assert found["items"][0]["reasons"].startswith("of 2 who replied, 1 dispute it, 1 speak of an edited or old image")
    load("id,parent_id,text\nc7,p2,Fake! https://snopes.com/x\n")
    assert [item["id"] for item in home.queue(name, state="new")["items"]] == ["p2"]
    assert home.queue(name, state="all")["items"][0]["id"] == "p2"
    assert [
        item["id"] for item in cli_json(home, "queue", "-d", name, "--since", "2021-05-01", "--text", "SHARK")["items"]
    ] == ["p3"]


def test_a_persons_label_outlasts_files_and_undo_keeps_history(load, home, name):
    load(THREAD)
    cli_json(home, "label", "p1", "Real", "-d", name, "--by", "ann", "--note", "checked")
    load(THREAD)
    load(THREAD.replace("fake", "satire"))
    assert rows(home, IN_FORCE, d=name) == [("real", "person")]
    home.label("p1", "fake", name, by="bob", new_class=True)
    assert [item["id"] for item in home.queue(name, state="disputed")["items"]] == ["p1"]
    for by, then in (("bob", ("real", "person")), ("ann", ("satire", "file"))):
        history = home.undo("p1", name, by=by)["history"]
        assert rows(home, IN_FORCE, d=name) == [then]
    assert [(entry["class"], entry["undone"]) for entry in history][:4] == [
        ("fake", False),
        ("real", True),
        ("satire", False),
        ("fake", True),
    ]
    assert "--new-class" in cli(home, "label", "p1", "fkae", "-d", name).stderr


def test_labels_from_a_table_and_from_many_people_at_once(load, home, name, tmp_path):
    load(THREAD)
    (path := tmp_path / "labels.csv").write_text("ID;Label;By\np1;real;ann\np1;fake;bob\np2;;ann\n")
    assert [home.import_labels(path, name)["labelled"] for _ in range(2)] == [2, 0]
    path.write_text("id,label\np2,fake\nabsent,fake\n")
    with pytest.raises(InputError, match="absent"):
        home.import_labels(path, name)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: home.label("p1", "fake", name, by=f"person {n}"), range(12)))
    assert (len(home.post("p1", name)["labels"]), len(rows(home, IN_FORCE, d=name))) == (15, 1)


def test_a_user_who_replies_is_not_one_who_shares(load, home, name):
    load(THREAD)
    load("user,post\nbob,p2\n")
    assert home.user("bob", name)["evidence"] == [
        "shared 1 post; 0 of the 1 reviewed were judged fake",
        "replied to 1 post; 1 of the 1 reviewed were judged fake",
    ]


@pytest.mark.parametrize(
    ("what", "ending"),
    [("posts", ending) for ending in ("csv", "xlsx", "parquet", "gexf", "graphml", "html")]
    + [("comments", "csv"), ("users", "csv"), ("users", "gexf"), ("users", "html"), ("labels", "csv")],
)
def test_exports_hold_no_real_name_unless_asked(what, ending, load, demo, name, tmp_path):
    load(HOSTILE)
    demo.score("demo", name)
    demo.label("secret_ann", "spreader", name, note="ask @secret_bob", by="me")

    def text(**options):
        demo.export(name, path := tmp_path / f"a.{ending}", what=what, **options)
        if ending == "xlsx":
            assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
            return str(CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python())
        if ending in ("gexf", "graphml"):
            assert getattr(networkx, f"read_{ending}")(path).number_of_edges() == 1
        return pl.read_parquet(path).write_json() if ending == "parquet" else path.read_text(encoding="utf-8")

    hidden = text()
    assert "secret" not in hidden and "user-" in hidden
    assert "secret" in text(real_names=True)
    assert what != "posts" or "1380242611781386245" in hidden
    assert ending != "html" or (
        "<script" not in hidden
        and demo.query("MATCH (l:FauxwardLoad {dataset: $d}) RETURN l.sha256 AS h", {"d": name})["rows"][0]["h"]
        in hidden
    )
    assert ending != "csv" or ',"=' not in hidden


def test_a_forgotten_user_stays_forgotten(load, demo, name, tmp_path):
    load(THREAD)
    load("source,target\nbob,ann\ncy,ann\n", "edges.csv")
    demo.label("bob", "spreader", name)
    demo.score("demo", name)
    assert cli_json(demo, "forget", "-d", name, "--user", "bob")["erased"] == {"users": 1, "posts_and_comments": 1}
    after = graph_of(demo, name)
    assert "bob" not in str(after) and "Photoshopped" not in str(after) and "No it is not" in str(after)
    assert len(demo.post("p1", name)["scores"]) == 1 and "changed" in demo.queue(name)["stale"]
    assert demo.ingest([tmp_path / "table.csv", tmp_path / "edges.csv"], name)["skipped_reasons"] == {"erased": 2}
    assert graph_of(demo, name) == after
    demo.forget(name, post="p1")
    load(THREAD)
    assert [demo.stats(name)[key] for key in ("posts", "comments", "placeholder_comments")] == [1, 0, 0]
    demo.forget(name, all=True)
    assert rows(demo, "MATCH (n {dataset: $d}) RETURN DISTINCT labels(n)", d=name) == [(["FauxwardErased"],)]


def test_a_thread_of_20_000_comments_is_drawn_in_part_and_read_in_order(load, home, name):
    load("id,parent_id,text,likes\nn0,,root,\n" + "".join(f"n{n},n{n // 3},reply,{n}\n" for n in range(1, 20_001)))
    found = home.post("n0", name)
    drawn = [id for trace in drawing.reply_tree(found["post"], found["comments"]).data[1:] for id in trace.customdata]
    assert len(drawn) <= drawing.MOST_DRAWN + 1 and {"n0", "n20000"} <= set(drawn)
    order = drawing.reading_order(found["comments"]["parent"].to_numpy())
    assert found["comments"]["id"].gather(order[:3]).to_list() == ["n1", "n3", "n10"] and len(order) == 20_000


def test_labels_and_scores_brought_up_to_date_equal_a_fresh_pull(demo, load, name):
    def seen():
        return demo.labels(name).rows(), sorted(resolver.table(demo, name, resolver.resolve(demo, name, "post")).rows())

    load(THREAD + "p3,,p3,cy,,Unlabelled,,\n")
    demo.score("demo", name)
    for change in (
        lambda: demo.label("p3", "fake", name, by="ann"),
        lambda: demo.label("p1", "real", name, by="ann"),
        lambda: demo.undo("p3", name, by="ann"),
        lambda: load("id,parent_id,text\nc7,p2,Is this real?\n") and demo.score("demo", name, changed=True),
        lambda: load("id,parent_id,text\nc8,p3,Wow.\n") and demo.score("demo", name, changed=True),
        lambda: demo.score("demo", name),
    ):
        before = seen()
        change()
        after = seen()
        demo.cache.clear(name)
        assert before != after == seen()


def test_without_scores_the_queue_says_which_order_it_has(load, home, name):
    load(THREAD)
    assert [home.queue(name, users=users, order="score")["order"] for users in (False, True)] == ["priority", "none"]
