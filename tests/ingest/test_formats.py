"""Collectors' exports and research sets."""

import json
import random
import re
from contextlib import suppress

import polars as pl
import pytest
from helpers import SHARED, graph_of, parsed, rows
from hypothesis import given
from hypothesis import strategies as st
from writers import START, WRITERS

from fauxward import InputError

EXPORTS = SHARED.parent / "exports"
texts = st.text("ab é漢😀,;\"'<>&\n=@", max_size=12).map(lambda text: f"x{text}x")
SMALL = [(None, 1, "post"), (0, 2, "reply"), (1, 1, "answer")]


@st.composite
def threads(draw):
    return [
        (draw(st.integers(0, n - 1)) if n else None, draw(st.integers(0, 3)), draw(texts))
        for n in range(draw(st.integers(2, 7)))
    ]


def nodes_of(plan):
    users, posts, comments = (each.rows for each in plan.new)
    found = pl.concat([posts, comments])
    number = {key: int(id[-4:]) - 1000 for key, id in found.select("key", "id").iter_rows()}
    return {
        number[row["key"]]: (
            number.get(row["parent_key"]),
            int(users["id"][row["author_key"]][1:]),
            row["text"],
            row["likes"],
            row["created_at"].timestamp(),
        )
        for row in found.iter_rows(named=True)
    }


@pytest.mark.parametrize("format", WRITERS)
@given(thread=threads())
def test_random_threads_come_back_the_same(format, thread, tmp_path):
    (path := tmp_path / "export").write_text(WRITERS[format](thread), encoding="utf-8")
    sink, _, plan = parsed(path)
    assert sink.formats == {format: 1}
    assert nodes_of(plan) == {n: (*item, n, START + 60 * n) for n, item in enumerate(thread)}


@pytest.mark.parametrize("format", WRITERS)
def test_damaged_files_give_only_our_own_errors(format, tmp_path):
    draw, clean, survived = random.Random(format), WRITERS[format](SMALL), 0
    junk = ['"', ",", "\n", "\0", "null", "[]", "{}", "1e99", "-1", "true", '""', '{"a": [1]}', "9" * 30, "1.5"]
    for _ in range(40):
        if clean[0] in "[{" and draw.random() < 0.7:  # still JSON, in another shape
            keys = [at for at in range(len(clean)) if clean.startswith('": ', at)]
            at = draw.choice(keys)
            text = f'{clean[:at]}": {draw.choice(junk[4:])}, "was{clean[at:]}'
        else:
            at = draw.randrange(len(clean))
            text = clean[:at] + draw.choice(junk) + clean[at + draw.randrange(12) :]
        (path := tmp_path / "export").write_text(text, encoding="utf-8")
        with suppress(InputError):
            survived += parsed(path)[0].read > 0
    assert survived


@pytest.mark.parametrize("format", ["twarc-csv", "4cat"])
def test_a_collectors_table_survives_padding(format, tmp_path):
    (path := tmp_path / "a.csv").write_text(WRITERS[format](SMALL).replace(",", ", "))
    assert nodes_of(parsed(path)[2]) == {n: (*item, n, START + 60 * n) for n, item in enumerate(SMALL)}


def test_private_deleted_and_estimated(load, home, name):
    status = {"account": {"id": "a"}, "content": "<p>x</p>"}
    statuses = [
        status | {"id": "m1"},
        status | {"id": "m2", "visibility": "direct"},
        status | {"id": "m3", "reblog": status | {"id": "m1"}},
    ]
    assert load(json.dumps(statuses), "a.json")["skipped_reasons"] == {"a private status": 1}
    load(WRITERS["pushshift"](SMALL).replace('"92"', '"[deleted]"'), "b.json")
    load(WRITERS["yt-dlp"](SMALL), "c.json")
    assert rows(home, "MATCH (u:User {dataset: $d})-[:SHARED]->(p) RETURN u.id, p.id", d=name) == [("a", "m1")]
    assert rows(home, "MATCH (c:Comment {dataset: $d}) WHERE NOT ()-[:WROTE]->(c) RETURN c.id", d=name) == [
        ("t1_1001",)
    ]
    assert len(home.graphs("comments", name, ids=["1000"], as_of="5d")[0].x) == 1  # estimated times place nothing


def test_jetstream_applies_deletions_in_this_and_later_loads(load, home, name):
    def event(operation, collection, key, **record):
        commit = {"operation": operation, "collection": f"app.bsky.{collection}", "rkey": key, "record": record}
        return json.dumps({"did": "91", "time_us": 2 * 10**15, "kind": "commit", "commit": commit}) + "\n"

    follows = event("create", "graph.follow", "f1", subject="92") + event("create", "graph.follow", "f2", subject="93")
    load(
        WRITERS["jetstream"](SMALL)
        + follows
        + event("delete", "graph.follow", "f2")
        + event("delete", "feed.post", "1002"),
        "a.jsonl",
    )
    assert [home.stats(name)[key] for key in ("posts", "comments", "follows")] == [1, 1, 1]
    load(event("delete", "graph.follow", "f1") + event("delete", "feed.post", "1000"), "b.jsonl")
    assert [home.stats(name)[key] for key in ("posts", "comments", "follows", "orphans")] == [0, 1, 0, 1]


def test_jetstream_counts_likes_of_stored_posts_once(load, home, name):
    def likes(*seconds):
        commit = {"operation": "create", "collection": "app.bsky.feed.like", "record": {"subject": {"uri": reply}}}
        events = ({"time_us": 2 * 10**15 + n * 10**6, "commit": commit | {"rkey": str(n)}} for n in seconds)
        return "".join(json.dumps({"did": "fan", "kind": "commit"} | event) + "\n" for event in events)

    reply, found = "at://92/app.bsky.feed.post/1001", []
    for text in (WRITERS["jetstream"](SMALL), likes(1, 2), likes(1, 2, 3), WRITERS["jetstream"](SMALL)):
        load(text, "a.jsonl")
        found += rows(home, "MATCH (c:Comment {dataset: $d, id: $id})-->(p) RETURN c.likes, c.text", d=name, id=reply)
    assert found == [(count, "reply") for count in (1, 3, 4, 4)]


def test_blueskys_python_client_spells_keys_its_own_way(tmp_path):
    text = re.sub(r'(?<=[a-z])([A-Z])(?=\w*":)', lambda found: f"_{found[1].lower()}", WRITERS["bluesky"](SMALL))
    (path := tmp_path / "a.json").write_text(text.replace('"uri"', '"py_type": "view", "uri"'))
    assert nodes_of(parsed(path)[2]) == {n: (*item, n, START + 60 * n) for n, item in enumerate(SMALL)}


def test_filters_on_a_dump(tmp_path):
    other = WRITERS["pushshift"](SMALL).replace("news", "cats").replace("100", "200")
    (path := tmp_path / "RC").write_text(WRITERS["pushshift"](SMALL) + other)
    for options, ids in [
        ({"community": ["r/Cats"]}, {"t3_2000", "t1_2001", "t1_2002"}),
        ({"thread": ["1000"]}, {"t3_1000", "t1_1001", "t1_1002"}),
        ({"since": str(START + 60), "until": str(START + 120)}, {"t1_1001", "t1_2001"}),
    ]:
        sink, records, _ = parsed(path, **options)
        assert (set(records.items["id"]), sink.read, sink.skipped.total()) == (ids, 6, 6 - len(ids))


def test_edge_lists_and_graph_files(tmp_path):
    graphml = (
        '<graphml><graph edgedefault="directed"><edge source="1" target="2"/><edge '
        'source="2" target="3"/></graph></graphml>'
    )
    for file, text in {
        "snap.txt": "# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "bare.txt": "1 2\n2 3\n3 3\n",
        "gephi.csv": "Source;Target;Type;Weight\n1;2;Directed;0,5\n2;3;Directed;1\n",
        "pairs.csv": "id_1,id_2\n1,2\n2,3\n",
        "a.graphml": graphml,
    }.items():
        (tmp_path / file).write_text(text)
        assert parsed(tmp_path / file)[1].follows.select("source", "target", "mutual").rows() == [
            ("1", "2", False),
            ("2", "3", False),
        ]


def write_tree(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return folder


def test_pheme_layout(tmp_path):
    post, reply = ({"id_str": id, "user": {"id": 7}, "text": "a &amp; b"} for id in "12")
    sink, records, plan = parsed(
        write_tree(
            tmp_path / "set",
            {
                "storm-all-rnr-threads/rumours/1/source-tweets/1.json": post
                | {"entities": {"media": [{"media_url": "http://x/1.jpg"}]}},
                "storm-all-rnr-threads/rumours/1/reactions/1.json": post,
                "storm-all-rnr-threads/rumours/1/reactions/2.json": reply,
                "storm-all-rnr-threads/rumours/1/reactions/._2.json": "junk",
                "storm-all-rnr-threads/rumours/1/annotation.json": {"misinformation": "1", "category": "Shark"},
                "storm/later/3/source-tweet/3.json": post | {"id_str": "3"},
            },
        )
    )
    posts = plan.new[1].rows.select("id", "text", "event", "story", "media").rows()
    assert posts == [("1", "a & b", "storm", "shark", ["http://x/1.jpg"]), ("3", "a & b", None, None, None)]
    assert sorted(records.labels.select("id", "target", "class").rows()) == [
        ("1", "rumour", "rumour"),
        ("1", "veracity", "false"),
    ]
    assert (sink.read, sink.read - records.count(), plan.new[2].rows["thread"].to_list()) == (4, 1, ["1"])


def test_ced_layout(tmp_path):
    replies = [
        {"mid": "b", "parent": "", "uid": 8, "text": "假的", "date": "2013-01-01 08:00:00"},
        {"mid": "c", "parent": "b", "uid": 9, "text": "", "date": "01月01日 18:46"},
        "junk",
    ]
    files = {
        "original-microblog/1_a_7.json": {"text": "x"},
        "rumor-repost/1_a_7.json": replies,
        "rumor-repost/2_d_7.json": [],
    }
    sink, records, _ = parsed(write_tree(tmp_path / "set", files))
    assert records.items.select("id", "parent", "thread", "author", pl.col("created_at").dt.hour()).rows() == [
        ("a", None, None, "7", None),
        ("b", None, "a", "8", 0),
        ("c", "b", "a", "9", None),
    ]
    assert sink.rejects.first.endswith("1_a_7.json, line 3: the id is missing")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", "\t"),
        lambda text: f"Exported in 2022\n\n{text},,,\n",
        lambda text: text.replace(",", ";").replace("\n", "\r\n") + ";;;\r\n",
    ],
)
def test_research_tables_survive_a_spreadsheet(resave, tmp_path):
    files = {
        "Other_Graphs/1/nodes.csv": "id,time,friends,followers\n11,0,5,6\n12,30,7,8\n",
        "task_2_dev.csv": "a,b\n101,1\n102,2\n",
        "task_3_test.csv": 'a,b,c\n5001,101,"they ""know"""\n5002,102,nice day\n',
    }
    (_, clean, _), (sink, saved, _) = (
        parsed(write_tree(tmp_path / name, {path: change(text) for path, text in files.items()}))
        for name, change in (("clean", str), ("saved", resave))
    )
    assert clean.items["text"].to_list() == [None, 'they "know"', "nice day"] and not sink.rejects.reasons
    assert saved.items.drop("line").equals(clean.items.drop("line"))
    assert saved.users.equals(clean.users) and saved.shares.equals(clean.shares)
    assert saved.labels.drop("line").equals(clean.labels.drop("line"))


def test_ones_own_user_info_is_read_by_its_header(tmp_path):
    (path := tmp_path / "user_info.csv").write_text("id,label,followers\n1,bot,30\n")
    assert parsed(path)[1].users.select("id", "followers").rows() == [("1", 30)]


def test_mediaeval_from_files_to_run_files(home, name, tmp_path):
    draw = random.Random(0)

    def tweet(n, *more):
        return f"{5000 + n},{','.join([*more, ''])}{('nice day, friends', 'they poison us, wake up')[n % 2]} {n}\n"

    def labels(n):
        return ",".join("13"[n % 2] * 9)

    folder = write_tree(
        tmp_path / "2022",
        {
            "user_graph.csv": "a,b,w\n"
            + "".join(f"{u},{2 * draw.randrange(40) + u % 2},2\n" for u in range(80) for _ in range(6)),
            "user_info.csv": "h\n"
            + "".join((f"{u},2012-01-01 10:00:00,False,10,1,2,3,4{',US' * (u % 3 == 0)}\n") for u in range(80)),
            "task_2_dev.csv": "user,label\n" + "".join(f"{u},{1 + u % 2}\n" for u in range(60)),
            "task_2_test.csv": "user\n70\n71\n999\n",
            "task_1_test.csv": 'tweet,text\n7000,"they poison us,\nwake ""up"""\n',
            "task_3_dev.csv": "header\n" + "".join(tweet(n, labels(n), str(n), str(1 + n % 2)) for n in range(60)),
            "task_3_test.csv": "header\n" + tweet(70, "70") + tweet(71, "71"),
        },
    )
    assert home.ingest(folder, name)["rejected"] == 0
    assert home.post("7000", name)["post"]["text"] == 'they poison us,\nwake "up"'
    home.train("users", name, name, target="spreader", evaluate=False)
    home.train("users", name, f"{name}-user", target="antivax", method="label-propagation", evaluate=False)
    home.train("posts", name, f"{name}-nine", target="categories", encoder="lsa", evaluate=False)
    for model in (name, f"{name}-user", f"{name}-nine"):
        home.score(model, name)
    none, all = ",1" * 9, ",3" * 9
    for run, lines in {"101": "70,1\n71,2\n999,0\n", "001": f"7000{all}\n", "201": f"5070{none}\n5071{all}\n"}.items():
        home.export(name, path := tmp_path / f"ME22FND_team_{run}.txt")
        assert path.read_text() == lines


def test_mediaeval_2020_from_folders_to_a_run_file(home, name, tmp_path):
    files = {}
    for group, first in (("5g_corona_conspiracy", 100), ("non_conspiracy", 200), ("test_graphs", 100)):
        for n in range(1 if group == "test_graphs" else 15):
            users = [first + (n + k) % 10 for k in range(4)]
            files[f"{group}/{n}/nodes.csv"] = "id,time,friends,followers\n" + "".join(
                f"{u},{k},3,4\n" for k, u in enumerate(users)
            )
            files[f"{group}/{n}/edges.txt"] = f"{users[1]} {users[0]}\n"
    receipt = home.ingest(write_tree(tmp_path / "2020", files), name)
    assert (home.stats(name)["posts"], home.stats(name)["shares"]) == (31, 93)
    assert "20 of the posts' 20 authors are in the follower graph." in receipt["notes"]
    home.train("sharers", name, name, evaluate=False)
    home.score(name, name)
    home.export(name, path := tmp_path / "ME20FND_team_001.txt")
    assert path.read_text() == "0,1\n"


REAL = {
    "exports/reddit_api/thread_3hahrw.json": (1, 476, 0),
    "exports/reddit_api/permalink_context_6otocc.json": (1, 9, 1),
    "exports/praw_csv": (0, 476, 137),
    "exports/pushshift/test_submissions.json": (31, 0, 0),
    "exports/pushshift/test_comments.json": (0, 27, 27),
    "exports/pushshift/DERIVED_comments_long31.zst": (0, 27, 27),
    "exports/twitter_v1/tweets.jsonl": (8, 1, 1, 2),
    "exports/twitter_v1/stream_payload.json": (2, 0, 0),
    "exports/twarc2_pages/noflat.jsonl": (67, 50, 17, 47),
    "exports/twarc_csv/DERIVED_noflat.csv": (22, 31, 30, 47),
    "exports/twarc2_pages/streaming_output_with_error.jsonl": (8, 3, 0),
    "exports/bluesky_jetstream": (9, 8, 6, 15, 6),
    "exports/bluesky_thread": (2, 0, 0, 0, 6),
    "exports/mastodon": (1, 2, 1),
    "exports/graphml_gexf/Les_Miserables.gexf": (0, 0, 0, 0, 2 * 254, 77),
    "exports/graphml_gexf/airlines.graphml": (0, 0, 0, 0, 2 * 1297, 235),
    "data/rumoureval2019.tar.xz": (383, 7156),
    "data/all-rnr-annotated-threads.tar.xz": (1932, 24557),
}
real = pytest.mark.skipif(not EXPORTS.exists(), reason="the real files are not at hand")


@real
@pytest.mark.parametrize("file", REAL)
def test_real_files_give_their_known_counts(file, home, name):
    home.ingest(SHARED.parent / file, name)
    stats = home.stats(name)
    assert (
        tuple(stats[key] for key in ("posts", "comments", "orphans", "shares", "follows", "users"))[: len(REAL[file])]
        == REAL[file]
    )


@real
def test_one_capture_in_two_forms_and_a_damaged_one(home, name):
    home.ingest(EXPORTS / "twarc2_pages/noflat.jsonl", name)
    home.ingest(EXPORTS / "twarc2_flat/flat.jsonl", f"{name} flat")
    assert graph_of(home, name) == graph_of(home, f"{name} flat")
    with pytest.raises(InputError, match=r"78 of 100 .* rounded"):
        home.ingest(EXPORTS / "twarc_csv/DERIVED_noflat_pandas_damaged.csv", f"{name} damaged")
