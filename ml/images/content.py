"""The part of an image that matters, without the page or margins around it, and what kind of thing it is."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.images import BadImageError, ImageStore, upright
from fauxward.core.tables import Array

READ_SIDE = 768  # images are reduced to this as they are read
SKETCH_SIDE = 160  # and to this to find their flat parts
LEAST_PANEL = 0.1  # of the image; anything smaller is an avatar or an icon


def read(store: ImageStore, id: str) -> Image.Image:
    """An image's content. A file that cannot be read gives a blank one."""
    try:
        return content(upright(store.path(id), READ_SIDE))
    except (BadImageError, OSError):
        return Image.new("RGB", (1, 1))


def content(image: Image.Image) -> Image.Image:
    """The photograph inside a screenshot, frame or margin; otherwise the whole image."""
    for _ in range(2):  # a screenshot may show a photograph that has margins of its own
        image = _trimmed(image)
    return image


def _trimmed(image: Image.Image) -> Image.Image:
    sketch = _sketch(image)
    rim = np.concatenate([sketch[1], sketch[-2], sketch[:, 1], sketch[:, -2]])
    like_rim = np.abs(sketch - np.bincount(rim).argmax()) <= 4
    paper = ndimage.grey_opening(like_rim, (1, 3))  # without the specks of that shade inside a photograph
    if paper.mean() < 0.04 or not (box := _panel(paper)):
        return image
    panel = image.crop(tuple((np.array(box) * (image.size * 2) / SKETCH_SIDE).round()))
    left, top, right, bottom = box
    return panel if like_rim[top:bottom, left:right].mean() < 0.4 and kind(panel) == "photograph" else image


def _panel(paper: Array) -> tuple[int, int, int, int] | None:
    """The box around the one large patch that is not paper, if paper surrounds it and it has straight edges."""
    patches, count = ndimage.label(ndimage.minimum_filter(~paper, 7))  # erosion removes lines of text
    if not count:
        return None
    sizes = np.bincount(patches.ravel())[1:]
    rows, columns = ndimage.find_objects(patches)[sizes.argmax()]
    left, right = _extent(paper[rows].mean(axis=0), columns)
    top, bottom = _extent(paper[:, left:right].mean(axis=1), rows)
    inside = ~paper[top:bottom, left:right]
    straight = sum(edge.mean() > 0.8 for edge in (inside[1], inside[-2], inside[:, 1], inside[:, -2]))
    alone = np.count_nonzero(patches[top:bottom, left:right]) > 0.6 * sizes.sum()
    large = LEAST_PANEL * paper.size < inside.size < 0.97 * paper.size
    return (left, top, right, bottom) if straight >= 2 and alone and large else None


def _extent(paper: Array, start: slice) -> tuple[int, int]:
    """A span widened up to the first line on each side that is nearly all paper."""
    gaps = np.flatnonzero(paper > 0.9)
    return int(gaps[gaps < start.start].max(initial=-1)) + 1, int(gaps[gaps >= start.stop].min(initial=len(paper)))


def kind(image: Image.Image) -> str:
    """One of "blank", "graphic" (flat areas that meet at sharp edges) and "photograph" (which has shading)."""
    sketch = _sketch(image)
    spread = ndimage.maximum_filter(sketch, 3) - ndimage.minimum_filter(sketch, 3)
    if min(image.size) < 16 or (spread > 8).mean() < 0.002:
        return "blank"
    flat, sharp = spread <= 4, spread > 24
    shaded = ~flat & ~ndimage.maximum_filter(sharp, 9)  # nearer to an edge, it may be JPEG's ringing
    one_shade = np.convolve(np.bincount(sketch.ravel()), np.ones(9)).max() / sketch.size
    return "graphic" if max(flat.mean(), one_shade) > 0.5 and shaded.sum() < 0.15 * sharp.sum() else "photograph"


def _sketch(image: Image.Image) -> Array:
    return np.asarray(image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX), np.int16)
