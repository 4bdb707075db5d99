"""Claims: posts that say the same thing. A post that has a claim keeps it, so that claims last as data arrives."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from fauxward.core.progress import track
from fauxward.core.tables import Array
from fauxward.ml import shipped
from fauxward.ml.features.likeness import Likeness
from fauxward.ml.linalg import batches
from fauxward.ml.pretrained import ENGLISH
from fauxward.ml.text import cues, particulars
from fauxward.ml.text.encoders import encode, fit_encoder
from fauxward.ml.text.texts import Texts

c = pl.col
ALIKE = 0.17  # the least mean likeness between the posts of two sets that are one claim
CANDIDATES, COMPARED = 5, 30  # for a new post: the nearest posts whose claims are tried, and the posts of each of those
AT_ONCE = 128  # new posts


def likeness_of(posts: pl.DataFrame, vector_folder: Path | None) -> Likeness:
    texts = Texts(posts["text"], vector_folder)
    encoder = fit_encoder(None, texts, np.arange(len(texts)), seed=0)
    if "centre" in encoder:  # that of a few posts would be what they say, and not what all texts have in common
        encoder["centre"] = shipped.english_centre() if encoder["name"] == ENGLISH.name else 0 * encoder["centre"]
    return Likeness.of(posts, encode(encoder, texts))


def assign(likeness: Likeness, claim: Array) -> Array:
    """Each post's claim, as a number. Those with -1 join a claim or form new ones; a post without a text stays so."""
    claim = claim.copy()
    new = np.flatnonzero((claim < 0) & (likeness.event > 0))
    if len(new) and (claim >= 0).any():
        claim[new] = _joined(likeness, claim, new)
    following = claim.max(initial=-1) + 1
    for rows in track([*likeness.blocks(np.flatnonzero(claim < 0))], "Finding claims"):
        claim[rows] = following + _average_linkage(likeness.between(rows, rows))
        following = claim[rows].max() + 1
    return claim


def _average_linkage(alike: Array) -> Array:
    if len(alike) < 2:
        return np.zeros(len(alike), int)
    tree = linkage(2 - squareform(alike, checks=False), "average")
    return np.asarray(fcluster(tree, 2 - ALIKE, "distance") - 1)


def _joined(likeness: Likeness, claim: Array, new: Array) -> Array:
    """For each new post, the claim that it is most like on average, if that is enough."""
    old = pl.DataFrame({"claim": claim, "event": likeness.event}).with_row_index("row").filter(c.claim >= 0)
    old = old.filter(pl.int_range(pl.len()).shuffle(0).over("claim") < COMPARED)
    joined = np.full(len(claim), -1)
    for (event,), members in old.group_by("event"):
        others, claims = members["row"].to_numpy(), members["claim"].to_numpy()
        vectors = likeness.vectors[others].astype(np.float32)
        for rows in filter(len, batches(new[likeness.event[new] == event], AT_ONCE)):
            nearness = likeness.vectors[rows].astype(np.float32) @ vectors.T
            nearest = np.argpartition(-nearness, min(CANDIDATES, len(others) - 1), axis=1)[:, :CANDIDATES]
            tried = np.isin(claims, claims[nearest])
            numbers, column, sizes = np.unique(claims[tried], return_inverse=True, return_counts=True)
            means = np.zeros((len(numbers), len(rows)))
            np.add.at(means, column, likeness.between(others[tried], rows) / sizes[column, None])
            joined[rows] = np.where(means.max(axis=0) >= ALIKE, numbers[means.argmax(axis=0)], -1)
    return joined[new]


def typicality(likeness: Likeness, rows: Array, claim: Array) -> Array:
    """How near each of the rows is in meaning to the mean of those with the same `claim`, from -1 to 1."""
    _, number = np.unique(claim, return_inverse=True)
    order = np.argsort(number, kind="stable")
    nearness = np.ones(len(rows))
    for members in np.split(order, np.flatnonzero(np.diff(number[order])) + 1):
        if len(members) > 1:
            vectors = likeness.vectors[rows[members]].astype(np.float32)
            nearness[members] = vectors @ vectors.mean(axis=0)
    return nearness


def denies(posts: pl.DataFrame) -> pl.Series:
    """For posts with `text` and `claim`: whether each debunks, or repeats its claim's words with a "not".

    Where all of a claim's posts call something false, as in "the landing was a hoax", that is what they assert.
    """
    rows = posts.select(
        "claim",
        stem=particulars.stems(c.text),
        negated=particulars.negated(c.text),
        debunks=cues.debunks(posts["text"]),
    ).with_row_index("row")
    plain = rows.filter(~c.debunks).with_columns(posts=pl.len().over("claim"))
    plain = plain.filter(c.negated.list.len() == 0).with_columns(affirming=pl.len().over("claim"))
    affirmed = plain.filter(2 * c.affirming >= c.posts).select("claim", "stem", "affirming").explode("stem")
    affirmed = affirmed.filter(2 * pl.len().over("claim", "stem") >= c.affirming)
    common = affirmed.group_by("claim").agg(common=c.stem.unique())
    repeated = c.stem.list.set_intersection("common").list.len()
    negating = rows.join(common, "claim").filter(
        c.negated.list.set_intersection("common").list.len() > 0, repeated >= 3, 3 * repeated >= c.stem.list.len()
    )
    debunks = c.debunks & (~c.debunks).any().over("claim")
    return rows.select(denies=debunks | c.row.is_in(negating["row"].implode())).to_series()
