"""Install Fauxward into .venv, then run one of its commands or the tests.

python3 run.py demo
python3 run.py test [PYTEST ARGUMENTS]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
BIN = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
SOURCE = ("app", "core", "dashboard", "graphdb", "ingest", "ml")


def install(extras: str) -> None:
    """Install the pinned versions, unless the last install saw the same pins and source files."""
    modules = sorted(str(path) for folder in SOURCE for path in (ROOT / folder).rglob("*.py"))
    pins = [(ROOT / name).read_text(encoding="utf-8") for name in ("pyproject.toml", "constraints.txt")]
    digest = hashlib.sha256("\n".join(modules + pins).encode()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    python = str(BIN / "python")
    if not any(BIN.glob("uv*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "-q", "uv"], check=True, stdout=sys.stderr)
    options = ["--python", python, "--constraint", "constraints.txt", "--reinstall-package", "fauxward"]
    options += ["--compile-bytecode"] * sys.dont_write_bytecode  # or every command would compile PyTorch anew
    subprocess.run([python, "-m", "uv", "pip", "install", *options, "-e", f".{extras}"], check=True, cwd=ROOT)
    stamp.write_text(digest)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Fauxward needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    try:
        install("[dev]" if testing else "")
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the cause is above. Run the same command again to continue.")
    command = [str(BIN / "pytest"), *arguments[1:]] if testing else [str(BIN / "fauxward"), *arguments]
    if testing:
        os.chdir(ROOT)
    if os.name != "nt":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
