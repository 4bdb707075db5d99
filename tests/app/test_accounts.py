"""Coordinated groups, clusters and spreaders. All data is invented or generated."""

import json
import random
from datetime import UTC, datetime, timedelta

import networkx
import polars as pl
from helpers import CASES, cli, cli_json, declare, network_tables, rows

c = pl.col
START = datetime(2024, 5, 1, tzinfo=UTC)
MEMBERS = "MATCH (u:User {dataset: $d})-[:MEMBER_OF]->(g:CoordinatedGroup) RETURN g.id, u.id ORDER BY g.id, u.id"
SOCKS = [f"sock{number}" for number in range(8)]


def shares(bots, posts, when=lambda time: time.isoformat()):
    """A table of only user, post and created_at: the bots share each of the posts within seconds, among a crowd."""
    draw, lines = random.Random(0), []
    for _ in range(1500):
        lines.append((f"person{draw.randrange(400)}", f"p{draw.randrange(150)}", draw.uniform(0, 30 * 86_400)))
    for number in posts:
        lines += [(bot, f"p{number}", 86_400 * number + 30_000 + draw.uniform(0, 20)) for bot in bots]
    return "user,post,created_at\n" + "".join(
        f"{user},{post},{when(START + timedelta(seconds=round(at)))}\n" for user, post, at in lines
    )


def test_accounts_that_post_in_step_reach_the_priority_the_alerts_the_brief_and_the_exports(home, name, tmp_path):
    home.ingest(CASES / "analysis/same-link.csv", name)
    (group,) = cli_json(home, "coordination", "-d", name)["groups"]
    assert len(group["users"]) > 4 and all(user.startswith("sock") for user in group["users"])
    assert rows(home, MEMBERS, d=name) == [(group["id"], user) for user in group["users"]]
    shown = cli(home, "group", group["id"]).stdout
    assert "posted the same link" in shown and "not proof of bad intent" in shown and "bad.example/story" in shown

    declare(home, name, f"{{step = 'alert', file = '{tmp_path / 'alerts'}'}}")
    assert [home.jobs_run(name)["status"] for _ in range(2)] == ["ok", "ok"]
    alerts = [json.loads(line) for line in (tmp_path / "alerts").read_text(encoding="utf-8").splitlines()]
    assert [each["id"] for each in alerts if each["kind"] == "group"] == [group["id"]]
    post = home.post("c0", name)
    assert {each["kind"]: each["ids"] for each in post["reasons"]}["coordinated"] == [group["id"]]
    assert home.claim(post["post"]["claim"])["groups"][0]["id"] == home.user("sock0", name)["group"]["id"]
    home.brief(name, tmp_path / "brief.html")
    brief = (tmp_path / "brief.html").read_text(encoding="utf-8")
    assert group["evidence"] in brief and "sock0" not in brief

    for file in ("acts.csv", "acts.gexf"):
        home.export(name, tmp_path / file, what="acts")
        assert "sock" not in (tmp_path / file).read_text(encoding="utf-8")
    acts, graph = pl.read_csv(tmp_path / "acts.csv"), networkx.read_gexf(tmp_path / "acts.gexf")
    assert {user for user, about in graph.nodes(data=True) if about.get("group")} == set(acts["user"])
    assert acts["occasion"].n_unique() == group["occasions"]

    home.mark_group(group["id"], note="A newsroom")
    assert "coordinated" not in home.post("c0", name)["post"]["reasons"]
    assert home.post("c0", name)["post"]["priority"] < post["post"]["priority"]


def test_a_group_keeps_its_id_and_its_mark_and_loses_who_is_erased(load, home, name):
    load(shares(SOCKS, range(6)))
    (group,) = home.coordination(name)["groups"]
    assert (group["users"], group["occasions"]) == (SOCKS, 6) and group["usual_seconds"] <= 20
    assert cli_json(home, "mark-group", group["id"], "--note", "Fans", "--by", "ann")["group"]["known"]
    assert not home.analyse(name)["analysed"]["coordination"]

    others = [f"troll{number}" for number in range(5)]
    load(shares([*SOCKS, "sock8"], range(6, 12)) + shares(others, range(14, 20)).partition("\n")[2], "later.csv")
    new, grown = home.coordination(name)["groups"]
    assert (grown["id"], grown["accounts"], grown["note"], grown["by"]) == (group["id"], 9, "Fans", "ann")
    assert (new["users"], new["known"]) == (others, False)
    home.forget(name, user="sock3")
    assert "sock3" not in home.group(group["id"])["acts"]["user"] and home.coordination(name)["groups"][1]["known"]


def test_bare_dates_never_count(load, home, name):
    load(shares(SOCKS, range(8), lambda time: time.date().isoformat()), timezone="Asia/Kolkata")
    assert home.coordination(name)["groups"] == []


def test_clusters_follow_the_camps_and_never_overwrite_an_attribute(load, home, name, tmp_path):
    camps = [[f"{camp}{number}" for number in range(12)] for camp in "ab"]
    load("source,target\na0,b0\n" + "".join(f"{a},{b}\n" for camp in camps for a in camp for b in camp[:6] if a != b))
    found = cli_json(home, "clusters", "-d", name)
    assert found["edges"] == "follows" and [each["accounts"] for each in found["clusters"]] == [12, 12]
    stored = "MATCH (u:User {dataset: $d}) WHERE u.id IN ['a1', 'a7', 'b1'] RETURN u[$key] ORDER BY u.id"
    (first,), (same,), (other,) = rows(home, stored, d=name, key="cluster")
    assert first == same != other

    posts = "id,parent_id,author,created_at,text\np1,,a1,2024-05-01T10:00:00Z,Vaccines contain tracking chips\n"
    load(
        posts + "".join(f"q{user},,{user},2024-05-01T08:00:00Z,Football tonight at the stadium\n" for user in camps[1])
    )
    load("user,post,created_at\na2,p1,2024-05-01T10:30:00Z\na3,p1,2024-05-01T10:40:00Z\nb4,p1,2024-05-01T11:00:00Z\n")
    home.analyse(name)
    start, reached = home.claim(home.post("p1", name)["post"]["claim"])["clusters"]
    assert (start["cluster"], start["accounts"], reached["cluster"]) == (first, 3, other)
    assert [(each["user"], each["from_cluster"]) for each in reached["carriers"]] == [("b4", first)]
    described = {each["cluster"]: each for each in home.clusters(name)["clusters"]}
    assert "vaccines" in described[first]["words"] and "football" not in described[first]["words"]
    assert described[other]["leading"][0]["id"] == "b0" and described[other]["claims"][0]["accounts"] == 12
    home.export(name, tmp_path / "users.gexf", what="users", real_names=True)
    graph = networkx.read_gexf(tmp_path / "users.gexf")
    assert graph.nodes["b1"]["cluster"] == other and graph.edges["a0", "b0"]["kind"] == "follows"

    load("id,name,cluster\na1,Ann,77\n", "users.csv", format="users")
    home.clusters(name)
    assert rows(home, stored, d=name, key="cluster") == [(77,), (None,), (None,)]
    assert rows(home, stored, d=name, key="found_cluster") == [(first,), (first,), (other,)]


def test_a_cluster_that_was_set_through_cypher_stays(load, home, name):
    load("source,target\na,b\nb,a\n")
    home.query("MATCH (u:User {dataset: $d, id: 'a'}) SET u.cluster = 'mine'", {"d": name}, write=True)
    assert home.user("a", name)["cluster"] is None and home.clusters(name)["total"] == 1
    assert home.user("a", name)["properties"].items() >= {"cluster": "mine", "found_cluster": 1}.items()


def test_a_record_counts_claims_and_neither_denials_nor_replies(load, home, name):
    texts = "A shark swims on the motorway|The mayor has fled to Brazil|Tap water is poisoned with lead".split("|")
    lines = [f"h{number},,habit,2024-05-0{number + 1}T10:00:00Z,{text},3,false" for number, text in enumerate(texts)]
    lines += [
        f"h9,,habit,2024-05-01T10:30:00Z,{texts[0]}!,1,false",
        "t1,,habit,2024-05-06T10:00:00Z,My lemon cake won a prize,1,true",
        f"v1,,viral,2024-05-01T11:00:00Z,{texts[0]},900000,false",
        f"s1,,sorry,2024-05-01T11:10:00Z,{texts[0]},0,false",
        "s2,,sorry,2024-05-01T13:00:00Z,FALSE: the photo of a shark on the motorway is fake,0,",
        "d1,,debunker,2024-05-01T12:00:00Z,FALSE: the shark on the motorway is a hoax,0,false",
        "r1,h0,replier,2024-05-01T10:05:00Z,So true,0,",
    ]
    load("id,parent_id,author,created_at,text,likes,label\n" + "\n".join(lines))
    load(
        "user,post,created_at\nfan,h1,2024-05-02T10:10:00Z\nfan,h2,2024-05-03T10:30:00Z\nhelper,d1,2024-05-01T12:30:00Z\n"
    )
    found = cli_json(home, "spreaders", "-d", name)["spreaders"]
    assert [each["id"] for each in found] == ["habit", "fan", "viral", "sorry"]
    counts = "claims", "of_concern", "asserted", "first", "median_delay", "taken_back"
    assert [[each[count] for count in counts] for each in found] == [
        [4, 3, 3, 3, 0, 0],
        [2, 2, 0, 0, 1200, 0],
        [1, 1, 1, 0, 3600, 0],
        [1, 1, 1, 0, 4200, 1],
    ]
    assert home.user("habit", name)["record"]["text"].startswith(
        "of the 4 claims that it asserted or shared, 4 reviewed and 3 of concern; 3 of those first"
    )
    assert home.user("replier", name)["record"] is None and "habit" in cli(home, "spreaders", "-d", name).stdout


def test_a_score_that_rests_on_neighbours_alone_says_so_and_raises_no_alert(load, home, name, tmp_path):
    tables = network_tables()
    load(tables["users"].select("id", "label").write_csv(), "users.csv", format="users", target="spreader")
    load(tables["edges"].write_csv(), "edges.csv")
    load("id,parent_id,author,text,label\np1,,u201,The mayor has fled,false\nr1,p1,u203,Really,\n", "posts.csv")
    home.train("users", name, name, method="label-propagation", target="spreader")
    home.score(name, name)
    assert [home.user(id, name)["rests_on_neighbours"] for id in ("u201", "u203")] == [False, True]
    assert home.queue(name, users=True, text="u203", state="all")["items"][0]["rests_on"] == "its neighbours alone"
    declare(home, name, f"{{step = 'alert', model = '{name}', threshold = 0, file = '{tmp_path / 'alerts'}'}}")
    assert home.jobs_run(name)["steps"][0]["alerts"] == 1
    alert = json.loads((tmp_path / "alerts").read_text(encoding="utf-8"))
    assert alert["id"] == "u201" and "1 reviewed and 1 of concern" in alert["text"]
    home.forget(name, user="u201")
    assert not (tmp_path / "alerts").read_text(encoding="utf-8")
    home.models(name, delete=True)
