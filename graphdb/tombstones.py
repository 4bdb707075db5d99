"""What is remembered of erased and deleted records, so that no load or restore brings them back: a hash of each id."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from fauxward.core.tables import Records
from fauxward.core.trees import in_threads
from fauxward.graphdb.database import Database

c = pl.col
BATCH = 20_000
# Erased on request: a user; a post or comment with all below it; a post or comment of an erased user.
USER, THREAD, ITEM = "user", "thread", "item"
# Deleted on its platform: an account; a post or comment; a follow or share, by `edge_key`.
DELETED_USER, DELETED_ITEM, DELETED_EDGE = "deleted user", "deleted item", "deleted edge"


def digest(dataset: str, kind: str, id: str) -> str:
    return hashlib.sha256(f"{dataset}\0{kind}\0{id}".encode()).hexdigest()


def edge_key(user: str) -> pl.Expr:
    return pl.concat_str(c(user).cast(pl.String), c.record_key, separator=" ")


@dataclass
class Tombstones:
    """A dataset's tombstones. Those that are added count at once, and are stored by `save`."""

    dataset: str
    stored: set[str]
    added: set[str]

    @classmethod
    def of(cls, db: Database | None, dataset: str) -> Self:
        query = "MATCH (e:FauxwardErased {dataset: $dataset}) RETURN collect(e.digest)"
        return cls(dataset, set(db.value(query, dataset=dataset)) if db else set(), set())

    def __bool__(self) -> bool:
        return bool(self.stored or self.added)

    def add(self, kind: str, ids: Iterable[str]) -> None:
        self.added |= {digest(self.dataset, kind, id) for id in ids} - self.stored

    def add_deletions(self, withdrawn: pl.DataFrame) -> None:
        self.add(DELETED_ITEM, withdrawn["id"].drop_nulls())
        self.add(DELETED_EDGE, withdrawn.select(edge_key("user")).to_series().drop_nulls())
        self.add(DELETED_USER, withdrawn.filter(c.record_key.is_null())["user"].drop_nulls())

    def save(self, db: Database) -> None:
        digests = sorted(self.added)
        for start in range(0, len(digests), BATCH):
            with db.write(self.dataset) as write:
                merge = "UNWIND $digests AS digest MERGE (:FauxwardErased {digest: digest, dataset: $dataset})"
                write.run(merge, digests=digests[start : start + BATCH])
        self.stored, self.added = self.stored | self.added, set()

    def among(self, kind: str, *columns: pl.Series) -> pl.Series:
        """The ids in the columns that have a tombstone of this kind."""
        known = self.stored | self.added
        ids = pl.concat([column.unique().cast(pl.String).drop_nulls() for column in columns]).unique()
        return pl.Series(
            [id for id in ids if digest(self.dataset, kind, id) in known] if known else [], dtype=pl.String
        )

    def items_among(self, ids: pl.Series) -> pl.Series:
        """The posts and comments that are gone, for whatever reason."""
        return pl.concat([self.among(kind, ids) for kind in (THREAD, ITEM, DELETED_ITEM)])

    def without_erased(self, records: Records) -> Records:
        """Replies to an erased user's words stay, under a placeholder. What is newly seen to be erased is added."""
        items, shares = records.items, records.shares
        erased = self.among(THREAD, items["id"], items["parent"], items["thread"], shares["post"])
        inside = items["id"].filter(in_threads(items, erased.implode())) if len(erased) else erased
        self.add(THREAD, inside)
        records = records.keeping(~c.id.is_in(inside.implode()))
        records = replace(records, shares=shares.filter(~c.post.is_in(pl.concat([erased, inside]).implode())))
        return self._without(records, USER, ITEM)

    def without_deleted(self, records: Records) -> Records:
        def standing(edges: pl.DataFrame, user: str) -> pl.DataFrame:
            if "record_key" not in edges:
                return edges
            keys = edges.select(edge_key(user)).to_series()
            return edges.filter(~keys.is_in(self.among(DELETED_EDGE, keys).implode()).fill_null(False))

        records = replace(records, shares=standing(records.shares, "user"), follows=standing(records.follows, "source"))
        return self._without(records, DELETED_USER, DELETED_ITEM)

    def _without(self, records: Records, user_kind: str, item_kind: str) -> Records:
        items, shares, follows = records.items, records.shares, records.follows
        users = self.among(
            user_kind, items["author"], records.users["id"], shares["user"], *follows["source", "target"]
        )
        self.add(item_kind, items.filter(c.author.is_in(users.implode()))["id"])
        records = records.keeping(~c.id.is_in(self.among(item_kind, items["id"]).implode()))
        if users.is_empty():
            return records
        gone, ends = users.implode(), c("source", "target").cast(pl.String)
        names = pl.Categorical(pl.Categories.random())  # the old categories would still list the erased ids
        return replace(
            records,
            users=records.users.filter(~c.id.is_in(gone)),
            shares=shares.filter(~c.user.is_in(gone)),
            follows=follows.filter(~pl.any_horizontal(ends.is_in(gone))).with_columns(ends.cast(names)),
            labels=records.labels.filter((c.of != "user") | ~c.id.is_in(gone)),
        )
