"""Laying one image over another by their matching keypoints."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from fauxward.core.tables import Array
from fauxward.ml.images.keypoints import Keypoints

TRIALS = 200
TOLERANCE = 0.012  # how far a match may lie from where it should, as a share of the image's longer side
LEAST_INLIERS = 7
MARGIN = 0.02  # of the shared part, left out because frames and borders differ
PLENTY = 60  # with this many inliers, the mirror image is not tried


@dataclass(frozen=True)
class Alignment:
    a: Image.Image
    b: Image.Image  # mirrored, if that fits better
    affine: Array  # 2 x 3, from the pixels of `a` to those of `b`
    inliers: int

    @property
    def scale(self) -> float:
        return float(np.sqrt(np.linalg.det(self.affine[:, :2])))

    @property
    def box(self) -> Array:
        """The top left and bottom right corners of the part of `a` that `b` shows too."""
        corners = np.linalg.solve(self.affine[:, :2], (np.array([(0, 0), self.b.size]) - self.affine[:, 2]).T).T
        return corners.clip(0, self.a.size)

    @property
    def shares(self) -> tuple[float, float]:
        """How much of each image is in the other."""
        area = np.diff(self.box, axis=0).clip(0).prod()
        return float(area / np.prod(self.a.size)), float(area * self.scale**2 / np.prod(self.b.size))

    def overlaid(self, side: int) -> list[Image.Image]:
        """The shared part of each image, on one grid that is no finer than either, nor than a square of `side`."""
        start, end = self.box
        start, extent = start + MARGIN * (end - start), (1 - 2 * MARGIN) * (end - start)
        size = tuple((extent * min(side / np.sqrt(extent.prod()), 1, self.scale)).astype(int).clip(1))
        shifted = np.column_stack([self.affine[:, :2], self.affine @ [*start, 1]])
        warped = self.b.transform(
            tuple(extent.astype(int) + 1), Image.Transform.AFFINE, shifted.ravel().tolist(), Image.Resampling.BILINEAR
        )
        parts = (self.a, np.r_[start, start + extent]), (warped, np.r_[0, 0, extent])
        return [image.resize(size, Image.Resampling.BILINEAR, tuple(box)) for image, box in parts]


def align(a: Keypoints, b: Keypoints) -> Alignment | None:
    """The shift, scale, stretch, slight turn and mirroring on which most keypoints agree."""
    plain = _fit(a, b)
    if plain and plain.inliers >= PLENTY:
        return plain
    fits = [plain, _fit(a, b.mirrored())]
    if min(len(a.points), len(b.points)) < PLENTY:  # with few corners to go by, the last guess is frame on frame
        fits.append(Alignment(a.grey, b.grey, np.eye(2, 3) * np.divide(b.grey.size, a.grey.size)[:, None], 0))
    return max(filter(None, fits), key=lambda each: each.inliers, default=None)


def _fit(a: Keypoints, b: Keypoints) -> Alignment | None:
    if min(len(a.points), len(b.points)) < LEAST_INLIERS:
        return None
    source, target = _matches(a, b)
    tolerance = TOLERANCE * max(b.grey.size)
    inliers = _consensus(source, target, 1.5 * tolerance)
    design = np.column_stack([source.real, source.imag, np.ones(len(source))])
    for narrowing in (2, 1.5, 1, 0.7, 0.7):
        if inliers.sum() < LEAST_INLIERS:
            return None
        fitted = np.linalg.lstsq(design[inliers], target[inliers])[0]
        inliers = np.abs(design @ fitted - target) < narrowing * tolerance
    affine = np.stack([fitted.real, fitted.imag])
    (wide, _), (_, high) = linear = affine[:, :2]
    plausible = min(wide, high) > 0.4 * max(wide, high) and np.linalg.det(linear) > 0.005
    return Alignment(a.grey, b.grey, affine, int(inliers.sum())) if plausible else None


def _matches(a: Keypoints, b: Keypoints) -> tuple[Array, Array]:
    """The points whose descriptors are each other's nearest, the most alike first."""
    likeness = a.descriptors @ b.descriptors.T
    nearest = likeness.argmax(axis=1)
    best = likeness[np.arange(len(nearest)), nearest]
    mutual = np.flatnonzero(best >= likeness.max(axis=0)[nearest])
    kept = mutual[np.argsort(-best[mutual])]
    return a.points[kept], b.points[nearest[kept]]


def _consensus(source: Array, target: Array, tolerance: float) -> Array:
    """RANSAC: the most matches that one shift, scale and slight turn explains. Better matches are drawn more often."""
    first, second = (np.random.default_rng(0).random((2, TRIALS)) ** 3 * len(source)).astype(int)
    scale = (target[first] - target[second]) / (source[first] - source[second] + 1e-9)
    plausible = (np.abs(np.angle(scale)) < 0.35) & (np.abs(scale) > 0.1) & (np.abs(scale) < 10)
    if not plausible.any():
        return np.zeros(len(source), bool)
    first, scale = first[plausible, None], scale[plausible, None]
    agree = np.abs(target[first] + scale * (source - source[first]) - target) < tolerance
    return np.asarray(agree[agree.sum(axis=1).argmax()])
