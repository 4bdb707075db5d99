"""The second check: whether two images that look alike hold the same pixels once they are aligned."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.tables import Array
from fauxward.ml.images.alignment import Alignment, align
from fauxward.ml.images.content import kind
from fauxward.ml.images.keypoints import Keypoints

CELL = 8  # pixels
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
    def copy(self) -> bool:
        """Nearly all of both images is unchanged."""
        return self.agreement * min(self.shares) >= 0.95


def overlap(a: Keypoints, b: Keypoints) -> Overlap:
    alignment = align(a, b) or Alignment.whole(a.grey, b.grey)
    if min(alignment.shares) < LEAST_SHARE:
        return Overlap()
    pair = alignment.overlaid(128)
    correlation, contrast = _compare(pair)
    judged = correlation[contrast.min(axis=0) > 1]  # a filter or a banner may wipe out detail in one of them
    found = Overlap(float(np.count_nonzero(judged > 0.85) / max(len(judged), LEAST_CELLS)), alignment.shares)
    if found.same and "graphic" in map(kind, pair) and not _same_graphic(alignment):
        return Overlap()
    return found


def _same_graphic(alignment: Alignment) -> bool:
    """Screenshots and text cards share their layout, so only a few words may tell them apart. None may differ."""
    correlation, contrast = _compare(alignment.overlaid(256))
    judged = correlation[contrast.max(axis=0) > 5]
    return min(alignment.shares) >= 2 * LEAST_SHARE and bool(np.count_nonzero(judged < 0.6) <= 0.005 * len(judged))


def _compare(pair: list[Image.Image]) -> tuple[Array, Array]:
    """For each cell, the correlation of two aligned images' fine detail, and how much detail each of them has."""
    pixels = np.array(pair, np.float32)
    detail = ndimage.gaussian_filter(pixels, (0, 0.7, 0.7)) - ndimage.uniform_filter(pixels, (0, 7, 7))
    rows, columns = pair[0].height // CELL, pair[0].width // CELL
    cells = detail[:, : rows * CELL, : columns * CELL].reshape(2, rows, CELL, columns, CELL).swapaxes(2, 3)
    cells = cells.reshape(2, rows * columns, CELL * CELL)
    cells = cells - cells.mean(axis=2, keepdims=True)
    contrast = cells.std(axis=2)
    return (cells[0] * cells[1]).mean(axis=1) / (contrast[0] * contrast[1] + 1e-3), contrast
