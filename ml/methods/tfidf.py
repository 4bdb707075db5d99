"""Logistic regression on the TF-IDF of words and word pairs: of all a thread's comments, or of a post's own text."""

from collections.abc import Callable
from typing import Any

from scipy import sparse

from fauxward.core.tables import Array
from fauxward.ml import heads
from fauxward.ml.method import Learner, Lesson, Method, State
from fauxward.ml.ngrams import Counts, fit_tfidf, tfidf

TERMS = 100_000


def learner(name: str, terms: Callable[[Any], tuple[Counts, sparse.csr_array]], strength: float) -> Learner[Any]:
    def fit(data: Any, lesson: Lesson, featuriser: State) -> State:
        counts, documents = terms(data)
        weights = fit_tfidf(counts, documents[lesson.train], TERMS)
        return weights | {"head": heads.fit_linear(tfidf(weights, counts, documents[lesson.train]), lesson, strength)}

    def predict(state: State, data: Any, rows: Array, featuriser: State) -> Array:
        counts, documents = terms(data)
        return heads.linear(state["head"], tfidf(state, counts, documents[rows]))

    return Learner(name, fit, predict)


def post_terms(data: Any) -> tuple[Counts, sparse.csr_array]:
    counts = data.post_texts.terms
    return counts, sparse.csr_array(counts.matrix.shape, dtype="float32") if "post" in data.without else counts.matrix


COMMENTS = learner("tfidf", lambda data: (data.texts.terms, data.documents), strength=30)
POST = learner("post-tfidf", post_terms, strength=4)
METHOD = Method("tfidf", (COMMENTS,))
