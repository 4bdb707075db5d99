"""The default for comments: a graph network over sentence vectors, blended with simpler views of the same thread."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.utils import scatter, softmax

from fauxward.core.tables import Array
from fauxward.ml import heads, training
from fauxward.ml.encoders import encode, fit_encoder
from fauxward.ml.graphs import GraphSet, propagate, reply_graphs
from fauxward.ml.method import Choices, Learner, Lesson, Method, State
from fauxward.ml.methods import tfidf
from fauxward.ml.shape import thread_shape
from fauxward.ml.threads import ThreadData

SCHEDULE = training.Schedule(batch=64, rate=1e-3, decay=1e-3, epochs=25, patience=3, least_steps=8)
MOST_IN_TRAINING = 200  # comments of a thread


class ReplyNetwork(nn.Module):
    """h = ReLU(x W); h += ReLU(Ã h V); then a softmax-weighted mean of h over the thread, and a linear head."""

    def __init__(self, features: int, classes: int, hidden: int = 128) -> None:
        super().__init__()
        self.embed = nn.Linear(features, hidden)
        self.convolve = nn.Linear(hidden, hidden)
        self.attend = nn.Linear(hidden, 1)
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(hidden, classes))

    def forward(self, graphs: Data) -> Tensor:
        h = self.embed(graphs.x).relu_()
        h = h + self.convolve(propagate(graphs.adj_t, h)).relu_()
        weight = softmax(self.attend(h), graphs.batch, num_nodes=len(graphs.ptr) - 1)
        logits: Tensor = self.head(scatter(weight * h, graphs.batch, dim_size=len(graphs.ptr) - 1))
        return logits


def prepare(data: ThreadData, rows: Array, choices: Choices) -> State:
    encoder = fit_encoder(choices.encoder, data.texts, data.texts_in(rows), choices.seed)
    return {"encoder": encoder, "with_post": choices.with_post}


def _graphs(data: ThreadData, featuriser: State) -> GraphSet:
    """Likes are left out of the whole method: they are counted late, and would teach it what a young thread lacks."""

    def build() -> GraphSet:
        columns = [data.feature(group) for group in ("polarity", "counts", "timing")]
        return reply_graphs(data, encode(featuriser["encoder"], data.texts), 0.25 * np.hstack([*columns, data.places]))

    return data.latest("sentence graphs", (featuriser, data.without), build)


def _fit_network(data: ThreadData, lesson: Lesson, featuriser: State) -> State:
    graphs = _graphs(data, featuriser)

    def forward(network: nn.Module, rows: Array) -> Any:
        if not network.training:
            return network(graphs.batch(rows))
        # Half of the threads are cut to a random start, so that young threads are learnt too.
        share = (2 * torch.rand(len(rows))).clamp(max=1).numpy()
        return network(graphs.batch(rows, 1 + np.ceil(share * data.sizes[rows].clip(max=MOST_IN_TRAINING)).astype(int)))

    build = partial(ReplyNetwork, graphs.width, lesson.classes)
    return {"weights": training.train(build, forward, lesson, SCHEDULE), "classes": lesson.classes}


def _run_network(state: State, data: ThreadData, rows: Array, featuriser: State) -> Array:
    graphs = _graphs(data, featuriser)
    network = training.restored(partial(ReplyNetwork, graphs.width, state["classes"]), state["weights"])
    return training.infer(network, lambda network, rows: network(graphs.batch(rows)), graphs.parts(rows))


def _pooled(data: ThreadData, rows: Array, featuriser: State) -> Array:
    """The mean sentence vector, in which long comments and those near the post count most."""

    def build() -> Array:
        weight = data.feature("counts")[:, 0] + 0.1 if "counts" not in data.without else np.ones(len(data.post))
        weight = weight / (1 + data.depth) if "graph" not in data.without else weight
        table, starts = (
            torch.from_numpy(encode(featuriser["encoder"], data.texts)),
            torch.from_numpy(np.cumsum(data.sizes) - data.sizes),
        )
        scale = weight / np.bincount(data.post, weight, len(data))[data.post]
        sums = nn.functional.embedding_bag(
            torch.from_numpy(data.text_of), table, starts, mode="sum", per_sample_weights=torch.from_numpy(scale).half()
        )
        return np.asarray(nn.functional.normalize(sums.float()).numpy() * ("words" not in data.without))

    return data.latest("pooled", (featuriser, data.without), build)[rows]


def _post(data: ThreadData, rows: Array, featuriser: State) -> Array:
    own = encode(featuriser["encoder"], data.post_texts)[rows] * np.float32("post" not in data.without)
    return np.hstack([own, _pooled(data, rows, featuriser)])


def _with_post(learner: Learner[Any]) -> Learner[Any]:
    return replace(learner, applies=lambda featuriser: featuriser["with_post"])


METHOD = Method(
    "ensemble",
    (
        Learner("network", _fit_network, _run_network),
        heads.linear_learner("sentences", _pooled, strength=0.5),
        heads.learner("similar threads", _pooled, heads.fit_kernel, heads.kernel),
        tfidf.COMMENTS,
        heads.trees_learner("shape", lambda data, rows, _: thread_shape(data)[rows]),
        _with_post(heads.linear_learner("post", _post, strength=0.5)),
        _with_post(tfidf.POST),
    ),
    members=5,
    prepare=prepare,
)
