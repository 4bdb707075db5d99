"""Rows that share an id: which are other records, and which state of one record holds. Pure functions over tables."""

import polars as pl

c = pl.col
SEEN = pl.max_horizontal("edited_at", "likes_seen_at")  # the last moment at which a copy's text is known to have held
ELLIPSIS = r"\s*(?:…|\.\.\.)"
SHORT_LINK = r"(?:\s+https?://t\.co/\w+)*$"
ON_X = "https://x.com/i/status/"  # where long texts are cut without a mark


def clashes(items: pl.DataFrame, stored: pl.DataFrame) -> pl.Series:
    """Which rows reuse the id of another record. Merging those would lose one of the two."""
    fields = ["id", "is_post", "parent", "thread", "author", "text", "created_at", "time_estimated"]
    real = stored.filter(~c.placeholder).select(fields)
    rows = items.select(*fields, "record", "file", dated=SEEN.is_not_null()).with_row_index("row").filter("record")
    rows = rows.filter(c.id.is_duplicated() | c.id.is_in(real["id"].implode()))

    def differ(name: str) -> pl.Expr:
        return (c(name) != c(f"{name}_first")).fill_null(False)

    def beside(earlier: pl.DataFrame, key: list[str]) -> pl.DataFrame:
        return rows.join(earlier.unique(key, keep="first"), on=key, suffix="_first")

    # A source that knows only the thread puts a comment directly under the post; a better one may then move it.
    vague = c.parent.eq_missing(c.thread) | c.parent_first.eq_missing(c.thread_first)
    other_parent = c.parent.ne_missing(c.parent_first) & ~(vague & (c.thread == c.thread_first).fill_null(True))
    # One author may edit a text, and two tools may name an author differently, but both at once is another record.
    same_second = (c.created_at == c.created_at_first) & (c.created_at.dt.truncate("1d") != c.created_at)
    reencoded = (_ascii(c.author, c.text) == _ascii(c.author_first, c.text_first)) & _ascii(c.text).str.contains(
        "[a-z]"
    )
    someone_elses = differ("author") & differ("text") & ~same_second.fill_null(False)
    both = beside(pl.concat([real, rows.select(fields)]), ["id"])
    moved, doubtful = both.filter(differ("is_post") | other_parent), both.filter(someone_elses).filter(~reencoded)
    # Within one file, two texts are one record only if something says so.
    other_time = differ("created_at") & ~c.time_estimated.fill_null(False)
    anonymous = c.author.is_null() & c.author_first.is_null() & ~same_second.fill_null(False)
    twice = beside(rows, ["id", "file"]).filter(differ("text"), ~c.dated, ~c.dated_first, other_time | anonymous)
    twice = twice.filter(~_is_cut(c.text, c.text_first), ~_is_cut(c.text_first, c.text))
    found = pl.concat([each["row"] for each in (moved, doubtful, twice)])
    return pl.int_range(items.height, eager=True).is_in(found.cast(pl.Int64).implode())


def _ascii(*texts: pl.Expr) -> pl.Expr:
    """What a wrong encoding leaves as it is."""
    return pl.concat_str(texts, separator=" ").str.replace_all(r"[^!-~]", "")


def _is_cut(text: pl.Expr, full: pl.Expr, unmarked: pl.Expr | bool = False) -> pl.Expr:
    """Whether a text is the start of a longer one, and is known to be cut: by its ellipsis, or by where it is from."""
    start = text.str.replace(f"(?:{ELLIPSIS})?{SHORT_LINK}", "")
    marked = text.str.contains(ELLIPSIS + SHORT_LINK) | unmarked
    return (marked & (text != full) & full.str.starts_with(start)).fill_null(False)


def _without_earlier_words(rows: pl.DataFrame) -> pl.DataFrame:
    """Blank the words of every copy but the one that holds.

    That is a deletion, unless the text was seen again later; else the copy seen or edited last, or else loaded last.
    """
    deleted = c.deleted.fill_null(False)
    restored = (SEEN.filter(~deleted, c.text.is_not_null()).max() > SEEN.filter(deleted).max()).fill_null(False)
    length = c.text.str.replace(f"(?:{ELLIPSIS})?{SHORT_LINK}", "").str.len_bytes()
    rows = rows.with_columns(
        gone=(deleted.any() & ~restored).over("id"),
        fullest=c.text.sort_by(length, ~c.text.str.contains(ELLIPSIS + SHORT_LINK), maintain_order=True)
        .last()
        .over("id"),
    )
    cut = _is_cut(c.text, c.fullest, c.url.str.starts_with(ON_X).fill_null(False) & c.edited_at.is_null())
    rows = rows.with_columns(able=pl.when("gone").then(deleted).otherwise(~deleted & c.text.is_not_null() & ~cut))
    rows = rows.with_columns(
        newest=SEEN.filter("able").max().over("id"), edited=c.edited_at.filter("able").is_not_null().any().over("id")
    )
    rows = rows.with_columns(latest=c.able & SEEN.eq(c.newest).fill_null(~c.edited))
    holds = c.latest & pl.struct("id", "latest").is_last_distinct()
    return rows.with_columns(
        pl.when(holds).then(c("text", "deleted")),
        pl.when(holds | ~(c.gone | c.edited)).then(c("links", "media", "images")),
        pl.when(holds | ~c.gone).then(c("author", "edited_at", "likes_seen_at")),
    ).drop("gone", "fullest", "able", "newest", "edited", "latest")


def fold(rows: pl.DataFrame) -> pl.DataFrame:
    """Make one row of each id's copies: the later words and count of likes, and otherwise the last that is known."""
    single, rows = rows.filter(~c.id.is_duplicated()), rows.filter(c.id.is_duplicated())
    states = rows.filter(c.text.is_not_null() | c.deleted).select("id", "text", "deleted").unique()
    contested = c.id.is_in(states.filter(c.id.is_duplicated() | c.deleted)["id"].implode())
    rows = pl.concat([rows.filter(~contested), _without_earlier_words(rows.filter(contested))])
    liked = c.likes.is_not_null()
    seen = c.likes_seen_at.filter(liked)
    exact = c.created_at.filter(~c.time_estimated.fill_null(False)).drop_nulls().last()
    rules = {name: c(name).drop_nulls().last() for name in rows.columns[1:]} | {
        "is_post": c.is_post.first(),
        "parent": pl.coalesce(c.parent.filter(c.parent.ne_missing(c.thread)).first(), c.parent.first()),
        "likes": c.likes.filter(liked).filter(seen.is_null() | (seen == seen.max())).last(),
        "likes_seen_at": c.likes_seen_at.max(),
        "edited_at": c.edited_at.max(),
        "expected_comments": c.expected_comments.max(),
        "created_at": pl.coalesce(exact, c.created_at.drop_nulls().first()),
        "time_estimated": pl.when(exact.is_null() & c.time_estimated.any()).then(True),
    }
    return pl.concat([single, rows.group_by("id").agg(**rules)])


def tally(rows: pl.DataFrame, merged: pl.DataFrame, fields: list[str], *, parts: bool = False) -> tuple[int, int]:
    """How many rows were loaded, and how many were outdated: `merged` says otherwise in one of the `fields`.

    The others are duplicates. With `parts`, rows that tell different things of one id each count as loaded.
    """
    lone = merged.filter("differs", c.node.is_null(), c.id.is_in(rows.filter(~c.id.is_duplicated())["id"].implode()))
    rows = rows.select("id", *fields).join(lone.select("id"), on="id", how="anti")
    both = rows.join(merged.select("id", "differs", *fields), on="id", suffix="_merged")
    against = {name: c(name).is_not_null() & c(name).ne_missing(c(f"{name}_merged")) for name in fields}
    if "text" in against:
        against["text"] &= ~_is_cut(c.text, c.text_merged)
    both = both.with_columns(outdated=pl.any_horizontal(*against.values()))
    fresh = (~c.outdated & pl.struct("id", *fields).is_first_distinct()) if parts else pl.lit(False)
    each = both.with_columns(fresh=fresh).group_by("id").agg(pl.len(), c.outdated.sum(), c.fresh.sum(), c.differs.any())
    loaded = c.fresh.clip(1) * c.differs
    counts = each.select(loaded.sum().alias("loaded"), pl.min_horizontal(c.outdated, c.len - loaded).sum())
    return lone.height + int(counts[0, 0]), int(counts[0, 1])
