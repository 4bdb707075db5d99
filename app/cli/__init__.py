"""The command line: a thin skin over `Workspace`."""

from fauxward.cli import analysing, data, learning, operations, reviewing
from fauxward.cli.frame import main

__all__ = ["analysing", "data", "learning", "main", "operations", "reviewing"]
