"""Search among a fixed set of documents by the stems of their words."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.core.text import UNSPACED, URL
from fauxward.ml.text import particulars

c, each = pl.col, pl.element()
ATTRIBUTION = r"[—–]([^—–]{1,60}) \(@\w+\) \w+ \d+, \d{4}\s*$"  # ends an embedded tweet; the group is its author
MOST_READ = 2000  # characters
MOST_HUMPS = 6  # of a hashtag or an account's name
PIVOT = 0.4  # how far a document's length is taken to be the mean, so that short ones are not favoured
PRIOR = 1000  # documents' worth of doubt that a word is common because a few documents share it


def as_prose(texts: pl.Series) -> pl.Series:
    """Without links, and with `#RedCrossAppeal` and `@Red_Cross` written as words. Shouting is put in lower case."""
    texts = texts.fill_null("").str.replace(ATTRIBUTION, "$1").str.head(MOST_READ)
    texts = texts.str.replace(r"^(RT )?(@\w+:?\s*)+", "").str.replace_all(rf"{URL}|pic\.twitter\.com/\S+|\bURL\b", " ")
    for _ in range(MOST_HUMPS):
        texts = texts.str.replace_all(r"([#@]\w*\p{Ll})([\p{Lu}\d])", "$1 $2")
    texts = texts.str.replace_all(r"([#@]\p{Lu}+)(\p{Lu}\p{Ll})", "$1 $2")
    texts = texts.str.replace_many({"&amp;": "&", "‘": "'", "’": "'", "“": '"', "”": '"'})
    texts = texts.str.replace_all(r"[#@_\s]+", " ").str.strip_chars()
    return texts.zip_with(
        texts.str.count_matches(r"\p{Lu}") <= texts.str.count_matches(r"\p{Ll}"), texts.str.to_lowercase()
    )


def stems_of(prose: pl.Series, english: Array) -> pl.Series:
    """Each text's distinct stems. For want of other languages' stop words, their short words are left out."""
    stems = particulars.stems(c.text.str.replace_all(r"(?i)\b\w+n't\b|'(s|m|d|re|ve|ll)\b", ""))
    telling = stems.list.filter(each.str.contains(rf"....|[\d\p{{Hangul}}{UNSPACED}]"))
    table = pl.DataFrame({"text": prose, "english": english})
    return table.select(pl.when("english").then(stems).otherwise(telling)).to_series()


class WordIndex:
    """TF-IDF over lists of stems. It takes the root of each IDF, so that one rare word does not make a match."""

    def __init__(self, documents: pl.Series) -> None:
        self.size = len(documents)
        frequencies = documents.list.unique().explode().drop_nulls().rename("stem").value_counts(name="documents")
        self.vocabulary = frequencies.sort("stem").with_row_index("column")
        self.by_stem = self._weighted(documents, PIVOT).T.tocsr()

    def scores(self, queries: pl.Series) -> Array:
        """[queries, documents], from 0 to about 1."""
        return np.asarray((self._weighted(queries, 0) @ self.by_stem).toarray())

    def _weighted(self, stems: pl.Series, pivot: float) -> sparse.csr_array:
        """A row for each list, divided by its length. That counts the stems that no document has."""
        entries = stems.to_frame("stem").with_row_index("row").explode("stem").drop_nulls()
        idf = ((self.size + PRIOR) / (c.documents.fill_null(0) + 1)).log()
        length = (c.weight**2).sum().over("row").sqrt()
        entries = (
            entries.group_by("row", "stem", maintain_order=True)
            .len("times")
            .join(self.vocabulary, "stem", "left", maintain_order="left")
            .with_columns(weight=(1 + c.times.log()) * idf.sqrt())
            .with_columns(c.weight / ((1 - pivot) * length + pivot * length.mean()))
            .drop_nulls("column")
        )
        weights, rows, columns = (entries[name].to_numpy() for name in ("weight", "row", "column"))
        return sparse.csr_array((weights, (rows, columns)), (len(stems), self.vocabulary.height), dtype=np.float32)
