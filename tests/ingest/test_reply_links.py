"""Every address that an export holds for a reply reaches its `links` or `media`."""

import json

import polars as pl
import pytest
from helpers import parsed
from writers import WRITERS, write_files

from fauxward.ingest.tables import addresses

CHECK, SHORT, PHOTO = "https://checks.example/a?b=1&c=2", "https://short.example/1", "https://img.example/a.jpg"
T_CO, QUOTED = "https://t.co/abc", "https://x.com/i/status/3"
V1 = {"id_str": "2", "in_reply_to_status_id_str": "1", "user": {"id_str": "9"}, "text": f"No {T_CO}"}
V1_LINK = {"entities": {"urls": [{"url": T_CO, "expanded_url": CHECK}]}}
V1_PHOTO = {"extended_entities": {"media": [{"type": "photo", "media_url_https": PHOTO}]}}
V2 = {"id": "2", "text": f"No {T_CO}", "referenced_tweets": [{"type": "replied_to", "id": "1"}]}
V2_QUOTING = V2 | {"referenced_tweets": [*V2["referenced_tweets"], {"type": "quoted", "id": "3"}]}
URI = "at://did:plc:a/app.bsky.feed.post/"
SKEET = {"text": "See checks.example/a...", "reply": {"parent": {"uri": f"{URI}1"}, "root": {"uri": f"{URI}1"}}}
FACET = {"facets": [{"features": [{"uri": CHECK}, {"did": "did:plc:b"}]}]}
TOOT = {"id": "2", "in_reply_to_id": "1", "account": {"id": "9"}, "content": "<p>No</p>"}
ANCHOR = f'<a href="{CHECK.replace("&", "&amp;")}" rel="nofollow">this</a>'
COMMENT = {"id": "2", "parent_id": "t3_1", "link_id": "t3_1", "created_utc": 1_600_000_000}


def csv(**row):
    return pl.DataFrame([row]).write_csv()


def captured(legacy=None, **more):
    return {"data": {"rest_id": "2", "legacy": V1 | (legacy or {}), **more}}


def card(**values):
    return {
        "legacy": {"binding_values": [{"key": key, "value": {"string_value": text}} for key, text in values.items()]}
    }


def view(record, **more):
    return {"posts": [{"uri": f"{URI}2", "author": {"did": "did:plc:a"}, "record": SKEET | record, **more}]}


EXPORTS = {
    "twitter extended": (V1 | {"extended_tweet": {"full_text": "No", **V1_LINK, **V1_PHOTO}}, [CHECK], [PHOTO]),
    "twitter unwound": (
        V1 | {"entities": {"urls": [{"expanded_url": SHORT, "unwound": {"url": CHECK}}]}},
        [SHORT, CHECK],
        None,
    ),
    "twitter quote": (
        V1
        | {"quoted_status_permalink": {"expanded": QUOTED}, "quoted_status": {"id_str": "3", "text": "x", **V1_LINK}},
        [QUOTED, CHECK],
        None,
    ),
    "zeeschuimer long": (
        captured(V1_PHOTO, note_tweet={"note_tweet_results": {"result": {"entity_set": V1_LINK["entities"]}}}),
        [CHECK],
        [PHOTO],
    ),
    "zeeschuimer card": (captured(card=card(card_url=T_CO, domain="checks.example")), ["https://checks.example"], None),
    "zeeschuimer poll": (captured(card=card(card_url="card://1")), None, None),
    "twarc2 unwound": (
        {
            "data": [
                V2
                | {
                    "entities": {"urls": [{"expanded_url": SHORT, "unwound_url": CHECK}]},
                    "attachments": {"media_keys": ["k"]},
                }
            ],
            "includes": {"media": [{"media_key": "k", "type": "photo", "url": PHOTO}]},
        },
        [SHORT, CHECK],
        [PHOTO],
    ),
    "twarc2 quote": (
        {"data": [V2_QUOTING], "includes": {"tweets": [{"id": "3", "text": "x", **V1_LINK}]}},
        [CHECK],
        None,
    ),
    "twarc-csv objects": (
        csv(
            id="2",
            text="No",
            referenced_tweets_replied_to_id="1",
            entities_urls=json.dumps([{"start": 3, "expanded_url": CHECK, "title": "It is false"}]),
            attachments_media=json.dumps([{"url": PHOTO}, {"variants": [{"url": "https://video.twimg.com/a.mp4"}]}]),
        ),
        [CHECK],
        [PHOTO],
    ),
    "4cat columns": (
        csv(id="2", thread_id="1", body="No", unix_timestamp=1_600_000_000, urls=f"{SHORT},{CHECK}", images=PHOTO),
        [SHORT, CHECK],
        [PHOTO],
    ),
    "bluesky facet": (
        view(FACET | {"embed": {"images": [{"image": {"ref": {"$link": "cid"}}}]}}),
        [CHECK],
        ["https://cdn.bsky.app/img/feed_fullsize/plain/did:plc:a/cid@jpeg"],
    ),
    "bluesky quote": (
        view({}, embed={"record": {"uri": f"{URI}3", "author": {"did": "b"}, "value": FACET}}),
        [CHECK],
        None,
    ),
    "jetstream card": (
        {
            "did": "did:plc:a",
            "time_us": 10**15,
            "kind": "commit",
            "commit": {
                "operation": "create",
                "collection": "app.bsky.feed.post",
                "rkey": "2",
                "record": SKEET | {"embed": {"media": {"external": {"uri": CHECK}}}},
            },
        },
        [CHECK],
        None,
    ),
    "mastodon anchors": (
        TOOT
        | {
            "content": f'<a href="https://social.example/@snopes" class="mention">@<span>snopes</span></a> {ANCHOR}',
            "card": {"url": SHORT},
            "media_attachments": [{"type": "image", "url": None, "remote_url": PHOTO}],
        },
        [CHECK, SHORT],
        [PHOTO],
    ),
    "mastodon quote": (
        TOOT | {"quote": {"quoted_status": {"id": "3", "account": {"id": "8"}, "content": ANCHOR}}},
        [CHECK],
        None,
    ),
    "mastodon private": (TOOT | {"quote": {"quoted_status": {"visibility": "private", "content": ANCHOR}}}, None, None),
    "pushshift upload": (
        COMMENT | {"body": "![img](k)", "media_metadata": {"k": {"s": {"u": PHOTO}}, "emote|a|1": {"s": {"u": SHORT}}}},
        None,
        [PHOTO],
    ),
    "praw markdown": (csv(**COMMENT, body=f"[No]({CHECK}), [see]({PHOTO})."), [CHECK, PHOTO], [PHOTO]),
    "threads columns": (
        csv(id="2", parent_id="1", text="No", urls=T_CO, expandedUrls=str([CHECK]), photo_url=PHOTO),
        [T_CO, CHECK],
        [PHOTO],
    ),
    "threads objects": (
        {
            "id": 2,
            "parent_id": 1,
            "text": "No",
            "links": [{"text": "a b", "url": CHECK}],
            "media": [{"previewUrl": SHORT, "fullUrl": PHOTO}],
        },
        [CHECK],
        [PHOTO],
    ),
}


def reply_in(path):
    sink, records, _ = parsed(path)
    [reply] = records.items.filter(pl.col("id").str.ends_with("2")).select("links", "media").rows()
    return *sink.formats, *reply


@pytest.mark.parametrize("case", EXPORTS)
def test_addresses_beside_the_text(case, tmp_path):
    export, links, media = EXPORTS[case]
    write_files(tmp_path, {"export": export if isinstance(export, str) else json.dumps(export)})
    assert reply_in(tmp_path / "export") == (case.split()[0], links, media)


@pytest.mark.parametrize("format", WRITERS)
def test_addresses_in_the_text(format, tmp_path):
    thread = [(None, 1, f"Post {SHORT}"), (0, 2, "Hm"), (1, 3, f"[Old]({CHECK}), as {PHOTO} shows {T_CO}")]
    write_files(tmp_path, {"export": WRITERS[format](thread)})
    assert reply_in(tmp_path / "export") == (format, [CHECK, PHOTO], [PHOTO])
    assert parsed(tmp_path / "export")[1].items["links"].count() == 1


@pytest.mark.parametrize(
    ("format", "name", "record"),
    [
        ("pheme", "event/rumours/1/reactions/2.json", V1 | V1_LINK | V1_PHOTO),
        ("rumoureval", "twitter-english/event/1/replies/2.json", V1 | V1_LINK | V1_PHOTO),
        (
            "rumoureval",
            "reddit-dev-data/1/replies/2.json",
            {"kind": "t1", "data": COMMENT | {"body": f"{CHECK} {PHOTO}"}},
        ),
        ("ced", "rumor-repost/0_1_9.json", [{"mid": "2", "parent": "", "text": f"假的{CHECK}，看{PHOTO}//@某人"}]),
    ],
)
def test_addresses_in_research_sets(format, name, record, tmp_path):
    found, links, media = reply_in(write_files(tmp_path / "set", {name: json.dumps(record)}))
    assert (found, links[0], media) == (format, CHECK, [PHOTO])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("(see https://a.example/Shark_(fish)).", ["https://a.example/Shark_(fish)"]),
        (r"[https://a.example/a\_b](https://a.example/a_b 'title')", ["https://a.example/a_b"] * 2),
        ("**www.a.example/x**, <http://b.example>!", ["https://www.a.example/x", "http://b.example"]),
        ("https://a.example/cu… www.a.example/cu... awww.nice http://.", []),
    ],
)
def test_where_an_address_in_a_text_ends(text, found):
    assert pl.select(addresses.in_text(pl.lit(text))).item().to_list() == found
