import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fauxward.core.tables import Network
from fauxward.ml.analysis import clusters
from fauxward.ml.analysis.clusters import assign, modularity


def network(users, edges, weights=None):
    source, target = np.array(edges, int).reshape(-1, 2).T
    order = np.argsort(source, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(source, minlength=users))]
    weights = None if weights is None else np.array(weights, np.float32)[order]
    return Network(pl.DataFrame({"id": np.arange(users)}), starts, target[order].astype(np.int32), weights)


def blocks(sizes, inside=0.5, between=0.01):
    graph = nx.random_partition_graph(sizes, inside, between, seed=0, directed=True)
    return network(sum(sizes), list(graph.edges)), np.repeat(np.arange(len(sizes)), sizes)


def test_clusters_are_numbered_by_size():
    graph, block = blocks([20, 40, 30])
    assert assign(graph).tolist() == np.array([2, 0, 1])[block].tolist()


def test_a_user_with_no_edge_to_another_has_no_cluster():
    assert assign(network(4, [(1, 0), (2, 2)])).tolist() == [0, 0, -1, -1]
    assert assign(network(2, [])).tolist() == [-1, -1]
    assert assign(network(0, [])).tolist() == []
    assert modularity(network(2, []), np.array([-1, -1])) == 0


def test_weights_decide_and_direction_does_not():
    ring = [(0, 1), (1, 2), (2, 3), (3, 0)]
    assert assign(network(4, ring, [9, 1, 9, 1])).tolist() == [0, 0, 1, 1]
    assert assign(network(4, ring, [1, 9, 1, 9])).tolist() == [0, 1, 1, 0]
    assert assign(network(4, [edge[::-1] for edge in ring], [1, 9, 1, 9])).tolist() == [0, 1, 1, 0]


def test_the_seed_decides_where_the_graph_does_not():
    graph = network(300, list(nx.gnm_random_graph(300, 1500, seed=0).edges))
    assert assign(graph, 1).tolist() == assign(graph, 1).tolist() != assign(graph, 2).tolist()


def test_a_thinned_graph_keeps_its_clusters(monkeypatch):
    graph, block = blocks([200, 150, 100])
    monkeypatch.setattr(clusters, "MOST_EDGES", len(graph.targets) // 5)
    monkeypatch.setattr(clusters, "BATCH", 1000)
    source, _, weight = clusters._thinned(graph, np.random.default_rng(0))
    assert len(source) < len(graph.targets) / 3
    assert weight.sum() == pytest.approx(len(graph.targets), rel=0.05)
    assert assign(graph).tolist() == block.tolist()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14), st.integers(1, 5)), max_size=40))
def test_clusters_are_connected_and_their_modularity_is_that_of_networkx(edges):
    edges = [(0, 1, 1), *edges]
    graph = network(15, [edge[:2] for edge in edges], [edge[2] for edge in edges])
    peer = nx.MultiGraph()
    peer.add_weighted_edges_from(edge for edge in edges if edge[0] != edge[1])
    found = assign(graph)
    parts = [set(np.flatnonzero(found == cluster)) for cluster in range(found.max() + 1)]
    assert all(nx.is_connected(peer.subgraph(part)) for part in parts)
    assert modularity(graph, found) == pytest.approx(nx.community.modularity(peer, parts))
