"""Mastodon statuses, lists of them, and contexts. Statuses that are not public or unlisted stay out."""

import html
import re

from fauxward.core.values import Json
from fauxward.ingest.format import dig, guarded, json_format, total
from fauxward.ingest.sink import Sink


def _text(content: str) -> str:
    """Mastodon cleans its HTML down to a few tags, and escapes every other angle bracket."""
    content = re.sub(r'<(p|span) class="quote-inline">.*?</a></\1>', "", content)  # for apps that show no quotes
    lines = re.sub(r"<br\s*/?>", "\n", content).replace("</p>", "\n\n")
    return html.unescape(re.sub(r"<[^<>]*>", "", lines))


def _links(status: Json) -> list[str]:
    """The card's, and those in the text that are not a mention or a hashtag. Their words may hide where they lead."""
    anchors = re.findall(r'<a\s[^<>]*?href="(https?://[^"]+)"[^<>]*>(?!(?:<[^<>]*>)*[@#])', status.get("content") or "")
    return [*map(html.unescape, anchors), dig(status, "card", "url") or ""]


def _is_open(status: Json) -> bool:
    return status.get("visibility", "public") in ("public", "unlisted")


def _take(status: Json, sink: Sink) -> None:
    if status.keys() & {"ancestors", "descendants", "statuses"}:
        for key in ("ancestors", "descendants", "statuses"):
            for each in status.get(key) or ():
                guarded(_take, each, sink)
        return
    original = status.get("reblog")
    if not _is_open(status) or not _is_open(original or {}):
        sink.skip("a private status")
        return
    account = status["account"]
    if original:
        sink.share(user=account["id"], post=original["id"], created_at=status.get("created_at"))
        guarded(_take, original, sink)
    else:
        links, quoted = _links(status), dig(status, "quote", "quoted_status")
        if quoted and status.get("in_reply_to_id") and _is_open(quoted):
            links += _links(quoted)
        images = [each for each in status.get("media_attachments") or () if each.get("type") == "image"]
        sink.item(
            id=status["id"],
            is_post=status.get("in_reply_to_id") is None,
            parent=status.get("in_reply_to_id"),
            author=account["id"],
            created_at=status.get("created_at"),
            edited_at=status.get("edited_at"),
            text="\n\n".join(part for part in (status.get("spoiler_text"), _text(status.get("content") or "")) if part),
            likes=total(status.get("favourites_count"), status.get("reblogs_count")),
            url=status.get("url"),
            links=links,
            media=[each.get("url") or each.get("remote_url") or "" for each in images],
        )
        if quoted:
            guarded(_take, quoted, sink)
    counts = {name: account.get(f"{key}_count") for name, key in COUNTS.items()}
    sink.profile(account["id"], name=account.get("acct"), created_at=account.get("created_at"), **counts)


def _is_mastodon(record: Json) -> bool:
    is_status = isinstance(record.get("account"), dict) and "content" in record
    return is_status or record.keys() >= {"ancestors", "descendants"} or record.keys() >= {"statuses", "accounts"}


COUNTS = {"followers": "followers", "friends": "following", "statuses": "statuses"}
FORMAT = json_format("mastodon", _is_mastodon, _take)
