"""Fact-checks, their matches, and what people decide of those. All are invented."""

import json

import polars as pl
import pytest
from helpers import cli, cli_json, declare, rows

from fauxward import InputError, Workspace

HEADER = "id,parent_id,author,created_at,text\n"
POSTS = f"""{HEADER}\
s1,,ann,2024-05-01T10:00:00Z,A shark is swimming on the flooded motorway in Ashby after the storm
s2,,bob,2024-05-01T10:20:00Z,Shark spotted swimming on the flooded Ashby motorway after the storm!
b1,,eve,2024-05-01T09:00:00Z,The Kelmouth harbour bridge has collapsed into the sea
k1,,gus,2024-05-01T08:00:00Z,My grandmother's lemon cake won a prize at the village fair
"""
CHECKS = """id,claim,verdict,url,date
shark,A photograph shows a shark swimming on a flooded motorway in Ashby after a storm.,Pants on Fire,https://checks.example/shark,2024-05-02
moon,The moon will turn green next Tuesday.,False,https://checks.example/moon,2020-01-01
tax,The government plans a tax on bicycles.,False,https://checks.example/tax,2021-01-01
bees,Phone masts kill bees.,False,https://checks.example/bees,2021-01-01
vote,Dead people voted in the election.,False,https://checks.example/vote,2021-01-01
salt,Salt water cures influenza.,False,https://checks.example/salt,2021-01-01
"""
BRIDGE = "id,claim,verdict\nbridge,The harbour bridge in Kelmouth collapsed into the sea.,True\n"
LIKELY = "MATCH (p:Post {dataset: $d})-[:MATCHES {likely: true}]->(f:FactCheck) RETURN p.id, f.id ORDER BY p.id"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One of its own, since a fact-check is matched against every dataset."""
    with Workspace(tmp_path_factory.mktemp("checked")) as workspace:
        yield workspace
        workspace.db_stop()


@pytest.fixture
def add(home, tmp_path):
    def import_text(text):
        (path := tmp_path / "checks.csv").write_text(text, encoding="utf-8")
        return home.import_fact_checks(path)

    yield import_text
    for dataset in home.datasets():
        home.forget(dataset, all=True)
    home.drop_fact_checks(all=True)


@pytest.fixture
def shark(add, load, home, name):
    """The id of its claim."""
    load(POSTS)
    assert add(CHECKS)["likely"] == {name: 2}
    home.analyse(name)
    return home.post("s1", name)["post"]["claim"]


def likely(home, name):
    """As Python sees them, which must be as Cypher does."""
    found = [
        (id, each["fact_check"])
        for id in home.overview(name)["id"]
        for each in home.post(id, name)["fact_checks"]
        if each["likely"]
    ]
    assert found == rows(home, LIKELY, d=name)
    return found


def test_posts_and_claims_get_their_nearest_and_a_match_is_no_label(shark, add, home, name, tmp_path):
    assert likely(home, name) == [("s1", "shark"), ("s2", "shark")] and home.labels(name).is_empty()
    home.export(name, tmp_path / "matches.csv", what="fact-checks")
    table = pl.read_csv(tmp_path / "matches.csv")
    assert table.columns[:4] == ["post", "fact_check", "rank", "likely"] and table["likely"].sum() == 2
    assert table["rank"].to_list() == [1, 2, 3, 4, 5] * 4 and "https://checks.example/shark" in table["url"]
    nearest = cli_json(home, "claim", shark)["fact_checks"]
    assert [each["likely"] for each in nearest] == [True] + [False] * 4 and nearest[0]["verdict"] == "Pants on Fire"
    assert "may have been checked: “A photograph shows" in cli(home, "post", "s1", "-d", name).stdout
    assert {each["kind"]: each["ids"] for each in home.post("s1", name)["reasons"]}["checked"] == ["shark"]
    assert home.queue(name)["items"][0]["claim"] == shark
    assert [(each["id"], each["claims"]) for each in home.fact_checks(name)["fact_checks"]] == [("shark", [shark])]
    for write in (home.brief, home.export):
        write(name, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert all(
            words in page for words in ("May have been checked", "“Pants on Fire” on 2 May 2024", "example/shark")
        )

    writes = home.db.writes()
    assert add(CHECKS).items() >= {"added": 0, "updated": 0, "unchanged": 6}.items() and home.db.writes() == writes
    assert not any(home.analyse(name)["analysed"].values())


def test_a_new_fact_check_meets_the_stored_posts_and_alerts_once(shark, load, home, name, tmp_path):
    (tmp_path / "inbox").mkdir()
    inbox = f"step = 'import-fact-checks', folder = '{tmp_path / 'inbox'}', settle_seconds = 0"
    declare(home, name, f"{{{inbox}}}, {{step = 'alert', file = '{tmp_path / 'alerts'}'}}")
    assert home.jobs_run(name)["steps"][1]["alerts"] == 1
    before = home.post("b1", name)["post"]["priority"]
    (tmp_path / "inbox/new.csv").write_text(BRIDGE)
    assert [home.jobs_run(name)["steps"][1]["alerts"] for _ in range(2)] == [1, 0]
    alert = json.loads((tmp_path / "alerts").read_text(encoding="utf-8").splitlines()[1])
    assert (alert["id"], alert["kind"]) == ("b1", "claim_checked") and "rated “True”" in alert["text"]
    assert home.post("b1", name)["post"]["priority"] == before  # what was found true is no more urgent
    load(f"{HEADER}b1,,eve,2024-05-01T09:00:00Z,Lovely weather for a picnic in the park\n", "edited.csv")
    assert home.analyse(name)["analysed"]["fact-checks"] == 1 and ("b1", "bridge") not in likely(home, name)


def test_a_fact_check_that_a_reply_links_to_is_likely_however_the_post_is_worded(shark, load, home, name):
    load(
        "id,parent_id,text,links\nr1,k1,Read this https://t.co/abc,http://www.checks.example/bees/?utm_source=x\n",
        "r.csv",
    )
    assert home.analyse(name)["analysed"]["fact-checks"] == 1 and ("k1", "bees") in likely(home, name)


def test_accepting_is_one_step_and_rejecting_is_for_good(shark, add, load, home, name):
    done = cli_json(home, "accept-match", shark, "shark", "-d", name, "--label", "false", "--by", "ann")
    assert done["label"]["labelled"] == 1 and home.labels(name)["id"].to_list() == ["s1", "s2"]
    assert home.claim(shark)["labels"][0]["evidence"] == "https://checks.example/shark"
    assert home.post("s2", name)["fact_checks"][0]["accepted_by"] == "ann"

    home.reject_match("s1", "shark", name, by="bob")
    assert likely(home, name) == [("s2", "shark")] and home.post("s1", name)["fact_checks"][-1]["rejected_by"] == "bob"
    home.reject_match(shark, "shark", name)
    load(
        f"{HEADER}s3,,cy,2024-05-01T11:00:00Z,A shark swimming on the flooded Ashby motorway after that storm\n",
        "more.csv",
    )
    home.analyse(name)
    add(BRIDGE)
    assert likely(home, name) == [("b1", "bridge")]
    home.undo_match(shark, "shark", name)
    assert likely(home, name) == [("b1", "bridge"), ("s2", "shark"), ("s3", "shark")]
    with pytest.raises(InputError, match="no fact-check 'whale'"):
        home.accept_match("s1", "whale", name, label="false")

    cake = home.post("k1", name)["post"]["claim"]
    home.accept_match(shark, "moon", name)
    assert home.merge_claims(cake, shark, name)["fact_checks"][0]["fact_check"] == "moon"


def test_two_tables_with_the_same_ids_lose_nothing_and_dropping_takes_the_matches(shark, add, home, name):
    other = "id,claim\nshark,Carrots let you see in the dark.\n"
    assert [add(other)["added"] for _ in range(2)] == [1, 0] and likely(home, name) == [
        ("s1", "shark"),
        ("s2", "shark"),
    ]
    assert add(CHECKS.replace("Pants on Fire", "Fake"))["updated"] == 1
    assert home.post("s1", name)["fact_checks"][0]["verdict"] == "Fake"
    assert home.drop_fact_checks("shark") == {"dropped": 1} and not likely(home, name)
    assert "checked" not in home.post("s1", name)["post"]["reasons"] and home.fact_checks()["total"] == 6
