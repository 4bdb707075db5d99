"""Cells that hold web addresses or the names of image files, one or several."""

import polars as pl

from fauxward.ingest.files import IMAGE_ENDING
from fauxward.ingest.tables.cells import BLANK

WEB = r"(?i)^https?://"
_WORD = r"""[^\s\x00-\x1f"'\[\]|,;]"""
_ADDRESS = rf"{_WORD}+(?:[,;]{_WORD}+)*"
# A file's name may hold spaces and commas, so only its ending tells where it stops.
_FILE = rf"""(?:file:/*)?(?:[a-z]:)?[^\s"'|,;:](?:[^\x00-\x1f"|:]|:[^/])*?{IMAGE_ENDING}\b{_WORD}*"""


def links(values: pl.Series) -> pl.Series:
    """The distinct addresses in each cell, or null if it has none."""
    return _distinct(_apart(values).str.extract_all(_ADDRESS))


def media(values: pl.Series) -> pl.Series:
    """As `links`, where a cell may also name files."""
    bare = _apart(values).str.replace(r"(?s)^\s*\[(.*)\]\s*$", "$1")
    return _distinct(bare.str.extract_all(rf"(?i:{_FILE})|{_ADDRESS}"))


def web(cell: pl.Expr) -> pl.Expr:
    """The cell if it is one HTTP(S) address, since no other kind is safe to show as a link."""
    address = cell.str.strip_chars().str.replace(r"(?i)^(www\.)", "https://$1")
    return pl.when(address.str.contains(rf"{WEB}[^\s/][^\x00-\x1f]*$")).then(address)


def _apart(values: pl.Series) -> pl.Series:
    """A comma belongs to an address, unless another address follows it."""
    return values.str.replace_all(r"(?i)[,;](https?://)", " $1")


def _distinct(found: pl.Series) -> pl.Series:
    real = found.list.filter(~pl.element().str.to_lowercase().is_in(BLANK))
    return pl.select(pl.when(real.list.len() > 0).then(real.list.unique(maintain_order=True))).to_series()
