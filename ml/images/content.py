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
    sketch = _sketch(image)
    rim = np.concatenate([sketch[1], sketch[-2], sketch[:, 1], sketch[:, -2]])
    paper = np.abs(sketch - np.bincount(rim).argmax()) <= 3
    if paper.mean() < 0.05:
        return image
    parts, count = ndimage.label(ndimage.minimum_filter(~paper, 5))  # erosion removes lines of text
    if not count:
        return image
    rows, columns = ndimage.find_objects(parts)[np.bincount(parts.ravel())[1:].argmax()]
    inside = paper[rows, columns]
    if inside.size < LEAST_PANEL * paper.size or inside.mean() > 0.3:
        return image
    box = np.array([columns.start - 1, rows.start - 1, columns.stop + 1, rows.stop + 1]) / SKETCH_SIDE
    panel = image.crop(tuple((box.clip(0, 1) * (image.size * 2)).round()))
    return panel if kind(panel) == "photograph" else image


def kind(image: Image.Image) -> str:
    """ "blank", "graphic" (mostly a few flat colours) or "photograph"."""
    sketch = _sketch(image)
    spread = ndimage.maximum_filter(sketch, 3) - ndimage.minimum_filter(sketch, 3)
    if min(image.size) < 16 or (spread > 8).mean() < 0.002:
        return "blank"
    commonest = np.sort(np.bincount(sketch.ravel() // 4))[-4:].sum() / sketch.size
    return "graphic" if commonest > 0.6 and (spread <= 2).mean() > 0.35 else "photograph"


def _sketch(image: Image.Image) -> Array:
    return np.asarray(image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX), np.int16)
