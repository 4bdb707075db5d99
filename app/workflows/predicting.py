"""Run a saved model on a dataset: whole, in parts on Ray, or on what has changed. Torch is imported only then."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import polars as pl

from fauxward.base import Base
from fauxward.core.results.models import Card
from fauxward.graphdb import scores
from fauxward.graphdb.cache import Earlier, Values
from fauxward.graphdb.read.threads import changed_posts
from fauxward.ml.state import State
from fauxward.runtime.distributed import map_parts
from fauxward.workflows import pulling
from fauxward.workflows.subjects import Request, shared_by_posts, subjects_of

Shared: TypeAlias = tuple[Request, Card, State]  # by all parts of one run
PART, MOST_PARTS = 250, 1000  # the least posts in a part of the work for Ray, and the most parts
# All that the graph of posts is made from.
JOINED_BY = ("id", "text", "links", "event", "created_at", "time_estimated", "pictures", "checked_by")


def scores_of(
    workspace: Base, request: Request, card: Card, ids: Sequence[str] | None, ray: str | None
) -> pl.DataFrame:
    """Those of the posts with these ids; or of all, where a score depends on more than its own thread."""
    shared = request, card, workspace.store.state(card)
    if card["depends_on"] == "posts" and not (request.as_of or request.images_only):
        return _between_posts(workspace, shared, ray)
    return _in_parts(workspace, shared, _score_part, ids, ray, divisible=card["depends_on"] == "thread")


def _between_posts(workspace: Base, shared: Shared, ray: str | None) -> pl.DataFrame:
    """Each thread's evidence is kept until that thread changes, and the graph until any post does."""
    from fauxward.ml.data.posts import Neighbours
    from fauxward.ml.features.posts import find_neighbours
    from fauxward.ml.model import Model

    request, card, state = shared
    dataset, version = request.dataset, (card["version"], card["trained_at"])

    def read(ids: Sequence[str] | None = None, *kept: pl.DataFrame) -> Values:
        anew = [_in_parts(workspace, shared, _evidence_part, ids, ray, divisible=True)] if ids != [] else []
        return {"threads": pl.concat([*kept, *anew]).unique("id", keep="last")}

    def read_changed(old: Earlier) -> Values:
        return read(changed_posts(workspace.db, dataset, old.revision), old.values["threads"])

    if (posts := pulling.posts(workspace, dataset)).is_empty():
        return scores.NONE.with_columns(node=0)
    found = workspace.cache.get(dataset, f"evidence {card['name']}", read, version=version, refresh=read_changed)
    posts = posts.join(found["threads"], on="id", how="semi", maintain_order="left")  # someone may have just erased one
    threads = posts.select("id").join(found["threads"], on="id", maintain_order="left")
    posts = posts.join(shared_by_posts(workspace, dataset), "id", "left", maintain_order="left")
    digest = posts.select(JOINED_BY).hash_rows().sum()

    def join() -> Values:
        return find_neighbours(posts, threads["vector"].to_numpy()).as_arrays()

    graph = workspace.cache.get(
        dataset, f"graph {card['name']}", join, version=(version, digest), refresh=lambda old: old.values
    )
    return Model.of(card, state).scores_between(posts, threads, Neighbours.from_arrays(graph))


def _in_parts(
    workspace: Base,
    shared: Shared,
    work: Callable[[Base, Shared, Sequence[str] | None], pl.DataFrame],
    ids: Sequence[str] | None,
    ray: str | None,
    *,
    divisible: bool,
) -> pl.DataFrame:
    """On Ray, work that is `divisible` by thread is done in parts. Anything else is one part."""
    if not ray:
        return work(workspace, shared, ids if divisible else None)
    parts: list[Sequence[str] | None] = [None]
    if divisible:
        ids = pulling.posts(workspace, shared[0].dataset)["id"].to_list() if ids is None else ids
        size = max(PART, len(ids) // MOST_PARTS)
        parts = [ids[start : start + size] for start in range(0, max(len(ids), 1), size)]
    return pl.concat(map_parts(workspace, ray, work, shared, parts))


def _score_part(workspace: Base, shared: Shared, ids: Sequence[str] | None) -> pl.DataFrame:
    from fauxward.ml.model import Model

    request, card, state = shared
    return Model.of(card, state).scores(subjects_of(workspace, request, ids))


def _evidence_part(workspace: Base, shared: Shared, ids: Sequence[str] | None) -> pl.DataFrame:
    from fauxward.ml.model import Model

    request, card, state = shared
    return Model.of(card, state).by_thread(subjects_of(workspace, request, ids))
