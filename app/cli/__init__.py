"""The command line: a thin skin over `Workspace`."""

from fauxward.cli import accounts, analysing, data, fact_checks, learning, operations, pictures, reviewing
from fauxward.cli.frame import main

__all__ = ["accounts", "analysing", "data", "fact_checks", "learning", "main", "operations", "pictures", "reviewing"]
