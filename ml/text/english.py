"""Whether texts are in English, the one language that the shipped models know."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import polars as pl

from fauxward.core.tables import Array, Threads
from fauxward.core.text import tokens

ENGLISH_SHARE = 0.6  # of its words that a dictionary must have
THREADS_SAY = 5  # words, for which the other texts of its thread count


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
    share = (pl.col("known") + THREADS_SAY * usual) / (pl.col("all") + THREADS_SAY)
    return counts.select((share >= ENGLISH_SHARE) & (usual >= ENGLISH_SHARE / 2)).to_series().to_numpy()


def of_threads(threads: Threads) -> tuple[Array, Array]:
    """Whether each post is in English, and each comment."""
    texts, posts = pl.concat([threads.posts["text"], threads.comments["text"]]), threads.posts.height
    found = is_english(texts, np.append(np.arange(posts), threads.comments["post"]))
    return found[:posts], found[posts:]
