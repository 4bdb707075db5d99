"""Users, posts and claims, and every kind of edge between them."""

from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import positions
from fauxward.ml.data.tables import Tables
from fauxward.ml.data.usergraph import UserGraph
from fauxward.ml.state import HoldsFeatures

c = pl.col
EdgeType: TypeAlias = tuple[str, str, str]  # the type of the source, the relation, and the type of the target
Edges: TypeAlias = dict[EdgeType, sparse.csr_array]
FOLLOWS: EdgeType = "user", "follows", "user"
WROTE: EdgeType = "user", "wrote", "post"
REPLIED_TO: EdgeType = "user", "replied_to", "post"


class WholeGraph(HoldsFeatures):
    """Nothing beyond the users' `graph` is pulled until it is used. `interactions` is as that graph was pulled."""

    def __init__(self, graph: UserGraph, tables: Tables, *, interactions: bool) -> None:
        super().__init__()
        self.graph, self.tables, self.interactions = graph, tables, interactions

    @cached_property
    def posts(self) -> pl.DataFrame:
        return self.tables.posts()

    @cached_property
    def spreading(self) -> pl.DataFrame:
        return self.tables.spreading(self.posts, self.graph.users)

    @cached_property
    def _claims_of_posts(self) -> pl.DataFrame:
        found = self.tables.claims()
        return found.with_columns(post=positions(found["id"], self.posts["id"])).filter(c.post >= 0)

    @cached_property
    def claims(self) -> pl.Series:
        """Their ids."""
        return self._claims_of_posts["claim"].unique().sort()

    @cached_property
    def activity(self) -> Edges:
        """All but the follows, each as [sources, targets]. A user's replies to a post weigh as many as they are."""
        sizes = {"user": len(self.graph), "post": self.posts.height, "claim": len(self.claims)}
        stated = self._claims_of_posts.with_columns(claim=positions(self._claims_of_posts["claim"], self.claims))
        pairs = {
            WROTE: self.spreading.filter(c.wrote),
            ("user", "shared", "post"): self.spreading.filter(~c.wrote),
            REPLIED_TO: self.tables.replying(self.posts, self.graph.users),
            ("post", "asserts", "claim"): stated.filter(~c.denies),
            ("post", "denies", "claim"): stated.filter(c.denies),
        }
        return {
            (source, relation, target): sparse.csr_array(
                (np.ones(rows.height, np.float32), (rows[source].to_numpy(), rows[target].to_numpy())),
                (sizes[source], sizes[target]),
            )
            for (source, relation, target), rows in pairs.items()
        }

    @property
    def posts_of_claims(self) -> sparse.csr_array:
        """[claims, posts], whether they assert or deny it."""
        return (self.activity["post", "asserts", "claim"] + self.activity["post", "denies", "claim"]).T.tocsr()

    @cached_property
    def follows(self) -> sparse.csr_array:
        """The edges of the users' graph with their weights, as [followers, followed]."""
        network = self.tables.network(interactions=self.interactions, weights=True)
        if network.weights is None or not network.users["node"].equals(self.graph.users["node"]):
            return self.graph.follows
        weights = np.nan_to_num(network.weights.clip(1e-9), copy=False)
        starts = network.starts.astype(self.graph.follows.indptr.dtype)
        return sparse.csr_array((weights, network.targets, starts), self.graph.follows.shape)
