"""The FauxWard paper's baselines, as far as text and metadata allow. docs/methods.md has the gaps."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions
from fauxward.ml.data.threads import ThreadData
from fauxward.ml.estimators.estimator import learner, rows_of
from fauxward.ml.estimators.linear import KERNEL, linear
from fauxward.ml.estimators.trees import BOOSTED_TREES, ONE_TREE
from fauxward.ml.features.block import Features, block
from fauxward.ml.features.texts import comment_terms
from fauxward.ml.features.threads import counts, endorsement, polarity
from fauxward.ml.linalg import signed_log
from fauxward.ml.method import Learner, Method
from fauxward.ml.methods import tfidf
from fauxward.ml.state import State, TrainingSplit
from fauxward.ml.text import polarity as text_polarity
from fauxward.ml.text import signs
from fauxward.ml.text.lsa import fit_lsa, lsa
from fauxward.ml.text.ngrams import Counts

c = pl.col
WALK_STEPS = 6
STYLE = signs.COUNTED | {
    "characters": ".",
    "mentions": r"@\w+",
    "hashtags": r"#\w+",
    "digits": r"\d",
    "quotes": '["“”]',
    "commas": "[,，]",
    "stops": "[.。]",
    "first person": r"\b(i|me|my|we|us|our)\b",
    "second person": r"\b(you|your)\b",
    "third person": r"\b(he|she|they|his|her|their|them)\b",
    "negations": r"\b(no|not|never)\b|n't",
    "modals": r"\b(may|might|could|would|should|must)\b",
}


def _documents(features: Features[ThreadData]) -> Counts:
    terms = features.data.texts.terms
    return Counts(comment_terms(features), terms.words, terms.pairs)


@block(fit=lambda features, split: fit_lsa(_documents(features), split.train, split.seed), name="lsa")
def _walks_and_document(features: Features[ThreadData]) -> Array:
    """What a random walk down from the post expects to meet at each step, metadata, and a document vector."""
    data = features.data
    met = np.hstack([np.ones((len(data.post), 1)), polarity(features), endorsement(features)])
    fork = np.where(data.parent < 0, len(met) + data.post, data.parent)
    step = chance = 1 / np.bincount(fork)[fork]
    walks = []
    for depth in range(WALK_STEPS):
        walks.append(data.mean(met * (chance * (data.depth == depth))[:, None]) * data.sizes[:, None])
        chance = chance[data.parent] * step
    metadata = np.log1p(data.sizes)[:, None], data.mean(counts(features))
    return np.hstack([*walks, *metadata, lsa(features.state(_walks_and_document), _documents(features))])


@block()
def _style(features: Features[ThreadData]) -> Array:
    """Counts of kinds of word and mark in the post, its share of capitals, and its polarity."""
    text = features.data.post_texts.values
    capitals = text.str.count_matches(r"\p{Lu}") / (text.str.len_chars() + 1)
    return np.column_stack([np.log1p(signs.count(text, STYLE).to_numpy()), capitals, text_polarity.polarity(text)])


@block()
def _style_and_author(features: Features[ThreadData]) -> Array:
    known = c("likes", "images", "^author_(followers|friends|statuses|verified)$").cast(pl.Float64).fill_null(0)
    return np.hstack([_style(features), signed_log(features.data.table.select(known).to_numpy())])


@block(fit=lambda features, split: fit_lsa(features.data.post_texts.terms, split.train, split.seed), name="lsa")
def _post_and_mood(features: Features[ThreadData]) -> Array:
    each = polarity(features)
    mood = features.data.mean(np.hstack([each, each**2, each > 0, each < 0], dtype=np.float32))
    return np.hstack([lsa(features.state(_post_and_mood), features.data.post_texts.terms), mood])


@block()
def _votes(features: Features[ThreadData]) -> tuple[pl.Series, sparse.csr_array]:
    """Accounts, and posts by accounts: -1 for a reply that disputes the post, +1 for the author and other replies."""
    data, disputes = features.data, counts(features)[:, 1] > 0
    replies = data.comments.select("author", "post", vote=np.where(disputes, -1.0, 1.0))
    votes = pl.concat([replies, data.table.select("author", post=pl.int_range(pl.len()), vote=1.0)]).drop_nulls()
    votes = votes.group_by("author", "post").agg(c.vote.min())
    sources = votes["author"].unique().sort()
    ends = votes["post"].to_numpy(), positions(votes["author"], sources)
    return sources, sparse.csr_array((votes["vote"].to_numpy(), ends), (len(data), len(sources)))


def _fit_truth(features: Features[ThreadData], split: TrainingSplit) -> State:
    """A source's reliability is its record on the training posts, shrunk towards that of an unknown source."""
    sources, votes = _votes(features)
    votes, truth = votes[split.train], np.eye(split.classes)[split.y[split.train]]
    known = np.unique(votes.indices)
    record = votes.T @ (truth - truth.mean(axis=0)) / (abs(votes).sum(axis=0) + 2)[:, None]
    return {"sources": sources.gather(known), "record": record[known]}


def _predict_truth(state: State, features: Features[ThreadData], rows: Array) -> Array:
    sources, votes = _votes(features)
    record = np.vstack([state["record"], np.zeros(state["record"].shape[1])])[positions(sources, state["sources"])]
    return np.asarray(4 * (votes[rows] @ record) / np.sqrt(1 + np.diff(votes[rows].indptr))[:, None])


def _method(name: str, *learners: Learner[ThreadData]) -> Method[ThreadData]:
    return Method(name, learners, depends_on="thread")


FAUXBUSTER = _method("fauxbuster", learner("trees", BOOSTED_TREES, rows_of(_walks_and_document), _walks_and_document))
FAKE_IMAGE = _method("fake-image", learner("tree", ONE_TREE, rows_of(_style_and_author)))
SAME = _method("same", learner("kernel", KERNEL, rows_of(_post_and_mood), _post_and_mood))
TRUTH_DISCOVERY = _method("truth-discovery", Learner("truth-discovery", _fit_truth, _predict_truth))
FAKE_NEWS = _method("fake-news", tfidf.POST, learner("style", linear(1), rows_of(_style)))
