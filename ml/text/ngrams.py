"""Counts of words and word pairs, and TF-IDF weights that carry over to other texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.preprocessing import normalize

from fauxward.core.tables import Array, positions
from fauxward.core.text import tokens
from fauxward.ml.state import State

CHUNK = 100_000


@dataclass
class Counts:
    """A row a text. The columns are `words`, then `pairs`, each of which is `first * len(words) + second`."""

    matrix: sparse.csr_array
    words: pl.Series
    pairs: Array

    @classmethod
    def of(cls, texts: pl.Series) -> "Counts":
        names = pl.Categorical(pl.Categories.random())
        lengths, codes = [np.empty(0, np.int64)], [pl.Series(dtype=names)]
        for chunk in texts.fill_null("").to_frame("text").iter_slices(CHUNK):
            found = chunk.select(tokens(pl.col("text"))).to_series()
            lengths.append(found.list.len().to_numpy())
            codes.append(found.explode().cast(names))
        words = names.categories.to_series()
        order = words.arg_sort().to_numpy()  # so that the columns do not depend on which thread came first
        code = np.argsort(order).astype(np.int32)[pl.concat(codes).to_physical().to_numpy()]
        row = np.repeat(np.arange(len(texts), dtype=np.int32), np.concatenate(lengths))
        inside = row[1:] == row[:-1]
        pair = pl.Series(code[:-1][inside].astype(np.int64) * len(words) + code[1:][inside])
        pairs = pair.unique().sort()
        blocks = [
            sparse.csr_array(
                (
                    np.ones(len(at), np.float32),
                    columns,
                    np.searchsorted(at, np.arange(len(texts) + 1)).astype(np.int32),
                ),
                shape=(len(texts), width),
            )
            for at, columns, width in (
                (row, code, len(words)),
                (row[1:][inside], positions(pair, pairs).astype(np.int32), len(pairs)),
            )
        ]
        matrix = sparse.hstack(blocks, format="csr")
        matrix.sum_duplicates()
        return cls(matrix, words.gather(order), pairs.to_numpy())

    def names(self, columns: Array) -> pl.Series:
        """The terms of ascending columns."""
        first, second = np.divmod(
            self.pairs[columns[columns >= len(self.words)] - len(self.words)], len(self.words) or 1
        )
        pairs = self.words.gather(first) + " " + self.words.gather(second)
        return pl.concat([self.words.gather(columns[columns < len(self.words)]), pairs])

    def columns(self, names: pl.Series) -> Array:
        """Where each term stands here, or -1."""
        parts = names.str.split_exact(" ", 1).struct.unnest()
        first, second = (positions(parts[:, i], self.words) for i in (0, 1))
        key = np.where((first >= 0) & (second >= 0), first * len(self.words) + second, -1)
        at = np.searchsorted(self.pairs, key)
        pair = np.where(np.append(self.pairs, -2)[at] == key, at + len(self.words), -1)
        return np.where(parts[:, 1].is_null().to_numpy(), first, pair)


def common_columns(documents: sparse.csr_array, most: int) -> tuple[Array, Array]:
    """The columns in most documents (at least two), ascending, and their inverse document frequencies."""
    frequency = np.bincount(documents.indices, minlength=documents.shape[1])
    columns = np.flatnonzero(frequency >= 2)
    columns = np.sort(columns[np.argsort(-frequency[columns], kind="stable")[:most]])
    return columns, (np.log((1 + documents.shape[0]) / (1 + frequency[columns])) + 1).astype(np.float32)


def weigh(documents: sparse.csr_array, columns: Array, idf: Array) -> sparse.csr_array:
    """Sublinear TF-IDF over the given columns (-1 for one that is absent here), in rows of unit length."""
    here = np.flatnonzero(columns >= 0)
    picked = documents[:, columns[here]]
    values = (np.log(picked.data) + 1) * idf[here][picked.indices]
    shape = documents.shape[0], max(len(columns), 1)
    weighted = sparse.csr_array((values, here.astype(np.int32)[picked.indices], picked.indptr), shape=shape)
    return normalize(weighted, copy=False) if shape[0] else weighted


def fit_tfidf(counts: Counts, documents: sparse.csr_array, most: int) -> State:
    columns, idf = common_columns(documents, most)
    return {"terms": counts.names(columns), "idf": idf}


def tfidf(state: State, counts: Counts, documents: sparse.csr_array) -> sparse.csr_array:
    return weigh(documents, counts.columns(state["terms"]), state["idf"])
