"""The second check: whether two images that look alike hold the same pixels once they are aligned."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.tables import Array
from fauxward.ml.images.alignment import align
from fauxward.ml.images.content import kind, paper
from fauxward.ml.images.keypoints import Keypoints

COARSE, FINE = 128, 256  # sides of the grids on which photographs and words are compared
CELL = 8  # pixels of a grid
LEAST_CELLS = 8
LEAST_SHARE = 0.1  # of each image that must be in the other


@dataclass(frozen=True)
class Overlap:
    agreement: float = 0  # the share of cells with detail that are alike, where the images overlap
    shares: tuple[float, float] = (0, 0)  # of each image, in the overlap

    @property
    def same(self) -> bool:
        """Half of one image is found unchanged in the other."""
        return self.agreement * max(self.shares) >= 0.5

    @property
    def related(self) -> bool:
        """More is unchanged than chance or a shared scene usually gives."""
        return self.agreement * max(self.shares) >= 0.2

    @property
    def partial(self) -> bool:
        """The first image is related, but accounts for only a part of the second."""
        return self.related and self.agreement * self.shares[1] < 0.65

    @property
    def strong(self) -> bool:
        """Most of both images is unchanged."""
        return self.agreement * min(self.shares) >= 0.65

    @property
    def copy(self) -> bool:
        """Nearly all of both images is unchanged."""
        return self.agreement * min(self.shares) >= 0.95


def overlap(a: Keypoints, b: Keypoints) -> Overlap:
    """What two images have in common. It is nothing if that is only their layout."""
    alignment = align(a, b)
    if not alignment or min(alignment.shares) < LEAST_SHARE:
        return Overlap()
    correlation, contrast = _compare(alignment.overlaid(COARSE))
    agrees, detailed = correlation > 0.85, contrast.min(axis=0) > 1  # a filter or banner may wipe out detail in one
    found = Overlap(_share(agrees[detailed]), alignment.shares)
    if not found.related or _middles_differ(correlation, contrast):
        return Overlap()
    pair = alignment.overlaid(FINE)
    pictorial = detailed & ~_on_paper(pair[0], detailed.shape) & ~_on_paper(pair[1], detailed.shape)
    if pictorial.sum() < LEAST_CELLS or all(kind(each) == "graphic" for each in pair):
        return found if min(found.shares) >= 2 * LEAST_SHARE and _same_words(pair) else Overlap()
    # Two screenshots of one site agree on all of the page, whatever photographs they hold.
    return Overlap(min(found.agreement, _share(agrees[pictorial])), found.shares)


def _middles_differ(correlation: Array, contrast: Array) -> bool:
    """A shared caption or frame must not speak for what it surrounds."""
    middle = tuple(slice(length // 4, length - length // 4) for length in correlation.shape)
    judged = correlation[middle][contrast.max(axis=0)[middle] > 1.5]
    return len(judged) >= LEAST_CELLS and _share(judged > 0.7) < 0.3


def _share(agrees: Array) -> float:
    return float(agrees.sum() / max(len(agrees), LEAST_CELLS))


def _on_paper(image: Image.Image, cells: tuple[int, int]) -> Array:
    """Which cells hold some background, as those with print do."""
    return np.asarray(Image.fromarray(paper(image).astype(np.float32)).resize(cells[::-1], Image.Resampling.BOX)) > 0.05


def _same_words(pair: list[Image.Image]) -> bool:
    """Screenshots and text cards share their layout, so only a few words may tell them apart. None may differ."""
    correlation, contrast = _compare(pair)
    judged = correlation[contrast.max(axis=0) > 5]
    return bool(np.count_nonzero(judged < 0.6) <= 0.005 * len(judged))


def _compare(pair: list[Image.Image]) -> tuple[Array, Array]:
    """For each cell, the correlation of two aligned images' fine detail, and how much detail each of them has."""
    pixels = np.array(pair, np.float32)
    detail = ndimage.gaussian_filter(pixels, (0, 0.7, 0.7)) - ndimage.uniform_filter(pixels, (0, 7, 7))
    rows, columns = pair[0].height // CELL, pair[0].width // CELL
    cells = detail[:, : rows * CELL, : columns * CELL].reshape(2, rows, CELL, columns, CELL).swapaxes(2, 3)
    cells = cells.reshape(2, rows, columns, CELL * CELL)
    cells = cells - cells.mean(axis=-1, keepdims=True)
    contrast = cells.std(axis=-1)
    return (cells[0] * cells[1]).mean(axis=-1) / (contrast[0] * contrast[1] + 1e-3), contrast
