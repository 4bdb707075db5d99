"""PyG data for people's own models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fauxward import labelling, problems, pulling
from fauxward.base import Base
from fauxward.core.classes import TASKS
from fauxward.core.errors import InputError, choose
from fauxward.core.tables import Array, Network, positions
from fauxward.graphdb import network as pull
from fauxward.graphdb.threads import pull_posts
from fauxward.ml import pyg
from fauxward.ml.method import Choices
from fauxward.ml.methods import fauxward as paper
from fauxward.ml.methods import sharers
from fauxward.ml.sharers import SharerData
from fauxward.ml.threads import ThreadData
from fauxward.ml.usergraph import UserGraph
from fauxward.problems import Request


def classes_of(home: Base, request: Request, table: pl.DataFrame) -> Array:
    """Each row's class, numbered in alphabetical order, or -1."""
    of = TASKS[request.task]
    if request.target is None and of not in labelling.current(home, request.dataset)["of"]:
        return np.full(table.height, -1)
    return problems.labelled(home, request, table, of)[1]


def graphs(home: Base, request: Request, ids: Sequence[str] | None, hops: int, fan_out: int, weights: bool) -> Any:
    choose("task with graphs", request.task, dict.fromkeys(("comments", "sharers", "users")))
    home.db.require(request.dataset)
    if request.task == "users":
        if ids is None:
            network, x = _whole(home, request.dataset, weights)
            edges = _derived(home, request.dataset, network, pyg.edge_index)
        else:
            nodes = pull.neighbourhood(home.db, pull.user_nodes(home.db, request.dataset, ids), hops, fan_out)
            network = problems.without_labels(home, request.dataset, _part(home, request.dataset, nodes, weights))
            _require(ids, network.users, "user")
            x, edges = pyg.user_features(network), pyg.edge_index(network)
        return pyg.user_graph(network, x, classes_of(home, request, network.users), edges)
    data = (
        _own_sharers(home, request.dataset, ids)
        if request.task == "sharers" and ids
        else problems.subjects(home, request, ids, learning=True)
    )
    _require(ids, data.table, "post")
    everyone = np.arange(len(data))
    if isinstance(data, ThreadData):
        found = paper.featurise(data, paper.prepare(data, everyone, Choices()))
    else:
        assert isinstance(data, SharerData)
        found = data.graphs(sharers.prepare_own(data, everyone, Choices()))
    return pyg.post_graphs(found, data.table["id"].to_list(), classes_of(home, request, data.table))


def _whole(home: Base, dataset: str, weights: bool = False) -> tuple[Network, Array]:
    network = problems.without_labels(home, dataset, pulling.network(home, dataset, weights=weights))
    return network, _derived(home, dataset, network, pyg.user_features)


def _derived(home: Base, dataset: str, network: Network, derive: Callable[[Network], Array]) -> Array:
    """Cached under the file that the network is mapped from, so that the two cannot be of different moments."""
    if (source := getattr(network.starts.base, "filename", None)) is None:
        return derive(network)
    found = home.cache.get(
        dataset, derive.__name__, lambda: {"values": derive(network)}, version=(source, network.users.columns)
    )
    return np.asarray(found["values"])


def _require(ids: Sequence[str] | None, table: pl.DataFrame, of: str) -> None:
    if ids and (missing := set(ids) - set(table["id"].filter(table["id"].is_in(list(ids))))):
        raise InputError(f"There is no {of} '{min(missing)}' in this dataset.")


def _part(home: Base, dataset: str, nodes: Array, weights: bool = False) -> Network:
    return replace(pull.pull_network(home.db, nodes, weights=weights), users=pull.pull_users(home.db, dataset, nodes))


def _own_sharers(home: Base, dataset: str, ids: Sequence[str]) -> SharerData:
    posts = pull_posts(home.db, dataset, ids)
    rows = pull.pull_spreading(home.db, posts["node"].to_numpy())
    network = problems.without_labels(home, dataset, _part(home, dataset, np.unique(rows["user"])))
    return SharerData(posts, pulling.as_rows(rows, posts, network.users), UserGraph(network))


def stores(home: Base, dataset: str, target: str | None) -> tuple[pyg.UserFeatures, pyg.FollowsStore]:
    network, x = _whole(home, dataset)
    y = classes_of(home, Request("users", dataset, target), network.users)
    return pyg.UserFeatures(pyg.user_tensors(network, x, y)), pyg.FollowsStore(network)


def sampler(home: Base, dataset: str, fan_out: Sequence[int], directed: bool) -> pyg.NeighbourSampler:
    def both_ways() -> dict[str, Array]:
        adjacency = UserGraph(pulling.network(home, dataset)).adjacency
        return {"starts": adjacency.indptr, "targets": adjacency.indices}

    edges = vars(pulling.network(home, dataset)) if directed else home.cache.get(dataset, "both ways", both_ways)
    return pyg.NeighbourSampler(edges["starts"], edges["targets"], fan_out)


def loader(
    home: Base,
    dataset: str,
    ids: Sequence[str] | None,
    target: str | None,
    fan_out: Sequence[int],
    directed: bool,
    **options: Any,
) -> Any:
    features, follows = stores(home, dataset, target)
    _require(ids, follows.ids.to_frame(), "user")
    training = np.flatnonzero(features.tensors["train_mask"].numpy())
    seeds = positions(pl.Series(ids, dtype=pl.String), follows.ids) if ids is not None else training
    if not len(seeds):
        raise InputError(f"The dataset {dataset} has no labelled users to train on. Name the users to start from.")
    return pyg.node_loader((features, follows), sampler(home, dataset, fan_out, directed), seeds, **options)
