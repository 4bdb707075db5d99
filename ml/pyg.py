"""The follower graph for people's own PyG models: whole, or as stores that `NodeLoader` samples from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data, EdgeAttr, EdgeLayout, FeatureStore, GraphStore, TensorAttr
from torch_geometric.loader import NodeLoader
from torch_geometric.sampler import BaseSampler, NodeSamplerInput, SamplerOutput

from fauxward.core.tables import Array, Network
from fauxward.ml.attributes import attributes, fit_attributes
from fauxward.ml.graphs import GraphSet
from fauxward.ml.sampling import sample_edges


def post_graphs(graphs: GraphSet, ids: Sequence[str], y: Array) -> list[Data]:
    """A graph a post, with its `id` and `y` (-1 if unlabelled)."""
    rows = zip(graphs.each(), ids, y[:, None], strict=True)
    return [Data(x, edges, y=torch.from_numpy(label), id=id) for (x, edges), id, label in rows]


def user_features(network: Network) -> Array:
    """The attributes, and the log of how many each user follows."""
    known = attributes(fit_attributes(network.users, np.arange(network.users.height)), network.users)
    return np.column_stack([known, np.log1p(np.diff(network.starts))]).astype(np.float32)


def edge_index(network: Network) -> Array:
    """From follower to followed."""
    edges = np.empty((2, len(network.targets)), np.int64)
    edges[0] = np.repeat(np.arange(network.users.height, dtype=np.int32), np.diff(network.starts))
    edges[1] = network.targets
    return edges


def user_tensors(network: Network, x: Array, y: Array) -> dict[str, Tensor]:
    """The masks mark labelled users."""
    split = network.users["split"].fill_null("train")
    masks = {f"{part}_mask": (split == part).to_numpy() & (y >= 0) for part in ("train", "val", "test")}
    return {name: torch.from_numpy(values) for name, values in {"x": x, "y": y, **masks}.items()}


def user_graph(network: Network, x: Array, y: Array, edges: Array) -> Data:
    """`id` lists the users."""
    weights = {} if network.weights is None else {"edge_weight": torch.from_numpy(network.weights)}
    ids = network.users["id"].to_list()
    return Data(edge_index=torch.from_numpy(edges), id=ids, **user_tensors(network, x, y), **weights)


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
        nodes, rows, columns, size = [index.node.numpy()], [], [], len(index.node)
        local[nodes[0]] = np.arange(size)
        for most in self.fan_out:
            at, counts = sample_edges(self.starts, nodes[-1], most, random)
            found = self.targets[at]
            columns.append(np.repeat(np.arange(size - len(counts), size), counts))
            new = found[local[found] < 0]
            local[new] = order = np.arange(len(new))  # of a user found twice, one entry survives
            nodes.append(new := new[local[new] == order])
            local[new] = np.arange(size, size := size + len(new))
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
