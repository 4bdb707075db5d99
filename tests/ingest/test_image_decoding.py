"""Image files of every kind that is read."""

import io
import random
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps
from writers import image_file

from fauxward.core.images import FORMATS, BadImageError, ImageStore, thumbnail, upright


def marked():
    """Blue, with red in the top left corner."""
    image = Image.new("RGB", (64, 32), "blue")
    image.paste("red", (0, 0, 32, 16))
    return image


def saved(image, format, **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def difference(first, second):
    assert (first.mode, first.size) == ("RGB", second.size)
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "A camera"
    return exif


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_as_its_camera_meant(format, orientation):
    meant = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(marked(), "PNG", exif=turned(orientation)))))
    assert difference(upright(saved(marked(), format, exif=turned(orientation))), meant) < 12


@pytest.mark.parametrize(
    ("mode", "format"), [("P", "PNG"), ("P", "GIF"), ("CMYK", "JPEG"), ("RGBA", "WEBP"), ("RGBA", "AVIF")]
)
def test_colours_survive_any_mode(mode, format):
    assert difference(upright(saved(marked().convert(mode), format)), marked()) < 12


@pytest.mark.parametrize("format", ["MPO", "GIF", "WEBP", "PNG", "AVIF"])
def test_the_first_of_several_frames_is_taken(format):
    data = saved(marked(), format, save_all=True, append_images=[Image.new("RGB", (64, 32), "green")])
    assert difference(upright(data), marked()) < 12


def test_sixteen_bits_are_scaled_and_transparency_is_white():
    grey = Image.fromarray(np.full((400, 400), 0x8000, np.uint16))
    assert upright(saved(grey, "PNG"), side=20).getcolors() == [(400, (128, 128, 128))]
    for clear in (saved(Image.new("LA", (4, 4)), "PNG"), saved(Image.new("P", (4, 4)), "GIF", transparency=0)):
        assert upright(clear).getcolors() == [(16, (255, 255, 255))]


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_too_many_pixels_are_refused_unread(side):
    header = b"IHDR" + struct.pack(">II", side, side) + image_file()[24:29]
    with pytest.raises(BadImageError, match="pixels"):
        upright(image_file()[:12] + header + struct.pack(">I", zlib.crc32(header)) + image_file()[33:])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_gives_only_our_own_error(format, tmp_path):
    draw = random.Random(format)
    clean = saved(Image.frombytes("RGB", (32, 32), draw.randbytes(3072)), format, exif=turned(6))
    with pytest.raises(BadImageError):
        ImageStore(tmp_path).put(clean[: len(clean) * 2 // 3])
    assert not list(tmp_path.iterdir())
    for _ in range(150):
        at = draw.randrange(300)
        with suppress(BadImageError):
            assert upright(clean[:at] + draw.randbytes(2) + clean[at + 2 :], side=16).mode == "RGB"


def test_other_kinds_of_file_are_not_decoded():
    for data in (saved(marked(), "TIFF"), b"<svg/>", b""):
        with pytest.raises(BadImageError, match="not a JPEG"):
            upright(data)


def test_a_thumbnail_is_small_upright_and_bare(tmp_path):
    (path := tmp_path / "photo").write_bytes(saved(marked(), "JPEG", exif=turned(6), comment="Taken at home"))
    sharp, blurred = (thumbnail(path, 32, blurred=blurred) for blurred in (False, True))
    assert (Image.open(io.BytesIO(sharp)).format, upright(sharp).size) == ("JPEG", (16, 32))
    assert b"camera" not in sharp and b"home" not in sharp
    steepest = [np.abs(np.diff(np.asarray(upright(each), float), axis=0)).max() for each in (sharp, blurred)]
    assert steepest[1] < steepest[0] / 2
