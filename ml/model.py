"""A method fitted to labels: its blocks, its members, their blend and a threshold."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from fauxward.core.progress import track
from fauxward.core.results.models import Card, DependsOn
from fauxward.core.tables import Array
from fauxward.ml import shipped
from fauxward.ml.data.posts import Neighbours, PostGraph
from fauxward.ml.data.subjects import Subjects
from fauxward.ml.features import posts
from fauxward.ml.features.block import Features
from fauxward.ml.features.texts import ENCODER, post_vectors
from fauxward.ml.fitting import fit_step, inner_splits
from fauxward.ml.method import FEW_LABELS, Method
from fauxward.ml.pretrained import ENGLISH
from fauxward.ml.state import State, TrainingSplit, TrainOptions
from fauxward.ml.tasks import task_named
from fauxward.ml.validation import calibration
from fauxward.ml.validation.splits import Fold, Split

PLENTY = 20_000  # labels, from which one member and one validation set are enough
CHUNK = 100_000  # subjects whose features are in memory at once


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    concern: list[str]

    @property
    def mask(self) -> Array:
        return np.isin(self.classes, self.concern)


RUMOURS = Target("rumour", ["non-rumour", "rumour"], ["rumour"])


@dataclass
class Model:
    """`state` has the fitted `blocks`; `members`, each with its own `blocks` and its `learners`; the `blend`; the
    `threshold`; and the `validation` rows that chose those two.

    A model that passes evidence between posts has a second such state, `between`, whose inputs are the first one's
    results and whose threshold counts. One of few labels also has a copy of the `starter` that it builds on.
    """

    method: Method[Any]
    target: Target
    state: State

    @classmethod
    def of(cls, card: Card, state: State) -> "Model":
        """A saved one."""
        target = Target(card["target"], card["classes"], card["concern"])
        return cls(task_named(card["task"]).trained_method(card["method"]), target, state)

    @classmethod
    def fit(
        cls,
        method: Method[Any],
        data: Subjects,
        target: Target,
        y: Array,
        fold: Fold,
        split: Split,
        options: TrainOptions,
        without: str | None = None,
    ) -> "Model":
        """Learn from the fold's training rows. Nothing is fitted on its test rows, nor told their labels."""
        y = y if fold.y is None else fold.y
        rows = fold.train if fold.val is None else np.union1d(fold.train, fold.val)
        visible = np.full(len(y), -1)
        visible[rows] = y[rows]
        if fold.val is not None and data.keeps_validation:
            pairs = [(fold.train, fold.val)]
        else:
            count = method.members if split.count(rows) < PLENTY else 1
            pairs = split.validation(data.table, visible, rows, count, options.seed)
        whole = TrainingSplit(
            visible,
            rows,
            rows[:0],
            len(target.classes),
            options.seed,
            split.groups(data.table),
            options,
            partial(inner_splits, split, data.table),
            split.derives_labels,
        )
        features, goes_on = Features(data, without=without), method.between and options.with_post
        own = replace(whole, options=replace(options, precision=None)) if goes_on else whole
        state, held_out = fit_step(method, features, target.mask, own, pairs, split)
        if not (method.between and goes_on):
            return cls(method, target, state)

        if method.starter and len(rows) < FEW_LABELS and state["blocks"][ENCODER]["name"] == ENGLISH.name:
            state["starter"] = shipped.state(method.starter.name)
        first = cls(method, target, state)
        evidence = first.evidence(data, without)
        evidence["logits"][np.concatenate([val for _, val in pairs])] = first._balanced(held_out)
        graph = first.with_starter(first.graph(data, without, evidence))
        second, _ = fit_step(method.between, Features(graph), target.mask, whole, pairs, split)
        decisive = {"between": second, "threshold": second["threshold"], "validation": second["validation"]}
        return cls(method, target, state | decisive)

    @property
    def depends_on(self) -> DependsOn:
        return "posts" if "between" in self.state else self.method.depends_on

    @property
    def builds_on(self) -> str | None:
        """The starter, if the labels gave it much of a say."""
        if not self._starter:
            return None
        says = [member["learners"]["difference"]["starter"] for member in self.state["between"]["members"]]
        return self._starter.method.name if np.mean(says) >= 0.5 else None

    def can_score(self, data: Subjects) -> Array:
        return data.has_evidence | data.has_words if "between" in self.state else data.has_evidence

    def probabilities(self, data: Subjects, rows: Array, without: str | None = None) -> Array:
        """`without` leaves out a group of features."""
        if not len(rows):
            return np.zeros((0, len(self.target.classes)))
        if "between" in self.state:
            return self.over_graph(self.graph(data, without))[rows]
        return self._blended(data, rows, without)

    def _blended(self, data: Subjects, rows: Array, without: str | None = None) -> Array:
        features, members = Features(data, self.state["blocks"], without), self.state["members"]
        by_name = {each.name: each for each in self.method.learners}
        logits = np.zeros((len(members[0]["learners"]), len(rows), len(self.target.classes)))
        # Member by member, so that what one has propagated over the graph is still kept for its next chunk.
        for member, start in track(list(product(members, range(0, len(rows), CHUNK))), "Scoring"):
            some = np.arange(start, min(start + CHUNK, len(rows)))
            own = features.with_fitted(member["blocks"])
            for number, (name, state) in enumerate(member["learners"].items()):
                asked = some[data.has_evidence[rows[some]]] if by_name[name].needs_evidence else some
                if len(asked):
                    logits[number, asked] += by_name[name].predict(state, own, rows[asked])
        return calibration.blend(self.state["blend"], logits / len(members))

    def evidence(self, data: Subjects, without: str | None = None) -> State:
        """What each thread brings to the graph of posts. It depends on no other thread."""
        features = Features(data, self.state["blocks"], without)
        found = {
            "logits": self._balanced(self._blended(data, np.arange(len(data)), without)),
            "signs": posts.thread_signs(features),
            "vector": post_vectors(features),
        }
        return found | ({"starter_logits": self._starter.evidence(data, without)["logits"]} if self._starter else {})

    def _balanced(self, p: Array) -> Array:
        """As logits that are 0 where nothing is known."""
        logits = np.log(p.clip(1e-6)) - self.state["blend"]["bias"]
        return np.asarray(logits - logits.mean(axis=1, keepdims=True), np.float32)

    def graph(self, data: Subjects, without: str | None = None, evidence: State | None = None) -> PostGraph:
        neighbours = posts.neighbours(Features(data, self.state["blocks"], without), data.earlier_only)
        return PostGraph(
            data.table, evidence or self.evidence(data, without), neighbours, earlier_only=data.earlier_only
        )

    @cached_property
    def _starter(self) -> "Model | None":
        starter = self.method.starter
        return Model(starter, RUMOURS, self.state["starter"]) if starter and "starter" in self.state else None

    def with_starter(self, graph: PostGraph) -> PostGraph:
        """The starter's log odds of a rumour speak for the classes of concern, and against the others."""
        if not self._starter:
            return graph
        p = self._starter.over_graph(graph.with_evidence(logits=graph.evidence["starter_logits"]))
        return graph.with_evidence(starter=logit(p[:, 1:].clip(1e-6, 1 - 1e-6)) * np.where(self.target.mask, 1, -1))

    def over_graph(self, graph: PostGraph) -> Array:
        """The probabilities of all posts."""
        assert self.method.between
        second = Model(self.method.between, self.target, self.state["between"])
        p = second._blended(self.with_starter(graph), np.arange(len(graph)))
        if "usual" in second.state and graph.is_whole:
            times = graph.table["created_at"] if graph.earlier_only else None
            return calibration.levelled(p, graph.events, second.state["usual"], times)
        return p

    def decide(self, p: Array) -> Array:
        return calibration.decide(p, self.target.mask, self.state["threshold"])

    def scores(self, data: Subjects) -> pl.DataFrame:
        """A row a subject: id, node, predicted, concern, probabilities and caveat."""
        if "between" in self.state:
            neighbours = posts.neighbours(Features(data, self.state["blocks"]), data.earlier_only)
            return self.scores_between(data.table, self.by_thread(data), neighbours, earlier_only=data.earlier_only)
        rows = np.flatnonzero(data.has_evidence)
        return self._table(data.table, rows, self.probabilities(data, rows), data.caveats(self.state))

    def by_thread(self, data: Subjects) -> pl.DataFrame:
        """The `evidence` as a table, which can be kept for the threads that do not change."""
        arrays = [pl.Series(name, values) for name, values in self.evidence(data).items()]
        return data.table.select("id", *arrays, can_score=self.can_score(data), caveat=data.caveats(self.state))

    def scores_between(
        self, table: pl.DataFrame, threads: pl.DataFrame, neighbours: Neighbours, *, earlier_only: bool = False
    ) -> pl.DataFrame:
        """`scores`, from the posts and their `by_thread`, row for row."""
        evidence = {each.name: each.to_numpy(writable=True) for each in threads.drop("id", "can_score", "caveat")}
        graph = PostGraph(table, evidence, neighbours, earlier_only=earlier_only)
        rows = np.flatnonzero(threads["can_score"])
        p = self.over_graph(graph)[rows] if len(rows) else np.zeros((0, len(self.target.classes)))
        return self._table(table, rows, p, graph.caveats_beside(threads["caveat"], self.state))

    def _table(self, table: pl.DataFrame, rows: Array, p: Array, caveats: pl.Series) -> pl.DataFrame:
        guesses = pl.DataFrame(
            {
                "row": pl.Series(rows, dtype=pl.UInt32),
                "predicted": pl.Series(self.target.classes).gather(self.decide(p)),
                "concern": p[:, self.target.mask].sum(axis=1),
                "probabilities": pl.Series(p, dtype=pl.Array(pl.Float64, p.shape[1])).cast(pl.List(pl.Float64)),
            }
        )
        subjects = table.select("id", "node", caveat=caveats).with_row_index("row")
        return subjects.join(guesses, on="row", how="left", maintain_order="left").drop("row")
