"""Clusters: accounts that are close in the graph, whichever way its edges point."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fauxward.core.tables import Array, Network

MOST_EDGES = 80_000_000  # a larger graph is thinned to about this size
SWEEPS = 5  # over the users at each level; later ones move few
BATCH = 4_000_000  # edges


def assign(network: Network, seed: int = 0) -> Array:
    """Each user's cluster: 0 is the largest, and -1 is for a user with no edge to another.

    It is Louvain with refinement at every level (NetworKit's PLM). As with Leiden, each cluster is connected.
    """
    random = np.random.default_rng(seed)
    place = random.permutation(network.users.height).astype(np.int32)  # the method visits users in this order
    edges = _undirected(*_thinned(network, random), place)
    if not edges.nnz:
        return np.full(len(place), -1)
    found = _louvain(edges)
    inside = found[edges.row] == found[edges.col]
    within = sparse.coo_array((edges.data[inside], (edges.row[inside], edges.col[inside])), edges.shape)
    parts = sparse.csgraph.connected_components(within, directed=False)[1]
    linked = np.zeros(len(place), bool)
    linked[edges.row] = linked[edges.col] = True
    return _by_size(parts[place], linked[place])


def modularity(network: Network, clusters: Array) -> float:
    """The share of the edges' weight that lies inside clusters, less what chance gives. Mutual follows count twice."""
    inside, strength = 0.0, np.zeros(clusters.max(initial=0) + 2)
    for source, target, weight in _edges(network):
        inside += weight[clusters[source] == clusters[target]].sum()
        for end in source, target:
            strength += np.bincount(clusters[end] + 1, weight, len(strength))
    total = strength.sum()
    return float(2 * inside / total - ((strength / total) ** 2).sum()) if total else 0.0


def _undirected(source: Array, target: Array, weight: Array, place: Array) -> sparse.coo_array:
    """Each pair of users once, at their new places, with the sum of its edges' weights."""
    one, other = place[source], place[target]
    return sparse.csr_array((weight, (np.minimum(one, other), np.maximum(one, other))), (len(place),) * 2).tocoo()


def _louvain(edges: sparse.coo_array) -> Array:
    import networkit

    ends = edges.row.astype(np.uint64), edges.col.astype(np.uint64)
    graph = networkit.GraphFromCoo((edges.data, ends), edges.shape[0], weighted=bool(np.ptp(edges.data)))
    del ends
    method = networkit.community.PLM(graph, refine=True, par="none", maxIter=SWEEPS)
    return np.array(method.run().getPartition().getVector(), np.int32)


def _edges(network: Network) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of sources, targets and weights, without loops and edges of no weight. A missing weight is 1."""
    for start in range(0, max(len(network.targets), 1), BATCH):
        target = network.targets[start : start + BATCH]
        lengths = np.diff(network.starts.clip(start, start + len(target)))
        source = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        given = np.ones(len(target)) if network.weights is None else network.weights[start : start + BATCH]
        weight = np.nan_to_num(given.astype(float), nan=1)
        kept = (source != target) & (weight > 0)
        yield source[kept], target[kept], weight[kept]


def _thinned(network: Network, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """All edges or, past MOST_EDGES, a sample in which each weighs for those left out.

    An edge is likelier to stay the fewer edges its smaller end has, so hubs lose edges and small accounts keep theirs.
    """
    batches = _edges(network)
    if len(network.targets) > MOST_EDGES:
        users = network.users.height
        degree = np.zeros(users)
        for source, target, _ in _edges(network):
            degree += np.bincount(source, minlength=users) + np.bincount(target, minlength=users)
        quota = max(MOST_EDGES / np.count_nonzero(degree), 10)
        batches = (_sample(*batch, quota / degree.clip(1), random) for batch in batches)
    source, target, weight = map(np.concatenate, zip(*batches, strict=True))
    return source, target, weight


def _sample(
    source: Array, target: Array, weight: Array, rate: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    chance = np.maximum(rate[source], rate[target]).clip(max=1)
    kept = random.random(len(chance)) < chance
    return source[kept], target[kept], weight[kept] / chance[kept]


def _by_size(parts: Array, linked: Array) -> Array:
    _, first, part, sizes = np.unique(parts[linked], return_index=True, return_inverse=True, return_counts=True)
    clusters = np.full(len(parts), -1)
    clusters[linked] = np.argsort(np.lexsort((first, -sizes)))[part]
    return clusters
