"""A frozen sentence encoder, with its vectors cached by text."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer

from fauxward.core.progress import progress
from fauxward.core.tables import Array, positions
from fauxward.ml.pretrained import Pretrained

MOST_TOKENS = 96
BATCH_TOKENS = 4096
COMMIT = 20_000  # texts between writes to the cache, so that an interrupted run keeps its work


def tokenise(tokenizer: Tokenizer, texts: pl.Series) -> tuple[Array, Array]:
    """All texts' token ids end to end, without special tokens, and where each text starts."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    cut = texts.str.head(12 * MOST_TOKENS).to_list()
    encoded = tokenizer.encode_batch_fast(cut, add_special_tokens=False)
    starts = np.cumsum([0, *map(len, encoded)])
    return np.fromiter(chain.from_iterable(each.ids for each in encoded), np.int64, starts[-1]), starts


class Transformer:
    def __init__(self, model: Pretrained, cache: Path | None) -> None:
        self.model, self.cache = model, cache

    @cached_property
    def tokenizer_json(self) -> str:
        return self.model.file("tokenizer.json").read_text(encoding="utf-8")

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        return tokenizer

    def encode(self, texts: pl.Series) -> Array:
        distinct = texts.unique(maintain_order=True)

        def ids(rows: Array) -> list[Array]:
            found, starts = tokenise(self._tokenizer, distinct.gather(rows))
            return np.split(found, starts[1:-1])

        vectors = self._cached([f"text {text}" for text in distinct], ids)
        return vectors if len(distinct) == len(texts) else vectors[positions(texts, distinct)]

    def encode_tokens(self, tokens: Array) -> Array:
        """The vector of each token as a text by itself."""
        return self._cached([f"token {token}" for token in tokens], lambda rows: list(tokens[rows, None]))

    def _cached(self, names: Sequence[str], ids: Callable[[Array], list[Array]]) -> Array:
        identity = hashlib.sha256(f"{self.model.identity} {MOST_TOKENS}".encode()).hexdigest()[:16]
        keys = [hashlib.blake2b(name.encode(), digest_size=16).digest() for name in names]
        vectors, missing = np.empty((len(keys), self.model.width), np.float16), []
        if self.cache:
            self.cache.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.cache / f"{identity}.sqlite" if self.cache else ":memory:", 60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            store.execute("BEGIN")
            for row, key in enumerate(keys):
                if found := store.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                    vectors[row] = np.frombuffer(found[0], np.float16)
                else:
                    missing.append(row)
            store.commit()
            with progress(f"Encoding with {self.model.name}", len(missing)) as advance:
                for start in range(0, len(missing), COMMIT):
                    rows = np.array(missing[start : start + COMMIT])
                    vectors[rows] = self._run(ids(rows), advance)
                    with suppress(sqlite3.OperationalError), store:  # a full disk costs only the cache
                        pairs = ((keys[row], vectors[row].tobytes()) for row in rows)
                        store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
        return vectors

    def _run(self, texts: list[Array], advance: Callable[[float], None]) -> Array:
        """A batch holds texts of one length. Padding would cost time, and make a vector depend on its batch."""
        frame = self._tokenizer.encode(self.model.prefix).ids
        lengths, vectors = np.array([len(ids) for ids in texts]), np.zeros((len(texts), self.model.width), np.float16)
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.array_split(same, 1 + len(same) * (length + 4) // BATCH_TOKENS):
                ids = [[*frame[:-1], *texts[row], *frame[-1:]] for row in rows]
                if ids and ids[0]:
                    vectors[rows] = self.model.embed(input_ids=torch.tensor(ids)).numpy()
                advance(len(rows))
        return vectors
