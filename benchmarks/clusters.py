"""Clusters: modularity and speed against NetworkX's Louvain on github, and generated graphs up to MediaEval's size.

    python benchmarks/clusters.py [github] [tenth] [full]

`full` runs only when named. Times are CPU time.
"""

import sys
import tarfile
import time
from unittest.mock import patch

import networkx as nx
import numpy as np
import polars as pl
from common import DATA, peak_memory, row
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from fauxward.core.tables import Network
from fauxward.ml.analysis import clusters

MEDIAEVAL = 1_679_011, 268_694_698
COMMUNITIES, INSIDE = 40, 0.25


def cpu_timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def network_of(users, starts, targets):
    return Network(pl.DataFrame({"id": np.arange(users)}), starts, targets)


def generated(users, edges):
    """The graph of `generated.mediaeval`, made in memory, and so with a few repeated edges."""
    random, size = np.random.default_rng(0), users // COMMUNITIES
    activity = random.lognormal(0, 1.2, users).clip(max=users / (edges / users) / 20)
    degrees = random.multinomial(edges, activity / activity.sum())
    starts, targets = np.r_[0, np.cumsum(degrees)], np.empty(edges, np.int32)
    for chunk in np.array_split(np.arange(users), max(1, edges // 4_000_000)):
        source = np.repeat(chunk, degrees[chunk])
        community = np.where(random.random(len(source)) < INSIDE, source, random.integers(0, users, len(source)))
        rank = (size * random.random(len(source)) ** 2.5).astype(int)
        targets[starts[chunk[0]] : starts[chunk[-1] + 1]] = rank * COMMUNITIES + community % COMMUNITIES
    return network_of(users, starts, targets)


def github():
    with tarfile.open(DATA / "user-graphs.tar.xz") as archive:
        edges = pl.read_csv(archive.extractfile("user-graphs/github/git_edges.csv").read()).to_numpy()
    users, graph = edges.max() + 1, nx.Graph(edges.tolist())
    follows = sparse.csr_array((np.ones(len(edges)), edges.T), (users, users))
    network = network_of(users, follows.indptr, follows.indices)
    print(f"The first call, with its import: {cpu_timed(clusters.assign, network)[0]:.2f} s")
    ours, theirs = [], []
    for seed in range(5):
        took, found = cpu_timed(clusters.assign, network, seed)
        ours.append((took, clusters.modularity(network, found)))
        took, found = cpu_timed(nx.community.louvain_communities, graph, seed=seed)
        theirs.append((took, nx.community.modularity(graph, found)))
    for name, runs in ("Ours", ours), ("NetworkX", theirs):
        print(f"{name}: modularity {np.mean(runs, 0)[1]:.4f}, by seed {np.round(runs, 4)[:, 1]}")
    row("Clusters on github", np.mean(ours, 0)[0], np.mean(theirs, 0)[0], 20)


def at_size(part):
    """The limit on edges shrinks with the graph, so that a small one is thinned as much as the full one."""
    users, edges = (count // part for count in MEDIAEVAL)
    network, planted = generated(users, edges), np.arange(users) % COMMUNITIES
    with peak_memory() as peaks, patch.object(clusters, "MOST_EDGES", clusters.MOST_EDGES // part):
        took, found = cpu_timed(clusters.assign, network)
    print(f"{users} generated users, {edges} follows: {took:.0f} s, {peaks['python']:.1f} GB")
    scores = [clusters.modularity(network, each) for each in (found, planted)]
    print(f"{found.max() + 1} clusters, modularity {scores[0]:.3f}; the planted communities have {scores[1]:.3f}")
    print(f"Adjusted Rand index with those: {adjusted_rand_score(planted, found):.3f}")


if __name__ == "__main__":
    parts = {"github": github, "tenth": lambda: at_size(10), "full": lambda: at_size(1)}
    for name in sys.argv[1:] or ("github", "tenth"):
        parts[name]()
