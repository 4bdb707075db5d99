"""Fact-checks in JSON: schema.org's ClaimReview, also in a feed or a saved page, and Google's Fact Check Tools API."""

import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from fauxward.core.values import Json, Row
from fauxward.ingest.textfile import Broken


def reviews_in(document: Any) -> Iterator[Row]:
    """Each review at any depth, so that lists, `@graph`, feeds and the API's pages need no code of their own."""
    objects = list(_objects(document))
    named = {each["@id"]: each for each in objects if isinstance(each.get("@id"), str) and len(each) > 1}
    for each in objects:
        if _is_claim_review(each):
            yield _from_schema(each, named)
        for review in _listed(each.get("claimReview") or each.get("claim_review")):
            if isinstance(review, dict) and not _is_claim_review(review):
                yield _from_google(each, review)


class Page(HTMLParser):
    """A saved page: its blocks of JSON-LD, and the address and title that it gives itself."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.url: str | None = None
        self.title: str | None = None
        self._blocks: list[str] = []
        self._in_block = False
        self.feed(re.sub(r"<!\[(?!CDATA\[)", "<!", html))  # the parser fails on any other section that it does not know

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "script" and "ld+json" in given.get("type", "").lower():
            self._in_block = True
            self._blocks.append("")
        elif given.get("rel") == "canonical" or given.get("property") == "og:url":
            self.url = self.url or given.get("href") or given.get("content")
        elif given.get("property") == "og:title":
            self.title = given.get("content")

    def handle_endtag(self, tag: str) -> None:
        self._in_block = False

    def handle_data(self, data: str) -> None:
        if self._in_block:
            self._blocks[-1] += data

    def documents(self) -> Iterator[Any]:
        """The blocks as JSON. One that is broken is given only if it speaks of a claim."""
        for block in self._blocks:
            bare = re.sub(r"^[\s/*]*(<!\[CDATA\[|<!--)[\s/*]*", "", block).strip()
            try:  # pages leave line breaks in strings, and a semicolon or the end of a comment after the value
                yield json.JSONDecoder(strict=False).raw_decode(bare)[0]
            except (ValueError, RecursionError) as error:
                if "claimReviewed" in block:
                    yield Broken(f"not valid JSON: {error}", block)


def _objects(document: Any) -> Iterator[Json]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending.extend(reversed(value.values()))
        elif isinstance(value, list):
            pending.extend(reversed(value))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_claim_review(node: Json) -> bool:
    types = _listed(node.get("@type") or node.get("type"))
    is_typed = any(isinstance(each, str) and each.endswith("ClaimReview") for each in types)
    return is_typed or node.keys() >= {"claimReviewed", "reviewRating"}


def _text(*values: Any) -> str | None:
    """The first of the values that is a text. JSON-LD may wrap one in a list, or in an object with its language."""
    for each in (each for value in values for each in _listed(value)):
        text = each.get("@value") if isinstance(each, dict) else each
        if isinstance(text, bool):  # a verdict that was written without its quotes
            return str(text)
        if isinstance(text, str) and text.strip():
            return text.encode(errors="replace").decode()  # half of an emoji cannot be stored
    return None


def _from_schema(review: Json, named: dict[str, Json]) -> Row:
    def parts(*keys: str) -> list[Json]:
        """The objects under these keys. One may be a bare name, or refer to another in the document."""
        found = (each for key in keys for each in _listed(review.get(key)))
        objects = (each if isinstance(each, dict) else {"name": each} for each in found)
        return [named.get(str(each.get("@id")), {}) | each for each in objects]

    ratings = [each.get(key) for key in ("alternateName", "name", "ratingValue") for each in parts("reviewRating")]
    # A number means nothing without its scale, and a person is the writer, not the publisher.
    verdicts = [text for each in ratings if (text := _text(each)) and not re.fullmatch(r"[-\d.\s]+", text)]
    publishers = [each.get("name") for each in parts("author", "publisher") if each.get("@type") != "Person"]
    pages = [each.get(key) for each in parts("mainEntityOfPage") for key in ("url", "@id", "name")]
    return {
        "claim": _text(review.get("claimReviewed"), *(each.get("claimReviewed") for each in parts("itemReviewed"))),
        "title": _text(review.get("headline"), review.get("name")),
        "verdict": _text(*verdicts),
        "publisher": _text(*publishers),
        "url": _text(review.get("url"), *pages),
        "date": _text(review.get("datePublished"), review.get("dateCreated"), review.get("dateModified")),
    }


def _from_google(claim: Json, review: Json) -> Row:
    publisher = review.get("publisher")
    return {
        "claim": _text(claim.get("text")),
        "title": _text(review.get("title")),
        "verdict": _text(review.get("textualRating"), review.get("textual_rating")),
        "publisher": _text(publisher.get("name") if isinstance(publisher, dict) else publisher),
        "url": _text(review.get("url")),
        "date": _text(review.get("reviewDate"), review.get("review_date")),
    }
