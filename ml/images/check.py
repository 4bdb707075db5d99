"""The second check: whether two images that look alike hold the same pixels once they are aligned."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from fauxward.core.tables import Array
from fauxward.ml.images import content
from fauxward.ml.images.alignment import Alignment, align
from fauxward.ml.images.keypoints import Keypoints, keypoints

CELL = 8  # pixels
LEAST_CELLS = 8


@dataclass(frozen=True)
class Rule:
    side: int  # of the grid on which pixels are compared
    correlation: float  # at which a cell agrees
    agreement: float  # the least share of cells that agree, of those with detail
    share: float  # the least part of each image that is in the other


PHOTOGRAPHS = Rule(side=128, correlation=0.85, agreement=0.5, share=0.1)
GRAPHICS = Rule(side=256, correlation=0.5, agreement=0.985, share=0.2)  # where a few words make all the difference
SAME, RELATED, COPY = 0.5, 0.2, 0.95  # cuts on `Overlap.common`


@dataclass(frozen=True)
class Detail:
    """What the check needs of one image's content."""

    keypoints: Keypoints
    graphic: bool

    @classmethod
    def of(cls, image: Image.Image) -> "Detail":
        return cls(keypoints(image), content.kind(image) == "graphic")


@dataclass(frozen=True)
class Overlap:
    rule: Rule
    agreement: float = 0
    shares: tuple[float, float] = (0, 0)

    @property
    def common(self) -> float:
        """How much of one image is found unchanged in the other."""
        return self.agreement * max(self.shares)

    @property
    def same(self) -> bool:
        return self.common >= SAME and self.agreement >= self.rule.agreement and min(self.shares) >= self.rule.share

    @property
    def related(self) -> bool:
        return self.common >= RELATED

    @property
    def copy(self) -> bool:
        return self.agreement * min(self.shares) >= COPY


def overlap(a: Detail, b: Detail) -> Overlap:
    rule = GRAPHICS if a.graphic or b.graphic else PHOTOGRAPHS
    alignment = align(a.keypoints, b.keypoints) or Alignment.whole(a.keypoints.grey, b.keypoints.grey)
    if min(alignment.shares) < PHOTOGRAPHS.share:
        return Overlap(rule)
    correlation, contrast = _compare(alignment.overlaid(rule.side))
    # A filter may wipe out a photograph's faint detail, but a graphic's words must be in both.
    judged = contrast.max(axis=0) > 5 if rule is GRAPHICS else contrast.min(axis=0) > 1
    agreeing = np.count_nonzero(correlation[judged] > rule.correlation)
    return Overlap(rule, float(agreeing / max(judged.sum(), LEAST_CELLS)), alignment.shares)


def _compare(pair: Array) -> tuple[Array, Array]:
    """For each cell, the correlation of two aligned images' fine detail, and how much detail each of them has."""
    detail = ndimage.gaussian_filter(pair, (0, 0.7, 0.7)) - ndimage.uniform_filter(pair, (0, 7, 7))
    rows, columns = pair.shape[1] // CELL, pair.shape[2] // CELL
    cells = detail[:, : rows * CELL, : columns * CELL].reshape(2, rows, CELL, columns, CELL).swapaxes(2, 3)
    cells = cells.reshape(2, rows * columns, CELL * CELL)
    cells = cells - cells.mean(axis=2, keepdims=True)
    contrast = cells.std(axis=2)
    return (cells[0] * cells[1]).mean(axis=1) / (contrast[0] * contrast[1] + 1e-3), contrast
