"""Where readers put what they find. It checks and types every field, and accounts for every record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from fauxward.core.errors import InputError
from fauxward.core.tables import ITEM, LABEL, PLACE, PROFILE, SHARE, TIME, Records, conform, without_labels_of
from fauxward.core.values import Row
from fauxward.ingest.options import MAX_ID, Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.tables import addresses, cells
from fauxward.ingest.tables.reader import FILE, LINE, cells_of

c = pl.col
FLUSH, MOST_HELD = 50_000, 500  # rows, and tables
REQUIRED = {"items": ("id",), "users": ("id",), "shares": ("user", "post"), "follows": ("source", "target")}
IDS = {
    "items": ("id", "parent", "thread", "author"),
    **{kind: REQUIRED[kind] for kind in ("users", "shares", "follows")},
}
TIMES = ("created_at", "likes_seen_at", "edited_at")
COUNTS = ("likes", "images", "delay", "expected_comments")
FLAGS = ("is_post", "record", "time_estimated", "mutual", "deleted")
GONE = ("[deleted]", "[removed]", "[ Removed by Reddit ]", "[deleted by user]")  # what stands for a deleted text
SPLITS = {"training": "train", "dev": "val", "valid": "val", "validation": "val", "testing": "test"}
ROUNDED = "was rounded by a spreadsheet or pandas, and cannot be repaired; export the ids as text"


class Sink:
    """`item`, `user`, `share` and `follow` take one record; `add` takes a table of them. Values may be raw text."""

    def __init__(self, options: Options, rejects: Rejects) -> None:
        self.options, self.rejects = options, rejects
        self.line = 0  # where the record in hand stands, in the last of `files`
        self.files: list[str] = []
        self.inputs: list[int] = []  # for each of `files`, which of the load's paths it came from
        self.formats: list[str] = []  # and its format
        self.read = 0
        self.unread_times = 0
        self.skipped: Counter[str] = Counter()
        self.notes: dict[str, None] = {}
        self.concern: dict[str, list[str]] = {}
        self.withdrawn: list[dict[str, str]] = []
        self.likes: list[tuple[str, int]] = []  # see Records; times are in milliseconds
        self.mapped: set[str] = set()  # the fields of --map that some table had
        self.label_columns: list[str] = []  # these two are as in Records
        self.comment_tables: list[int] = []
        self.aliases: dict[str, str] = {}  # other ids by which the load's records may refer to a post or comment
        self.stored_among: Callable[[str, pl.Series], pl.Series] = lambda of, ids: ids.clear()
        self.state: Row = {}  # for a format whose files depend on each other
        self.finishers: dict[str, Callable[[Sink], None]] = {}
        self._user_ids = pl.Categorical(pl.Categories.random())
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._held: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self._frames: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self._profiled: set[Any] = set()
        since, until = (self._bound(text) for text in (options.since, options.until))
        self.period = since, until

    def item(self, **fields: Any) -> None:
        self._row("items", fields)

    def items(self, **fields: Any) -> None:
        """Many at once: a list is a column, and any other value holds for all."""
        self._hold("items")
        fields = {LINE: self.line, FILE: len(self.files) - 1} | fields
        count = len(fields["id"])
        columns = (
            _column(name, value) if type(value) is list else _column(name, [value]).new_from_index(0, count)
            for name, value in fields.items()
        )
        (held := self._held["items"]).append(pl.DataFrame(list(columns)))
        if len(held) > MOST_HELD or sum(map(len, held)) >= FLUSH:
            self._flush("items")

    def user(self, **fields: Any) -> None:
        self._row("users", fields)

    def profile(self, id: Any, **fields: Any) -> None:
        """What a post tells of its author. It is no record of its own, and the first sighting is enough."""
        if id is not None and id not in self._profiled:
            self._profiled.add(id)
            self.user(id=id, record=False, **fields)

    def share(self, **fields: Any) -> None:
        self._row("shares", fields)

    def follow(self, **fields: Any) -> None:
        self._row("follows", fields)

    def label(self, of: str, id: str, target: str, name: str) -> None:
        """The label of the record in hand. It counts only if that record is loaded."""
        self._row("labels", {"of": of, "id": id, "target": target, "class": name})

    def known_among(self, of: str, ids: pl.Series) -> pl.Series:
        """Those of the ids that are a `post`'s or a `user`'s, in what has been read so far or in what is stored."""
        found = [self.stored_among(of, ids.unique())]
        is_post = c.is_post.fill_null(c.parent.is_null() & c.thread.fill_null(c.id).eq(c.id))
        columns = {
            "post": {"items": [pl.when(is_post).then("id"), c.thread], "shares": [c.post]},
            "user": {"items": [c.author], "shares": [c.user], "users": [c.id], "follows": [c.source, c.target]},
        }
        for kind, expressions in columns[of].items():
            self._flush(kind)
            for rows, each in product(self._frames[kind], expressions):
                seen = rows.select(each.unique().cast(pl.String)).to_series()
                found.append(seen.filter(seen.is_in(ids.implode())))
        return ids.filter(ids.is_in(pl.concat(found).implode()))

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.read += count
            self.skipped[reason] += count

    def repeat(self) -> None:
        """A record that is read but not kept counts as a duplicate."""
        self.read += 1

    def reject(self, line: int, reason: str, record: Any, file: int = -1) -> None:
        self.read += 1
        self.rejects.add(self.files[file], line, reason, record)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def _row(self, kind: str, fields: Row) -> None:
        fields[LINE], fields[FILE] = self.line, len(self.files) - 1
        (rows := self._rows[kind]).append(fields)
        if len(rows) >= FLUSH:
            self._flush(kind)

    def _hold(self, kind: str) -> None:
        if rows := self._rows.pop(kind, None):
            names = rows[0] | dict.fromkeys(sorted(set().union(*rows)))
            self._held[kind].append(pl.DataFrame([_column(name, [row.get(name) for row in rows]) for name in names]))

    def _flush(self, kind: str) -> None:
        """Typing has a cost for each table, so small ones are held until they make a large one."""
        self._hold(kind)
        if held := self._held.pop(kind, None):
            raw = pl.concat(held, how="diagonal", rechunk=True)
            if kind == "labels":
                self._frames[kind].append(raw.rename({FILE: "file", LINE: "line"}))
            else:
                self.add(kind, raw, zone="UTC")

    def add(self, kind: str, raw: pl.DataFrame, order: Callable[[], str] | None = None, zone: str = "") -> None:
        """Take `items`, `users`, `shares` or `follows`. A column `label` holds classes of the load's target."""
        self._flush(kind)  # keep the order of reading, since the later copy of a record wins
        raw = raw.with_columns(pl.lit(None, pl.String).alias(name) for name in REQUIRED[kind] if name not in raw)
        rows, faults = self._typed(kind, raw, order, zone or self.options.timezone)
        rows = rows.with_columns(record=c.record.fill_null(True) if "record" in rows else True)
        self.read += int(rows["record"].sum())
        for reason, wrong in faults.items():
            if (fresh := wrong & rows["record"]).any():
                for row in raw.filter(fresh).iter_rows(named=True):
                    line, file = row.pop(LINE), row.pop(FILE, -1)
                    self.rejects.add(self.files[file], line, reason, {k: v for k, v in row.items() if k not in FLAGS})
                rows = rows.with_columns(record=c.record & ~fresh)
        if faults:
            rows = self._keep(kind, rows, ~pl.select(pl.any_horizontal(*faults.values())).to_series())
        rows = self._wanted(kind, rows)
        if "label" in rows:
            self._flush("labels")
            of, target = pl.lit("user" if kind == "users" else "post"), pl.lit(self.options.target)
            labels = rows.select("id", c.label.alias("class"), of=of, target=target, **self._place(rows))
            self._frames["labels"].append(labels.drop_nulls("class"))
        self._frames[kind].append(self._stored(kind, rows.drop("label", strict=False)))

    def _place(self, rows: pl.DataFrame) -> dict[str, pl.Expr]:
        file = c(FILE) if FILE in rows else pl.lit(len(self.files) - 1, pl.UInt32)
        return {"file": file, "line": c(LINE).cast(pl.UInt32)}

    def _keep(self, kind: str, rows: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
        """Posts that are left out are remembered, so that the labels which formats gave them go too."""
        if kind == "items":
            posts = rows.filter(~wanted, c.is_post.fill_null(True) if "is_post" in rows else True)
            self._frames["left out"].append(posts.select("id", **self._place(rows)))
        return rows.filter(wanted)

    def _typed(
        self, kind: str, raw: pl.DataFrame, order: Callable[[], str] | None, zone: str
    ) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
        """The typed rows, and for each kind of fault the rows that have it."""
        typed, faults = [], {}
        for values in raw.select(pl.col(pl.String)):
            name = values.name
            if name in IDS[kind]:
                found, faults[f"the {name} {ROUNDED}"] = cells.ids(values)
                faults[f"the {name} is longer than {MAX_ID:,} bytes"] = (found.str.len_bytes() > MAX_ID).fill_null(
                    False
                )
                if name in REQUIRED[kind]:
                    faults[f"the {name} is missing"] = found.is_null()
                if name == "author":
                    found = found.replace("[deleted]", None)
            elif name in TIMES:
                found = cells.times(values, zone, order)
                if found.null_count() > values.null_count():
                    self.unread_times += int((found.is_null() & cells.present(values).is_not_null()).sum())
            elif name in (*COUNTS, "weight"):
                found = cells.numbers(values, self.options.decimal, whole=name in COUNTS)
                if found.null_count() > values.null_count():
                    faults[f"{name} is not a number"] = found.is_null() & cells.present(values).is_not_null()
            elif name in ("label", "split"):
                found = cells.classes(values).replace(SPLITS if name == "split" else {})
            elif name in ("links", "media") and kind == "items":
                found = addresses.links(values) if name == "links" else addresses.media(values)
            else:
                found = values.str.strip_chars().replace("", None)
                if name in ("event", "story", "community") and kind == "items":
                    found = found.str.normalize("NFC").str.to_lowercase()
            typed.append(found.alias(name))
        return raw.with_columns(typed), {reason: wrong for reason, wrong in faults.items() if wrong.any()}

    def _wanted(self, kind: str, rows: pl.DataFrame) -> pl.DataFrame:
        tests: dict[str, pl.Expr] = {}
        if kind == "follows":
            tests["a user following themselves"] = c.source != c.target
        elif kind != "users":
            rows = conform(rows, ITEM if kind == "items" else SHARE)
            since, until = self.period
            if since or until:
                early, late = (c.created_at < since if since else False), (c.created_at >= until if until else False)
                tests["outside the dates"] = ~pl.any_horizontal(early, late)
        if kind == "items" and (communities := self.options.community):
            tests["in another community"] = c.community.is_in(community_names(communities)).fill_null(False)
        for reason, test in tests.items():
            wanted = rows.select(test.fill_null(True) | ~c.record).to_series()
            if not wanted.all():
                self.skipped[reason] += rows.height - int(wanted.sum())
                rows = self._keep(kind, rows, wanted)
        return rows

    def _stored(self, kind: str, rows: pl.DataFrame) -> pl.DataFrame:
        if kind == "items":
            rows = _with_written_addresses(rows).with_columns(
                images=pl.coalesce(c.images, c.media.list.len().cast(pl.Int64)),
                deleted=pl.when(c.deleted | c.text.is_in(GONE)).then(True),
                text=pl.when(~c.text.is_in(GONE)).then("text"),
            )
            return rows.select(*ITEM, "record", **self._place(rows))
        if kind == "follows":
            source, target = (c.target, c.source) if self.options.reverse else (c.source, c.target)
            mutual = c.mutual.fill_null(False) if "mutual" in rows else pl.lit(False)
            more = [name for name in ("weight", "record_key") if name in rows and rows[name].count()]
            return rows.select(
                source.cast(self._user_ids).alias("source"),
                target.cast(self._user_ids).alias("target"),
                (mutual | self.options.undirected).alias("mutual"),
                *(c(name).cast(pl.Float64 if name == "weight" else pl.String) for name in more),
            )
        return rows.drop(LINE, FILE, *(["record"] if kind == "shares" else []), strict=False)

    def _bound(self, text: str | None) -> Any:
        if text is None:
            return None
        if (time := cells.times(pl.Series([text]), self.options.timezone)[0]) is None:
            raise InputError(f"'{text}' is not a date. Write it as 2024-03-31 or 2024-03-31T12:00.")
        return time

    def records(self) -> Records:
        for finish in self.finishers.values():
            finish(self)
        for kind in (*REQUIRED, "labels"):
            self._flush(kind)

        def joined(kind: str, schema: Mapping[str, Any]) -> pl.DataFrame:
            frames = [pl.DataFrame(schema=schema), *self._frames.pop(kind, [])]
            return pl.concat(frames, how="diagonal", rechunk=kind != "follows")

        text = pl.String()
        items, shares = joined("items", {**ITEM, "record": pl.Boolean, **PLACE}), joined("shares", SHARE)
        labels = joined("labels", {**LABEL, **PLACE})
        if self.aliases:
            items = items.with_columns(c("parent", "thread").replace(self.aliases))
            shares = shares.with_columns(c.post.replace(self.aliases))
        if self.unread_times:
            self.note(f"Times left empty, because they name no certain moment: {self.unread_times:,}.")
        return Records(
            items=items,
            users=joined("users", {"id": text, "record": pl.Boolean, **PROFILE}),
            shares=shares,
            follows=joined("follows", {"source": self._user_ids, "target": self._user_ids, "mutual": pl.Boolean}),
            labels=without_labels_of(joined("left out", {"id": text, **PLACE}), items, labels),
            concern=self.concern,
            withdrawn=pl.DataFrame(self.withdrawn, dict.fromkeys(("id", "user", "record_key"), text)),
            likes=pl.DataFrame(self.likes, {"id": text, "at": TIME}, orient="row"),
            label_columns=self.label_columns,
            comment_tables=self.comment_tables,
        )


def _with_written_addresses(items: pl.DataFrame) -> pl.DataFrame:
    """A reply's `links` also has the addresses in its text, and its `media` those of its links that are images."""
    has_parent = ~c.parent.str.to_lowercase().is_in([*cells.BLANK, "0", "-1"])
    is_reply = pl.coalesce(~c.is_post, has_parent | (c.thread != c.id))
    items = items.with_columns(links=addresses.joined(c.links, addresses.in_text(pl.when(is_reply).then("text"))))
    return items.with_columns(media=addresses.joined(c.media, addresses.images_among(pl.when(is_reply).then("links"))))


def _column(name: str, values: list[Any]) -> pl.Series:
    if name in FLAGS or name in (LINE, FILE):
        return pl.Series(name, values, pl.Boolean if name in FLAGS else pl.UInt32)
    return cells_of(values).alias(name)


def community_names(names: Sequence[str]) -> list[str]:
    return [name.lower().removeprefix("/").removeprefix("r/") for name in names]
