"""Images and pictures."""

from typing import TypedDict

from fauxward.core.values import Row

ORDERS = {"signs": "Old or reused first", "posts": "Most posts", "claims": "Most claims", "new": "Newest"}


class Fetched(TypedDict):
    """Of the distinct `addresses`: how many are `had`, how many of those this run `fetched`, how many have `failed`
    for which `problems`, and how many another run would still try."""

    dataset: str
    addresses: int
    fetched: int
    had: int
    failed: int
    problems: dict[str, int]
    to_try: int


class KnownImages(TypedDict):
    read: int
    added: int
    updated: int
    problems: dict[str, int]
    total: int


class Dropped(TypedDict):
    dropped: int


class Pictures(TypedDict):
    dataset: str
    order: str
    total: int
    pictures: list[Row]


class Picture(TypedDict):
    """`earliest` is the first sighting in the workspace, which is not its origin. `claims` and `captions` are the
    earliest first. `replies` say that it is old or edited. Each of the `images` has its reverse `searches`."""

    picture: Row
    earliest: Row | None
    known: list[Row]
    claims: list[Row]
    captions: list[Row]
    labels: list[Row]
    replies: list[Row]
    images: list[Row]


class Searched(TypedDict):
    """The nearest pictures. One that is the `same` shows the same photograph."""

    pictures: list[Row]


def marks(picture: Row) -> list[str]:
    """What is worth noting of a picture in a list."""
    holds = {
        "ignored as a logo or blank": picture["ignored"],
        "known image": picture["known"],
        "appears much earlier": picture.get("old_posts") or picture.get("much_earlier"),
        "under another claim": picture.get("recaptioned_posts"),
    }
    return [mark for mark in holds if holds[mark]]
