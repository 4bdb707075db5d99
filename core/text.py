"""Words, in any language, and texts that are near copies of each other."""

import numpy as np
import polars as pl

from fauxward.core.tables import Array

URL = r"https?://\S+"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # a character counts as a word
TOKEN = rf"[{UNSPACED}]|[@#]?[\w--{UNSPACED}]+(?:'[a-z]+)?|[?!？！]|\p{{Extended_Pictographic}}"
HASHES, BAND, ALIKE = 48, 4, 0.7


def tokens(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(URL, " http ").str.replace_all("’", "'").str.extract_all(TOKEN)


def has_words(text: pl.Expr, words: str) -> pl.Expr:
    """All of them, in any order and letter case."""
    return pl.all_horizontal(
        True, *(text.str.to_lowercase().str.contains(word, literal=True) for word in words.lower().split())
    )


def copies(texts: pl.Series) -> Array:
    """For each text, the first one that has about 70% of its words in common with it (by MinHash), or else itself."""
    words = texts.to_frame("text").select(word=tokens(pl.col("text"))).with_row_index("row").explode("word")
    words = words.filter(pl.col("word") != "http").with_columns(pl.col("word").hash())
    least = words.group_by("row").agg(pl.col("word").hash(seed).min().alias(str(seed)) for seed in range(HASHES))
    least = least.sort("row")
    rows, signatures = least["row"].to_numpy(), least.drop("row").to_numpy()
    first = np.arange(len(rows))
    for start in range(0, HASHES, BAND):
        key = np.bitwise_xor.reduce(signatures[:, start : start + BAND], axis=1)
        _, leaders, bucket = np.unique(key, return_index=True, return_inverse=True)
        alike = (signatures == signatures[leaders[bucket]]).mean(axis=1) >= ALIKE
        first = np.where(alike, np.minimum(first, leaders[bucket]), first)
    while (first != first[first]).any():
        first = first[first]
    group = np.arange(len(texts))
    group[rows] = rows[first]
    return group
