"""Links, in a form in which two spellings of one address are equal."""

import polars as pl

LINK = r"""(?i)(?:https?://|(?-u:\b)www\.)[^\s<>"“”\[\]\p{Han}\u3000-\u303f\uff00-\uffef]+"""
TRACKING = r"(?i)^(utm_\w+|fbclid|gclid|igshid|igsh|mc_[ce]id|ref_src|ref_url|si)(=|$)|^$"
c, each = pl.col, pl.element()


def links_of(listed: pl.Series, text: pl.Series) -> pl.Series:
    """Each item's links. X lists a link in full and shortens it in the text, where it is then left out."""
    written = c.text.str.extract_all(LINK).list.filter(~each.str.contains(r"…|\.\.\.$"))
    unlisted = written.list.filter(~each.str.contains("(?i)^https?://t\\.co/"))
    links = pl.when(c.listed.list.len() > 0).then(pl.concat_list(c.listed, unlisted)).otherwise(written)
    rows = pl.DataFrame({"listed": listed, "text": text})
    return rows.select(links.list.eval(normalised(each)).list.unique(maintain_order=True)).to_series()


def normalised(link: pl.Expr) -> pl.Expr:
    """Without the scheme, `www.`, the fragment, tracking parameters, and punctuation that follows it in a text."""
    bare = link.str.replace(r"(?i)^(https?://)?((www|m|mobile)\.)?", "").str.replace(r"#[^/!].*", "")
    bare = bare.str.replace_all("&amp;", "&").str.strip_chars_end(".,;:!?*'’)")
    host = bare.str.extract(r"^([^/?]+)").str.to_lowercase()
    path = bare.str.extract(r"^[^/?]*([^?]*)").str.strip_chars_end("/")
    query = bare.str.extract(r"\?(.*)").fill_null("").str.split("&").list.filter(~each.str.contains(TRACKING))
    return (host + path + "?" + query.list.sort().list.join("&")).str.strip_suffix("?")
