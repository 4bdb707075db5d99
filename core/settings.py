"""A workspace's settings: `settings.toml`, overridden by `FAUXWARD_<NAME>` in the environment."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fauxward.core.errors import InputError, unknown


@dataclass(frozen=True)
class Settings:
    maven_mirror: str = ""
    cache_dir: str = ""  # per-user downloads
    heap_mb: int = 0  # 0: sized to the machine
    page_cache_mb: int = 0
    keep_scores_days: int = 0  # how long replaced scores are kept; 0: for ever
    stale_hours: int = 24  # the age at which the queue warns of old scores
    data_dir: str = ""  # the only folder that a dashboard on a public address may read

    @classmethod
    def load(cls, workspace: Path) -> "Settings":
        values = read_toml(workspace / "settings.toml")
        kinds = {name: type(value) for name, value in vars(cls()).items()}
        for name in values.keys() - kinds.keys():
            raise unknown("setting", name, kinds)
        for name, kind in kinds.items():
            if (value := os.environ.get(f"FAUXWARD_{name.upper()}") or values.get(name)) is not None:
                try:
                    values[name] = kind(value)
                except (TypeError, ValueError):
                    raise InputError(f"The setting {name} must be a whole number, not {value!r}.") from None
        return cls(**values)


def read_toml(path: Path) -> dict[str, Any]:
    """The file's contents; nothing if there is no file."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
