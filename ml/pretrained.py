"""Pretrained models, for texts or images, from the Hugging Face hub at a pinned revision or from a folder."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from fauxward.core.errors import InputError
from fauxward.core.values import Json
from fauxward.ml.linalg import device

WEIGHTS = "model.safetensors"
E5_PREFIX = "query:"


@dataclass(frozen=True)
class Pretrained:
    """All that decides a model's vectors. It is settled once, by `settle`, and saved with whatever learns from them."""

    name: str  # on the hub, or a folder
    revision: str | None = None
    pooling: str = "mean"  # of the last layer; or "cls"
    prefix: str = ""  # what it was trained to see before each text
    adapter: str | None = None  # a file of low-rank changes to its linear layers: `<layer>.down` and `<layer>.up`

    def file(self, name: str) -> Path:
        if Path(self.name).is_dir():
            if not (path := Path(self.name, name)).exists():
                raise InputError(f"The encoder's folder {self.name} lacks {name}.")
            return path
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.name, name, revision=self.revision)
            return Path(cached if isinstance(cached, str) else hf_hub_download(self.name, name, revision=self.revision))
        except Exception as error:  # the hub's errors share no base class
            raise InputError(
                f"The encoder {self.name} could not be downloaded ({str(error).splitlines()[0]}). Check its name and "
                "the network. To train or evaluate without a download, give --encoder a folder that holds it, or lsa."
            ) from error

    @cached_property
    def config(self) -> Json:
        return dict(json.loads(self.file("config.json").read_bytes()))

    @cached_property
    def folder(self) -> Path:
        """With the weights and their configuration in it."""
        self.file("config.json")
        return self.file(WEIGHTS).parent

    @property
    def width(self) -> int:
        return int(self.config.get("hidden_size", 768))

    @property
    def identity(self) -> str:
        """For keying a cache of its vectors."""
        weights = (self.folder / WEIGHTS).resolve()
        adapter = f" {hashlib.sha256(Path(self.adapter).read_bytes()).hexdigest()}" if self.adapter else ""
        return f"{weights} {weights.stat().st_mtime_ns} {self.pooling} {self.prefix}{adapter}"

    def embed(self, **inputs: Tensor) -> Tensor:
        """A vector for each row of the model's own inputs, such as `input_ids` without padding, or `pixel_values`."""
        network = _network(self.folder, self.adapter)
        placed = {
            name: each.to(device(), network.dtype if each.is_floating_point() else None)
            for name, each in inputs.items()
        }
        with torch.inference_mode():
            states: Tensor = network(**placed).last_hidden_state.float()
        return (states[:, 0] if self.pooling == "cls" else states.mean(dim=1)).cpu()


ENGLISH = Pretrained("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", prefix=E5_PREFIX)
MULTILINGUAL = Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
SECOND_ENGLISH = Pretrained("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
# The SHA-256 of ENGLISH's weights. Its files do not say that it needs a prefix, so a copy is known by this.
ENGLISH_WEIGHTS = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"


@lru_cache(4)
def settle(name: str) -> Pretrained:
    """Pin a model, and take its pooling and prefix from its own files. A folder's path has no say in them."""
    if known := next((each for each in (ENGLISH, MULTILINGUAL) if each.name == name), None):
        return known
    if Path(name).is_dir():
        model = Pretrained(str(Path(name).resolve()))
        with model.file(WEIGHTS).open("rb") as weights:
            if hashlib.file_digest(weights, "sha256").hexdigest() == ENGLISH_WEIGHTS:
                return replace(ENGLISH, name=model.name, revision=None)
        names = [str(model.config.get("_name_or_path")), *re.findall(r"(?m)^#+ .*", _optional(model, "README.md"))[:1]]
    else:
        model, names = Pretrained(name, Pretrained(name).file("config.json").parent.name), [name]
    pooling = json.loads(_optional(model, "1_Pooling/config.json") or "{}")
    prompts = json.loads(_optional(model, "config_sentence_transformers.json") or "{}").get("prompts") or {}
    by_cls = (
        pooling.get("pooling_mode_cls_token") if pooling else "patch_size" in model.config
    )  # as vision transformers do
    prefix = (prompts.get("query") or "").strip() or prefix_by_name(" ".join(names))
    return replace(model, pooling="cls" if by_cls else "mean", prefix=prefix)


def prefix_by_name(name: str) -> str:
    return E5_PREFIX if re.search(r"\be5\b", name.lower()) else ""


def _optional(model: Pretrained, name: str) -> str:
    try:
        return model.file(name).read_text("utf-8", "replace")
    except InputError:
        return ""


@lru_cache(4)
def _network(folder: Path, adapter: str | None) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Half the bits are three times as fast where the processor has instructions for them, and far slower elsewhere.
    halved = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    network = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    changes = load_file(adapter) if adapter else {}
    for layer in {name.rpartition(".")[0] for name in changes}:
        network.get_submodule(layer).weight += changes[f"{layer}.up"].float() @ changes[f"{layer}.down"].float()
    return network.to(device(), torch.bfloat16 if halved else torch.float32).eval()
