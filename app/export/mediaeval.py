"""A run file for MediaEval's FakeNews tasks."""

import re
from pathlib import Path

import polars as pl

from fauxward.core.classes import CATEGORIES, CATEGORY_CLASSES, SPREADERS
from fauxward.core.errors import InputError
from fauxward.export.selection import Selection
from fauxward.output.tablefiles import write_lines
from fauxward.workflows import pulling, resolver

c = pl.col
RUN_FILE = re.compile(r"ME(20|22)FND_.+_(\d)\d\d\.txt", re.IGNORECASE)


def write(selection: Selection, path: Path) -> int:
    name = RUN_FILE.fullmatch(path.name)
    assert name
    return write_lines(_lines(selection, year=name[1], series=name[2]), path)


def _lines(selection: Selection, year: str, series: str) -> pl.Series:
    """A MediaEval run, for the subjects that the files marked as test data. 0 is "cannot determine"."""
    of = "user" if (year, series) == ("22", "1") else "post"
    table = (pulling.users if of == "user" else pulling.posts)(selection.workspace, selection.dataset).filter(
        c.split == "test"
    )
    if year == "20":
        codes = {"conspiracy": {"5g": "1", "other": "2", "none": "3"}}
    elif of == "user":
        codes = {"spreader": {name: code for code, name in SPREADERS.items()}}
    else:
        codes = {category: {name: code for code, name in CATEGORY_CLASSES.items()} for category in CATEGORIES}
        table = table.filter(c.community == "subtask 1" if series == "0" else c.author.is_not_null())
    if table.is_empty():
        raise InputError(f"The dataset {selection.dataset} has no test {of}s for this run. Load the task's test files.")
    rows = table.select("id")
    for target, code in codes.items():
        model = selection.model and (selection.model if len(codes) == 1 else f"{selection.model}-{target}")
        if not (run := resolver.resolve(selection.workspace, selection.dataset, of, model, target)):
            raise InputError(f"No model has scored the target {target} yet. Train one, and score {selection.dataset}.")
        scores = resolver.table(selection.workspace, selection.dataset, run)
        rows = rows.join(
            scores.select("id", c.predicted.replace_strict(code, default=None).alias(target)), on="id", how="left"
        )
    return (
        rows.fill_null("0").sort(c.id.str.len_bytes(), "id").select(pl.concat_str(pl.all(), separator=",")).to_series()
    )
