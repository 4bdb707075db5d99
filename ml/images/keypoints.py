"""Corners at several scales, each described by the gradients around it, in the manner of upright SIFT."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.tables import Array
from fauxward.ml.linalg import unit

SIDE = 180  # at the finest scale, an image has as many pixels as a square of this side
KEPT_SIDE = 512  # of the grey image that is kept for comparing pixels
STEP = 2 ** (1 / 3)  # from one scale to the next
WINDOW = 9  # pixels, in which only the strongest corner is kept
DIRECTIONS = 8
CELLS = np.array([-6, -2, 2, 6])  # pixels from a keypoint to where its descriptor samples the gradients


@dataclass(frozen=True)
class Keypoints:
    grey: Image.Image
    points: Array  # x + iy in the pixels of `grey`
    descriptors: Array

    def mirrored(self) -> "Keypoints":
        turned = (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS
        descriptors = self.descriptors.reshape(-1, len(CELLS), len(CELLS), DIRECTIONS)[:, :, ::-1, turned]
        grey = self.grey.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        return Keypoints(grey, grey.width - self.points.conj(), descriptors.reshape(self.descriptors.shape))


def keypoints(image: Image.Image) -> Keypoints:
    grey = image.convert("L")
    grey.thumbnail((KEPT_SIDE, KEPT_SIDE))
    points, descriptors = [np.zeros(0, complex)], [np.zeros((0, len(CELLS) ** 2 * DIRECTIONS), np.float32)]
    size = np.array(grey.size) * SIDE / np.sqrt(grey.width * grey.height)
    while size.min() >= 20 and size.max() >= 64:
        level = grey.resize(tuple(size.astype(int)), Image.Resampling.BILINEAR)
        dy, dx = np.array(np.gradient(np.asarray(level, np.float32)))
        x, y = _corners(dx, dy)
        points.append((x + 0.5) * grey.width / level.width + 1j * (y + 0.5) * grey.height / level.height)
        descriptors.append(_descriptors(dx, dy, x, y))
        size /= STEP
    return Keypoints(grey, np.concatenate(points), np.concatenate(descriptors))


def _pool(planes: Array) -> Array:
    """Weighted sums over 5 x 5 pixels, wherever those fit: each plane loses 2 pixels on every side."""
    for step in (1, 1, 2):
        planes = planes[:, step:] + planes[:, :-step]
        planes = planes[:, :, step:] + planes[:, :, :-step]
    return planes


def _corners(dx: Array, dy: Array) -> tuple[Array, Array]:
    """The columns and rows of the peaks of Harris's measure. Faint ones count too, or a caption would take all."""
    xx, yy, xy = _pool(np.stack([dx * dx, dy * dy, dx * dy]))
    strength = (xx * yy - xy * xy) / (xx + yy + 1e-3)
    y, x = np.nonzero((strength == ndimage.maximum_filter(strength, WINDOW)) & (strength > 1))
    return x + 2, y + 2


def _descriptors(dx: Array, dy: Array, x: Array, y: Array) -> Array:
    """Histograms of the gradients' directions, in a grid of cells around each point."""
    angles = np.arange(DIRECTIONS, dtype=np.float32)[:, None, None] * 2 * np.pi / DIRECTIONS
    along = dx * np.cos(angles) + dy * np.sin(angles) - 0.7 * np.sqrt(dx * dx + dy * dy)
    pooled = _pool(np.maximum(along, 0))
    rows = (y[:, None, None] - 2 + CELLS[:, None]).clip(0, pooled.shape[1] - 1)
    columns = (x[:, None, None] - 2 + CELLS).clip(0, pooled.shape[2] - 1)
    cells = np.moveaxis(pooled[:, rows, columns], 0, -1)
    return unit(np.sqrt(cells.reshape(len(x), len(CELLS) ** 2 * DIRECTIONS)))
