"""PyG data for people's own models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fauxward.base import Base
from fauxward.core.errors import InputError, choose
from fauxward.core.tables import Array, Network, positions
from fauxward.graphdb.read import network as pull
from fauxward.graphdb.read.threads import pull_posts
from fauxward.ml import pyg
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.data.usergraph import UserGraph
from fauxward.ml.data.wholegraph import WholeGraph
from fauxward.ml.tasks import TASKS
from fauxward.workflows import labelling, pulling, trials
from fauxward.workflows.subjects import Pulled, Request, subjects_of, without_labels


def classes_of(workspace: Base, request: Request, table: pl.DataFrame) -> Array:
    """Each row's class, numbered in alphabetical order, or -1."""
    of = TASKS[request.task].of
    if request.target is None and of not in labelling.current(workspace, request.dataset)["of"]:
        return np.full(table.height, -1)
    return trials.labelled(workspace, request, table, of)[1]


def graphs(workspace: Base, request: Request, ids: Sequence[str] | None, hops: int, fan_out: int, weights: bool) -> Any:
    task = choose("task with graphs", request.task, {name: task for name, task in TASKS.items() if task.graphs})
    workspace.db.require(request.dataset)
    make = getattr(pyg, str(task.graphs))
    if task.of == "user":
        network, x, edges = _users(workspace, request.dataset, ids, hops, fan_out, weights)
        return make(network, x, classes_of(workspace, request, network.users), edges)
    if ids and not request.as_of:
        data = task.subjects(AroundPosts(workspace, request.dataset, request.images_only, ids=ids), ids)
    else:
        data = subjects_of(workspace, request, ids, learning=True)
    _require(ids, data.table, "post")
    return make(data, classes_of(workspace, request, data.table))


def hetero_graph(workspace: Base, dataset: str, targets: Mapping[str, str | None], weights: bool) -> Any:
    """`targets` names that of each type of node, `user` and `post`. Shares and replies are no follows here."""
    workspace.db.require(dataset)
    tables = Pulled(workspace, dataset, learning=True)
    follows = pulling.with_attributes(workspace, dataset, pulling.follows(workspace, dataset, weights=weights))
    follows = without_labels(workspace, dataset, follows)
    whole = WholeGraph(UserGraph(follows), tables, interactions=False)
    y = {
        "user": classes_of(workspace, Request("users", dataset, targets["user"]), follows.users),
        "post": classes_of(workspace, Request("sharers", dataset, targets["post"]), whole.posts),
    }
    return pyg.hetero_graph(SharerData(whole.posts, whole.spreading, whole.graph, whole), follows, y)


@dataclass(frozen=True)
class AroundPosts(Pulled):
    """Only some posts, and the users who wrote or shared them."""

    ids: Sequence[str] = ()

    @cached_property
    def _posts(self) -> pl.DataFrame:
        return pull_posts(self.workspace.db, self.dataset, self.ids)

    @cached_property
    def _spreading(self) -> pl.DataFrame:
        return pull.pull_spreading(self.workspace.db, self._posts["node"].to_numpy())

    def posts(self) -> pl.DataFrame:
        return self._posts

    def network(self, *, interactions: bool, weights: bool = False) -> Network:
        return _part(self.workspace, self.dataset, np.unique(self._spreading["user"]), weights)

    def spreading(self, posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
        return pulling.as_rows(self._spreading, posts, users)


def _users(
    workspace: Base, dataset: str, ids: Sequence[str] | None, hops: int, fan_out: int, weights: bool
) -> tuple[Network, Array, Array]:
    """The graph of all users, or of those within `hops` of some, with its `x` and `edge_index`."""
    if ids is None:
        network, x = _whole(workspace, dataset, weights)
        return network, x, _derived(workspace, dataset, network, pyg.edge_index)
    nodes = pull.neighbourhood(workspace.db, pull.user_nodes(workspace.db, dataset, ids), hops, fan_out)
    network = _part(workspace, dataset, nodes, weights)
    _require(ids, network.users, "user")
    return network, pyg.user_features(network), pyg.edge_index(network)


def _whole(workspace: Base, dataset: str, weights: bool = False) -> tuple[Network, Array]:
    network = without_labels(workspace, dataset, pulling.network(workspace, dataset, weights=weights))
    return network, _derived(workspace, dataset, network, pyg.user_features)


def _derived(workspace: Base, dataset: str, network: Network, derive: Callable[[Network], Array]) -> Array:
    """Cached under the file that the network is mapped from, so that the two cannot be of different moments."""
    if (source := getattr(network.starts.base, "filename", None)) is None:
        return derive(network)
    found = workspace.cache.get(
        dataset, derive.__name__, lambda: {"values": derive(network)}, version=(source, network.users.columns)
    )
    return np.asarray(found["values"])


def _require(ids: Sequence[str] | None, table: pl.DataFrame, of: str) -> None:
    if ids and (missing := set(ids) - set(table["id"].filter(table["id"].is_in(list(ids))))):
        raise InputError(f"There is no {of} '{min(missing)}' in this dataset.")


def _part(workspace: Base, dataset: str, nodes: Array, weights: bool = False) -> Network:
    network = pull.pull_network(workspace.db, nodes, weights=weights)
    return without_labels(workspace, dataset, replace(network, users=pull.pull_users(workspace.db, dataset, nodes)))


def stores(workspace: Base, dataset: str, target: str | None) -> tuple[pyg.UserFeatures, pyg.FollowsStore]:
    network, x = _whole(workspace, dataset)
    y = classes_of(workspace, Request("users", dataset, target), network.users)
    return pyg.UserFeatures(pyg.node_tensors(network.users, x, y)), pyg.FollowsStore(network)


def sampler(workspace: Base, dataset: str, fan_out: Sequence[int], directed: bool) -> pyg.NeighbourSampler:
    def both_ways() -> dict[str, Array]:
        adjacency = UserGraph(pulling.network(workspace, dataset)).adjacency
        return {"starts": adjacency.indptr, "targets": adjacency.indices}

    edges = (
        vars(pulling.network(workspace, dataset)) if directed else workspace.cache.get(dataset, "both ways", both_ways)
    )
    return pyg.NeighbourSampler(edges["starts"], edges["targets"], fan_out)


def loader(
    workspace: Base,
    dataset: str,
    ids: Sequence[str] | None,
    target: str | None,
    fan_out: Sequence[int],
    directed: bool,
    **options: Any,
) -> Any:
    features, follows = stores(workspace, dataset, target)
    _require(ids, follows.ids.to_frame(), "user")
    training = np.flatnonzero(features.tensors["train_mask"].numpy())
    seeds = positions(pl.Series(ids, dtype=pl.String), follows.ids) if ids is not None else training
    if not len(seeds):
        raise InputError(f"The dataset {dataset} has no labelled users to train on. Name the users to start from.")
    return pyg.node_loader((features, follows), sampler(workspace, dataset, fan_out, directed), seeds, **options)
