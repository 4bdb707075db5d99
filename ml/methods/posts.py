"""A post from its text, alone or with its author's place in the graph (MediaEval 2022's subtasks 1 and 3)."""

from dataclasses import replace

from fauxward.ml.data.users import UserData
from fauxward.ml.estimators.estimator import learner, rows_of
from fauxward.ml.estimators.linear import linear
from fauxward.ml.features.texts import post_vectors
from fauxward.ml.method import Method
from fauxward.ml.methods import tfidf, users
from fauxward.ml.state import TrainingSplit


def _has_graph(data: UserData, split: TrainingSplit) -> bool:
    return bool(data.graph.adjacency.nnz and (data.anchor[split.train] >= 0).any())


TEXT_LEARNERS = tfidf.POST, learner("sentences", linear(2), rows_of(post_vectors), post_vectors)
GRAPH_LEARNERS = tuple(replace(each, applies=_has_graph) for each in users.GRAPH_LEARNERS)
TEXT = Method("text", TEXT_LEARNERS, members=3)
ENSEMBLE = Method("ensemble", TEXT_LEARNERS + GRAPH_LEARNERS, members=3)
