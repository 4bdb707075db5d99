"""The command line: a thin skin over `Workspace`."""

from fauxward.cli import data, learning, operations, reviewing
from fauxward.cli.frame import main

__all__ = ["data", "learning", "main", "operations", "reviewing"]
