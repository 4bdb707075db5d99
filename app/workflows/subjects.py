"""From a request to the subjects of its task."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from fauxward.base import Base
from fauxward.core.progress import say
from fauxward.core.results.models import Card
from fauxward.core.tables import PROFILE, Network, Threads
from fauxward.graphdb.read.datasets import label_columns
from fauxward.ml.state import TrainOptions
from fauxward.ml.tasks import task_named
from fauxward.workflows import labelling, matches, pulling, sightings

if TYPE_CHECKING:
    from fauxward.ml.data.subjects import Subjects

c = pl.col
FEWEST_TO_MATCH, FEWEST_OF_A_CLASS = 20, 5  # labels; with fewer, an attribute could match them all by chance


@dataclass(frozen=True)
class Request:
    task: str
    dataset: str
    target: str | None = None
    classes: Sequence[str] = ()
    split: str | None = None
    group_by: str | None = None
    images_only: bool = False
    as_of: str | None = None
    options: TrainOptions = field(default_factory=TrainOptions)
    always_interactions: bool = True  # see `pulling.network`; models of format 1 were trained without it

    @classmethod
    def of(cls, card: Card, **changes: Any) -> Self:
        """How a model was asked for."""
        stored = cls(**card["request"])
        return replace(stored, target=card["target"], options=TrainOptions(**card["request"]["options"]), **changes)


@dataclass(frozen=True)
class Pulled:
    """A dataset's `Tables`, from Neo4j through the cache. For `learning`, attributes that are labels stay out."""

    workspace: Base
    dataset: str
    images_only: bool = False
    with_post: bool = False
    always_interactions: bool = True
    learning: bool = False

    @property
    def vector_folder(self) -> Path:
        return self.workspace.folder("cache") / "vectors"

    def threads(self, ids: Sequence[str] | None) -> Threads:
        threads = pulling.threads(self.workspace, self.dataset, ids, images_only=self.images_only)
        posts = self._with_claims(threads.posts)
        if self.with_post and ids is None:
            posts = posts.join(shared_by_posts(self.workspace, self.dataset), "id", "left", maintain_order="left")
        return replace(threads, posts=posts)

    def posts(self) -> pl.DataFrame:
        return self._with_claims(pulling.posts(self.workspace, self.dataset, images_only=self.images_only))

    def _with_claims(self, posts: pl.DataFrame) -> pl.DataFrame:
        """So that a split can keep each claim on one side."""
        if not self.learning or (found := pulling.claims(self.workspace, self.dataset)).is_empty():
            return posts
        return posts.join(found.select("id", "claim"), on="id", how="left", maintain_order="left")

    def network(self, *, interactions: bool, weights: bool = False) -> Network:
        always = interactions and self.always_interactions
        network = pulling.network(self.workspace, self.dataset, weights=weights, always=always)
        if weights:
            return replace(network, users=network.users.select("id", "node"))
        return without_labels(self.workspace, self.dataset, network) if self.learning else network

    def spreading(self, posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
        return pulling.spreading(self.workspace, self.dataset, posts, users)

    def replying(self, posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
        return pulling.replying(self.workspace, self.dataset, posts, users)

    def claims(self) -> pl.DataFrame:
        return pulling.claims(self.workspace, self.dataset)


def shared_by_posts(workspace: Base, dataset: str) -> pl.DataFrame:
    """The `pictures` and the fact-checks that a post is likely `checked_by`, which join it to other posts."""
    pictures = sightings.signs(workspace, dataset).select("id", "pictures")
    checked = matches.tables(workspace, dataset)["signs"].select("id", "checked_by")
    return pictures.join(checked, "id", "full", coalesce=True)


def subjects_of(
    workspace: Base, request: Request, ids: Sequence[str] | None = None, *, learning: bool = False
) -> "Subjects":
    """`ids` are the only ones that are needed, though the task may give others too."""
    task = task_named(request.task)
    if request.as_of:
        task.require_times()
    tables = Pulled(
        workspace,
        request.dataset,
        images_only=request.images_only,
        with_post=request.options.with_post,
        always_interactions=request.always_interactions,
        learning=learning,
    )
    data = task.subjects(tables, ids)
    return data.at(request.as_of, keep_posts=False) if request.as_of else data


def without_labels(workspace: Base, dataset: str, network: Network) -> Network:
    """Drop the attributes that a load has taken as the label, and any other that is a target under another name."""
    users = network.users
    attributes = [name for name in users.columns if name not in ("id", "node", *PROFILE)]
    found = set(label_columns(workspace.db, dataset)) & set(attributes)
    given = labelling.current(workspace, dataset).filter(c.of == "user") if attributes else pl.DataFrame()
    for _, rows in given.group_by("target", "source") if attributes else ():
        counts = rows["class"].value_counts()["count"]
        if (counts >= FEWEST_OF_A_CLASS).sum() > 1 and rows.height >= FEWEST_TO_MATCH:
            known = rows.select("id", c("class").alias("#class")).join(users, on="id")
            alike = (name for name in attributes if known[name].n_unique() == len(counts))
            found |= {name for name in alike if known.n_unique([name, "#class"]) == len(counts)}
    if found:
        say(f"Not used as attributes, because they hold labels: {', '.join(sorted(found))}.")
    return replace(network, users=users.drop(found))
