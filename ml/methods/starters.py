"""The methods of the starters. Their weights are shipped, so they keep no word, text or id of what they learnt from."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.estimators.estimator import learner, rows_of
from fauxward.ml.estimators.linear import linear
from fauxward.ml.features import stance
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.texts import post_vectors, sentence_vectors
from fauxward.ml.linalg import unit
from fauxward.ml.method import Method
from fauxward.ml.methods import between
from fauxward.ml.text.encoders import encode
from fauxward.ml.text.texts import Texts

USUAL = np.array([0.22, 0.16, 0.1, 0.52])  # shares of the stances, towards which a thread of few replies is drawn
REPLIES = 3  # that those count for
NEAREST = 20


@block("words")
def stance_shares(features: Features[ThreadData]) -> Array:
    """A row a thread: the logs of the shares of support, denial and questions."""
    data = features.data
    p = stance.probabilities(data.threads, data.texts.vector_folder)
    weight = stance.say(data.threads) * ~np.isnan(p[:, 0])
    sums = sparse.csr_array((weight, np.arange(len(p)), data.starts), (len(data), len(p))) @ np.nan_to_num(p)
    shares = (sums + REPLIES * USUAL) / (sums.sum(axis=1, keepdims=True) + REPLIES)
    return np.asarray(np.log(shares / USUAL)[:, : stance.COMMENT])


@block("words")
def first_replies(features: Features[ThreadData]) -> Array:
    """A row a thread: the mean sentence vector of the English replies nearest to the post, which spares the rest."""
    data = features.data
    nearest = data.comments.select(pl.col("depth").rank("ordinal").over("post") <= NEAREST).to_series().to_numpy()
    rows = np.flatnonzero(nearest & stance.is_readable(data.threads))
    texts = Texts(data.comments["text"].gather(rows), data.texts.vector_folder)
    weights = stance.say(data.threads)[rows].astype(np.float32)
    sums = sparse.csr_array((weights, (data.post[rows], np.arange(len(rows)))), (len(data), len(rows)))
    return unit(sums @ encode(features.state(sentence_vectors), texts).astype(np.float32))


POST = replace(learner("post", linear(0.5), rows_of(post_vectors), sentence_vectors), needs_evidence=False)
RUMOUR = Method("starter-rumour", (POST,), 5, between=Method("between posts", (between.NETWORK,)))
FALSE = Method(
    "starter-false",
    (
        learner("stances", linear(0.1), rows_of(stance_shares), sentence_vectors),
        learner("replies", linear(0.1), rows_of(first_replies), sentence_vectors),
    ),
    5,
    between=Method("between posts", (between.AVERAGED,)),
)
