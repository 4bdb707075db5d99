"""Dictionaries whose keys are not ours to know. Those that are, have their types in `results`."""

from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]  # an object as a file, a service or Neo4j gives it
Row: TypeAlias = dict[str, Any]  # a row of a table, by column
Arguments: TypeAlias = dict[str, Any]  # keyword arguments, or the parameters of a query
