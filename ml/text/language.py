"""Whether texts are in the language that a model was trained on, judged by the share of their words that it knows."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.state import State
from fauxward.ml.text.ngrams import Counts, common_columns

WORDS = 2000
FEWEST_WORDS = 5
USUAL_SHARE = 0.4  # of the training data's median coverage, under which a language counts as unknown


def fit_vocabulary(terms: Counts, membership: sparse.csr_array, rows: Array) -> State:
    """`membership` says how often each subject holds each text."""
    words = membership[rows] @ terms.matrix[:, : len(terms.words)]
    known = terms.names(common_columns(words, WORDS)[0])
    coverage = _coverage(terms, membership[rows], known)
    measured = coverage[~np.isnan(coverage)]
    return {"words": known, "coverage": float(np.median(measured)) if len(measured) else 0.0}


def is_foreign(vocabulary: State, terms: Counts, membership: sparse.csr_array) -> Array:
    return np.asarray(_coverage(terms, membership, vocabulary["words"]) < USUAL_SHARE * vocabulary["coverage"])


def _coverage(terms: Counts, membership: sparse.csr_array, known: pl.Series) -> Array:
    """The share of each subject's words that are `known`; NaN where there are too few to tell."""
    is_word = terms.words.str.contains(r"^\p{L}") & (terms.words != "http")
    kinds = np.column_stack([is_word, is_word & terms.words.is_in(known.implode())]).astype(np.float32)
    words, hits = (membership @ (terms.matrix[:, : len(is_word)] @ kinds)).T
    return np.where(words >= FEWEST_WORDS, hits / np.maximum(words, 1), np.nan)
