"""The weights that come with Fauxward, each with its card. The `train_` scripts in `benchmarks/` make them."""

from pathlib import Path

from safetensors.numpy import load_file

from fauxward.core.tables import Array
from fauxward.ml.state import State, revive

FOLDER = Path(__file__).parent
STANCE = FOLDER / "stance"
TESTED = FOLDER / "tested.json"  # the figures that a brief quotes, from `benchmarks/first_hour.py`
STARTERS = ("starter-rumour", "starter-false")  # each a folder, as in a workspace's `models`


def state(starter: str) -> State:
    folder = FOLDER / starter / (FOLDER / starter / "current").read_text().strip()
    return revive((folder / "state.json").read_bytes(), load_file(folder / "weights.safetensors"))


def english_centre() -> Array:
    """The mean of the English encoder's vectors, over replies on many subjects."""
    return load_file(STANCE / "head.safetensors")["centre"]
