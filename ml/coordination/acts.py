"""What accounts did that others can do too: share a post, or post a link, a picture, hashtags or the same words."""

import polars as pl

from fauxward.core.tables import TEXTS, TIME
from fauxward.core.text import UNSPACED, copies, tokens
from fauxward.ml.coordination.times import too_coarse
from fauxward.ml.text.links import LINK, links_of

ACT = pl.Schema({"user": pl.String(), "kind": pl.String(), "thing": pl.String(), "item": pl.String(), "at": TIME})
FEWEST_WORDS, FEWEST_HASHTAGS = 5, 2
CHARACTERS_A_WORD = 2  # in scripts that have no spaces
MENTION = r"@[\w.@-]+|(?-u:\b)u/[\w-]+"
HASHTAG = r"#\p{Han}[^#\s]*#|#\w*\p{L}\w*"  # Weibo closes a hashtag with a second sign
PASSED_ON = r"(?s)//\s*@.*"  # Weibo appends the words of those through whom a post came
EMOTICON = r"\[\p{Han}{1,5}\]"
c, each = pl.col, pl.element()


def acts_of(shares: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """A row of ACT for each act whose account is known and whose time can be trusted.

    `shares` has `user`, `post` and `at`. `items` has `id`, `author`, `at`, `text`, `links`, `pictures` and `is_post`.
    """
    items = items.drop_nulls(["author", "at"]).sort("at", "id")
    text = items["text"].cast(pl.String).fill_null("").str.replace(PASSED_ON, "")
    things = {
        "link": links_of(items["links"].cast(TEXTS), text),
        "picture": items["pictures"].cast(TEXTS),
        "hashtags": _hashtags(text),
        "words": _first_with_the_words(items["id"], text),
    }
    parts = [shares.select("user", kind=pl.lit("share"), thing="post", item="post", at="at")]
    for kind, thing in things.items():
        part = items.select(user="author", kind=pl.lit(kind), thing=thing, item="id", at="at")
        parts.append(part.explode("thing") if thing.dtype == TEXTS else part)
    acts = pl.concat(part.cast(ACT).drop_nulls() for part in parts)
    return acts.filter(~too_coarse(acts))


def _hashtags(text: pl.Series) -> pl.Series:
    """Each text's hashtags in their order, or null if it has too few."""
    tags = text.str.replace_all(LINK, " ").str.to_lowercase().str.extract_all(HASHTAG).list.unique(maintain_order=True)
    return tags.list.join(" ").set(tags.list.len() < FEWEST_HASHTAGS, None)


def _first_with_the_words(ids: pl.Series, text: pl.Series) -> pl.Series:
    """The id of the first item with nearly the same words, or null for a text as short as a stock reply."""
    rows = pl.DataFrame({"id": ids, "text": text.str.replace_all(f"{LINK}|{MENTION}|{EMOTICON}", " ")})
    words = tokens(c.text).list.unique().list.filter(each.str.contains(r"\w"))
    length = words.list.eval(pl.when(each.str.contains(f"[{UNSPACED}]")).then(1 / CHARACTERS_A_WORD).otherwise(1))
    long = rows.with_row_index().filter(length.list.sum() >= FEWEST_WORDS)
    first = ids.cast(pl.String).clear(len(ids))
    return first.scatter(long["index"], long["id"].gather(copies(long["text"]))) if long.height else first
