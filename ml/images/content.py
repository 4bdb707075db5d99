"""The part of an image that matters, without the page or margins around it, and what kind of thing it is."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.images import BadImageError, ImageStore, upright
from fauxward.core.tables import Array

READ_SIDE = 1024  # images are reduced to this as they are read
SKETCH_SIDE = 160  # and to a grey square of this side to find their flat parts
LEAST_PANEL = 0.08  # of the image; anything smaller is an avatar or an icon


def read(store: ImageStore, id: str) -> Image.Image:
    """An image's content. A file that cannot be read gives a blank one."""
    try:
        return content(upright(store.path(id), READ_SIDE))
    except (BadImageError, OSError):
        return Image.new("RGB", (1, 1))


def content(image: Image.Image) -> Image.Image:
    """The photograph inside a screenshot, frame or margin; otherwise the whole image."""
    panel = _panel(image)
    return (_panel(panel) or panel) if panel else image  # a photograph in a screenshot may have margins of its own


def kind(image: Image.Image) -> str:
    """One of "blank", "graphic" (flat areas that meet at sharp edges) and "photograph" (which has shading)."""
    spread = _spread(sketch := _sketch(image))
    if min(image.size) < 16 or (spread > 8).mean() < 0.002:
        return "blank"
    flat, sharp = spread <= 4, spread > 24
    shaded = ~flat & ~ndimage.maximum_filter(sharp, 9)  # nearer to an edge, it may be JPEG's ringing
    one_shade = np.convolve(np.bincount(sketch.ravel()), np.ones(15)).max() / sketch.size
    return "graphic" if max(flat.mean(), one_shade) > 0.5 and shaded.sum() < 0.15 * sharp.sum() else "photograph"


def paper(image: Image.Image) -> Array:
    """Where an image's sketch shows the even background of a page."""
    sketch = _sketch(image)
    return _runs(sketch, _even_shades(sketch))


def _even_shades(sketch: Array) -> Array:
    """The shades that fill a hundredth of the image with no grain at all, the commonest first."""
    counts = np.bincount(sketch[_spread(sketch) == 0])
    return np.argsort(-counts)[: np.count_nonzero(counts > 0.01 * sketch.size)]


def _near(sketch: Array, shades: Array) -> Array:
    return np.take((np.abs(np.arange(256)[:, None] - shades) <= 4).any(axis=1), sketch)


def _runs(sketch: Array, shades: Array) -> Array:
    """Runs of these shades along a row, without the specks of them that any photograph has."""
    return np.asarray(ndimage.grey_opening(_near(sketch, shades), (1, 3)))


def _panel(image: Image.Image) -> Image.Image | None:
    """A photograph on a page. All even shades are tried as the page's, then only the commonest."""
    sketch = _sketch(image)
    shades = _even_shades(sketch)
    for count in dict.fromkeys([len(shades), 1]) if len(shades) else ():
        if box := _box(_runs(sketch, shades[:count])):
            left, top, right, bottom = box
            panel = image.crop(tuple((np.array(box) * (image.size * 2) / SKETCH_SIDE).round()))
            if _near(sketch[top:bottom, left:right], shades[:1]).mean() < 0.3 and kind(panel) == "photograph":
                return panel
    return None


def _box(paper: Array) -> tuple[int, int, int, int] | None:
    """The box around the one large patch that is not paper, if paper surrounds it and it has straight edges."""
    patches, count = ndimage.label(ndimage.minimum_filter(~paper, 7))  # erosion removes lines of text
    if not count:
        return None
    sizes = np.bincount(patches.ravel())[1:]
    rows, columns = ndimage.find_objects(patches)[sizes.argmax()]
    left, right = _extent(paper[rows].mean(axis=0), columns)
    top, bottom = _extent(paper[:, left:right].mean(axis=1), rows)
    inside = ~paper[top:bottom, left:right]
    straight = np.array([edge.mean() > 0.8 for edge in (inside[:, 1], inside[1], inside[:, -2], inside[-2])])
    inner = np.array([left, top, right, bottom]) % SKETCH_SIDE > 0
    framed = straight.sum() >= 2 and (straight & inner).any()
    alone = np.count_nonzero(patches[top:bottom, left:right]) > 0.6 * sizes.sum()
    return (left, top, right, bottom) if framed and alone and inside.size > LEAST_PANEL * paper.size else None


def _extent(paper: Array, span: slice) -> tuple[int, int]:
    """A span widened up to the first line on each side that is mostly paper."""
    gaps = np.flatnonzero(paper > 0.8)
    return int(gaps[gaps < span.start].max(initial=-1)) + 1, int(gaps[gaps >= span.stop].min(initial=len(paper)))


def _sketch(image: Image.Image) -> Array:
    return np.asarray(image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX), np.int16)


def _spread(sketch: Array) -> Array:
    """The range of the 3 x 3 pixels around each."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(sketch, 1, "edge"), sketch.shape)
    return np.asarray(np.ptp(windows, axis=(0, 1)))
