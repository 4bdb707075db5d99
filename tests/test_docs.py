"""The manual's commands, Cypher, Python and jobs run as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import typer
from helpers import ROOT, cli

from fauxward import Workspace
from fauxward.cli.frame import app
from fauxward.core import schema
from fauxward.ingest.formats import FORMATS
from fauxward.jobs.config import read_jobs
from fauxward.ml.tasks import TASKS

PAGES = {page.name: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)
    assert found
    return found


def test_the_examples_run(home, tmp_path):
    shutil.copy(ROOT / "docs/threads.csv", tmp_path)
    for line in "".join(blocks("walkthrough.md", "sh")).splitlines():
        done = cli(home, *shlex.split(line)[1:], cwd=tmp_path)
        assert done.returncode == 0 and done.stdout, (line, done.stderr)
    assert "The photo is from 2014" in (tmp_path / "case.html").read_text(encoding="utf-8")
    home.analyse("storm")
    for cypher in blocks("graph.md", "cypher"):
        assert home.query(cypher, {"dataset": "storm"})["rows"]
    for script in blocks("api.md", "python"):
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"FAUXWARD_WORKSPACE": str(home.path)}, check=True
        )
    (tmp_path / "jobs.toml").write_text(blocks("operations.md", "toml")[0])
    assert list(read_jobs(tmp_path)) == ["watch", "nightly"]


def test_every_command_has_a_method_and_everything_is_documented():
    for name, each in typer.main.get_command(app).commands.items():
        for full in [f"{name} {inner}" for inner in getattr(each, "commands", ())] or [name]:
            assert f"`{full}`" in PAGES["api.md"] and hasattr(Workspace, re.sub("[ -]", "_", full))
    assert all(f"`{each.name}`" in PAGES["formats.md"] or f"| {each.name} |" in PAGES["formats.md"] for each in FORMATS)
    assert all(f"`{name}`" in PAGES["methods.md"] for task in TASKS.values() for name in task.methods)
    assert schema.describe() in PAGES["graph.md"]
    assert all(f"`{file.name}" in PAGES["operations.md"] for file in schema.FILES)


def test_the_examples_of_the_architecture_are_real():
    examples = re.findall(r"```text\n# (\S+)\n(.*?)```", PAGES["architecture.md"], re.DOTALL)
    assert len(examples) == 8
    for path, code in examples:
        assert code.strip() in (ROOT / path).read_text(encoding="utf-8"), path


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (ROOT / ("" if name == "README.md" else "docs") / target).exists(), (name, target)
