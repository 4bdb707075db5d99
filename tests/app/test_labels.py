"""Labels are what people last said."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import CASES, THREAD, cli, cli_json

from fauxward import InputError


def in_force(home, dataset):
    return dict(home.labels(dataset)["id", "class"].rows())


@pytest.fixture
def bring(home, name, tmp_path):
    def import_labels(text, **options):
        (tmp_path / "labels.csv").write_text(text)
        return home.import_labels(tmp_path / "labels.csv", name, **{"by": "ann"} | options)

    return import_labels


def test_importing_again_neither_revives_nor_overrides(load, bring, home, name):
    load(THREAD + "p3,,p3,d,,x,,\np4,,p4,d,,y,,\n")
    home.label("p4", "fake", name, by="ann")
    table = "id,label\np1,real\np3,fake\np4,fake\n"
    assert bring(table)["labelled"] == 2
    home.undo("p3", name, by="ann")
    home.label("p1", "fake", name, by="bob")
    home.label("p4", "real", name, by="ann")
    expected = in_force(home, name)
    assert [bring(table)[key] for key in ("labelled", "unchanged", "outdated")] == [0, 3, 2]
    assert bring(table + "p2,real\n")["labelled"] == 1
    assert in_force(home, name) == expected == {"p1": "fake", "p2": "real", "p4": "real"}


def test_a_spreadsheet_may_change_its_mind_but_an_old_one_may_not(load, bring, home, name):
    load(THREAD)
    for text, expected in (("real\n", "real"), ("fake\n", "fake"), ("real\n", "fake"), ("real\np2,fake\n", "real")):
        bring(f"id,label\np1,{text}")
        assert in_force(home, name)["p1"] == expected
    assert bring("id,label,target\np2,real,Label\n")["target"] == "label"
    for label, expected in (("a", "a"), ("b", "b"), ("a", "b")):
        load(f"id,text,label\np9,x,{label}\n")
        assert in_force(home, name)["p9"] == expected


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json"])
def test_our_own_export_changes_nothing_and_carries_every_target(ending, load, home, name, tmp_path):
    table = THREAD + "at://did:plc:abc/post/1,,,d,,x,,fake\n-p5,,,d,,y,,real\n"
    load(table)
    home.label("p1", "real", name, by="ann@example.org")
    home.label("p1", "satire", name, target="genre", by="ann")
    home.label("bob", "spreader", name, target="spreader", by="ann")
    home.label("p2", "fake", name, by="bob")
    home.undo("p2", name, by="bob")
    home.export(name, path := tmp_path / f"labels.{ending}", what="labels")
    assert home.import_labels(path, name)["labelled"] == 0
    load(table, dataset=f"{name} copy", map={"label": ""})
    home.import_labels(path, f"{name} copy")
    assert home.labels(f"{name} copy")["of", "id", "target", "class", "source"].equals(
        home.labels(name)["of", "id", "target", "class", "source"]
    )
    home.label("p1", "fake", name, by="ann@example.org")
    assert home.import_labels(path, name)["labelled"] == 0


def test_the_queue_and_the_post_agree_on_what_is_disputed(load, home, name):
    load(THREAD, map={"label": ""})
    for by, cls, disputed in (("ann", "a", 0), ("bob", "b", 1), ("ann", "b", 0), ("bob", "b", 0), ("ann", "a", 1)):
        home.label("p1", cls, name, by=by, new_class=True)
        assert home.queue(name, state="disputed")["total"] == len(home.post("p1", name)["disputed"]) == disputed


def test_repeating_a_label_or_an_undo_changes_nothing(load, home, name):
    load(THREAD)
    home.label("p1", "fake", name, by="ann")
    with ThreadPoolExecutor(2) as pool:
        clicks = list(pool.map(lambda _: home.label("p1", "real", name, by="ann"), range(2)))
        assert sorted(each["labelled"] for each in clicks) == [0, 1] and clicks[0]["entry"] == clicks[1]["entry"]
        undone = list(pool.map(lambda each: home.undo("p1", name, by="ann", entry=each["entry"])["undone"], clicks))
    assert [each["class"] for each in undone if each] == ["real"]
    assert home.labels(name).row(0, named=True).items() >= {"class": "fake", "by": "ann"}.items()
    assert home.label("p1", "fake", name, by="ann", note="found the original")["labelled"] == 1
    with pytest.raises(InputError, match="no label numbered"):
        home.undo("p1", name, by="bob", entry=clicks[0]["entry"])


def test_the_option_that_an_import_advises_exists(load, home, name):
    load(THREAD)
    arguments = "import-labels", CASES / "tables/labels-cp1252.csv", "-d", name
    assert "--encoding cp1252" in cli(home, *arguments).stderr
    cli_json(home, *arguments, "--encoding", "cp1252")
    assert home.post("p1", name)["labels"][-1]["note"] == "déjà vu"
