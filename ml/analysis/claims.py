"""Claims: posts that say the same thing. A post that has a claim keeps it, so that claims last as data arrives."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml import shipped
from fauxward.ml.features.likeness import Likeness
from fauxward.ml.pretrained import ENGLISH, MULTILINGUAL
from fauxward.ml.text import cues, particulars
from fauxward.ml.text.encoders import MOST_FOR_ACCURATE, encode, fit_encoder
from fauxward.ml.text.english import is_english
from fauxward.ml.text.texts import Texts

c = pl.col
ALIKE = 0.17  # the least mean likeness between the posts of two sets that are one claim
CANDIDATES, COMPARED = 8, 30  # for a new claim: the nearest posts whose claims are tried; the posts of each compared
MOSTLY = 0.9  # the share of English posts from which the English encoder is used
ROUNDS, SAMPLED = 2, 5  # of joining the claims of different blocks; the posts of each that are compared
AT_ONCE = 128  # new posts


def likeness_of(posts: pl.DataFrame, vector_folder: Path | None) -> Likeness:
    """To the English encoder all foreign posts are alike, so the few that it is given go by their words alone."""
    texts, readable = Texts(posts["text"], vector_folder), is_english(posts["text"], np.zeros(posts.height))
    model = ENGLISH if readable.mean() >= MOSTLY else MULTILINGUAL
    encoder = fit_encoder("fast:" * (len(texts) > MOST_FOR_ACCURATE) + model.name, texts, np.arange(len(texts)), seed=0)
    if "centre" in encoder:  # that of a few posts would be what they say, and not what all texts have in common
        encoder["centre"] = shipped.english_centre() if model is ENGLISH else 0 * encoder["centre"]
    vectors = encode(encoder, texts)
    if model is ENGLISH:
        vectors[~readable] = 0
    return Likeness.of(posts, vectors)


def assign(likeness: Likeness, claim: Array) -> Array:
    """Each post's claim, as a number. Those with -1 and a text form claims, which may then join earlier ones."""
    found = _clustered(likeness, np.flatnonzero(claim < 0), first=claim.max(initial=-1) + 1)
    posts = pl.DataFrame({"claim": np.maximum(claim, found), "is_new": claim < 0, "event": likeness.event})
    sample = posts.with_row_index("row").filter(
        c.claim >= 0, pl.int_range(pl.len()).shuffle(0).over("claim") < COMPARED
    )
    joins: dict[int, int] = {}
    for _, event in sample.filter(c.is_new.n_unique().over("event") == 2).group_by("event"):
        joins |= _joins(likeness, event.filter("is_new"), event.filter(~c.is_new))
    return posts["claim"].replace(joins).to_numpy(writable=True)


def _clustered(likeness: Likeness, rows: Array, first: int) -> Array:
    """For each of the rows its claim, numbered from `first`, and for all other posts -1."""
    claim, blocks = np.full(len(likeness.event), -1), [*likeness.blocks(rows)]
    for block in track(blocks, "Finding claims"):
        claim[block] = first + _average_linkage(likeness.between(block, block))
        first = claim[block].max() + 1
    events, counts = np.unique([likeness.event[block[0]] for block in blocks], return_counts=True)
    if len(divided := rows[np.isin(likeness.event[rows], events[counts > 1])]):
        for seed in track(range(1, ROUNDS + 1), "Joining claims"):
            claim[divided] = _rejoined(likeness, divided, claim[divided], seed)
    return claim


def _rejoined(likeness: Likeness, rows: Array, claim: Array, seed: int) -> Array:
    """Join the claims that blocks have cut apart. They are divided anew by their means, and compared by a few posts."""
    numbers, own = np.unique(claim, return_inverse=True)
    members = pl.DataFrame({"row": rows, "own": own}).filter(pl.int_range(pl.len()).shuffle(seed).over("own") < SAMPLED)
    sample, sample_own = members["row"].to_numpy(), members["own"].to_numpy()
    means, own_of = np.zeros_like(likeness.vectors), np.zeros(len(likeness.event), int)
    means[sample], own_of[sample] = _means(likeness.vectors[sample], sample_own), sample_own
    for block in replace(likeness, vectors=means).blocks(sample, seed):
        present, shares = _shares(own_of[block])
        joined = _average_linkage(shares @ (shares @ likeness.between(block, block)).T)
        numbers[present] = numbers[present][np.unique(joined, return_index=True)[1]][joined]
    return np.asarray(numbers[own])


def _shares(claim: Array) -> tuple[Array, sparse.csr_array]:
    """The distinct claims, and the matrix that takes each one's mean over its posts."""
    numbers, row, sizes = np.unique(claim, return_inverse=True, return_counts=True)
    entries = 1 / sizes[row], (row, np.arange(len(row)))
    return numbers, sparse.csr_array(entries, (len(numbers), len(row)), dtype=np.float32)


def _means(vectors: Array, claim: Array) -> Array:
    """For each row, the mean of those with the same claim."""
    numbers, shares = _shares(claim)
    columns = (shares @ some.astype(np.float32) for some in np.array_split(vectors, 8, axis=1))  # to spare memory
    return np.hstack([each.astype(np.float16) for each in columns])[np.searchsorted(numbers, claim)]


def _average_linkage(alike: Array) -> Array:
    if len(alike) < 2:
        return np.zeros(len(alike), int)
    tree = linkage(2 - squareform(alike, checks=False), "average")
    return np.asarray(fcluster(tree, 2 - ALIKE, "distance") - 1)


def _joins(likeness: Likeness, new: pl.DataFrame, old: pl.DataFrame) -> dict[int, int]:
    """For new claims, the earlier one that each is most like, if that is enough. The tables have their posts."""
    others, earlier, joins = old["row"].to_numpy(), old["claim"].to_numpy(), dict[int, int]()
    vectors = likeness.vectors[others].astype(np.float32)
    for _, some in new.group_by(batch=c.claim.rank("min") // AT_ONCE):
        rows = some["row"].to_numpy()
        numbers, shares = _shares(some["claim"].to_numpy())
        nearness = shares @ likeness.vectors[rows].astype(np.float32) @ vectors.T
        nearest = np.argpartition(-nearness, min(CANDIDATES, len(others) - 1), axis=1)[:, :CANDIDATES]
        tried = np.isin(earlier, earlier[nearest])
        candidates, their_shares = _shares(earlier[tried])
        means = shares @ (their_shares @ likeness.between(others[tried], rows)).T
        close = means.max(axis=1) >= ALIKE
        joins |= dict(zip(numbers[close].tolist(), candidates[means.argmax(axis=1)][close].tolist(), strict=True))
    return joins


def typicality(likeness: Likeness, rows: Array, claim: Array) -> Array:
    """How near each of the rows is in meaning to the mean of those with the same `claim`, from -1 to 1."""
    vectors = likeness.vectors[rows]
    return np.asarray(np.einsum("ij,ij->i", vectors, _means(vectors, claim), dtype=np.float64))


def denies(posts: pl.DataFrame) -> pl.Series:
    """For posts with `text` and `claim`: whether each debunks, or repeats its claim's words with a "not".

    Where all of a claim's posts call something false, as in "the landing was a hoax", that is what they assert.
    Nor does "there are no survivors" deny a claim whose other posts say "no survivors expected".
    """
    rows = posts.select(
        "claim",
        stem=particulars.stems(c.text),
        negated=particulars.negated(c.text),
        has_negation=particulars.has_negation(c.text),
        debunks=cues.debunks(posts["text"]),
    ).with_row_index("row")
    plain = rows.filter(~c.debunks).with_columns(posts=pl.len().over("claim"))
    plain = plain.filter(~c.has_negation).with_columns(affirming=pl.len().over("claim"))
    affirmed = plain.filter(2 * c.affirming >= c.posts).select("claim", "stem", "affirming").explode("stem")
    affirmed = affirmed.filter(2 * pl.len().over("claim", "stem") >= c.affirming)
    common = affirmed.group_by("claim").agg(common=c.stem.unique())
    repeated = c.stem.list.set_intersection("common").list.len()
    negating = rows.join(common, "claim").filter(
        c.negated.list.set_intersection("common").list.len() > 0, repeated >= 3, 3 * repeated >= c.stem.list.len()
    )
    debunks = c.debunks & (~c.debunks).any().over("claim")
    return rows.select(denies=debunks | c.row.is_in(negating["row"].implode())).to_series()
