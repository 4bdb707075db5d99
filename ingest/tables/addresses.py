"""Web addresses and the names of image files, in cells that hold one or several, and in running text."""

import polars as pl

from fauxward.ingest.files import IMAGE_ENDING
from fauxward.ingest.tables.cells import BLANK

each = pl.element()
WEB = r"(?i)^https?://"
LONGEST_LIST = 10_000  # bytes of a cell whose names may hold spaces; the search takes the square of its length
_WORD = r"""[^\s\x00-\x1f"'\[\]|,;]"""
_ADDRESS = rf"{_WORD}+(?:[,;]{_WORD}+)*"
# A file's name may hold spaces and commas, so only its ending tells where it stops.
_FILE = rf"""(?i:(?:file:/*)?(?:[a-z]:)?[^\s"'|,;:](?:[^\x00-\x1f"|:]|:[^/])*?{IMAGE_ENDING}(?-u:\b){_WORD}*)"""
# In a text, brackets belong to an address only in pairs, and Chinese follows it without a space.
_IN_TEXT = (
    r"""(?i)(?:https?://|(?-u:\b)www\.)(?:[^\s\x00-\x1f<>"“”\[\]()\p{Han}\u3000-\u303f\uff00-\uffef]|\([^\s()]*\))+"""
)


def links(values: pl.Series) -> pl.Series:
    """The distinct addresses in each cell, or null if it has none."""
    return _split(values, _ADDRESS)


def media(values: pl.Series) -> pl.Series:
    """As `links`, where a cell may also name files. The small copy that a scraper lists beside an image is left out."""
    full_size = values.str.replace_all(r"""previewUrl['"]?[:=] ?['"][^'"]*""", "")
    may_name_files = (values.str.len_bytes() <= LONGEST_LIST) & values.str.contains(f"(?i){IMAGE_ENDING}")
    named = _split(full_size.set(~may_name_files, None), f"{_FILE}|{_ADDRESS}")
    return named.zip_with(may_name_files, links(full_size.set(may_name_files, None)))


def in_text(text: pl.Expr) -> pl.Expr:
    """The addresses that a text spells out, bare or in Markdown, but for cut ones and X's own short ones."""
    whole = text.str.extract_all(_IN_TEXT).list.filter(~each.str.contains(r"(?i)…|^www\..*\.\.\.$|^https?://t\.co/"))
    bare = each.str.replace(r"//@.*", "").str.replace_many(["\\", "&amp;"], ["", "&"]).str.strip_chars_end(".,;:!?*'’")
    return whole.list.eval(web(bare).drop_nulls())


def images_among(found: pl.Expr) -> pl.Expr:
    """Those addresses in a list that are of an image file."""
    return found.list.filter(each.str.contains(rf"{WEB}[^/]+/[^?#:]*{IMAGE_ENDING}(\?|$)"))


def joined(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """The addresses of both lists, either of which may be null."""
    return _distinct(pl.concat_list(first.fill_null([]), second.fill_null([])))


def web(cell: pl.Expr) -> pl.Expr:
    """The cell if it is one HTTP(S) address, since no other kind is safe to show as a link."""
    address = cell.str.strip_chars().str.replace(r"(?i)^(www\.)", "https://$1")
    return pl.when(address.str.contains(rf"{WEB}[^\s/][^\x00-\x1f]*$")).then(address)


def _split(values: pl.Series, pattern: str) -> pl.Series:
    """A cell may be a list as Python or JSON writes it, even of objects, of which only the web addresses count."""
    cell = pl.col("cell").str.replace(r"(?s)^\s*\[(.*)\]\s*$", "$1")
    cell = cell.str.replace_all(r"(?i)[,;](https?://)", " $1")  # any other comma belongs to its address
    has_objects = pl.col("cell").str.contains(r"""\{\s*['"]|\w\(\w+=""")
    found = (
        pl.when(has_objects)
        .then(cell.str.extract_all(rf"https?://{_ADDRESS}"))
        .otherwise(cell.str.extract_all(pattern))
    )
    real = found.list.filter(~each.str.to_lowercase().is_in(BLANK))
    return values.to_frame("cell").select(_distinct(real).alias(values.name)).to_series()


def _distinct(found: pl.Expr) -> pl.Expr:
    return pl.when(found.list.len() > 0).then(found.list.unique(maintain_order=True))
