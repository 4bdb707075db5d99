"""Our networks beside PyG's own operators, and in PyG's own loaders."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, SAGEConv, SimpleConv, dense_diff_pool
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_dense_adj, to_dense_batch, to_undirected

from fauxward.ml.data.sampling import sample_edges
from fauxward.ml.nn import GCN, FauxWard, GraphSAGE, ReplyNetwork
from fauxward.ml.nn.adjacency import Adjacency

SEEDS = st.integers(0, 99)


def assert_same_with_gradients(ours, theirs, *inputs):
    weights = torch.randn_like(theirs)
    found = [(each, torch.autograd.grad((each * weights).sum(), inputs)) for each in (ours, theirs)]
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def tree(size, directed=False):
    children = torch.arange(1, size)
    edges = torch.stack([children, (torch.rand(size - 1) * children).long()])
    return edges if directed else to_undirected(edges, num_nodes=size)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 30), SEEDS)
def test_a_product_over_directed_bipartite_edges_is_pygs(sources, targets, count, seed):
    torch.manual_seed(seed)
    edges, weights = torch.stack([torch.randint(size, (count,)) for size in (sources, targets)]), torch.rand(count)
    x = torch.randn(sources, 3, requires_grad=True)
    theirs = SimpleConv()((x, None), edges, weights, size=(sources, targets))
    assert_same_with_gradients(Adjacency.of(edges, weights, (sources, targets)) @ x, theirs, x)


@given(st.integers(1, 9), st.sampled_from(["directed", "undirected", "marked as undirected"]), SEEDS)
def test_the_normalised_product_is_pygs(size, kind, seed):
    torch.manual_seed(seed)
    edges, x = torch.randint(size, (2, 12)), torch.randn(size, 3, requires_grad=True)
    edges = edges if kind == "directed" else to_undirected(edges)
    given_edges = EdgeIndex(edges, is_undirected=True) if kind == "marked as undirected" else edges
    theirs = SimpleConv()(x, *gcn_norm(edges, num_nodes=size))
    assert_same_with_gradients(Adjacency.normalised(given_edges, size) @ x, theirs, x)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.booleans(), SEEDS)
def test_fauxward_is_the_network_of_pygs_dense_pooling(sizes, directed, seed):
    torch.manual_seed(seed)
    graphs = Batch.from_data_list([Data(torch.randn(size, 5), tree(size, directed)) for size in sizes])
    network, x = FauxWard(in_channels=5, out_channels=3).eval(), graphs.x.requires_grad_()
    edges, weights = gcn_norm(graphs.edge_index, num_nodes=len(x))
    adjacency = to_dense_adj(edges.flip(0), graphs.batch, weights)
    dense, mask = to_dense_batch(x, graphs.batch)
    h = (adjacency @ network.conv(dense)).relu()
    theirs = network.read_out(*dense_diff_pool(h, adjacency, network.assign(h), mask)[:2], torch.tensor(sizes))
    assert_same_with_gradients(network(x, graphs.edge_index, graphs.batch), theirs, x, network.assign.weight)


@pytest.mark.parametrize(("kind", "layer"), [(GCN, GCNConv), (GraphSAGE, SAGEConv)])
def test_the_networks_for_nodes_are_two_of_pygs_layers(kind, layer):
    torch.manual_seed(0)
    x, edges = torch.randn(4, 3, requires_grad=True), torch.tensor([[0, 1, 2, 2], [1, 2, 0, 3]])
    network, first, second = kind(3, 2, hidden_channels=5).eval(), layer(3, 5), layer(5, 2)
    for theirs, ours in zip((first, second), network.convs, strict=True):
        theirs.load_state_dict(ours.state_dict())
    assert_same_with_gradients(network(x, edges), second(first(x, edges).relu(), edges), x)


@pytest.mark.parametrize("kind", [FauxWard, ReplyNetwork])
def test_a_network_learns_from_pygs_data_loader_what_only_the_edges_show(kind):
    torch.manual_seed(0)
    star = to_undirected(torch.stack([torch.arange(1, 12), torch.zeros(11, dtype=torch.long)]))
    graphs = [Data(1 + torch.randn(12, 2) / 10, star if n % 2 else tree(12), y=n % 2) for n in range(192)]
    network = kind(in_channels=2, out_channels=2)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(30):
        for batch in DataLoader(graphs[:128], batch_size=32, shuffle=True):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(batch.x, batch.edge_index, batch.batch), batch.y).backward()
            optimiser.step()
    held_out = Batch.from_data_list(graphs[128:])
    logits = network.eval()(held_out.x, held_out.edge_index, held_out.batch)
    assert (logits.argmax(1) == held_out.y).float().mean() > 0.9
    torch.testing.assert_close(network(graphs[128].x, graphs[128].edge_index)[0], logits[0], atol=1e-4, rtol=1e-4)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(1, 9))
def test_sampled_edges_are_distinct_and_each_nodes_own(degrees, most):
    starts = np.cumsum([0, *degrees])
    at, counts = sample_edges(starts, np.arange(len(degrees)), most, np.random.default_rng(0))
    assert len(set(at)) == len(at)
    assert (
        np.bincount(np.searchsorted(starts, at, "right") - 1, minlength=len(degrees)).tolist()
        == counts.tolist()
        == [min(d, most) for d in degrees]
    )
