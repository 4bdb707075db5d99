"""Logistic regression on the TF-IDF of words and word pairs: of all a thread's comments, or of a post's own text."""

from collections.abc import Callable
from typing import Any

from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml.estimators.linear import linear
from fauxward.ml.features.block import Block, Features
from fauxward.ml.features.texts import ON_POST_TEXTS, ON_TEXTS, comment_terms, post_terms
from fauxward.ml.method import Learner, Method
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.text.ngrams import fit_tfidf, tfidf
from fauxward.ml.text.texts import Texts

TERMS = 100_000


def _learner(
    name: str, documents: Block[[], sparse.csr_array], texts: Callable[[Any], Texts], strength: float
) -> Learner[Any]:
    """The columns of `documents` are the terms of `texts`."""
    head = linear(strength)

    def fit(features: Features[Any], split: TrainingSplit) -> State:
        terms, training = texts(features.data).terms, documents(features)[split.train]
        weights = fit_tfidf(terms, training, TERMS)
        return weights | {"head": head.fit(tfidf(weights, terms, training), split)}

    def predict(state: State, features: Features[Any], rows: Array) -> Array:
        return head.predict(state["head"], tfidf(state, texts(features.data).terms, documents(features)[rows]))

    return Learner(name, fit, predict)


COMMENTS = _learner("tfidf", comment_terms, ON_TEXTS, strength=30)
POST = _learner("post-tfidf", post_terms, ON_POST_TEXTS, strength=4)
METHOD = Method("tfidf", (COMMENTS,), depends_on="thread")
