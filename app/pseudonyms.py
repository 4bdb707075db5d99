"""Accounts under names that only this workspace's key can reproduce."""

import hmac
import re
import secrets

import polars as pl

from fauxward.base import Base
from fauxward.core.files import write_text

# An account in a mention, in the address of a profile or post, or as a DID.
ACCOUNT = re.compile(
    r"""(?P<did>did:[a-z]+:[\w.%-]*\w)
    | (?P<link>https?://[^\s"'<>)\]]+|\b(?:www\.)?[a-z0-9-]+\.(?:com|app|me|social|net|tv)/[^\s"'<>)\]]+)
    | (?P<before>[@＠]|(?<![\w/])/?u/)(?P<name>[\w-]+(?:\.[\w-]+)*(?:@[\w-]+(?:\.[\w-]+)+)?)""",
    re.VERBOSE | re.IGNORECASE,
)
PROFILE_FIRST = re.compile(
    r"(^|\.)(twitter|x|weibo|instagram|facebook|tiktok|threads|t|youtube)\.(com|me|net|cn)$", re.IGNORECASE
)
NOT_ACCOUNTS = {"i", "watch", "shorts", "hashtag", "search", "home", "share", "p", "reel", "intent"}
BEFORE_ACCOUNT = {"u", "user", "users", "profile", "channel", "c", "n", "people"}


def key_of(home: Base) -> bytes:
    with home.lock("key"):
        if not (path := home.path / "pseudonym.key").exists():
            write_text(path, secrets.token_hex(32))
    return bytes.fromhex(path.read_text())


class Pseudonyms:
    """One account gets one pseudonym, whether it appears by its id or by its name."""

    def __init__(self, key: bytes, users: pl.DataFrame) -> None:
        self._key = key
        self._ids = {id.lower(): id for id in users["id"]}
        self._ids |= {name.lower(): id for id, name in users.select("id", "name").drop_nulls().iter_rows()}

    def of(self, id: str) -> str:
        return "user-" + hmac.digest(self._key, id.encode(), "sha256").hex()[:12]

    def _named(self, name: str) -> str:
        return self.of(self._ids.get(name.lower(), name.lower()))

    def text(self, text: str) -> str:
        return ACCOUNT.sub(self._replace, text)

    def _replace(self, found: re.Match[str]) -> str:
        if found["link"]:
            return self._link(found["link"])
        return self._named(found["did"]) if found["did"] else found["before"] + self._named(found["name"])

    def _link(self, link: str) -> str:
        start, host, path = re.findall(r"^(\w+://)?([^/?#]*)(.*)", link)[0]
        parts = re.split(r"([/?&=#])", path)
        words = parts[2::2]
        for place, word in enumerate(words):
            name, last = word.removeprefix("@").rstrip(".,;:!"), words[place - 1].lower() if place else ""
            first = not place and PROFILE_FIRST.search(host) and name.lower() not in NOT_ACCOUNTS | BEFORE_ACCOUNT
            is_known = name.lower() in self._ids and not (name.isdigit() and len(name) < 6) and len(name) > 3
            if name and (
                first or is_known or last in BEFORE_ACCOUNT | {"screen_name"} or word.startswith(("@", "did:"))
            ):
                parts[2 + 2 * place] = word.replace(name, self._named(name))
        return f"{start}{host}{''.join(parts)}"

    def table(self, rows: pl.DataFrame, accounts: tuple[str, ...]) -> pl.DataFrame:
        """Replace the columns that hold accounts, drop those of names, and go through all other text."""
        rows = rows.drop("name", "author_name", strict=False)
        rows = rows.with_columns(pl.col(pl.List(pl.String)).list.join(" "))

        def hidden(column: pl.Series) -> pl.Series:
            change, distinct = self.of if column.name in accounts else self.text, column.drop_nulls().unique()
            if column.name not in accounts:
                distinct = distinct.filter(distinct.str.contains(r"[@＠/]|(?i:did):"))
            return column.replace(distinct, pl.Series([change(value) for value in distinct], dtype=pl.String))

        return rows.with_columns(hidden(column) for column in rows.select(pl.col(pl.String)))
