"""A frozen sentence encoder from the Hugging Face hub or a folder, with its vectors cached by text."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer

from fauxward.core.errors import InputError
from fauxward.core.progress import progress
from fauxward.core.tables import Array
from fauxward.ml.training import device

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MOST_TOKENS = 96
E5_PREFIX = "query:"
# The SHA-256 of the default's weights, whose three files do not say what they are.
E5_SMALL_V2 = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"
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


def _locate(name: str) -> Path:
    if Path(name).is_dir():
        if missing := [file for file in FILES if not Path(name, file).exists()]:
            raise InputError(f"The encoder's folder {name} lacks {', '.join(missing)}.")
        return Path(name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in FILES]
        paths = cached if all(isinstance(path, str) for path in cached) else [hf_hub_download(name, f) for f in FILES]
    except Exception as error:  # the hub's errors share no base class
        raise InputError(
            f"The encoder {name} could not be downloaded ({str(error).splitlines()[0]}). Check its name and the "
            "network, give a folder that holds it, or train with --encoder lsa, which needs no download."
        ) from error
    return Path(str(paths[-1])).parent


@lru_cache(1)
def _network(folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Half the bits are three times as fast where the processor has instructions for them, and far slower elsewhere.
    halved = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    network = transformers.AutoModel.from_pretrained(folder, dtype=torch.bfloat16 if halved else torch.float32)
    return network.to(device()).eval()


@lru_cache(4)
def prefix_of(name: str) -> str:
    """What the encoder was trained to see before each text. A folder's own name has no say in it."""
    folder = _locate(name)
    if not Path(name).is_dir():
        return prefix_by_name(name)
    with (folder / FILES[-1]).open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() == E5_SMALL_V2:
            return E5_PREFIX
    card = folder / "README.md"
    titles = re.findall(r"(?m)^#+ .*", card.read_text("utf-8", "replace"))[:1] if card.exists() else []
    return prefix_by_name(
        " ".join([str(json.loads((folder / "config.json").read_bytes()).get("_name_or_path")), *titles])
    )


def prefix_by_name(name: str) -> str:
    return E5_PREFIX if re.search(r"\be5\b", name.lower()) else ""


class Transformer:
    def __init__(self, name: str, prefix: str, cache: Path | None) -> None:
        self.name, self.prefix, self.folder, self.cache = name, prefix, _locate(name), cache
        self.width = int(json.loads((self.folder / "config.json").read_bytes()).get("hidden_size", 768))

    @cached_property
    def tokenizer_json(self) -> str:
        return (self.folder / "tokenizer.json").read_text(encoding="utf-8")

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        return tokenizer

    def encode(self, texts: pl.Series) -> Array:
        def ids(rows: Array) -> list[Array]:
            found, starts = tokenise(self._tokenizer, texts.gather(rows))
            return np.split(found, starts[1:-1])

        return self._cached([f"text {text}" for text in texts], ids)

    def encode_tokens(self, tokens: Array) -> Array:
        """The vector of each token as a text by itself."""
        return self._cached([f"token {token}" for token in tokens], lambda rows: list(tokens[rows, None]))

    def _cached(self, names: Sequence[str], ids: Callable[[Array], list[Array]]) -> Array:
        weights = (self.folder / FILES[-1]).resolve()
        identity = hashlib.sha256(
            f"{weights} {weights.stat().st_mtime_ns} {MOST_TOKENS} {self.prefix}".encode()
        ).hexdigest()[:16]
        keys = [hashlib.blake2b(name.encode(), digest_size=16).digest() for name in names]
        vectors, missing = np.empty((len(keys), self.width), np.float16), []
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
            with progress(f"Encoding with {self.name}", len(missing)) as advance:
                for start in range(0, len(missing), COMMIT):
                    rows = np.array(missing[start : start + COMMIT])
                    vectors[rows] = self._run(ids(rows), advance)
                    with suppress(sqlite3.OperationalError), store:  # a full disk costs only the cache
                        pairs = ((keys[row], vectors[row].tobytes()) for row in rows)
                        store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
        return vectors

    def _run(self, texts: list[Array], advance: Callable[[float], None]) -> Array:
        """The mean of the last layer. A batch holds texts of one length, so there is no padding to pay for."""
        frame = self._tokenizer.encode(self.prefix).ids
        lengths, vectors = np.array([len(ids) for ids in texts]), np.zeros((len(texts), self.width), np.float16)
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.array_split(same, 1 + len(same) * (length + 4) // BATCH_TOKENS):
                ids = [[*frame[:-1], *texts[row], *frame[-1:]] for row in rows]
                if ids and ids[0]:
                    with torch.inference_mode():
                        states = _network(self.folder)(input_ids=torch.tensor(ids, device=device())).last_hidden_state
                    vectors[rows] = states.float().mean(dim=1).cpu().numpy()
                advance(len(rows))
        return vectors
