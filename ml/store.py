"""Saved models: `<name>/<version>/` never changes, and `<name>/current` names the version in use."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from fauxward.core.errors import InputError, unknown
from fauxward.core.files import remove, replacing, write_text
from fauxward.core.results.models import Card, ModelDescription
from fauxward.core.tables import Array
from fauxward.ml import migrations, shipped
from fauxward.ml.state import State, revive

FORMAT = 2


class ModelStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = FileLock(folder.with_name("models.lock"))

    def check_name(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w .+-]{0,99}", name) or name[-1] in ". ":
            raise InputError(f"'{name}' cannot name a model. Use letters, digits, spaces, dots and dashes.")
        if name in self.starters():
            raise InputError(f"{name} comes with Fauxward, and cannot be changed. Give your model another name.")

    def starters(self) -> list[str]:
        """The models that come with Fauxward. They are read as any other, but are not among the `names`."""
        return [name for name in shipped.STARTERS if not (self.folder / name / "current").exists()]

    def _place(self, name: str) -> Path:
        return (shipped.FOLDER if name in self.starters() else self.folder) / name

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("*/current"))

    def versions(self, name: str) -> list[int]:
        return sorted(int(path.parent.name) for path in self._place(name).glob("[0-9]*/card.json"))

    def in_use(self) -> dict[str, int]:
        """Each model's version in use."""
        found = {name: self._current(name) for name in self.names() + self.starters()}
        return {name: int(version) for name, version in found.items() if version.isdecimal()}

    def _current(self, name: str) -> str:
        return (self._place(name) / "current").read_text("utf-8-sig").strip()

    def resolve(self, reference: str) -> tuple[str, int]:
        """`name` is the version in use, and `name@3` is version 3."""
        name, mark, version = reference.partition("@")
        if name not in (known := self.names() + self.starters()):
            raise unknown("model", name, known)
        version = version if mark else self._current(name)
        if version not in (known := [str(each) for each in self.versions(name)]):
            raise unknown(f"version of {name}", version, known)
        return name, int(version)

    def card(self, reference: str) -> Card:
        """All that is recorded about a model but its weights."""
        name, version = self.resolve(reference)
        card: State = self._read(name, version, "card.json", lambda path: json.loads(path.read_bytes()))
        if card["format"] > FORMAT:
            raise InputError(
                f"The model {name} has format {card['format']}, newer than the {FORMAT} that this version reads. "
                "Upgrade Fauxward."
            )
        current = migrations.card_from_1(card) if card["format"] == 1 else card
        return cast(Card, current | {"name": name, "version": version})

    def state(self, card: Card) -> State:
        arrays = self._read(card["name"], card["version"], "weights.safetensors", load_file)
        state = revive(self._read(card["name"], card["version"], "state.json", Path.read_bytes), arrays)
        return migrations.state_from_1(state) if card["format"] == 1 else state

    def save(self, name: str, card: ModelDescription, state: State) -> Card:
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

        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        with self.lock:
            for draft in folder.glob(".*"):  # left by a save that was killed
                remove(draft)
            version = max((int(path.name) for path in folder.glob("[0-9]*")), default=0) + 1
            with replacing(folder / str(version)) as draft:
                draft.mkdir()
                (draft / "card.json").write_text(json.dumps({"format": FORMAT, **card}, indent=1))
                (draft / "state.json").write_text(json.dumps(state, default=stow))
                try:
                    save_file(arrays, draft / "weights.safetensors")
                except SafetensorError as error:
                    raise OSError(f"Could not save the model {name}: {error}") from error
            if not (folder / "current").exists():
                write_text(folder / "current", str(version))
        return self.card(f"{name}@{version}")

    def promote(self, reference: str) -> None:
        with self.lock:
            card = self.card(reference)
            self.check_name(card["name"])
            write_text(self.folder / card["name"] / "current", str(card["version"]))

    def delete(self, reference: str) -> None:
        """`name@3` is that version alone, and `name` is all of them."""
        with self.lock:
            name, version = self.resolve(reference)
            self.check_name(name)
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
            return parse(self._place(name) / str(version) / file)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"The model {name}@{version} is damaged ({error}). Train it again, or restore it."
            ) from error
