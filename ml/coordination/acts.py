"""What accounts did that others can do too: share a post, or post a link, a picture, hashtags or the same words."""

import polars as pl

from fauxward.core.tables import TEXTS, TIME
from fauxward.core.text import UNSPACED, copies, tokens
from fauxward.ml.coordination.times import too_coarse

ACT = pl.Schema({"user": pl.String(), "kind": pl.String(), "thing": pl.String(), "item": pl.String(), "at": TIME})
FEWEST_WORDS, FEWEST_HASHTAGS = 5, 2
CHARACTERS_A_WORD = 2  # in scripts that have no spaces
LINK = r"""(?i)(?:https?://|(?-u:\b)www\.)[^\s<>"“”\[\]\p{Han}\u3000-\u303f\uff00-\uffef]+"""
TRACKING = r"(?i)^(utm_\w+|fbclid|gclid|igshid|igsh|mc_[ce]id|ref_src|ref_url|si)(=|$)|^$"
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
        "link": _links(items["links"].cast(TEXTS), text),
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


def _links(listed: pl.Series, text: pl.Series) -> pl.Series:
    """Each item's links. X lists a link in full and shortens it in the text, where it is then left out."""
    written = c.text.str.extract_all(LINK).list.filter(~each.str.contains(r"…|\.\.\.$"))
    unlisted = written.list.filter(~each.str.contains("(?i)^https?://t\\.co/"))
    links = pl.when(c.listed.list.len() > 0).then(pl.concat_list(c.listed, unlisted)).otherwise(written)
    rows = pl.DataFrame({"listed": listed, "text": text})
    return rows.select(links.list.eval(_normalised(each)).list.unique(maintain_order=True)).to_series()


def _normalised(link: pl.Expr) -> pl.Expr:
    """Without the scheme, `www.`, the fragment, tracking parameters, and punctuation that follows it in a text."""
    bare = link.str.replace(r"(?i)^(https?://)?((www|m|mobile)\.)?", "").str.replace(r"#[^/!].*", "")
    bare = bare.str.replace_all("&amp;", "&").str.strip_chars_end(".,;:!?*'’)")
    host = bare.str.extract(r"^([^/?]+)").str.to_lowercase()
    path = bare.str.extract(r"^[^/?]*([^?]*)").str.strip_chars_end("/")
    query = bare.str.extract(r"\?(.*)").fill_null("").str.split("&").list.filter(~each.str.contains(TRACKING))
    return (host + path + "?" + query.list.sort().list.join("&")).str.strip_suffix("?")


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
