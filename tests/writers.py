"""One thread written as each collector would write it. A thread is a list of (parent's index or None, author, text)."""

import html
import io
import json
from datetime import UTC, datetime

import polars as pl
from PIL import Image

START = 1_600_000_000


def image_file(colour="red", format="PNG"):
    Image.new("RGB", (12, 8), colour).save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


def write_files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _rows(thread, id=lambda n: str(1000 + n)):
    for number, (parent, author, text) in enumerate(thread):
        time = datetime.fromtimestamp(START + 60 * number, UTC)
        yield number, id(number), None if parent is None else id(parent), id(0), f"9{author}", text, time


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def _csv(records):
    return pl.DataFrame(list(records), infer_schema_length=None).write_csv()


def _escaped(text):
    return html.escape(text, quote=False)


def _reddit_things(thread):
    for n, id, parent, root, author, text, time in _rows(thread):
        thing = {"id": id, "author": author, "created_utc": time.timestamp(), "score": n, "subreddit": "news"}
        above = {
            "parent_id": f"t{3 if parent == root else 1}_{parent}",
            "link_id": f"t3_{root}",
            "body": _escaped(text),
        }
        yield thing | (above if parent else {"title": _escaped(text)})


def reddit(thread):
    def listing(things):
        return {"kind": "Listing", "data": {"children": things}}

    things = [
        {"kind": "t1" if n else "t3", "data": data | {"replies": listing([])}}
        for n, data in enumerate(_reddit_things(thread))
    ]
    top = []
    for thing, (parent, _, _) in zip(things[1:], thread[1:], strict=True):
        (things[parent]["data"]["replies"]["data"]["children"] if parent else top).append(thing)
    return json.dumps([listing(things[:1]), listing(top)])


def _v1(thread):
    for n, id, parent, _, author, text, time in _rows(thread):
        yield {
            "id_str": id,
            "in_reply_to_status_id_str": parent,
            "user": {"id_str": author},
            "full_text": _escaped(text),
            "created_at": f"{time:%a %b %d %H:%M:%S +0000 %Y}",
            "favorite_count": n,
            "retweet_count": 0,
        }


def _v2(thread):
    for n, id, parent, root, author, text, time in _rows(thread):
        yield {
            "id": id,
            "conversation_id": root,
            "author_id": author,
            "text": _escaped(text),
            "created_at": time.isoformat(),
            "referenced_tweets": [{"type": "replied_to", "id": parent}] if parent else [],
            "public_metrics": {"like_count": n},
        }


def _bluesky(thread):
    def uri(n):
        return f"at://9{thread[n][1]}/app.bsky.feed.post/{1000 + n}"

    for n, id, parent, root, author, text, time in _rows(thread, uri):
        reply = {"reply": {"parent": {"uri": parent}, "root": {"uri": root}}} if parent else {}
        yield {
            "uri": id,
            "author": {"did": author},
            "record": {"text": text, "createdAt": time.isoformat(), **reply},
            "likeCount": n,
        }


def jetstream(thread):
    def event(post, collection, key, record, did):
        commit = {"operation": "create", "collection": f"app.bsky.feed.{collection}", "rkey": key, "record": record}
        return {"did": did, "time_us": (START + 10**6) * 10**6, "kind": "commit", "commit": commit}

    posts = list(_bluesky(thread))
    likes = [event(p, "like", f"{n}-{k}", {"subject": p}, "fan") for n, p in enumerate(posts) for k in range(n)]
    return _lines([*(event(p, "post", p["uri"][-4:], p["record"], p["author"]["did"]) for p in posts), *likes])


def youtube(thread):
    post, *comments = [
        {
            "id": id,
            "parent": "root" if parent == root else parent,
            "author_id": author,
            "text": text,
            "timestamp": time.timestamp(),
            "like_count": n,
        }
        for n, id, parent, root, author, text, time in _rows(thread)
    ]
    return json.dumps(
        post | {"extractor": "youtube", "title": post["text"], "channel_id": post["author_id"], "comments": comments}
    )


WRITERS = {
    "reddit": reddit,
    "pushshift": lambda thread: _lines(reversed(list(_reddit_things(thread)))),
    "twitter": lambda thread: _lines(_v1(thread)),
    "zeeschuimer": lambda thread: _lines(
        {"data": {"rest_id": each["id_str"], "legacy": each | {"user_id_str": each["user"]["id_str"]}}}
        for each in _v1(thread)
    ),
    "twarc2": lambda thread: _lines([{"data": list(_v2(thread))[:1], "includes": {"tweets": list(_v2(thread))[1:]}}]),
    "twarc-csv": lambda thread: _csv(
        {
            "id": id,
            "conversation_id": root,
            "referenced_tweets.replied_to.id": parent,
            "author_id": author,
            "created_at": time,
            "text": _escaped(text).replace("\n", "\\n"),
            "public_metrics.like_count": n,
        }
        for n, id, parent, root, author, text, time in _rows(thread)
    ),
    "4cat": lambda thread: _csv(
        {
            "id": id,
            "thread_id": root,
            "author_id": author,
            "body": text,
            "like_count": n,
            "timestamp": int(time.timestamp()),
            "replied_to_post": parent and f"https://bsky.app/profile/handle/post/{parent[-4:]}",
        }
        for n, id, parent, root, author, text, time in _rows(thread, lambda n: f"at://d/app.bsky.feed.post/{1000 + n}")
    ),
    "bluesky": lambda thread: json.dumps({"posts": list(_bluesky(thread))}, indent=1),
    "jetstream": jetstream,
    "mastodon": lambda thread: json.dumps(
        [
            {
                "id": id,
                "in_reply_to_id": parent,
                "account": {"id": author},
                "created_at": time.isoformat(),
                "favourites_count": n,
                "content": f"<p>{html.escape(text).replace(chr(10), '<br />')}</p>",
                "visibility": "public",
            }
            for n, id, parent, _, author, text, time in _rows(thread)
        ]
    ),
    "yt-dlp": youtube,
    "convokit": lambda thread: _lines(
        {
            "id": id,
            "reply-to": parent,
            "conversation_id": root,
            "speaker": author,
            "text": text,
            "timestamp": time.timestamp(),
            "meta": {"score": n},
        }
        for n, id, parent, root, author, text, time in _rows(thread)
    ),
    "threads": lambda thread: _csv(
        {"id": id, "parent_id": parent, "author": author, "text": text, "created_at": time, "likes": n}
        for n, id, parent, _, author, text, time in _rows(thread)
    ),
}
