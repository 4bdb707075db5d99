"""Accounts under names that only this workspace's key can reproduce."""

import hmac
import re
import secrets
from collections.abc import Callable, Iterable
from typing import Self
from urllib.parse import unquote

import polars as pl

from fauxward.base import Base
from fauxward.core.files import write_text
from fauxward.privacy import links

# Without a scheme, a path or www, a name counts as a site's only under these endings, which seldom follow a full stop.
ENDINGS = "|".join(
    """com org net io info app social blog site xyz dev gov edu tv me co ly gg uk de fr nl ru cn eu ca au br jp ch es pl
    se dk nz za ie""".split()
)
HOST = r"(?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}"
REST = r"""[^\s"<>\[\]（），。]"""
NAME = r"(?:[\w-]|\\_)+(?:\.[\w-]+)*"  # Reddit writes an underscore as \_
ACCOUNT = re.compile(
    rf"""(?P<link>(?:https?|ftp)(?:://|%3A%2F%2F){REST}+
        | (?<![a-z0-9])(?:www\.{REST}+|{HOST}[a-z]{{2,24}}/{REST}*|{HOST}(?:{ENDINGS})(?![a-z0-9@-]|\.[a-z]))
        | (?<=\]\()(?!/?u(?:ser)?/)/{REST}+)
    | (?P<did>did(?::|%3A)[a-z]+(?::|%3A)[\w.%-]*\w)
    | (?P<email>(?<![a-z0-9_.+@-])[a-z0-9_.+-]+@{HOST}[a-z]{{2,24}})
    | (?P<before>[@＠]|%40|(?<![a-z0-9])/?(?:u(?:ser)?/|r/u_))(?P<name>{NAME}(?:@{HOST}[a-z]{{2,24}})?)""",
    re.VERBOSE | re.IGNORECASE,
)
MAY_NAME = r"[@＠/%]|(?i:did):|\.\w\w"
QUANTITY = re.compile(r"\d{1,4}(?:\.\d+)?(?:[ap]m|h\d*|[kx])?", re.IGNORECASE)  # as in m@2 and @5pm
MOST_WORDS = 5  # of a name with spaces
GROUPS = ("community", "event", "story")


def key_of(workspace: Base) -> bytes:
    with workspace.lock("key"):
        if not (path := workspace.path / "pseudonym.key").exists():
            write_text(path, secrets.token_hex(32))
    return bytes.fromhex(path.read_text())


class Pseudonyms:
    """One account gets one pseudonym, whether it appears by its id or by its name."""

    MARK = r"(user|link)-[0-9a-f]{12}"

    def __init__(self, key: bytes, users: pl.DataFrame, public_sites: Iterable[str] = ()) -> None:
        self._key = key
        self._publishers = links.PUBLISHERS | {site.strip().lower().removeprefix("www.") for site in public_sites}
        self._ids = {id.lower(): id for id in users["id"]}
        names = users.select("id", "name").drop_nulls().iter_rows()
        self._ids |= {name.lower().removeprefix("@"): id for id, name in names}

    @classmethod
    def of_workspace(cls, workspace: Base, users: pl.DataFrame) -> Self:
        return cls(key_of(workspace), users, workspace.settings.public_sites.split(","))

    def _code(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256").hex()[:12]

    def of(self, id: str) -> str:
        return f"user-{self._code(id)}"

    def _named(self, name: str) -> str:
        return self.of(self._ids.get(name.lower(), name.lower()))

    def _is_account(self, word: str) -> bool:
        """Short numbers are years and pages, even where accounts are numbered from 1."""
        return word.lower() in self._ids and len(word) > (5 if word.isdigit() else 2)

    def text(self, text: str) -> str:
        parts, place = [], 0
        while found := ACCOUNT.search(text, place):
            hidden, end = self._hidden(found)
            parts += [text[place : found.start()], hidden]
            place = end
        return "".join(parts) + text[place:]

    def _hidden(self, found: re.Match[str]) -> tuple[str, int]:
        """What stands in for a match, and where the text goes on."""
        if link := found["link"]:
            link = re.split(r"[,;!)](?=[@＠])", link, maxsplit=1)[0].rstrip(".,;:!?)'*")
            if link.lower() in self._ids:  # a handle, as on Bluesky
                return self._named(link), found.start() + len(link)
            return links.hide(link, self._publishers, self._is_account, self._code), found.start() + len(link)
        if not found["name"]:
            return self._named(unquote(found[0])), found.end()
        text, start, name = found.string, found.start("name"), found["name"].replace("\\", "")
        ends = [start + word.end() for word in re.finditer(r"\w+", text[start : start + 100])][:MOST_WORDS]
        for end in reversed(ends):
            if end > found.end() and text[start:end].lower() in self._ids:
                return found["before"] + self._named(text[start:end]), end
        glued = text[max(found.start() - 1, 0) : found.start()].isalnum()
        if found["before"] == "@" and QUANTITY.fullmatch(name) and (glued or name.lower() not in self._ids):
            return found[0], found.end()
        return found["before"] + self._named(name), found.end()

    def _group(self, name: str) -> str:
        """A community may be one account's own: a profile on Reddit, a channel, a page."""
        if profile := re.match(r"/?(?:r/)?u[_/](.+)", name):
            return f"u_{self._named(profile[1])}"
        return self._named(name) if self._is_account(name) else self.text(name)

    def table(self, rows: pl.DataFrame, accounts: tuple[str, ...]) -> pl.DataFrame:
        """Replace the columns that hold accounts, drop those of names, and go through all other text."""
        rows = rows.drop("name", "author_name", strict=False)
        rows = rows.with_columns(pl.col(pl.List(pl.String)).list.join(" "))

        def hidden(column: pl.Series) -> pl.Series:
            distinct = column.drop_nulls().unique()
            change: Callable[[str], str]
            if column.name in accounts:
                change = self.of
            elif column.name in GROUPS:
                change = self._group
            else:
                change, distinct = self.text, distinct.filter(distinct.str.contains(MAY_NAME))
            return column.replace(distinct, pl.Series([change(value) for value in distinct], dtype=pl.String))

        return rows.with_columns(hidden(column) for column in rows.select(pl.col(pl.String).exclude("model")))
