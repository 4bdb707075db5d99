"""A post from its text, alone or with its author's place in the graph (MediaEval 2022's subtasks 1 and 3)."""

from dataclasses import replace

import numpy as np

from fauxward.core.tables import Array
from fauxward.ml import heads
from fauxward.ml.encoders import encode, fit_encoder
from fauxward.ml.method import Choices, Method, State
from fauxward.ml.methods import tfidf, users
from fauxward.ml.users import UserData


def prepare_text(data: UserData, rows: Array, choices: Choices) -> State:
    return {"encoder": fit_encoder(choices.encoder, data.post_texts, rows, choices.seed)}


def prepare(data: UserData, rows: Array, choices: Choices) -> State:
    has_graph = data.graph.adjacency.nnz and (data.anchor[rows] >= 0).any()
    return prepare_text(data, rows, choices) | (users.prepare(data, rows, choices) if has_graph else {})


def _sentences(data: UserData, rows: Array, featuriser: State) -> Array:
    return encode(featuriser["encoder"], data.post_texts)[rows] * np.float32("post" not in data.without)


TEXT_LEARNERS = (tfidf.POST, heads.linear_learner("sentences", _sentences, strength=2))
GRAPH_LEARNERS = tuple(replace(each, applies=lambda featuriser: "ids" in featuriser) for each in users.LEARNERS[:3])
TEXT = Method("text", TEXT_LEARNERS, members=3, prepare=prepare_text)
ENSEMBLE = Method("ensemble", TEXT_LEARNERS + GRAPH_LEARNERS, members=3, prepare=prepare)
