"""Reddit: the API's listings, Pushshift and Arctic Shift dumps, and tables made with PRAW."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fauxward.core.values import Json
from fauxward.ingest.format import (
    Format,
    dig,
    feed,
    guarded,
    header_of,
    json_format,
    table_format,
    take_all,
    unescaped,
)
from fauxward.ingest.sink import GONE, Sink, community_names
from fauxward.ingest.source import Source
from fauxward.ingest.tables import columns
from fauxward.ingest.tables.reader import Table

c = pl.col
SITE = "https://www.reddit.com"
IMAGE = r"(?i)\.(jpe?g|png|gif|webp)(\?|$)|//i\.redd\.it/"


def fields_of(thing: Json) -> Json:
    """A comment or a submission, under its full name (`t1_...` or `t3_...`)."""
    is_post = "title" in thing or ("parent_id" not in thing and "link_id" not in thing)
    prefix, link = "t3_" if is_post else "t1_", thing.get("permalink")
    fields = {
        "id": prefix + str(thing.get("id") or thing["name"]).removeprefix(prefix),
        "is_post": is_post,
        "author": thing.get("author"),
        "created_at": thing.get("created_utc"),
        "likes": thing.get("score"),
        "likes_seen_at": dig(thing, "_meta", "retrieved_2nd_on")
        or thing.get("retrieved_on")
        or thing.get("retrieved_utc"),
        "edited_at": None if isinstance(edited := thing.get("edited"), bool) else edited or None,
        "url": SITE + link if link and link[0] == "/" else link,
        "community": thing.get("subreddit"),
    }
    uploads = (thing.get("media_metadata") or {}).items()
    gallery = [dig(each, "s", "u") for key, each in uploads if not key.startswith(("emote|", "giphy|"))]
    if not is_post:
        body, thread, parent = thing["body"], thing.get("link_id"), thing.get("parent_id")
        if isinstance(parent, int):  # some months of the dumps give the number behind the name
            name = np.base_repr(parent, 36).lower()
            parent = thread if thread == f"t3_{name}" else f"t1_{name}"
        shown = [unescaped(each) for each in gallery if each] or None
        return fields | {"parent": parent, "thread": thread, "text": unescaped(body), "media": shown}
    url = None if thing.get("is_self") else unescaped(thing.get("url"))
    previews = [dig(each, "source", "url") for each in dig(thing, "preview", "images") or ()]
    is_picture = thing.get("post_hint") == "image" or "imgur.com" in (url or "")
    media = [url] if url and re.search(IMAGE, url) else gallery or (previews if is_picture else [])
    text = "\n\n".join(part for part in (thing["title"], thing.get("selftext")) if part and part not in GONE)
    return fields | {
        "text": unescaped(text),
        "deleted": thing["title"] in GONE or thing.get("selftext") in GONE,
        "links": url,
        "media": [unescaped(each) for each in media if each],
    }


def unfetched(stub: Json) -> int:
    """How many replies a `more` stands for. One that says "continue this thread" counts none, and hides some."""
    return max(int(stub.get("count") or 0), len(stub.get("children") or ()), 1)


def _take_listing(record: Any, sink: Sink) -> None:
    pending, stubs = [record], []
    thread_of: dict[str, str] = {}  # of each comment

    def take(thing: Json, sink: Sink) -> None:
        if "json" in thing:  # the answer to morechildren
            pending.extend(reversed(thing["json"]["data"]["things"]))
        elif thing["kind"] == "Listing":
            pending.extend(reversed(thing["data"]["children"]))
        elif thing["kind"] in ("t1", "t3"):
            if replies := thing["data"].get("replies"):
                pending.append(replies)
            sink.item(**(fields := fields_of(thing["data"])))
            if isinstance(thread := fields.get("thread"), str):
                thread_of[fields["id"]] = thread
        elif thing["kind"] == "more":
            stubs.append((str(thing["data"].get("parent_id")), unfetched(thing["data"])))
            sink.skip("a stub for replies that were not fetched")
        else:
            sink.skip("not a post or comment")

    while pending:
        guarded(take, pending.pop(), sink)
    fetched, absent = Counter(thread_of.values()), Counter[str]()
    for parent, count in stubs:  # in an answer to morechildren, the parent may be in an earlier file
        absent[thread_of.get(parent, parent if parent.startswith("t3_") else next(iter(fetched), ""))] += count
    for thread in filter(None, absent):
        sink.item(id=thread, is_post=True, record=False, expected_comments=fetched[thread] + absent[thread])


def _worth_parsing(sink: Sink) -> Callable[[pl.Series], pl.Series] | None:
    """A quick test of a dump's raw lines. It may pass too many, since the sink applies the filters exactly."""
    options, (since, until) = sink.options, sink.period
    line = c.line
    tests = []
    if options.community:
        names = "|".join(map(pl.escape_regex, community_names(options.community)))
        tests.append(line.str.contains(rf'"subreddit":\s*"(?i:{names})"'))
    if options.thread:
        tests.append(line.str.contains_any([thread.removeprefix("t3_") + '"' for thread in options.thread]))
    if since or until:
        times = line.str.extract_all(r'"created_utc":\s*"?\d+').list.eval(
            pl.element().str.extract(r"(\d+)").cast(pl.Float64)
        )
        tests += [times.list.max() >= int(since.timestamp())] if since else []
        tests += [times.list.min() < until.timestamp()] if until else []

    def keep(lines: pl.Series) -> pl.Series:
        kept = lines.to_frame("line").select(pl.all_horizontal(tests).fill_null(True) | (line == "")).to_series()
        sink.skip("outside the filters", len(lines) - int(kept.sum()))
        return kept

    return keep if tests else None


def _is_dumped(record: Json) -> bool:
    keys = record.keys()
    return (
        "created_utc" in keys
        and "label" not in keys
        and (keys >= {"link_id", "body"} or keys >= {"title", "subreddit"})
    )


def _take_dumped(record: Json, sink: Sink) -> None:
    if isinstance(page := record.get("data"), list):  # an answer of the dumps' web APIs
        for thing in page:
            guarded(_take_dumped, thing, sink)
    else:
        sink.item(**fields_of(record))


def _read_table(source: Source, table: Table, sink: Sink) -> None:
    """PRAW gives bare ids, but parents by their full names."""
    usual = {**columns.THREADS, "url": "permalink", "links": "url"}
    del usual["title"], usual["shared_id"]
    is_post = "title" in table.header and "parent_id" not in table.header
    if is_post:
        usual |= {"id": "id submission_id post_id", "text": "selftext body text"}
    found = columns.find(table.header, usual, source.options.map)
    sink.mapped |= found.keys()

    def named(field: str, prefix: pl.Expr | str) -> pl.Expr:
        id = c(found[field]).str.strip_chars()
        return pl.when(id.str.contains(r"^t[13]_|[.+]|^$")).then(id).otherwise(prefix + id)

    body = c(found["text"]) if "text" in found else pl.lit(None, pl.String)
    text = pl.when(~body.is_in(GONE)).then(body)
    fields: dict[str, str | pl.Expr] = {
        ("event" if name == "group" else name): column for name, column in found.items()
    }
    fields["deleted"] = body.is_in(GONE)
    if "edited" in table.header and "edited_at" not in found:  # False, or a time
        fields["edited_at"] = pl.when(c.edited.str.contains(r"\d{4}")).then("edited")
    if is_post:
        fields |= {"id": named("id", "t3_"), "text": pl.concat_str(c.title, text, separator="\n\n", ignore_nulls=True)}
    else:
        top = c(found["parent_id"]).is_null()
        fields |= {"id": named("id", pl.when(top).then(pl.lit("t3_")).otherwise(pl.lit("t1_"))), "text": text}
        fields |= {"parent": found["parent_id"]} | (
            {"thread": named("thread_id", "t3_")} if "thread_id" in found else {}
        )
    if "url" in found:
        fields["url"] = c.permalink.str.replace("^/", f"{SITE}/")
    if "links" in found and "media" not in found:
        fields["media"] = pl.when(c.url.str.contains(IMAGE)).then("url")
    feed("items", table, {name: value for name, value in fields.items() if not name.endswith("_id")}, sink)


def _is_praw(source: Source) -> bool:
    header = header_of(source)
    found = columns.find(header, columns.THREADS, source.options.map)
    if "id" in found and "parent_id" in found and (table := source.table):
        return table.sample[found["parent_id"]].str.contains(r"^\s*t[13]_").any()
    return {"title", "selftext"} <= set(header) and bool({"id", "submission_id", "post_id"} & set(header))


API = json_format(
    "reddit", lambda r: r.get("kind") in ("Listing", "t1", "t3") or dig(r, "json", "data", "things"), _take_listing
)
DUMP = Format(
    "pushshift",
    lambda source: any(
        _is_dumped(each)
        for record in source.sample
        for each in (record["data"] if isinstance(record.get("data"), list) else [record])
        if isinstance(each, dict)
    ),
    lambda source, sink: take_all(source.records(_worth_parsing(sink)), _take_dumped, sink),
)
PRAW = replace(table_format("praw", lambda header: header & {"title", "parent_id"}, _read_table), matches=_is_praw)
