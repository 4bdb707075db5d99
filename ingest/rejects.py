"""The file of rejected records: one JSON object a line, with file, line, reason and record."""

from collections import Counter
from pathlib import Path
from typing import IO, Any

import orjson

from fauxward.core.errors import InputError

HOPELESS = 100_000  # rejections in one file after which it is not worth reading on, if they are most of it


class Rejects:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.reasons: Counter[str] = Counter()
        self.first = ""
        self._file: IO[bytes] | None = None
        self._by_file: Counter[str] = Counter()

    def add(self, file: str, line: int, reason: str, record: Any) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab")
        self.first = self.first or f"{file}, line {line}: {reason}"
        self.reasons[reason.partition(":")[0]] += 1
        entry = {"file": file.encode(errors="replace").decode(), "line": line, "reason": reason}
        try:
            text = orjson.dumps(entry | {"record": record}, default=str)
        except orjson.JSONEncodeError:  # nested too deeply to write
            text = orjson.dumps(entry)
        self._file.write(text + b"\n")
        self._by_file[file] += 1
        if self._by_file[file] == HOPELESS and line < 2 * HOPELESS:
            raise self.failure(line)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def failure(self, read: int) -> InputError:
        return InputError(
            f"Nothing was loaded: {self.reasons.total():,} of {read:,} records were rejected. The first: {self.first}. "
            f"All of them are in {self.path}."
        )
