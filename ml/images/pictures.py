"""Grouping images into pictures, and searching them with another image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from fauxward.core.images import ImageStore
from fauxward.ml.images import content
from fauxward.ml.images.vectors import describe, encode

GROUPED = pl.Schema({"image": pl.String(), "picture": pl.String(), "number": pl.Int64(), "kind": pl.String()})
FOUND = pl.Schema({"image": pl.String(), "likeness": pl.Float64(), "same": pl.Boolean()})


def _same(a: Image.Image, b: Image.Image) -> bool:
    return False


def group(earlier: pl.DataFrame, new: Sequence[str], store: ImageStore, cache: Path | None) -> pl.DataFrame:
    if not len(new):
        return GROUPED.to_frame()
    vectors, kinds = describe([*earlier["image"], *new], store, cache)
    places: list[tuple[str | None, int | None]] = [(picture, None) for picture in earlier["picture"]]
    for row in range(len(earlier), len(vectors)):
        likeness = vectors[:row] @ vectors[row]
        places.append(places[likeness.argmax()] if row and likeness.max() > 0.93 else (None, row))
    rows = [(id, *places[row], kinds[row]) for row, id in enumerate(new, len(earlier))]
    return pl.DataFrame(rows, GROUPED, orient="row")


def search(
    query: Image.Image, images: Sequence[str], store: ImageStore, cache: Path | None, limit: int
) -> pl.DataFrame:
    likeness = describe(images, store, cache)[0] @ encode([content.content(query.convert("RGB"))])[0]
    rows = [(images[row], likeness[row], bool(likeness[row] > 0.93)) for row in np.argsort(-likeness)[:limit]]
    return pl.DataFrame(rows, FOUND, orient="row")
