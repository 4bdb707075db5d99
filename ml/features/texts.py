"""Blocks over texts: of a task's comments, or of its posts."""

from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.features.block import Features, block
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.text import signs
from fauxward.ml.text.encoders import encode, fit_encoder
from fauxward.ml.text.lsa import fit_lsa, lsa
from fauxward.ml.text.polarity import polarity

ON_TEXTS, ON_POST_TEXTS = attrgetter("texts"), attrgetter("post_texts")
ENCODER = "encoder"


@block("polarity", kept_on=ON_TEXTS)
def text_polarity(features: Features[ThreadData]) -> Array:
    return polarity(features.data.texts.values)[:, None]


@block("counts", kept_on=ON_TEXTS)
def text_counts(features: Features[ThreadData]) -> Array:
    """The logs of the paper's six counts."""
    counts = signs.count(features.data.texts.values, signs.COUNTED)
    return np.asarray(np.log1p(counts.to_numpy(order="c").astype(np.float32)))


@block("counts", kept_on=ON_TEXTS)
def text_doubts(features: Features[ThreadData]) -> Array:
    return signs.count(features.data.texts.values, {"doubt": signs.DOUBT}).to_numpy() > 0


def _fit_comment_encoder(features: Features[ThreadData], split: TrainingSplit) -> State:
    data = features.data
    return fit_encoder(split.options.encoder, data.texts, data.texts_in(split.train), split.seed)


@block("words", fit=_fit_comment_encoder, name=ENCODER, kept_on=ON_TEXTS)
def sentence_vectors(features: Features[ThreadData]) -> Array:
    """A row for each distinct text of a comment."""
    return encode(features.state(sentence_vectors), features.data.texts)


def _fit_post_encoder(features: Features[Any], split: TrainingSplit) -> State:
    return fit_encoder(split.options.encoder, features.data.post_texts, split.train, split.seed)


@block("post", fit=_fit_post_encoder, name=ENCODER, kept_on=ON_POST_TEXTS)
def post_vectors(features: Features[Any]) -> Array:
    """A model has one encoder, so this shares that of `sentence_vectors` if that was fitted first."""
    return encode(features.state(post_vectors), features.data.post_texts)


def _fit_comment_lsa(features: Features[ThreadData], split: TrainingSplit) -> State:
    return fit_lsa(features.data.texts.terms, features.data.texts_in(split.train), split.seed)


@block("words", fit=_fit_comment_lsa, name="lsa", kept_on=ON_TEXTS)
def lsa_vectors(features: Features[ThreadData]) -> Array:
    """Of the length 3, which gives them as much weight in a network as the counts have."""
    return 3 * lsa(features.state(lsa_vectors), features.data.texts.terms)


@block("words")
def comment_terms(features: Features[ThreadData]) -> sparse.csr_array:
    """A row a thread."""
    return features.data.documents


@block("post")
def post_terms(features: Features[Any]) -> sparse.csr_array:
    return features.data.post_texts.terms.matrix
