"""Fauxward: score posts and accounts for misinformation from their comment and follower graphs."""

from typing import TYPE_CHECKING, Any

from fauxward.core.errors import DatabaseError, FauxwardError, InputError

if TYPE_CHECKING:
    from fauxward.workspace import Workspace

__all__ = ["DatabaseError", "FauxwardError", "InputError", "Workspace"]


def __getattr__(name: str) -> Any:
    """The driver is imported only when a workspace is wanted, so that `--help` stays quick."""
    if name != "Workspace":
        raise AttributeError(f"module 'fauxward' has no attribute '{name}'")
    from fauxward.workspace import Workspace

    return Workspace
