"""Image files, each kept once under the SHA-256 of its bytes."""

import hashlib
import io
import struct
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from PIL import ExifTags, Image, ImageFilter, UnidentifiedImageError

from fauxward.core.errors import InputError
from fauxward.core.files import replacing

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")
MOST_BYTES, MOST_PIXELS = 30 * 2**20, 80_000_000
TOO_LARGE, TOO_MANY_PIXELS = f"it has over {MOST_BYTES // 2**20} MB", f"it has over {MOST_PIXELS:,} pixels"
DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    IndexError,
    ArithmeticError,
    struct.error,
)
TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# What became of an `address` in some `media`: the id of its `image`, or the `problem` with it.
OUTCOME = pl.Schema({"address": pl.String(), "image": pl.String(), "problem": pl.String()})
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MOST_PIXELS refuses these images


class BadImageError(InputError):
    """Its message is a short reason that names no file, so that like problems can be counted together."""


def upright(source: Path | bytes, side: int | None = None) -> Image.Image:
    """The first frame in RGB, turned as its camera meant. With `side`, it is reduced to fit a square of that side."""
    try:
        with Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise BadImageError(TOO_MANY_PIXELS)
            if side:
                opened.draft(None, (2 * side, 2 * side))  # a JPEG is decoded faster at a part of its size
            image, turn = _in_rgb(opened), _turn(opened)
    except UnidentifiedImageError as error:
        raise BadImageError("it is not a JPEG, PNG, WebP, GIF or AVIF image") from error
    except Image.DecompressionBombError as error:
        raise BadImageError(TOO_MANY_PIXELS) from error
    except DAMAGE as error:
        raise BadImageError("the file is broken") from error
    if side:
        image.thumbnail((side, side))
    image.info.clear()
    return image if turn is None else image.transpose(turn)


def thumbnail(path: Path, side: int, *, blurred: bool = False) -> bytes:
    """A JPEG that fits a square of that side, without metadata. Of a blurred one, only patches of colour are left."""
    image = upright(path, side)
    if blurred:
        image = image.filter(ImageFilter.GaussianBlur(max(image.size) / 16))
    image.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()


def _in_rgb(image: Image.Image) -> Image.Image:
    """With white behind whatever is transparent."""
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Broken metadata, on which `ImageOps.exif_transpose` fails, is no reason to lose the image."""
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except DAMAGE:
        return None


@dataclass(frozen=True)
class ImageStore:
    folder: Path

    def path(self, id: str) -> Path:
        return self.folder / id[:2] / id

    def put(self, data: bytes) -> str:
        """Keep a file that can be read as an image, and return its id."""
        if len(data) > MOST_BYTES:
            raise BadImageError(TOO_LARGE)
        id = hashlib.sha256(data).hexdigest()
        if not self.path(id).exists():
            upright(data, side=64)
            with replacing(self.path(id)) as draft:
                draft.write_bytes(data)
        return id

    def keep_only(self, ids: Iterable[str]) -> None:
        kept = set(ids)
        for path in self.folder.glob("*/*"):
            if path.name not in kept:
                path.unlink(missing_ok=True)
