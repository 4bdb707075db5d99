"""Data for people's own PyG models: a graph a post, the users' graph (also for `NodeLoader`), or the whole graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch_geometric.data import Data, EdgeAttr, EdgeLayout, FeatureStore, GraphStore, HeteroData, TensorAttr
from torch_geometric.loader import NodeLoader
from torch_geometric.sampler import BaseSampler, NodeSamplerInput, SamplerOutput

from fauxward.core.tables import Array, Network
from fauxward.ml.data.batching import GraphSet
from fauxward.ml.data.sampling import sample_edges
from fauxward.ml.data.sharers import SharerData
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.data.wholegraph import FOLLOWS, REPLIED_TO
from fauxward.ml.features import sharers
from fauxward.ml.features.attributes import fit_attributes, transform_attributes
from fauxward.ml.features.block import Features
from fauxward.ml.features.texts import lsa_vectors
from fauxward.ml.features.threads import paper_graphs
from fauxward.ml.linalg import degrees
from fauxward.ml.state import TrainingSplit


def thread_graphs(data: ThreadData, y: Array) -> list[Data]:
    return _post_graphs(paper_graphs(Features(data).fit([lsa_vectors], _unlabelled(len(data)))), data.table["id"], y)


def sharer_graphs(data: SharerData, y: Array) -> list[Data]:
    features = Features(data).fit([sharers.attributes], _unlabelled(len(data)))
    return _post_graphs(sharers.own_graphs(features), data.table["id"], y)


def _unlabelled(size: int) -> TrainingSplit:
    return TrainingSplit.whole(np.full(size, -1), classes=0)


def _post_graphs(graphs: GraphSet, ids: Iterable[str], y: Array) -> list[Data]:
    """A graph a post, with its `id` and `y` (-1 if unlabelled)."""
    rows = zip(graphs.each(), ids, y[:, None], strict=True)
    return [Data(x, edges, y=torch.from_numpy(label), id=id) for (x, edges), id, label in rows]


def user_features(network: Network) -> Array:
    """The attributes, and the log of how many each user follows."""
    known = transform_attributes(fit_attributes(network.users, np.arange(network.users.height)), network.users)
    return np.column_stack([known, np.log1p(np.diff(network.starts))]).astype(np.float32)


def edge_index(network: Network) -> Array:
    """From follower to followed."""
    edges = np.empty((2, len(network.targets)), np.int64)
    edges[0] = np.repeat(np.arange(network.users.height, dtype=np.int32), np.diff(network.starts))
    edges[1] = network.targets
    return edges


def node_tensors(table: pl.DataFrame, x: Array, y: Array) -> dict[str, Tensor]:
    """The masks mark the labelled rows of a table of users or posts."""
    split = table["split"].fill_null("train")
    masks = {f"{part}_mask": (split == part).to_numpy() & (y >= 0) for part in ("train", "val", "test")}
    return {name: torch.from_numpy(values) for name, values in {"x": x, "y": y, **masks}.items()}


def user_graph(network: Network, x: Array, y: Array, edges: Array) -> Data:
    """`id` lists the users."""
    weights = {} if network.weights is None else {"edge_weight": torch.from_numpy(network.weights)}
    ids = network.users["id"].to_list()
    return Data(edge_index=torch.from_numpy(edges), id=ids, **node_tensors(network.users, x, y), **weights)


def hetero_graph(data: SharerData, follows: Network, y: Mapping[str, Array]) -> HeteroData:
    """Users, posts and claims, each with `x` and `id`. `y` has the classes of users and of posts."""
    assert data.whole
    graph, claims = HeteroData(), data.whole.claims
    statistics = sharers.own_statistics(Features(data).fit([sharers.attributes], _unlabelled(len(data))))
    for kind, table, x in (("user", follows.users, user_features(follows)), ("post", data.table, statistics)):
        graph[kind].update({"id": table["id"].to_list(), **node_tensors(table, x, y[kind])})
    sizes = np.log1p(degrees(data.whole.posts_of_claims))
    graph["claim"].update({"id": claims.to_list(), "x": torch.from_numpy(sizes)})
    graph[FOLLOWS].edge_index = torch.from_numpy(edge_index(follows))
    if follows.weights is not None:
        graph[FOLLOWS].edge_weight = torch.from_numpy(follows.weights)
    for edge_type, matrix in data.whole.activity.items():
        graph[edge_type].edge_index = torch.from_numpy(np.array(matrix.nonzero(), np.int64))
        if edge_type == REPLIED_TO:
            graph[edge_type].edge_weight = torch.from_numpy(matrix.data)
    return graph


class UserFeatures(FeatureStore):  # type: ignore[misc]
    """Tensors with a row a user. What is put here stays in memory, and never reaches Neo4j."""

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.__dict__["tensors"] = tensors

    def _put_tensor(self, tensor: Any, attr: TensorAttr) -> bool:
        if attr.index is None:
            self.tensors[attr.attr_name] = torch.as_tensor(tensor)
        else:
            self.tensors[attr.attr_name][attr.index] = torch.as_tensor(tensor)
        return True

    def update_tensor(self, tensor: Any, *args: Any, **kwargs: Any) -> bool:
        """PyG's own removes the whole tensor first, which would lose the rows that are not being replaced."""
        return bool(self.put_tensor(tensor, *args, **kwargs))

    def _get_tensor(self, attr: TensorAttr) -> Tensor | None:
        found: Tensor | None = self.tensors.get(attr.attr_name)
        return found if found is None or attr.index is None else found[attr.index]

    def _remove_tensor(self, attr: TensorAttr) -> bool:
        if attr.index is not None:  # a user's row cannot go without shifting all later ones
            return False
        return self.tensors.pop(attr.attr_name, None) is not None

    def _get_tensor_size(self, attr: TensorAttr) -> tuple[int, ...]:
        return tuple(self.tensors[attr.attr_name].shape)

    def get_all_tensor_attrs(self) -> list[TensorAttr]:
        return [TensorAttr(None, name) for name in self.tensors]


class FollowsStore(GraphStore):  # type: ignore[misc]
    """The follows, in the compressed rows of the memory-mapped cache. They cannot be changed from here."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.__dict__.update(starts=network.starts, targets=network.targets, ids=network.users["id"])

    def _get_edge_index(self, edge_attr: EdgeAttr) -> tuple[Tensor, Tensor] | None:
        if edge_attr.layout != EdgeLayout.CSR:
            return None
        return torch.from_numpy(self.starts), torch.from_numpy(self.targets).long()

    def _put_edge_index(self, edge_index: Any, edge_attr: EdgeAttr) -> bool:
        return False

    def _remove_edge_index(self, edge_attr: EdgeAttr) -> bool:
        return False

    def get_all_edge_attrs(self) -> list[EdgeAttr]:
        return [EdgeAttr(None, EdgeLayout.CSR, size=(len(self.ids), len(self.ids)))]


class NeighbourSampler(BaseSampler):  # type: ignore[misc]
    """Samples `fan_out[k]` neighbours at hop k, in NumPy. Edges point towards the seeds, which come first."""

    def __init__(self, starts: Array, targets: Array, fan_out: Sequence[int]) -> None:
        self.starts, self.targets, self.fan_out = np.asarray(starts), np.asarray(targets), fan_out
        self._local = np.full(len(starts) - 1, -1)  # each user's place in the batch being built

    def sample_from_nodes(self, index: NodeSamplerInput, **_: Any) -> SamplerOutput:
        random, local = np.random.default_rng(int(torch.randint(2**62, ()))), self._local
        frontier = index.node.numpy()
        nodes, rows, columns, size = [frontier], [], [], len(frontier)
        local[frontier] = np.arange(size)
        for most in self.fan_out:
            at, counts = sample_edges(self.starts, frontier, most, random)
            found = self.targets[at]
            columns.append(np.repeat(np.arange(size - len(frontier), size), counts))
            # To drop repeats without sorting, each new user's entry is written to `local`, where only the last stays.
            new = found[local[found] < 0]
            order = np.arange(len(new))
            local[new] = order
            frontier = new[local[new] == order]
            local[frontier] = np.arange(size, size + len(frontier))
            size += len(frontier)
            nodes.append(frontier)
            rows.append(local[found])
        node, row, column = (torch.from_numpy(np.concatenate(parts)) for parts in (nodes, rows, columns))
        local[node.numpy()] = -1
        sizes = {"num_sampled_nodes": list(map(len, nodes)), "num_sampled_edges": list(map(len, rows))}
        return SamplerOutput(node, row, column, None, metadata=(index.input_id, index.time), **sizes)

    def sample_from_edges(self, *_: Any, **__: Any) -> SamplerOutput:
        raise NotImplementedError("This sampler starts from users; it does not serve PyG's LinkLoader.")


def node_loader(
    stores: tuple[UserFeatures, FollowsStore], sampler: NeighbourSampler, seeds: Array, **options: Any
) -> Any:
    return NodeLoader(stores, sampler, input_nodes=torch.from_numpy(seeds), **options)
