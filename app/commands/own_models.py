"""Data for people's own models, and a place for their scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from fauxward.base import Base
from fauxward.commands.arguments import RequestOptions, as_request
from fauxward.core.results.scores import OwnScores

if TYPE_CHECKING:
    pass


class OwnModelCommands(Base):
    def graphs(
        self,
        task: str,
        dataset: str,
        *,
        ids: Sequence[str] | None = None,
        hops: int = 0,
        fan_out: int = 100,
        weights: bool = False,
        **request: Unpack[RequestOptions],
    ) -> Any:
        """PyG data: a list with a graph a post, or for `users` the one graph.

        `ids` narrows it to some posts, or to some users and whoever is within `hops` follows of them.
        `request` may have target, classes, images_only and as_of.
        """
        from fauxward.workflows import pyg_data

        return pyg_data.graphs(self, as_request(task, dataset, request), ids, hops, fan_out, weights)

    def hetero_graph(
        self, dataset: str, *, user_target: str | None = None, post_target: str | None = None, weights: bool = False
    ) -> Any:
        """The whole graph as one PyG `HeteroData`: users, posts and claims, with every kind of edge between them.

        Users and posts have the classes of their target as `y`. With `weights`, follows have an `edge_weight`.
        """
        from fauxward.workflows import pyg_data

        return pyg_data.hetero_graph(self, dataset, {"user": user_target, "post": post_target}, weights)

    def stores(self, dataset: str, *, target: str | None = None) -> tuple[Any, Any]:
        """PyG's `FeatureStore` and `GraphStore` for the dataset's users."""
        from fauxward.workflows import pyg_data

        return pyg_data.stores(self, dataset, target)

    def sampler(self, dataset: str, fan_out: Sequence[int] = (10, 5), *, directed: bool = False) -> Any:
        """A sampler for PyG's `NodeLoader`. If `directed`, a user's neighbours are only those they follow."""
        from fauxward.workflows import pyg_data

        return pyg_data.sampler(self, dataset, fan_out, directed)

    def loader(
        self,
        dataset: str,
        fan_out: Sequence[int] = (10, 5),
        *,
        ids: Sequence[str] | None = None,
        target: str | None = None,
        directed: bool = False,
        **options: Any,
    ) -> Any:
        """A `NodeLoader` that starts from `ids`, or from the users labelled for training. `options` go to it."""
        from fauxward.workflows import pyg_data

        return pyg_data.loader(self, dataset, ids, target, fan_out, directed, **options)

    def write_scores(
        self,
        name: str,
        dataset: str,
        task: str,
        ids: Sequence[str],
        probabilities: Any,
        classes: Sequence[str],
        *,
        target: str = "label",
    ) -> OwnScores:
        """Store your own model's scores, a row an id and a column a class, for the dashboard and Cypher."""
        from fauxward.workflows import own_scores

        return own_scores.write_scores(self, name, dataset, task, ids, probabilities, classes, target)

    def py2neo(self) -> Any:
        """A connected `py2neo.Graph`, for notebooks that still use it."""
        from fauxward.graphdb.py2neo import py2neo_graph

        return py2neo_graph(self.address())
