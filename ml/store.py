"""Saved models: `<name>/<version>/` never changes, and `<name>/current` names the version in use."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from fauxward.core.errors import InputError, unknown
from fauxward.core.files import remove, replacing, write_text
from fauxward.core.tables import Array
from fauxward.ml.method import State

FORMAT = 2
NO_EVALUATION = "it had too few labels to be tested"
CHANCE = "it did not beat chance when it was tested"


def _upgraded(card: dict[str, Any]) -> dict[str, Any]:
    """A card of format 1 with what later ones record. The version's files stay as they are."""
    if card["format"] > 1:
        return card
    if report := card["evaluation"]:
        report["beats_chance"] = "does not beat chance" not in report["verdict"][0]
        unreliable = None if report["beats_chance"] else CHANCE
    else:
        unreliable = None if card["validation"] else NO_EVALUATION
    return card | {"unreliable": unreliable, "request": card["request"] | {"always_interactions": False}}


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = FileLock(folder.with_name("models.lock"))

    def check_name(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w .+-]{0,99}", name) or name[-1] in ". ":
            raise InputError(f"'{name}' cannot name a model. Use letters, digits, spaces, dots and dashes.")

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("*/current"))

    def versions(self, name: str) -> list[int]:
        return sorted(int(path.parent.name) for path in (self.folder / name).glob("[0-9]*/card.json"))

    def in_use(self) -> dict[str, int]:
        """Each model's version in use."""
        found = {name: self._current(name) for name in self.names()}
        return {name: int(version) for name, version in found.items() if version.isdecimal()}

    def _current(self, name: str) -> str:
        return (self.folder / name / "current").read_text("utf-8-sig").strip()

    def resolve(self, reference: str) -> tuple[str, int]:
        """`name` is the version in use, and `name@3` is version 3."""
        name, mark, version = reference.partition("@")
        if name not in self.names():
            raise unknown("model", name, self.names())
        version = version if mark else self._current(name)
        if version not in (known := [str(each) for each in self.versions(name)]):
            raise unknown(f"version of {name}", version, known)
        return name, int(version)

    def card(self, reference: str) -> dict[str, Any]:
        """All that is recorded about a model but its weights."""
        name, version = self.resolve(reference)
        card: dict[str, Any] = self._read(name, version, "card.json", lambda path: json.loads(path.read_bytes()))
        if card["format"] > FORMAT:
            raise InputError(
                f"The model {name} has format {card['format']}, newer than the {FORMAT} that this version reads. "
                "Upgrade Fauxward."
            )
        return _upgraded(card) | {"name": name, "version": version}

    def state(self, card: dict[str, Any]) -> State:
        arrays = self._read(card["name"], card["version"], "weights.safetensors", load_file)

        def revive(value: dict[str, Any]) -> Any:
            if "$column" in value:
                return pl.read_ipc(arrays[value["$column"]].tobytes()).to_series()
            return arrays[value["$array"]] if "$array" in value else value

        text = self._read(card["name"], card["version"], "state.json", Path.read_bytes)
        state: State = json.loads(text, object_hook=revive)
        return state

    def save(self, name: str, card: dict[str, Any], state: State) -> dict[str, Any]:
        self.check_name(name)
        arrays: dict[str, Array] = {}

        def stow(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            kind = "$column" if isinstance(value, pl.Series) else "$array"
            if kind == "$column":
                value.to_frame().write_ipc(buffer := io.BytesIO(), compression="zstd")
                value = np.frombuffer(buffer.getvalue(), np.uint8)
            arrays[key := str(len(arrays))] = np.ascontiguousarray(value)
            return {kind: key}

        home = self.folder / name
        home.mkdir(parents=True, exist_ok=True)
        with self.lock:
            for draft in home.glob(".*"):  # left by a save that was killed
                remove(draft)
            version = max((int(path.name) for path in home.glob("[0-9]*")), default=0) + 1
            with replacing(home / str(version)) as draft:
                draft.mkdir()
                (draft / "card.json").write_text(json.dumps({"format": FORMAT, **card}, indent=1))
                (draft / "state.json").write_text(json.dumps(state, default=stow))
                try:
                    save_file(arrays, draft / "weights.safetensors")
                except SafetensorError as error:
                    raise OSError(f"Could not save the model {name}: {error}") from error
            if not (home / "current").exists():
                write_text(home / "current", str(version))
        return self.card(f"{name}@{version}")

    def promote(self, reference: str) -> None:
        with self.lock:
            card = self.card(reference)
            write_text(self.folder / card["name"] / "current", str(card["version"]))

    def delete(self, reference: str) -> None:
        """`name@3` is that version alone, and `name` is all of them."""
        with self.lock:
            name, version = self.resolve(reference)
            every = self.versions(name)
            doomed = [version] if "@" in reference else every
            if doomed == every:
                (self.folder / name / "current").unlink()
            elif version == self.in_use().get(name):
                raise InputError(f"{reference} is the version in use. Promote another first, or delete all of {name}.")
            for each in doomed:  # the empty folders keep their numbers from being used again
                for file in sorted((self.folder / name / str(each)).iterdir()):  # the card first
                    file.unlink()

    def _read(self, name: str, version: int, file: str, parse: Callable[[Path], Any]) -> Any:
        try:
            return parse(self.folder / name / str(version) / file)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"The model {name}@{version} is damaged ({error}). Train it again, or restore it."
            ) from error
