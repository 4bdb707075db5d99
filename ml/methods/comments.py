"""The default for comments: a network and simpler views of each thread, and then evidence between posts."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from fauxward.core.tables import Array
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.estimators.estimator import learner, rows_of
from fauxward.ml.estimators.linear import KERNEL, linear
from fauxward.ml.estimators.network import Schedule, Setup, network_learner
from fauxward.ml.estimators.trees import BOOSTED_TREES
from fauxward.ml.features.block import Features
from fauxward.ml.features.texts import post_vectors, sentence_vectors
from fauxward.ml.features.threads import mean_vectors, sentence_graphs, thread_shape
from fauxward.ml.method import Learner, Method
from fauxward.ml.methods import between, starters, tfidf
from fauxward.ml.nn import ReplyNetwork

SCHEDULE = Schedule(batch=64, rate=1e-3, decay=1e-3, epochs=25, patience=3, least_steps=8)
MOST_IN_TRAINING = 200  # comments of a thread


def _network(features: Features[ThreadData]) -> Setup:
    graphs, sizes = sentence_graphs(features), features.data.sizes

    def forward(network: nn.Module, rows: Array) -> Any:
        if not network.training:
            return network(*graphs.batch(rows))
        # Half of the threads are cut to a random start, so that young threads are learnt too.
        share = (2 * torch.rand(len(rows))).clamp(max=1).numpy()
        comments = np.ceil(share * sizes[rows].clip(max=MOST_IN_TRAINING)).astype(int)
        return network(*graphs.batch(rows, 1 + comments))

    return replace(Setup.for_graphs(ReplyNetwork, graphs, SCHEDULE), forward=forward)


def _post_and_replies(features: Features[ThreadData], rows: Array) -> Array:
    return np.hstack([post_vectors(features)[rows], mean_vectors(features)[rows]])


def _if_with_post(each: Learner[Any]) -> Learner[Any]:
    return replace(each, applies=lambda data, split: split.options.with_post, needs_evidence=False)


def _if_enough_labels(each: Learner[Any]) -> Learner[Any]:
    """With fewer, it would only add noise to what the posts around tell."""
    return replace(
        each, applies=lambda _, split: len(split.train) >= between.SOME_LABELS or not split.options.with_post
    )


METHOD = Method(
    "ensemble",
    (
        _if_enough_labels(network_learner("network", _network, sentence_vectors)),
        learner("sentences", linear(0.5), rows_of(mean_vectors), sentence_vectors),
        _if_enough_labels(learner("similar threads", KERNEL, rows_of(mean_vectors), sentence_vectors)),
        tfidf.COMMENTS,
        _if_enough_labels(learner("shape", BOOSTED_TREES, rows_of(thread_shape))),
        _if_with_post(learner("post", linear(0.5), _post_and_replies, sentence_vectors)),
        _if_with_post(tfidf.POST),
    ),
    members=5,
    depends_on="thread",
    between=between.METHOD,
    starter=starters.RUMOUR,
)
