"""Records stay what they were: through second loads, in any order, and from tables that are easy to misread."""

import json
from datetime import UTC, datetime
from itertools import permutations

import polars as pl
import pytest
from helpers import CASES, THREAD, graph_of, parsed, rows
from hypothesis import given
from hypothesis import strategies as st

from fauxward import InputError
from fauxward.core.tables import ITEM, conform
from fauxward.graphdb.write.copies import fold

c = pl.col
RECORDS, EDITS = CASES / "records", CASES / "records/edits"
WORDS = (
    "MATCH (n:Post|Comment {dataset: $d}) WHERE n.placeholder IS NULL "
    "RETURN n.id, n.text, head([(n)<-[:WROTE]-(u) | u.id]), head([(n)-[:REPLIES_TO]->(p) | p.id]) ORDER BY n.id"
)
USERS = "MATCH (u:User {dataset: $d}) RETURN u.id ORDER BY u.id"


def read(case, tmp_path, **options):
    """The sink, the records, and the real posts and comments."""
    (link := tmp_path / (CASES / case).name).unlink(missing_ok=True)
    link.symlink_to(CASES / case)
    sink, records, plan = parsed(link, **options)
    return sink, records, *(nodes.rows.filter(c.placeholder.is_null()) for nodes in plan.new[1:])


@pytest.mark.parametrize("loads", [["posts.csv", "comments.csv"], [""], ["", "comments.csv", "posts.csv"]])
def test_comments_numbered_from_one_overwrite_no_post(loads, home, load, name):
    for file in loads:
        home.ingest(RECORDS / "posts-and-comments" / file, name)
    load("id,post_id,parent_id,user_id,text\n5,2,3,ann,why sad\n6,1,,bob,hm\n")
    assert rows(home, WORDS, d=name) == [
        ("1", "flood", "ann", None),
        ("2", "fire", "bob", None),
        ("comment-1", "fake!", "cy", "1"),
        ("comment-2", "This is a much longer comment", "dan", "2"),
        ("comment-3", "sad", "eve", "2"),
        ("comment-4", "sad too", "eve", "1"),
        ("comment-5", "why sad", "ann", "comment-3"),
        ("comment-6", "hm", "bob", "1"),
    ]


def test_comments_numbered_apart_may_come_first_and_posts_in_their_table_stay_posts(load, home, name):
    load("id,post_id,text\n1,1,a\n2,1,b\n3,2,c\n")
    assert load("id,text\n1,flood\n2,fire\n")["loaded"] == 2
    assert [home.stats(name)[key] for key in ("posts", "comments")] == [2, 3]
    for text in ("first", "edited"):
        load(f"id,post_id,author,text\n1,1,ann,{text}\n2,1,bob,reply\n", dataset=f"{name} mixed")
    assert rows(home, WORDS, d=f"{name} mixed") == [("1", "edited", "ann", None), ("2", "reply", "bob", "1")]


def test_a_filter_tells_a_comments_number_from_a_posts(home, name):
    home.ingest(RECORDS / "posts-and-comments", name, thread="2")
    assert [row[0] for row in rows(home, WORDS, d=name)] == ["2", "comment-2", "comment-3"]


def test_another_record_under_a_used_id_is_rejected_and_sets_no_label(load, home, name):
    load(THREAD)
    other = "id,author,text,label\np2,zed,Another post,fake\np3,zed,x,real\np4,zed,y,real\n"
    for options in ({}, {}, {"timezone": "Asia/Tokyo"}):
        assert load(other, **options)["rejected_reasons"] == {"the id is that of another post or comment": 1}
    assert home.post("p2", name)["post"]["text"] == "Sunrise"
    assert [each["class"] for each in home.post("p2", name)["labels"]] == ["real"]
    receipt = load("id,text\nq1,one\nq1,another\nq1,one\nq2,two\n")
    assert [receipt[key] for key in ("loaded", "duplicates", "rejected")] == [2, 1, 1]


@pytest.mark.parametrize("order", [("day1", "day2"), ("day2", "day1"), ("day1", "day2", "day1")])
def test_the_later_state_wins_in_any_order(order, home, name):
    receipts = [home.ingest(EDITS / f"{day}.csv", name) for day in order]
    assert rows(home, WORDS, d=name) == [
        ("c1", None, None, "p1"),
        ("c2", None, None, "p1"),
        ("c3", "Edit: it is fake", "dan", "p1"),
        ("p1", "Flood photo from today", "ann", None),
    ]
    assert rows(home, USERS, d=name) == [("ann",), ("dan",)]
    assert order[-1] == "day2" or (receipts[-1]["duplicates"], receipts[-1]["skipped"]) == (1, 3)


def test_without_times_the_last_new_file_wins_and_a_deletion_holds(load, home, name):
    first = "id,author,text\np,ann,the long retracted words\nq,bob,gone soon\n"
    for text in (first, "id,author,text\np,ann,short\nq,[deleted],[deleted]\n", first, first + "r,cy,new\n"):
        load(text)
        words = {id: text for id, text, _, _ in rows(home, WORDS, d=name)}
        assert words["q"] is None or text == first
    load("id,author,text\np,ann,shorter\n")
    load(first)
    assert rows(home, WORDS, d=name)[:2] == [("p", "shorter", "ann", None), ("q", None, None, None)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (("records/edits/reddit1.jsonl", "records/edits/reddit2.jsonl"), [None]),
        (("records/jetstream/1-create.jsonl", "records/jetstream/2-delete.jsonl"), ["reply"]),
        (
            ("exports/mastodon_edit/1_before.json", "exports/mastodon_edit/2_after.json"),
            ["I was wrong. It opens Monday."],
        ),
    ],
)
def test_collectors_edits_and_deletions_hold(files, expected, home, name, tmp_path):
    for number, order in enumerate(permutations(files)):
        for file in (*order, files[0]):
            home.ingest(CASES / file, f"{name} {number}")
        assert [row[1] for row in rows(home, WORDS, d=f"{name} {number}")] == expected
    home.export(f"{name} 0", tmp_path / "missing.txt")
    assert "k1" not in (tmp_path / "missing.txt").read_text()


def test_a_deleted_account_takes_its_posts_with_it(load, home, name):
    created, deleted = (CASES / "exports/jetstream_account_deleted.jsonl").read_text().splitlines()
    for dataset, texts in ((name, [created, deleted, created]), (f"{name} at once", [f"{created}\n{deleted}"])):
        for text in texts:
            load(text, "events.jsonl", dataset)
        assert [home.stats(dataset)[key] for key in ("posts", "users")] == [0, 0]


STATES = st.tuples(st.sampled_from(["one two three", "one two…", "other", None]), st.booleans())


@given(st.lists(STATES, min_size=2, max_size=5), st.randoms())
def test_dated_copies_fold_alike_in_any_order(states, random):
    copies = [
        {
            "id": "a",
            "text": None if gone else text,
            "deleted": gone or None,
            "likes_seen_at": datetime(2024, 1, day, tzinfo=UTC),
        }
        for day, (text, gone) in enumerate(states, 1)
    ]
    shuffled = random.sample(copies, len(copies))
    first, second = (fold(conform(pl.DataFrame(each), ITEM)).row(0, named=True) for each in (copies, shuffled))
    assert (first["text"], first["deleted"]) == (second["text"], second["deleted"])
    last = next((each for each in reversed(copies) if each["text"] or each["deleted"]), copies[0])
    assert last["text"] == "one two…" or (first["text"], first["deleted"]) == (last["text"], last["deleted"])


def test_a_second_load_corrects_the_encoding_and_the_mapping(load, home, name):
    home.ingest(EDITS / "utf8.csv", name, encoding="cp1252")
    assert home.ingest(EDITS / "utf8.csv", name)["updated"] == 1
    assert (rows(home, WORDS, d=name), rows(home, USERS, d=name)) == (
        [("p1", "Café inondé à Liège", "zoé", None)],
        [("zoé",)],
    )
    for column, text in (("translation", "Inondation"), ("text", "Flood")):
        home.ingest(EDITS / "two-text-columns.csv", f"{name} text", map={"text": column})
        assert rows(home, WORDS, d=f"{name} text") == [("p1", text, "ann", None)]
    table = "id,to,seen_by,author,text\np,,x,ann,one\nc,p,y,bob,two\nd,c,,cy,three\n"
    load(table, dataset=f"{name} right", map={"parent_id": "to"})
    for column in ("", "seen_by", "to"):
        load(table, dataset=f"{name} mended", map={"parent_id": column})
    assert graph_of(home, f"{name} mended") == graph_of(home, f"{name} right")


def test_only_the_rows_that_are_loaded_set_labels(load, home, name):
    load(THREAD.replace("fake", "").replace("real", ""))
    receipt = load(THREAD.replace("No it is not,0,", "No it is not,0,fake"), thread="p1")
    assert home.labels(name)["id"].to_list() == ["p1"] and "Labels left out: 1." in receipt["notes"][-1]
    assert (receipt["loaded"], receipt["duplicates"], receipt["skipped"]) == (1, 2, 1)
    load(THREAD, until="2021-04-01")
    assert home.labels(name)["id"].to_list() == ["p1"]


def test_a_table_of_ids_and_labels_goes_by_its_ids(load, home, name):
    with pytest.raises(InputError, match="--format labels"):
        home.ingest(CASES / "tables/id-label.csv", name)
    load("id,author,text\np1,u1,a\np2,u2,b\n")
    receipt = home.ingest(CASES / "tables/id-label.csv", name)
    assert (receipt["formats"], receipt["loaded"], home.stats(name)["users"]) == ({"labels": 1}, 2, 2)
    assert load("id,label\nu1,spreader\nu2,regular\n", target="spreader")["formats"] == {"users": 1}
    assert load("post_id,label\np1,real\np2,real\np9,fake\n")["rejected_reasons"] == {"no post has this id": 1}
    assert home.labels(name)["of", "class"].rows() == [("post", "real")] * 2 + [
        ("user", "spreader"),
        ("user", "regular"),
    ]


def test_replies_that_reddit_did_not_give_are_a_known_gap(load, home, name):
    def comment(id):
        return {"kind": "t1", "data": {"id": id, "parent_id": "t3_p", "link_id": "t3_p", "body": id}}

    more = {"kind": "more", "data": {"count": 250, "parent_id": "t3_p", "children": ["b", "c"]}}
    post = {"kind": "t3", "data": {"id": "p", "title": "Flood"}}
    load(
        json.dumps([{"kind": "Listing", "data": {"children": each}} for each in ([post], [comment("a"), more])]),
        "a.json",
    )
    assert home.overview(name)["missing"].to_list() == [250]
    load(json.dumps({"json": {"data": {"things": [comment("b"), comment("c")]}}}), "b.json")
    assert home.post("t3_p", name)["post"]["missing"] == 248


def test_a_shortened_link_to_a_fact_check_counts(home, name):
    home.ingest(CASES / "exports/x_fact_check_link.jsonl", name)
    assert home.overview(name)["reasons"].str.contains("1 point to a fact-check").to_list() == [True, True]


@pytest.mark.parametrize(
    ("case", "follows"),
    [
        ("user-following.csv", ["12", "13", "14"]),
        ("followee-first.csv", ["21", "23", "41"]),
        ("concat-edges.csv", ["12", "23"]),
        ("own-user-graph", ["annbob", "bobcy", "4chan_fanann", "cyann"]),
        ("own-user-graph-reordered", ["12", "23"]),
    ],
)
def test_follows_point_as_their_headers_say(case, follows, tmp_path):
    sink, records, *_ = read(f"tables/{case}", tmp_path)
    assert ["".join(ends) for ends in records.follows["source", "target"].rows()] == follows and sink.read == len(
        follows
    )


@pytest.mark.parametrize(
    ("case", "posts", "comments", "rejected", "more"),
    [
        ("tables/cut-in-a-quote.csv", 1, 1, 1, {}),
        ("tables/unquoted-newline.csv", 1, 2, 1, {}),
        ("tables/tsv-leading-quote.tsv", 1, 4, 0, {"text": ["Big flood", '"Experts say', "fake", 'it is 6"', "ok"]}),
        ("tables/fb.csv", 0, 3, 0, {"thread": ["10_1", "10_1", "10_2"]}),
        ("tables/yt-one-comment-each.csv", 0, 3, 0, {"thread": ["vidA", "vidA", "vidB"]}),
        ("tables/tiktok.csv", 0, 2, 0, {"time": ["10:00", "10:01"]}),
        ("tables/date-time.csv", 1, 1, 0, {"time": ["10:00", "10:20"]}),
        ("tables/relative.csv", 1, 2, 0, {"time": ["00:00", None, "00:00"]}),
        ("tables/zones.csv", 8, 0, 0, {"time": ["08:00", "10:00", None, "17:00", None, None, "00:00", "10:00"]}),
        ("tables/t.xls", 1, 1, 0, {"likes": [3, 1]}),
        ("tables/t.ods", 1, 1, 0, {"likes": [3, 1]}),
        (
            "exports/twint.csv",
            1,
            2,
            0,
            {"thread": [None, "7001", "7001"], "links": [["https://news.example/bridge"], None, None]},
        ),
        ("exports/twint_bst.csv", 1, 1, 0, {"time": ["10:00", "10:05"]}),
        ("exports/lone_carriage_return.csv", 3, 0, 0, {}),
        ("exports/tweet_text_column.csv", 2, 0, 0, {}),
        ("exports/facebook_graph_comments.csv", 0, 2, 0, {"time": ["10:00", "10:01"], "author_key": [0, 1]}),
        ("exports/minet_tweets.csv", 1, 1, 0, {"time": ["10:00", "10:05"]}),
        ("exports/academictwitteR", 1, 1, 0, {}),
        ("exports/bluesky_gallery.json", 3, 0, 0, {"images": [1, None, None]}),
        ("exports/x_v2_long_and_edited.jsonl", 1, 1, 0, {"id": ["7001", "7002"], "length": [47, 62]}),
        (
            "exports/zeeschuimer_x_long.ndjson",
            0,
            1,
            0,
            {"links": [["https://www.snopes.com/fact-check/harbour-bridge/"]]},
        ),
        ("exports/4cat_telegram.csv", 2, 2, 0, {"thread": [None, None, "harbourchat-2", "harbourchat-2"]}),
        ("exports/4cat_instagram.csv", 2, 0, 0, {"likes": [70, 71], "images": [1, 1]}),
        ("exports/4cat_tiktok_comments.csv", 1, 4, 0, {"thread": [None, *["8800"] * 4]}),
        ("exports/mastodon_quote.json", 2, 0, 0, {"length": [47, 35]}),
    ],
)
def test_tables_and_exports_give_their_right_values(case, posts, comments, rejected, more, tmp_path):
    sink, _, *found = read(case, tmp_path)
    assert (*(each.height for each in found), sink.rejects.reasons.total()) == (posts, comments, rejected)
    both = pl.concat(found).with_columns(time=c.created_at.dt.strftime("%H:%M"), length=c.text.str.len_chars())
    assert {name: both[name].to_list() for name in more} == more


@pytest.mark.parametrize(
    ("case", "labels"), [("task_2_dev (1).csv", 3), ("task_3_dev (1).csv", 57), ("mediaeval-float-ids", 57)]
)
def test_mediaeval_files_as_people_save_them(case, labels, tmp_path):
    found = read(f"tables/{case}", tmp_path)[1].labels.unique(["of", "id", "target"])
    assert found.height == labels and set(found.filter(of="user")["id"]) == {"101", "102", "103"}


@pytest.mark.parametrize(
    ("case", "question", "options", "posts", "comments"),
    [
        (
            "tables/german-headers.csv",
            "inhalt holds free text",
            {"map": {"text": "inhalt", "parent_id": "antwort_auf"}},
            1,
            2,
        ),
        ("tables/utf16.txt", "--encoding utf-16", {"encoding": "utf-16"}, 1, 1),
        (
            "exports/comments_taken_for_users.csv",
            "--map text=comment_raw",
            {"map": {"text": "comment_raw", "parent_id": ""}},
            4,
            0,
        ),
        ("exports/tweets_without_id.csv", "--map id=", {"map": {"id": "", "parent_id": ""}}, 4, 0),
        (
            "exports/post_id_is_the_thread.csv",
            "--map thread_id=post_id --map id=",
            {"map": {"thread_id": "post_id", "id": ""}},
            0,
            4,
        ),
        ("exports/snscrape.jsonl", "--map author", {"map": {"author": ""}}, 1, 2),
        ("exports/header_lost_to_spaces.csv", "--map author", {"map": {"author": ""}}, 2, 1),
    ],
)
def test_a_doubtful_table_gets_a_question_whose_answer_is_right(case, question, options, posts, comments, tmp_path):
    with pytest.raises(InputError, match=question):
        read(case, tmp_path)
    assert [each.height for each in read(case, tmp_path, **options)[2:]] == [posts, comments]


def test_a_title_is_part_of_the_text_and_an_object_is_no_author(tmp_path):
    posts = read("exports/reddit_pair/posts.csv", tmp_path, map={"parent_id": ""})[2]
    assert posts["text"][1] == "Ferry question\n\nDoes it run on Sundays?"
    with pytest.raises(InputError, match="holds lists or objects"):
        read("exports/snscrape.jsonl", tmp_path, map={"author": "user"})


def test_rows_that_differ_are_never_duplicates(load):
    users = load(
        "user_id,followers,city\n" + "a,1,\na,2,\na,2,\nb,3,\nb,,Rome\n" + "".join(f"u{n},1,\n" for n in range(9))
    )
    assert [users[key] for key in ("loaded", "duplicates", "skipped")] == [12, 1, 1]
    follows = load("source,target,weight\na,b,1\na,b,2\na,b,2\n")
    assert [follows[key] for key in ("loaded", "duplicates", "skipped")] == [1, 1, 1]


def test_a_spreadsheets_day_numbers_and_totals(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text,date,time\np,x,44279,10:05:00\n")
    assert parsed(path)[1].items["created_at"].to_list() == [datetime(2021, 3, 24, 10, 5, tzinfo=UTC)]
    path.write_text("id,followers\ntotal,5\nann,7\nTotal,12\n")
    assert parsed(path)[1].users["id"].to_list() == ["total", "ann"]
