"""Run parts of a job on a Ray cluster. Workers pull from Neo4j themselves, through the local code."""

import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, TypeVar

from fauxward.base import Base
from fauxward.core.errors import FauxwardError, InputError
from fauxward.core.progress import track
from fauxward.graphdb.server.process import Address

Shared = TypeVar("Shared")
Part = TypeVar("Part")
T = TypeVar("T")


def map_parts(
    workspace: Base, address: str, work: Callable[[Base, Shared, Part], T], shared: Shared, parts: Sequence[Part]
) -> list[T]:
    """`work` of each part, in order. Ray runs a part again on another worker if its own dies."""
    ray = _connect(address)
    task, held = ray.remote(max_retries=10)(_in_worker), ray.put(shared)
    pending = [task.remote(work, workspace.address(), held, part) for part in parts]
    try:
        return [ray.get(result) for result in track(pending, "Running on Ray")]
    except ray.exceptions.RayError as error:
        raise FauxwardError(f"A Ray worker failed: {getattr(error, 'cause', error)}") from error


def _connect(address: str) -> Any:
    try:
        ray = import_module("ray")
    except ImportError as error:
        raise InputError("--ray needs the extra `ray`: in a clone of Fauxward, run `pip install '.[ray]'`.") from error
    if not ray.is_initialized():
        try:
            ray.init(address, logging_level="ERROR", log_to_driver=False)
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"Cannot join a Ray cluster at {address}: {error}") from error
    return ray


def _in_worker(work: Callable[..., Any], address: Address, *arguments: Any) -> Any:
    """A worker's workspace is scratch: nothing of the data stays on its disk."""
    with tempfile.TemporaryDirectory(prefix="fauxward-") as scratch, Base(scratch, address=address) as workspace:
        return work(workspace, *arguments)
