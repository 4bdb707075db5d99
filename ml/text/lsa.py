"""Vectors for texts by latent semantic analysis, which is learnt from the data at hand and needs no download."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fauxward.core.tables import Array
from fauxward.ml.state import State
from fauxward.ml.text.ngrams import Counts, fit_tfidf, tfidf

SIZE, TERMS, SAMPLE, CHUNK = 100, 20_000, 40_000, 100_000


def fit_lsa(counts: Counts, rows: Array, seed: int) -> State:
    sample = counts.matrix[np.sort(np.random.default_rng(seed).permutation(rows)[:SAMPLE])]
    weights = fit_tfidf(counts, sample, TERMS)
    matrix = tfidf(weights, counts, sample)
    basis = np.zeros((matrix.shape[1], SIZE), np.float32)
    if matrix.nnz:
        components = randomized_svd(matrix, min(SIZE, *matrix.shape), n_iter=2, random_state=seed)[2]
        basis[:, : len(components)] = components.T
    return weights | {"basis": basis}


def lsa(state: State, counts: Counts) -> Array:
    """A vector of unit length for each text, or zeros."""
    vectors = np.zeros((counts.matrix.shape[0], SIZE), np.float16)
    for start in range(0, len(vectors), CHUNK):
        part = tfidf(state, counts, counts.matrix[start : start + CHUNK]) @ state["basis"]
        vectors[start : start + CHUNK] = part / np.linalg.norm(part, axis=1, keepdims=True).clip(1e-6)
    return vectors
