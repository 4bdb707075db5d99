"""The command line: a thin skin over `Workspace`."""

from fauxward.cli import analysing, data, fact_checks, learning, operations, pictures, reviewing
from fauxward.cli.frame import main

__all__ = ["analysing", "data", "fact_checks", "learning", "main", "operations", "pictures", "reviewing"]
