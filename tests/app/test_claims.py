"""The first hour: from a file with no labels to claims, a queue, alerts and a brief."""

import json

import polars as pl
import pytest
from helpers import CASES, cli, cli_json, declare, rows

from fauxward import InputError
from fauxward.demo import threads

c = pl.col
HEADER = "id,parent_id,author,created_at,text,likes\n"
STORM = f"""{HEADER}\
s1,,ann,2024-05-01T10:00:00Z,A shark is swimming on the flooded motorway,500
s2,,bob,2024-05-01T10:20:00Z,Shark spotted in the floodwater on the motorway!,20
s3,,cy,2024-05-01T10:40:00Z,There's a SHARK on the motorway <b>via</b> @ann,2
s4,,dee,2024-05-01T12:00:00Z,FALSE: the photo of a shark on the motorway is fake,90
b1,,eve,2024-05-01T09:00:00Z,The harbour bridge is closed to traffic,3
b2,,fay,2024-05-01T09:30:00Z,"Harbour bridge closed, traffic is being diverted",1
k1,,gus,2024-05-01T08:00:00Z,My grandmother's lemon cake won a prize,0
r1,s1,hal,2024-05-01T10:05:00Z,Do you have a source for this?,1
r2,s1,ida,2024-05-01T10:30:00Z,"This is fake, the shadows are all wrong",9
r3,s2,ida,2024-05-01T10:35:00Z,Fake. It is photoshopped,0
r4,s4,jo,2024-05-01T12:05:00Z,Thanks for debunking this hoax,0
r5,b1,kim,2024-05-01T09:05:00Z,Das ist doch nicht wahr und völlig gefälscht,0
"""
LATER = f"{HEADER}s5,,lee,2024-05-01T13:00:00Z,Wow a shark swimming along the motorway,0\n"
MEMBERS = "MATCH (p:Post {dataset: $d})-[m:ASSERTS|DENIES]->(k:Claim) RETURN p.id, type(m), k.id ORDER BY p.id"


@pytest.fixture
def storm(load, home, name):
    """The ids of the claims about the shark, the bridge and the cake."""
    load(STORM)
    home.analyse(name)
    return [home.post(id, name)["post"]["claim"] for id in ("s1", "b1", "k1")]


def claim_of(home, name):
    return {post: claim for post, _, claim in rows(home, MEMBERS, d=name)}


def labels(home, name):
    """As Python sees them, which must be as Cypher does."""
    found = {id: (label, source) for id, label, source in home.labels(name)["id", "class", "source"].rows()}
    stored = rows(home, "MATCH (p:Post {dataset: $d})-[:LABELLED]->(l) RETURN p.id, l.class, l.source", d=name)
    assert sorted(stored) == sorted((id, *each) for id, each in found.items())
    return found


def test_the_receipt_leads_to_analyse_and_that_to_a_claim_in_full(load, home, name, tmp_path):
    assert load(STORM)["next"] == f"fauxward analyse --dataset {name}"
    done = cli(home, "analyse", "-d", name).stdout
    assert "Claims of two or more posts: 2, with 6 posts" in done and "not in English or have only names: 1." in done
    assert "out of its depth" in done and "fauxward brief" in done
    assert not any(home.analyse(name)["analysed"].values())
    shark = cli_json(home, "claims", "-d", name)["claims"][0]
    counted = ("posts", "denying_posts", "accounts", "reach", "denials", "questions")
    assert [shark[each] for each in counted] == [4, 1, 3, 525, 2, 1]
    assert (shark["first_seen"][11:16], shark["first_denial"][11:16]) == ("10:00", "10:30")
    found = cli_json(home, "claim", shark["id"])
    assert [each["id"] for each in found["denials"]] == ["s4", "r2"] and found["questions"][0]["id"] == "r1"
    assert [each["reach"] for each in found["curve"]] == [502, 523, 525] and found["carriers"][0]["author"] == "ann"
    assert "the shadows are all wrong" in cli(home, "claim", shark["id"], "-d", name).stdout
    assert ("s4", "DENIES", shark["id"]) in rows(home, MEMBERS, d=name)

    def exported(what):
        home.export(name, tmp_path / "table.parquet", what=what)
        return pl.read_parquet(tmp_path / "table.parquet")

    assert dict(exported("posts")["id", "claim"].rows()) == claim_of(home, name)
    assert dict(exported("comments")["id", "stance"].rows()) == {
        "r1": "query",
        "r2": "deny",
        "r3": "deny",
        "r4": "support",
        "r5": None,
    }
    assert exported("claims")["posts"].to_list() == [4, 2, 1]


@pytest.mark.parametrize("analysed", [False, True])
def test_the_order_of_the_signs(analysed, home, name):
    home.ingest(CASES / "records/signs.csv", name)
    if analysed:
        home.analyse(name)
    items = home.queue(name, copies=False)["items"]
    assert [each["id"] for each in items[:3]] == ["p2", "p6", "p5"]
    reasons = {each["id"]: each["reasons"] for each in items}
    assert reasons["p2"].startswith("of 3 who replied, 3 dispute it") and "1 dispute it" in reasons["p5"]
    assert not any("dispute" in reasons[id] or "question" in reasons[id] for id in ("p1", "p3", "p4"))
    assert home.post("p2", name)["reasons"][0]["ids"] == ["p2a", "p2b", "p2c"]


def test_peoples_changes_outlast_later_runs_and_new_posts_join(storm, load, home, name):
    shark, bridge, cake = storm
    home.rename_claim(shark, "Motorway shark", name)
    home.merge_claims(bridge, cake, name)
    apart = home.split_claim(shark, ["s3"], name)["claim"]["id"]
    home.set_side(bridge, ["b2"], name, denies=True)
    before = rows(home, MEMBERS, d=name)
    load(LATER + "b3,,mo,2024-05-01T09:40:00Z,Traffic chaos as the harbour bridge is closed,0\n")
    assert home.claims(name)["total"] == 3
    assert set(before) < set(rows(home, MEMBERS, d=name)) and ("b2", "DENIES", bridge) in before
    found = claim_of(home, name)
    assert [found[id] for id in ("s3", "k1", "b3")] == [apart, bridge, bridge] and found["s5"] in (shark, apart)
    assert home.claim(cake)["claim"]["id"] == bridge and home.claim(shark)["claim"]["name"] == "Motorway shark"
    assert [each["id"] for each in home.claims(name, text="PRIZE lemon")["claims"]] == [bridge]
    for change, message in (
        (lambda: home.split_claim(apart, ["s1"], name), "has no post 's1'"),
        (lambda: home.merge_claims(bridge, cake, name), "Name another"),
        (lambda: home.claim("claim-0", name), "has no claim"),
    ):
        with pytest.raises(InputError, match=message):
            change()


def test_an_edited_post_is_placed_anew(storm, load, home, name):
    load("id,text,edited_at\ns3,My grandmother's lemon cake won first prize,2024-05-02T10:00:00Z\n")
    assert home.analyse(name)["analysed"]["claims"] == 1 and claim_of(home, name)["s3"] == storm[2]


def test_a_claims_label_reaches_those_who_assert_it_and_yields_to_their_own(storm, load, home, name):
    shark, bridge, _ = storm
    home.label("s2", "true", name, by="bob")
    cli_json(home, "label", shark, "false", "-d", name, "--by", "ann")
    reached = {"s1": ("false", "claim"), "s2": ("true", "person"), "s3": ("false", "claim")}
    assert labels(home, name) == reached and not home.labels(name)["disputed"].any()
    assert home.post("s1", name)["labels"][0]["claim"] == shark and home.claim(shark)["claim"]["label"] == "false"
    load(LATER)
    load("id,label\ns3,true\n", format="labels")
    home.analyse(name)
    home.undo("s2", name, by="bob")
    assert labels(home, name) == dict.fromkeys(("s1", "s2", "s5"), ("false", "claim")) | {"s3": ("true", "file")}
    home.split_claim(shark, ["s5"], name)
    assert "s5" not in labels(home, name)
    home.label(bridge, "true", name)
    with pytest.raises(InputError, match="labels differ"):
        home.merge_claims(shark, bridge, name)
    with pytest.raises(InputError, match=f"that of {shark}"):
        home.undo("s1", name, by="ann")
    home.undo(shark, name, by="ann")
    assert set(labels(home, name)) == {"s3", "b1", "b2"}
    home.merge_claims(shark, bridge, name)
    assert labels(home, name)["s1"] == ("true", "claim")


def test_a_claims_label_stays_the_claims_when_its_export_is_imported(storm, load, home, name, tmp_path):
    home.label("s2", "true", name, by="bob")
    home.label(storm[0], "false", name, by="ann")
    load("id,label\ns3,true\n", format="labels")
    before = labels(home, name)
    home.export(name, path := tmp_path / "labels.csv", what="labels")
    assert home.import_labels(path, name)["labelled"] == 0 and labels(home, name) == before
    home.undo(storm[0], name, by="ann")
    assert home.import_labels(path, name)["labelled"] == 0 and set(labels(home, name)) == {"s2", "s3"}
    load(STORM, dataset=(copy := f"{name} copy"))
    home.import_labels(path, copy)
    assert labels(home, copy) == before | {"s1": ("false", "file")}


def test_a_corrected_stance_counts_at_once_and_lasts(storm, load, home, name):
    def denials():
        stored = "MATCH (:Post {dataset: $d, id: 'b1'})-[f:FOUND]->(:AnalysisRun) RETURN f.reasons"
        assert rows(home, stored, d=name) == [(home.post("b1", name)["post"]["reasons"],)]
        return home.claim(storm[1])["claim"]["denials"]

    cli_json(home, "set-stance", "r5", "deny", "-d", name)
    assert denials() == 1
    load(f"{HEADER}r6,b1,mo,2024-05-01T09:06:00Z,I will take the ferry then,0\n")
    home.analyse(name)
    assert denials() == 1
    home.set_stance("r5", None, name)
    assert denials() == 0
    with pytest.raises(InputError, match="support, deny, query, comment"):
        home.set_stance("r5", "angry", name)


def test_erasure_leaves_no_word_of_a_post_in_its_claim(storm, home, name):
    shark, _, cake = storm
    home.rename_claim(cake, "Lemon", name)
    home.label(cake, "true", name, note="lemon")
    home.forget(name, user="gus")
    home.forget(name, post=home.claim(shark)["claim"]["post"])
    assert "lemon" not in json.dumps(rows(home, "MATCH (n {dataset: $d}) RETURN properties(n)", d=name)).lower()
    assert [each["posts"] for each in home.claims(name)["claims"]] == [3, 2]


def test_a_starter_scores_as_any_model_and_yields_to_ones_own(load, home, name, tmp_path):
    load(threads(60).write_csv(), target="rumour")
    home.analyse(name)
    assert home.queue(name)["order"] == "priority" and home.queue(name, order="uncertainty")["items"]
    for starter, column in (("starter-rumour", "p_rumour"), ("starter-false", "p_false")):
        assert home.score(starter, name, output=tmp_path / "scores.csv")["in_use"]
        assert pl.read_csv(tmp_path / "scores.csv")[column].is_between(0, 1).sum() == 60
    assert home.explain("starter-false", "post-001", name)["evidence"]
    home.train("comments", name, name, method="tfidf", evaluate=False)
    assert home.score(name, name)["in_use"]
    assert "breaking story" in cli(home, "models", "starter-rumour").stdout
    for change in (
        lambda: home.models("starter-false", delete=True),
        lambda: home.retrain("starter-rumour", name),
        lambda: home.train("comments", name, "starter-false"),
    ):
        with pytest.raises(InputError, match="comes with Fauxward"):
            change()


def test_a_job_rescores_the_posts_whose_neighbours_changed(demo, load, name, tmp_path):
    load(threads(80).write_csv())
    demo.score("demo-ensemble", name)
    load("id,parent_id,text\n" + "".join(f"new{n},post-001,This is fake and photoshopped {n}\n" for n in range(9)))
    assert 1 < demo.score("demo-ensemble", name, changed=True, output=tmp_path / "job.csv")["scored"] <= 20
    demo.cache.clear(name)
    demo.score("demo-ensemble", name, output=tmp_path / "all.csv")
    job, whole = (pl.read_csv(tmp_path / file).sort("id")["concern"] for file in ("job.csv", "all.csv"))
    assert (job - whole).abs().max() < 2e-4


def test_a_claim_alerts_once_when_it_grows_and_once_when_it_is_disputed(storm, load, home, name):
    def run():
        assert home.jobs_run(name)["status"] == "ok"
        path = home.path / f"{name}.jsonl"
        return (
            [(each["claim"], each["kind"]) for each in map(json.loads, path.read_text().splitlines())]
            if path.exists()
            else []
        )

    steps = (
        f'{{step = "analyse"}}, {{step = "alert", file = "{name}.jsonl"}}, {{step = "brief", output = "{name}.html"}}'
    )
    declare(home, name, steps)
    assert run() == []
    load(LATER + "s6,,mo,2024-05-01T13:10:00Z,A shark on the flooded motorway,0\n")
    assert run() == run() == [(storm[0], "claim_growing")]
    load(f"{HEADER}r7,s5,nat,2024-05-01T13:20:00Z,This is a hoax,0\n")
    assert run() == [(storm[0], "claim_growing"), (storm[0], "claim_disputed")]
    home.merge_claims(storm[1], storm[0], name)
    assert len(run()) == 2


def test_the_brief_quotes_decides_and_names_nobody(storm, home, name, tmp_path):
    home.label(storm[0], "false", name, note="An old picture, says @ann", by="editor")
    home.rename_claim(storm[0], "<script>Shark</script>", name)
    assert cli_json(home, "brief", "-d", name, "-o", tmp_path / "brief.html")["pseudonymised"]
    page = (tmp_path / "brief.html").read_text(encoding="utf-8")
    for words in ("7 posts by 7 accounts", "the shadows are all wrong", "An old picture", "<polyline", "Chance is 50%"):
        assert words in page
    assert "<script" not in page and "@ann" not in page and "from ann" not in page and "ida" not in page
    home.brief(name, tmp_path / "brief.html", real_names=True)
    assert "from ann" in (tmp_path / "brief.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match=r"must end in \.html"):
        home.brief(name, tmp_path / "brief.pdf")


@pytest.mark.parametrize(
    "table",
    [
        "source,target\na,b\n",
        "id,text\np,Only one\n",
        "id,parent_id,text\nc,gone,Is this true?\n",
        "id,text\np,\nq,🙂\nr,@ann\n",
    ],
)
def test_data_with_little_to_analyse_gives_a_brief_all_the_same(table, load, home, name, tmp_path):
    load(table)
    assert home.analyse(name)["found"] and home.brief(name, tmp_path / "brief.html")["rows"] == ("Only" in table)


def test_reasons_that_rest_on_the_claim_quote_its_denials(storm, home, name):
    reasons = {each["kind"]: each for each in home.post("s3", name)["reasons"]}
    assert reasons["claim_disputes"]["ids"] == ["s4", "r2"] and reasons["claim_posts"]["ids"] == [storm[0]]
    assert reasons["claim_disputes"]["quotes"][1]["text"] == "This is fake, the shadows are all wrong"
    assert all(each["ids"] for each in reasons.values())
    assert "the shadows are all wrong" in cli(home, "post", "s3", "-d", name).stdout


def test_a_claims_label_is_shown_whichever_target_it_is_of(storm, home, name, tmp_path):
    for id, label in (("b1", "rumour"), ("b2", "rumour"), ("k1", "non-rumour")):
        home.label(id, label, name, target="rumour")
    home.label(storm[0], "false", name, target="veracity")
    assert (
        home.claim(storm[0])["claim"]["label"] == "false"
        and not home.claim(storm[0], target="rumour")["claim"]["label"]
    )
    home.brief(name, tmp_path / "brief.html")
    assert "Labelled “false” (veracity) by a person." in (tmp_path / "brief.html").read_text(encoding="utf-8")
