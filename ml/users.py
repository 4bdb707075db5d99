"""The tasks `users` and `posts`: subjects that each stand at one user of the whole graph."""

from copy import copy
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions
from fauxward.ml import language
from fauxward.ml.attributes import attribute_names, attributes, fit_attributes
from fauxward.ml.method import Choices, Lesson, State, Subjects
from fauxward.ml.texts import Texts
from fauxward.ml.usergraph import UserGraph, pattern, spectral

c = pl.col


class UserData(Subjects):
    """A subject is a user, or with `posts` a post that stands at its author. `anchor` is that user's row, or -1."""

    groups: tuple[str, ...] = ("attributes", "embedding", "labels", "graph")
    keeps_validation = True

    def __init__(self, graph: UserGraph, posts: pl.DataFrame | None = None, cache: Path | None = None) -> None:
        self.graph, self.cache, users = graph, cache, graph.users
        self._rewired: sparse.csr_array | None = None
        described = users.select(pl.any_horizontal(pl.repeat(False, pl.len()), c(attribute_names(users)).is_not_null()))
        self.described = described.to_series().to_numpy()
        known = self.described | (graph.degree[:, 0] > 0)
        if posts is None:
            self.anchor = np.arange(len(graph))
            super().__init__(users, known, "no edges and no attributes")
        else:
            self.anchor = positions(posts["author"], users["id"])
            self.groups, self.keeps_validation = ("post", *self.groups), False
            evidence = np.append(known, False)[self.anchor] | posts["text"].is_not_null().to_numpy()
            super().__init__(posts, evidence, "no text, and nothing known of its author")

    @property
    def post_texts(self) -> Texts:
        return self.memo("post texts", lambda: Texts(self.table["text"], self.cache))

    def among(self, rows: Array) -> "UserData":
        """Only these subjects, in the same graph."""
        view = copy(self)
        view.table, view.evidence, view.anchor = self.table[rows], self.evidence[rows], self.anchor[rows]
        view._memo = {key: value for key, value in self._memo.items() if key != "post texts"}
        return view

    def neighbours(self, rows: Array) -> sparse.csr_array:
        """A row a subject, a column a user."""
        anchors = self.anchor[rows]
        if "graph" in self.without or not (anchors >= 0).any():
            return sparse.csr_array((len(rows), len(self.graph)), dtype=bool)
        if self._rewired is not None:
            return self._rewired[rows]
        found = self.graph.adjacency[anchors[anchors >= 0]]
        return pattern(found.indptr[np.append(0, np.cumsum(anchors >= 0))], found.indices, len(self.graph))

    def own(self, values: Array, rows: Array) -> Array:
        """The anchors' rows of a table of users."""
        if not len(values):
            return np.zeros((len(rows), values.shape[1]), np.float32)
        picked: Array = values[self.anchor[rows]] * (self.anchor[rows] >= 0)[:, None]
        return picked

    def attributes(self, featuriser: State) -> Array:
        x = self.latest("attributes", (featuriser,), lambda: attributes(featuriser["attributes"], self.graph.users))
        return np.zeros_like(x) if "attributes" in self.without else x

    def embedding(self, featuriser: State) -> Array:
        x = self.latest("embedding", (featuriser,), lambda: self.graph.recall(featuriser))
        return np.zeros_like(x) if "embedding" in self.without else x

    def labelled(self, state: State, featuriser: State) -> tuple[Array, Array]:
        """The training labels that a model remembers: their users' rows here, and their classes as indicator rows."""
        here = self.latest("rows", (featuriser,), lambda: self.graph.rows_of(featuriser))
        rows = np.append(here, -1)[state["anchors"]]
        kept = (rows >= 0) & ("labels" not in self.without)
        return rows[kept], np.eye(state["classes"], dtype=np.float32)[state["y"][kept]]

    def familiar(self, rows: Array) -> State:
        if "post" not in self.groups:
            return {}
        return language.fit_vocabulary(self.post_texts.terms, sparse.eye_array(len(self), format="csr"), rows)

    def caveats(self, featuriser: State, familiar: State) -> pl.Series:
        reasons: list[pl.Series | pl.Expr] = [super().caveats(featuriser, familiar)]
        if familiar:
            foreign = language.is_foreign(familiar, self.post_texts.terms, sparse.eye_array(len(self), format="csr"))
            reasons.append(pl.when(foreign).then(pl.lit("the post's language is unlike the training data")))
        return pl.select(pl.coalesce(*reasons, self.graph.strangeness(featuriser))).to_series()

    def contributors(self, row: int) -> pl.DataFrame:
        users: Array = self.neighbours(np.array([row])).indices
        return self.graph.users.select("id", "name")[users]

    def variants(self, row: int, kept: sparse.csr_array) -> "UserData":
        view, columns = self.among(np.full(kept.shape[0], row)), self.neighbours(np.array([row])).indices
        view._rewired = pattern(kept.indptr, columns[kept.indices], len(self.graph))
        return view


def prepare_attributes(data: UserData, rows: Array, choices: Choices) -> State:
    anchors = data.anchor[rows]
    return {"attributes": fit_attributes(data.graph.users, anchors[anchors >= 0])}


def prepare_ids(data: UserData, rows: Array, choices: Choices) -> State:
    return prepare_attributes(data, rows, choices) | data.graph.remember(np.zeros(0))


def prepare_embedding(data: UserData, rows: Array, choices: Choices) -> State:
    embedding = data.memo("spectral", lambda: spectral(data.graph.adjacency))
    return prepare_attributes(data, rows, choices) | data.graph.remember(embedding)


def remember_labels(data: UserData, lesson: Lesson) -> State:
    return {"anchors": data.anchor[lesson.train], "y": lesson.y[lesson.train], "classes": lesson.classes}
