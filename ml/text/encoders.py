"""A vector for each text: from a frozen transformer, from a table of token vectors distilled from one, or by LSA."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy import sparse
from tokenizers import Tokenizer

from fauxward.core.tables import Array
from fauxward.core.text import URL
from fauxward.ml.linalg import csr_product, unit
from fauxward.ml.pretrained import ENGLISH, MULTILINGUAL, Pretrained, settle
from fauxward.ml.state import State
from fauxward.ml.text.lsa import fit_lsa, lsa
from fauxward.ml.text.texts import Texts
from fauxward.ml.text.transformer import Transformer, tokenise

MOST_FOR_ACCURATE = 200_000  # distinct texts
DISTILLED_TEXTS = 20_000
COMMON_TOKENS = 32_000  # a vocabulary lists its commonest tokens first
CHUNK = 50_000
ENGLISH_WORD = r"(?i)\b(the|and|is|this|that|of|you|it|are|what|to|not)\b"


def fit_encoder(wish: str | None, texts: Texts, rows: Array, seed: int) -> State:
    """`wish` is lsa, accurate, fast, a model's name or folder, or fast:NAME. Only `rows` are learnt from."""
    wish = wish or ("accurate" if len(texts) <= MOST_FOR_ACCURATE else "fast")
    if wish == "lsa":
        return {"name": "lsa", "lsa": fit_lsa(texts.terms, rows, seed)}
    sample = cleaned(texts.values.gather(np.sort(np.random.default_rng(seed).permutation(rows)[:DISTILLED_TEXTS])))
    usual = ENGLISH if sample.str.contains(ENGLISH_WORD).sum() > 0.35 * len(sample) else MULTILINGUAL
    fast, name = wish == "fast" or wish.startswith("fast:"), wish.removeprefix("fast:")
    pretrained = usual if name in ("accurate", "fast") else settle(name)
    model = Transformer(pretrained, texts.vector_folder)
    teacher_vectors = model.encode(sample)
    centre = teacher_vectors.mean(axis=0, dtype=np.float32)
    if not fast:
        return {"name": pretrained.name, "pretrained": asdict(pretrained), "centre": centre}
    tokenizer = model.tokenizer_json
    ids, starts = tokenise(_tokenizer(tokenizer), sample)
    size = _tokenizer(tokenizer).get_vocab_size()
    seen = np.unique(
        tokenise(_tokenizer(tokenizer), cleaned(texts.values.gather(rows[:: 1 + len(rows) // 200_000])))[0]
    )
    tokens = np.union1d(np.union1d(seen, ids), np.arange(min(size, COMMON_TOKENS)))
    table = _distil(model.encode_tokens(tokens), np.searchsorted(tokens, ids), starts, unit(teacher_vectors - centre))
    return {"name": f"fast:{pretrained.name}", "tokenizer": pl.Series([tokenizer]), "tokens": tokens, "table": table}


def _distil(alone: Array, ids: Array, starts: Array, wanted: Array) -> Array:
    """Token vectors whose sums come close to the transformer's vectors of whole texts.

    They start from each token's vector on its own, mapped by least squares, and take a ridge correction.
    """
    lengths = np.diff(starts)
    bags = sparse.csr_array(
        (np.repeat(lengths.clip(1) ** -0.5, lengths).astype(np.float32), ids, starts), (len(lengths), len(alone))
    )
    share = np.bincount(ids, minlength=len(alone)) / max(len(ids), 1)
    table = unit(alone - alone.mean(axis=0, dtype=np.float32)) * (0.01 / (0.01 + share))[:, None].astype(np.float32)
    summed = bags @ table
    table = table @ np.linalg.solve(summed.T @ summed + np.eye(table.shape[1], dtype=np.float32), summed.T @ wanted)
    step = (1 / (bags.T @ bags.sum(axis=1) + 0.3))[:, None].astype(np.float32)
    change, speed, rest = np.zeros_like(table), np.zeros_like(table), wanted - bags @ table
    for _ in range(30):
        speed = 0.7 * speed + step * (bags.T @ (rest - bags @ change) - 0.3 * change)
        change += speed
    return np.asarray(table + change, np.float16)


def encode(state: State, texts: Texts) -> Array:
    """Vectors of unit length, as float16; zeros for a text that says nothing."""
    if "lsa" in state:
        return lsa(state["lsa"], texts.terms)
    return _pretrained(state, cleaned(texts.values), texts.vector_folder)


def _pretrained(state: State, texts: pl.Series, cache: Path | None) -> Array:
    if "table" not in state:
        vectors = Transformer(Pretrained(**state["pretrained"]), cache).encode(texts)
        for start in range(0, len(texts), CHUNK):
            vectors[start : start + CHUNK] = unit(vectors[start : start + CHUNK] - state["centre"])
        vectors[(texts == "").to_numpy()] = 0
        return vectors
    tokenizer = _tokenizer(state["tokenizer"][0])
    table = torch.from_numpy(np.vstack([state["table"], np.zeros_like(state["table"][:1])])).float()
    row = np.full(state["tokens"][-1] + 2, len(table) - 1)  # the last entry stands for every later token
    row[state["tokens"]] = np.arange(len(table) - 1)
    vectors = np.empty((len(texts), table.size(1)), np.float16)
    for start in range(0, len(texts), CHUNK):
        ids, starts = tokenise(tokenizer, texts[start : start + CHUNK])
        sums = csr_product(torch.from_numpy(starts), torch.from_numpy(row.take(ids, mode="clip")), None, table)
        vectors[start : start + CHUNK] = torch.nn.functional.normalize(sums).half().numpy()
    return vectors


@lru_cache(2)
def _tokenizer(text: str) -> Tokenizer:
    return Tokenizer.from_str(text)


def cleaned(texts: pl.Series) -> pl.Series:
    """Without the names that X puts before a reply, and with links made alike."""
    return texts.fill_null("").str.replace(r"^(\.?@\w+\s*)+", "").str.replace_all(URL, "http").str.strip_chars()
