"""Run scoring and evaluation folds on a Ray cluster. Workers pull from Neo4j themselves, through the local code."""

import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import polars as pl

from fauxward import learning, problems, pulling
from fauxward.base import Base
from fauxward.core.errors import FauxwardError, InputError
from fauxward.core.progress import track
from fauxward.graphdb.server import Address
from fauxward.ml.evaluation import Trial
from fauxward.ml.method import State
from fauxward.problems import Request

PART = 250  # posts
MOST_PARTS = 1000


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
    with tempfile.TemporaryDirectory(prefix="fauxward-") as scratch, Base(scratch, address=address) as home:
        return work(home, *arguments)


def _map(home: Base, ray: Any, work: Callable[..., Any], shared: Any, parts: Sequence[Any]) -> list[Any]:
    """Ray runs a part again elsewhere if its worker dies."""
    task, held = ray.remote(max_retries=10)(_in_worker), ray.put(shared)
    pending = [task.remote(work, home.address(), held, part) for part in parts]
    try:
        return [ray.get(result) for result in track(pending, "Running on Ray")]
    except ray.exceptions.RayError as error:
        raise FauxwardError(f"A Ray worker failed: {getattr(error, 'cause', error)}") from error


def _score(home: Base, shared: tuple[Request, dict[str, Any], State], ids: list[str] | None) -> pl.DataFrame:
    request, card, state = shared
    return learning.revive(card, state).scores(problems.subjects(home, request, ids))


def score_parts(
    home: Base, address: str, request: Request, card: dict[str, Any], state: State, ids: Sequence[str] | None
) -> pl.DataFrame:
    """Threads are independent, so they are dealt out in parts. The other tasks need the whole graph: one part."""
    parts: list[Sequence[str] | None] = [None]
    if request.task == "comments":
        ids = pulling.posts(home, request.dataset)["id"].to_list() if ids is None else ids
        size = max(PART, len(ids) // MOST_PARTS)
        parts = [ids[start : start + size] for start in range(0, max(len(ids), 1), size)]
    scores: list[pl.DataFrame] = _map(home, _connect(address), _score, (request, card, state), parts)
    return pl.concat(scores)


def _fold(home: Base, shared: tuple[Request, pl.Series, Any, str, str | None], fold: Any) -> Any:
    request, ids, y, method, without = shared
    trial = problems.trial(home, request)
    if not trial.data.table["id"].equals(ids) or (trial.y != y).any():
        raise InputError("The dataset changed during the evaluation. Run it again.")
    return trial.run_fold(learning.methods(request.task, [method])[0], without, fold)


def fold_runner(home: Base, address: str, request: Request, trial: Trial) -> Callable[[str, str | None], list[Any]]:
    ray, ids = _connect(address), trial.data.table["id"]
    return lambda method, without: _map(home, ray, _fold, (request, ids, trial.y, method, without), trial.folds)
