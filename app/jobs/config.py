"""The file `jobs.toml`. All of it is checked before anything runs."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from fauxward.core.errors import InputError
from fauxward.core.results.data import Exportable
from fauxward.core.settings import read_toml
from fauxward.core.values import Arguments
from fauxward.ingest.options import Options


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Channel(Strict):
    webhook: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    service: Literal["slack", "discord", "teams"] | None = None  # by default, known from the webhook's address
    file: Path | None = None

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if (self.webhook is None) == (self.file is None):
            raise ValueError("give either a webhook or a file")
        return self


class Inbox(Strict):
    folder: Path
    pattern: str = "*"
    settle_seconds: float = 5  # how long a file must have lain unchanged


class Ingest(Inbox):
    step: Literal["ingest"]
    options: Arguments = {}

    @field_validator("options")
    @classmethod
    def _known(cls, options: Arguments) -> Arguments:
        try:
            Options(**options)
        except (TypeError, InputError) as error:
            raise ValueError(str(error).replace("Options.__init__() got an ", "")) from error
        return options


class Analyse(Strict):
    step: Literal["analyse"]


class FetchImages(Strict):
    step: Literal["fetch-images"]
    replies: bool = True
    limit: Annotated[int, Field(ge=1)] | None = None


class ImportFactChecks(Inbox):
    step: Literal["import-fact-checks"]
    date_order: Literal["dmy", "mdy"] | None = None


class Brief(Strict):
    step: Literal["brief"]
    output: str
    claims: Annotated[int, Field(ge=1, le=100)] = 10
    real_names: bool = False
    with_images: bool = False


class Score(Strict):
    step: Literal["score"]
    model: str


class Retrain(Strict):
    step: Literal["retrain"]
    model: str


class Export(Strict):
    step: Literal["export"]
    output: str
    what: Exportable | None = None
    model: str | None = None
    target: str | None = None
    real_names: bool = False


class Alert(Channel):
    """Without a `model`, it tells of coordinated groups, of claims that may have been checked, and of those that have
    grown or been disputed within the data's last `hours`."""

    step: Literal["alert"]
    model: str | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    hours: Annotated[float, Field(gt=0, le=10**6)] = 48

    @model_validator(mode="after")
    def _threshold_has_model(self) -> Self:
        if self.threshold is not None and self.model is None:
            raise ValueError("a threshold needs a model")
        return self


class Backup(Strict):
    step: Literal["backup"]
    output: str


Step = Annotated[
    Ingest | FetchImages | ImportFactChecks | Analyse | Score | Retrain | Export | Brief | Alert | Backup,
    Field(discriminator="step"),
]


class Job(Strict):
    dataset: str = ""
    schedule: str | None = None
    timezone: str = "UTC"
    steps: Annotated[list[Step], Field(min_length=1)]
    on_failure: Channel | None = None
    retries: Annotated[int, Field(ge=0, le=10)] = 3

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str) -> str:
        try:
            next(CronSim(schedule, datetime.now()))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"not a cron schedule such as '*/10 * * * *' ({error})") from error
        return schedule

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (LookupError, OSError) as error:
            raise ValueError("not a time zone such as 'Europe/London'") from error
        return zone

    @model_validator(mode="after")
    def _has_dataset(self) -> Self:
        if not self.dataset and any(step.step not in ("backup", "import-fact-checks") for step in self.steps):
            raise ValueError("its steps need a dataset")
        return self

    def next_run(self, after: datetime) -> datetime | None:
        return next(CronSim(self.schedule, after.astimezone(ZoneInfo(self.timezone))), None) if self.schedule else None


class JobsFile(Strict):
    jobs: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], Job] = {}


def read_jobs(workspace: Path) -> dict[str, Job]:
    path = workspace / "jobs.toml"
    try:
        return JobsFile.model_validate(read_toml(path)).jobs
    except ValidationError as error:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        faults = (
            f"{path}, {_place(fault['loc'], lines)}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise InputError("\n".join(faults)) from error


def _place(keys: tuple[int | str, ...], lines: list[str]) -> str:
    """TOML's parser keeps no positions, so the line is found by looking for each key after the one before."""
    line, words, after_index = 0, [], False
    for key in keys:
        if not after_index:  # pydantic puts the kind of step after its number
            pattern = r"\bstep\s*=" if isinstance(key, int) else rf"\b{re.escape(key)}\b\"?\s*[=.\]]"
            found = [number for number in range(line, len(lines)) if re.search(pattern, lines[number])]
            line = next(iter(found[key if isinstance(key, int) else 0 :]), line)
            words.append(f"[{key + 1}]" if isinstance(key, int) else f".{key}")
        after_index = isinstance(key, int)
    return f"line {line + 1} ({''.join(words).lstrip('.')})"
