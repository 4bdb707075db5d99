"""Whether texts are in English, the one language that the shipped models know."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import polars as pl

from fauxward.core.tables import Array, Threads
from fauxward.core.text import URL, tokens

ENGLISH_SHARE = 0.6  # of its words that a dictionary must have
CAPITALISED = r"[@#]?\b\p{Lu}\p{Ll}[\w'’]*"
MOST_READ = 500  # characters
THREADS_SAY = 5  # words, for which the other texts of its thread count


@cache
def _english_words() -> pl.Series:
    """TextBlob's spelling dictionary, without its rare short entries, which are mostly other languages' words."""
    path = distribution("textblob").locate_file("textblob/en/en-spelling.txt")
    words = pl.read_csv(
        str(path), separator=" ", has_header=False, comment_prefix=";", new_columns=["word", "count"], quote_char=None
    )
    return words.filter((pl.col("word").str.len_chars() > 3) | (pl.col("count") > 40))["word"]


def _words(text: pl.Expr) -> pl.Expr:
    """For each word, whether the dictionary has it."""
    word = pl.element()
    words = tokens(text).list.filter(word.str.contains(r"^\p{L}") & ~word.is_in(["http", "url", "rt"]))
    return words.list.eval(word.str.replace("n't$|'.*", "").is_in(_english_words().implode()))


def is_english(texts: pl.Series, thread: Array) -> Array:
    """An unknown word with a capital may be a name, and does not count. A text of few words goes by its `thread`."""
    text = pl.col("text").str.head(MOST_READ)
    counts = pl.DataFrame({"text": texts.fill_null(""), "thread": thread}).select(
        "thread", known=_words(text).list.sum(), uncapitalised=_words(text.str.replace_all(f"{URL}|{CAPITALISED}", " "))
    )
    unknown = pl.col("uncapitalised").list.len() - pl.col("uncapitalised").list.sum()
    counts = counts.with_columns(all=pl.col("known") + unknown)
    usual = ((pl.col("known").sum() + 1) / (pl.col("all").sum() + 1)).over("thread")
    share = (pl.col("known") + THREADS_SAY * usual) / (pl.col("all") + THREADS_SAY)
    return counts.select((share >= ENGLISH_SHARE) & (usual >= ENGLISH_SHARE / 2)).to_series().to_numpy()


def of_threads(threads: Threads) -> tuple[Array, Array]:
    """Whether each post is in English, and each comment."""
    texts, posts = pl.concat([threads.posts["text"], threads.comments["text"]]), threads.posts.height
    found = is_english(texts, np.append(np.arange(posts), threads.comments["post"]))
    return found[:posts], found[posts:]
