"""The users' graph as the models see it: undirected, unweighted, and with no matrix of values."""

from functools import cached_property

import numpy as np
from scipy import sparse

from fauxward.core.tables import Array, Network, positions
from fauxward.ml.linalg import degrees, pattern
from fauxward.ml.state import HoldsFeatures, State

LARGE = 50_000_000  # entries of the adjacency matrix, past which fewer passes over it are made
KNOWN_USERS = "known_users"  # the block in which a model keeps the ids and degrees of the graph that it learnt on


class UserGraph(HoldsFeatures):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.users = network.users
        self.follows = pattern(network.starts, network.targets, network.users.height)

    def __len__(self) -> int:
        return self.users.height

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        return self.follows + self.follows.T.tocsr()

    @cached_property
    def degree(self) -> Array:
        return degrees(self.adjacency)

    def rows_of(self, known: State) -> Array:
        """Where each user that a model knows stands here, or -1."""
        same = self.users["id"].equals(known["ids"])
        return np.arange(len(self)) if same else positions(known["ids"], self.users["id"])

    def is_unknown_to(self, model: State) -> bool:
        """Whether this is not the graph that the model was trained on, whatever the ids suggest."""
        if not (known := model["blocks"].get(KNOWN_USERS)):
            return False
        rows = self.rows_of(known)
        if (rows >= 0).sum() <= 0.1 * len(self):
            return True
        then, now = np.log1p(known["degree"][rows >= 0]), np.log1p(self.degree[rows[rows >= 0], 0])
        return bool(min(then.std(), now.std()) >= 1e-6 and np.corrcoef(then, now)[0, 1] <= 0.5)
