"""The errors that Fauxward raises on purpose. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class FauxwardError(Exception):
    """The root of Fauxward's errors."""


class InputError(FauxwardError):
    """A file, name or option cannot be used as given."""


class DatabaseError(FauxwardError):
    """Neo4j could not be fetched, started or reached, or refused a query."""


class ConnectionLostError(DatabaseError):
    """Neo4j is not answering; trying again later may work."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a wrong name, listing the right ones."""
    choices = ", ".join(known)
    return InputError(
        f"There is no {what} '{name}'. " + (f"Choose from: {choices}." if choices else "There is none yet.")
    )


def choose(what: str, name: str, options: Mapping[str, T]) -> T:
    if name not in options:
        raise unknown(what, name, options)
    return options[name]
