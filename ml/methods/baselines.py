"""The FauxWard paper's baselines, as far as text and metadata allow. docs/methods.md has the gaps."""

import numpy as np
import polars as pl
from scipy import sparse

from fauxward.core.tables import Array, positions
from fauxward.ml import heads, signs
from fauxward.ml.lsa import fit_lsa, lsa
from fauxward.ml.method import Choices, Lesson, Method, State, single
from fauxward.ml.methods import tfidf
from fauxward.ml.ngrams import Counts
from fauxward.ml.threads import ThreadData, signed_log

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


def _documents(data: ThreadData) -> Counts:
    return Counts(data.documents, data.texts.terms.words, data.texts.terms.pairs)


def _prepare_documents(data: ThreadData, rows: Array, choices: Choices) -> State:
    return {"lsa": fit_lsa(_documents(data), rows, choices.seed)}


def _fauxbuster(data: ThreadData, rows: Array, featuriser: State) -> Array:
    """What a random walk down from the post expects to meet at each step, a document vector, and metadata."""

    def build() -> Array:
        met = np.hstack([np.ones((len(data.post), 1)), data.feature("polarity"), data.feature("endorsement")])
        fork = np.where(data.parent < 0, len(met) + data.post, data.parent)
        step = chance = 1 / np.bincount(fork)[fork]
        walks = []
        for depth in range(WALK_STEPS):
            walks.append(data.mean(met * (chance * (data.depth == depth))[:, None]) * data.sizes[:, None])
            chance = chance[data.parent] * step
        metadata = np.log1p(data.sizes)[:, None], data.mean(data.feature("counts"))
        return np.hstack([*walks, *metadata, lsa(featuriser["lsa"], _documents(data))])

    return data.latest("fauxbuster", (featuriser, data.without), build)[rows]


def _style(data: ThreadData, rows: Array, featuriser: State) -> Array:
    """Counts of kinds of word and mark in the post, its share of capitals, and its polarity."""

    def build() -> Array:
        text = data.post_texts.values
        capitals = text.str.count_matches(r"\p{Lu}") / (text.str.len_chars() + 1)
        return np.column_stack([np.log1p(signs.count(text, STYLE).to_numpy()), capitals, data.post_texts.polarity])

    return data.memo("style", build)[rows]


def _fake_image(data: ThreadData, rows: Array, featuriser: State) -> Array:
    known = data.table.select(
        c("likes", "images", "^author_(followers|friends|statuses|verified)$").cast(pl.Float64).fill_null(0)
    )[rows]
    return np.hstack([_style(data, rows, featuriser), signed_log(known.to_numpy())])


def _prepare_posts(data: ThreadData, rows: Array, choices: Choices) -> State:
    return {"lsa": fit_lsa(data.post_texts.terms, rows, choices.seed)}


def _same(data: ThreadData, rows: Array, featuriser: State) -> Array:
    polarity = data.feature("polarity")
    mood = data.mean(np.hstack([polarity, polarity**2, polarity > 0, polarity < 0], dtype=np.float32))
    return np.hstack([lsa(featuriser["lsa"], data.post_texts.terms), mood])[rows]


def _claims(data: ThreadData) -> tuple[pl.Series, sparse.csr_array]:
    """Sources by posts: +1 for the author and for a reply that does not dispute the post, -1 for one that does."""

    def build() -> tuple[pl.Series, sparse.csr_array]:
        disputes = data.feature("counts")[:, 1] > 0
        replies = data.comments.select("author", "post", vote=np.where(disputes, -1.0, 1.0))
        votes = pl.concat([replies, data.table.select("author", post=pl.int_range(pl.len()), vote=1.0)]).drop_nulls()
        votes = votes.group_by("author", "post").agg(c.vote.min())
        sources = votes["author"].unique().sort()
        ends = votes["post"].to_numpy(), positions(votes["author"], sources)
        return sources, sparse.csr_array((votes["vote"].to_numpy(), ends), (len(data), len(sources)))

    return data.memo("claims", build)


def _fit_truth(data: ThreadData, lesson: Lesson, featuriser: State) -> State:
    """A source's reliability is its record on the training posts, shrunk towards that of an unknown source."""
    sources, votes = _claims(data)
    votes, truth = votes[lesson.train], np.eye(lesson.classes)[lesson.y[lesson.train]]
    known = np.unique(votes.indices)
    record = votes.T @ (truth - truth.mean(axis=0)) / (abs(votes).sum(axis=0) + 2)[:, None]
    return {"sources": sources.gather(known), "record": record[known]}


def _run_truth(state: State, data: ThreadData, rows: Array, featuriser: State) -> Array:
    sources, votes = _claims(data)
    record = np.vstack([state["record"], np.zeros(state["record"].shape[1])])[positions(sources, state["sources"])]
    return np.asarray(4 * (votes[rows] @ record) / np.sqrt(1 + np.diff(votes[rows].indptr))[:, None])


FAUXBUSTER = Method("fauxbuster", (heads.trees_learner("trees", _fauxbuster),), prepare=_prepare_documents)
FAKE_IMAGE = Method("fake-image", (heads.learner("tree", _fake_image, heads.fit_tree, heads.trees),))
SAME = Method("same", (heads.learner("kernel", _same, heads.fit_kernel, heads.kernel),), prepare=_prepare_posts)
TRUTH_DISCOVERY = single("truth-discovery", _fit_truth, _run_truth)
FAKE_NEWS = Method("fake-news", (tfidf.POST, heads.linear_learner("style", _style, strength=1)))
