"""Grouping images into pictures, and searching them with another image.

A vision model's vectors find the images that look alike, and a second check of their pixels decides.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl
from PIL import Image

from fauxward.core.images import ImageStore
from fauxward.ml.images import content
from fauxward.ml.images.check import overlap
from fauxward.ml.images.grouping import CLOSE, nearest, place
from fauxward.ml.images.keypoints import keypoints
from fauxward.ml.images.vectors import describe, encode

GROUPED = pl.Schema({"image": pl.String(), "picture": pl.String(), "number": pl.Int64(), "kind": pl.String()})
FOUND = pl.Schema({"image": pl.String(), "likeness": pl.Float64(), "same": pl.Boolean()})
KEYPOINTS_KEPT = 512  # images whose keypoints stay in memory, at about 0.4 MB each


def group(earlier: pl.DataFrame, new: Sequence[str], store: ImageStore, cache: Path | None) -> pl.DataFrame:
    """Place new images among `earlier` ones (`image`, `picture`), which never move.

    Each new `image` gets its `kind`, and either the earlier `picture` that it joins or the `number` of a new one.
    """
    if not len(new):
        return GROUPED.to_frame()
    ids, names = [*earlier["image"], *new], earlier["picture"].to_list()
    vectors, kinds = describe(ids, store, cache)
    points = lru_cache(KEYPOINTS_KEPT)(lambda row: keypoints(content.read(store, ids[row])))
    numbers = {name: row for row, name in enumerate(names)}
    pictures = place(vectors, [numbers[name] for name in names], lambda a, b: overlap(points(a), points(b)))
    rows = [
        (ids[row], names[number], None, kinds[row]) if number < len(names) else (ids[row], None, number, kinds[row])
        for row, number in enumerate(pictures[len(names) :], len(names))
    ]
    return pl.DataFrame(rows, GROUPED, orient="row")


def search(
    query: Image.Image, images: Sequence[str], store: ImageStore, cache: Path | None, limit: int
) -> pl.DataFrame:
    """The nearest images, with their `likeness` (a cosine) and whether they show the `same` photograph.

    A blank query finds nothing.
    """
    shown = content.content(query.convert("RGB"))
    if not len(images) or content.kind(shown) == "blank":
        return FOUND.to_frame()
    likeness, points = describe(images, store, cache)[0] @ encode([shown])[0], keypoints(shown)

    def same(row: int) -> bool:
        return bool(likeness[row] >= CLOSE) and overlap(keypoints(content.read(store, images[row])), points).same

    rows = [(images[row], min(float(likeness[row]), 1), same(row)) for row in nearest(likeness, limit).tolist()]
    return pl.DataFrame(rows, FOUND, orient="row")
