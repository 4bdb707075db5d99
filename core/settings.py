"""A workspace's settings: `settings.toml`, overridden by `FAUXWARD_<NAME>` in the environment."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from fauxward.core.errors import InputError, unknown
from fauxward.core.values import Json


@dataclass(frozen=True)
class Settings:
    maven_mirror: str = ""
    cache_dir: str = ""  # per-user downloads
    heap_mb: int = 0  # 0: sized to the machine
    page_cache_mb: int = 0
    keep_scores_days: int = 0  # how long replaced scores are kept; 0: for ever
    keep_rejected_days: int = 30  # how long rejected records are kept; 0: for ever
    keep_runs_days: int = 90  # how long a job's runs are kept, apart from its latest; 0: for ever
    stale_hours: int = 24  # the age at which the queue warns of old scores
    data_dir: str = ""  # the only folder that a dashboard on a public address may read
    public_sites: str = ""  # more sites whose links name no account, separated by commas
    image_hosts: str = ""  # hosts that images may be fetched from though they are not public, separated by commas

    @classmethod
    def load(cls, workspace: Path) -> "Settings":
        values = read_toml(workspace / "settings.toml")
        kinds = {name: type(value) for name, value in vars(cls()).items()}
        for name in values.keys() - kinds.keys():
            raise unknown("setting", name, kinds)
        for name, kind in kinds.items():
            if (value := os.environ.get(f"FAUXWARD_{name.upper()}") or values.get(name)) is not None:
                try:
                    values[name] = ",".join(value) if kind is str and isinstance(value, list) else kind(value)
                except (TypeError, ValueError):
                    raise InputError(f"The setting {name} must be a whole number, not {value!r}.") from None
        return cls(**values)


def secret(name: str) -> str:
    """The environment variable, or else the contents of the file that `<name>_FILE` names."""
    if (value := os.environ.get(name, "")) or not (path := os.environ.get(f"{name}_FILE")):
        return value
    return Path(path).read_text(encoding="utf-8").rstrip("\r\n")


def read_toml(path: Path) -> Json:
    """The file's contents; nothing if there is no file."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
