"""A frozen sentence encoder, with its vectors cached by text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from fauxward.core.progress import progress
from fauxward.core.tables import Array, positions
from fauxward.ml.pretrained import Pretrained

MOST_TOKENS = 96
FEWEST_TOKENS, BATCH_TOKENS = 384, 4096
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
        frame = self._tokenizer.encode(self.model.prefix).ids
        framed = [torch.tensor([*frame[:-1], *ids.tolist(), *frame[-1:]]) for ids in texts]
        lengths, vectors = np.array([len(ids) for ids in framed]), np.zeros((len(texts), self.model.width), np.float16)
        for rows in _batches(lengths):
            ids = pad_sequence([framed[row] for row in rows], batch_first=True)
            real = torch.from_numpy(np.arange(ids.size(1)) < lengths[rows, None])
            vectors[rows] = self.model.embed(input_ids=ids, **({} if real.all() else {"attention_mask": real})).numpy()
            advance(len(rows))
        return vectors


def _batches(lengths: Array) -> Iterator[Array]:
    """Texts of one length, so that there is no padding to pay for; or of a few, where each length has too few."""
    waiting = np.zeros(0, int)
    for length in np.unique(lengths[lengths > 0]):
        waiting = np.append(waiting, np.flatnonzero(lengths == length))
        if len(waiting) * length >= FEWEST_TOKENS or length == lengths.max():
            yield from filter(len, np.array_split(waiting, 1 + len(waiting) * length // BATCH_TOKENS))
            waiting = waiting[:0]
