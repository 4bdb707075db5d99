"""Whether texts are in the language that a model was trained on, judged by the share of their words that it knows."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.core.text import tokens
from fauxward.ml.state import State
from fauxward.ml.text.ngrams import Counts, common_columns

WORDS = 2000
FEWEST_WORDS = 5
ENGLISH_SHARE = 0.6  # of its words that a dictionary must have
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


@cache
def _english_words() -> pl.Series:
    """TextBlob's spelling dictionary, without its rare short entries, which are mostly other languages' words."""
    path = distribution("textblob").locate_file("textblob/en/en-spelling.txt")
    words = pl.read_csv(
        str(path), separator=" ", has_header=False, comment_prefix=";", new_columns=["word", "count"], quote_char=None
    )
    return words.filter((pl.col("word").str.len_chars() > 3) | (pl.col("count") > 40))["word"]


def is_english(texts: pl.Series, thread: Array) -> Array:
    """A text of a few words, or of names, goes by the other texts of its `thread`."""
    word = pl.element()
    words = tokens(pl.col("text")).list.filter(word.str.contains(r"^\p{L}") & ~word.is_in(["http", "url", "rt"]))
    known = word.str.replace("n't$|'.*", "").is_in(_english_words().implode())
    counts = pl.DataFrame({"text": texts.fill_null(""), "thread": thread}).select("thread", words=words)
    counts = counts.select("thread", all=pl.col("words").list.len(), known=pl.col("words").list.eval(known).list.sum())
    usual = ((pl.col("known").sum() + 1) / (pl.col("all").sum() + 1)).over("thread")
    share = (pl.col("known") + FEWEST_WORDS * usual) / (pl.col("all") + FEWEST_WORDS)
    return counts.select((share >= ENGLISH_SHARE) & (usual >= ENGLISH_SHARE / 2)).to_series().to_numpy()
