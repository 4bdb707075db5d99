"""The tasks `users` and `posts`: subjects that each stand at one user of the whole graph."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.data.tables import Tables
from fauxward.ml.data.usergraph import UserGraph
from fauxward.ml.data.wholegraph import WholeGraph
from fauxward.ml.linalg import pattern
from fauxward.ml.state import State
from fauxward.ml.text import language
from fauxward.ml.text.texts import Texts

NOT_ATTRIBUTES = re.compile(r"id|node|name|file_id|split\d*")


def attribute_names(users: pl.DataFrame) -> list[str]:
    return [column.name for column in users if not NOT_ATTRIBUTES.fullmatch(column.name) and column.count()]


class UserData(Subjects):
    """A subject is a user, or with `posts` a post that stands at its author. `anchor` is that user's row, or -1."""

    groups: tuple[str, ...] = ("attributes", "embedding", "labels", "graph")
    keeps_validation = True

    def __init__(
        self,
        graph: UserGraph,
        posts: pl.DataFrame | None = None,
        vector_folder: Path | None = None,
        whole: WholeGraph | None = None,
    ) -> None:
        self.graph, self.vector_folder, self.of_posts, users = graph, vector_folder, posts is not None, graph.users
        self.whole = whole
        self.kept: sparse.csr_array | None = None  # the neighbours of an explanation's variants
        has_attribute = pl.any_horizontal(pl.repeat(False, pl.len()), pl.col(attribute_names(users)).is_not_null())
        known = users.select(has_attribute).to_series().to_numpy() | (graph.degree[:, 0] > 0)
        if posts is None:
            self.anchor = np.arange(len(graph))
            super().__init__(users, known, "isolated_user")
        else:
            self.anchor = positions(posts["author"], users["id"])
            self.groups, self.keeps_validation = ("post", *self.groups), False
            has_evidence = np.append(known, False)[self.anchor] | posts["text"].is_not_null().to_numpy()
            super().__init__(posts, has_evidence, "bare_post")

    @cached_property
    def post_texts(self) -> Texts:
        return Texts(self.table["text"], self.vector_folder)

    def among(self, rows: Array) -> "UserData":
        """Only these subjects, in the same graph."""
        view = copy(self)
        view.table, view.has_evidence, view.anchor = self.table[rows], self.has_evidence[rows], self.anchor[rows]
        view.computed = {}
        vars(view).pop("post_texts", None)
        return view

    def neighbours(self, rows: Array) -> sparse.csr_array:
        """A row a subject, a column a user."""
        if self.kept is not None:
            return self.kept[rows]
        anchors = self.anchor[rows]
        if not (anchors >= 0).any():
            return sparse.csr_array((len(rows), len(self.graph)), dtype=bool)
        found = self.graph.adjacency[anchors[anchors >= 0]]
        return pattern(found.indptr[np.append(0, np.cumsum(anchors >= 0))], found.indices, len(self.graph))

    def own(self, values: Array, rows: Array) -> Array:
        """The anchors' rows of a table of users; zeros for a subject without one."""
        if not len(values):
            return np.zeros((len(rows), values.shape[1]), np.float32)
        picked: Array = values[self.anchor[rows]] * (self.anchor[rows] >= 0)[:, None]
        return picked

    def fit_vocabulary(self, rows: Array) -> State:
        return language.fit_vocabulary(self.post_texts.terms, self._each_own_text(), rows) if self.of_posts else {}

    def _each_own_text(self) -> sparse.csr_array:
        return sparse.eye_array(len(self), format="csr")

    def doubts(self, model: State) -> dict[str, Array]:
        found = {}
        if vocabulary := model["vocabulary"]:
            found["foreign_post"] = language.is_foreign(vocabulary, self.post_texts.terms, self._each_own_text())
        return found | {"other_graph": np.full(len(self), self.graph.is_unknown_to(model))}

    def contributors(self, row: int) -> pl.DataFrame:
        users: Array = self.neighbours(np.array([row])).indices
        return self.graph.users.select("id", "name")[users]

    def variants(self, row: int, kept: sparse.csr_array, *, alone: bool) -> Iterator[tuple["UserData", Array]]:
        view, columns = self.among(np.full(kept.shape[0], row)), self.neighbours(np.array([row])).indices
        view.kept = pattern(kept.indptr, columns[kept.indices], len(self.graph))
        yield view, np.arange(kept.shape[0])


def users(tables: Tables, ids: Sequence[str] | None) -> UserData:
    whole = WholeGraph(UserGraph(tables.network(interactions=True)), tables, interactions=True)
    data = UserData(whole.graph, whole=whole)
    if tables.images_only:
        return data.among(np.unique(whole.spreading["user"]))
    return data


def posts(tables: Tables, ids: Sequence[str] | None) -> UserData:
    return UserData(UserGraph(tables.network(interactions=True)), tables.posts(), tables.vector_folder)
