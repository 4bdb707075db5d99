"""Image files, each kept once under the SHA-256 of its bytes."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from PIL import Image, ImageOps

from fauxward.core.errors import InputError
from fauxward.core.files import replacing

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")
MOST_BYTES, MOST_PIXELS = 30 * 2**20, 80_000_000
# What became of an `address` in some `media`: the id of its `image`, or the `problem` with it.
OUTCOME = pl.Schema({"address": pl.String(), "image": pl.String(), "problem": pl.String()})


class BadImageError(InputError):
    """Its message is a short reason that names no file, so that like problems can be counted together."""


def upright(source: Path | bytes, side: int | None = None) -> Image.Image:
    """The first frame in RGB, turned as its camera meant. With `side`, it is reduced to fit a square of that side."""
    try:
        image = Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise BadImageError(f"it has over {MOST_PIXELS:,} pixels")
        if side:
            image.thumbnail((side, side))
        turned = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.UnidentifiedImageError as error:
        raise BadImageError("it is not a JPEG, PNG, WebP, GIF or AVIF image") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadImageError("the file is broken") from error
    return Image.alpha_composite(Image.new("RGBA", turned.size, "white"), turned).convert("RGB")


@dataclass(frozen=True)
class ImageStore:
    folder: Path

    def path(self, id: str) -> Path:
        return self.folder / id[:2] / id

    def put(self, data: bytes) -> str:
        """Keep a file that can be read as an image, and return its id."""
        if len(data) > MOST_BYTES:
            raise BadImageError(f"it has over {MOST_BYTES // 2**20} MB")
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
