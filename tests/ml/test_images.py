import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from photographs import EDITS, captioned, cropped, logo, mirrored, photograph, screenshot, text_card
from PIL import Image, ImageDraw, ImageFont

from fauxward.core.images import ImageStore
from fauxward.ml.images import vectors
from fauxward.ml.images.cache import keep_only
from fauxward.ml.images.check import Overlap, overlap
from fauxward.ml.images.content import content
from fauxward.ml.images.grouping import CHECKS, place
from fauxward.ml.images.keypoints import keypoints
from fauxward.ml.images.pictures import group, search
from fauxward.ml.linalg import unit

NONE_EARLIER = pl.DataFrame(schema={"image": pl.String, "picture": pl.String})


@pytest.fixture
def store(tmp_path):
    return ImageStore(tmp_path / "images")


def put(store, images):
    files = [io.BytesIO() for _ in images]
    for image, file in zip(images, files, strict=True):
        image.save(file, "JPEG", quality=80)
    return [store.put(file.getvalue()) for file in files]


def pictures_of(store, images):
    """Each image's picture, counted from 0 in order of appearance."""
    numbers = group(NONE_EARLIER, put(store, images), store, None)["number"].to_list()
    return [list(dict.fromkeys(numbers)).index(number) for number in numbers]


def same(a, b):
    return overlap(keypoints(a), keypoints(b)).same


def side_by_side(*images):
    return Image.fromarray(np.hstack(images))


def test_edits_of_a_photograph_form_one_picture(store):
    images = [
        each for seed in range(3) for each in (photograph(seed), *(edit(photograph(seed), seed) for edit in EDITS))
    ]
    assert pictures_of(store, images) == [0] * 6 + [1] * 6 + [2] * 6


def test_edits_may_be_stacked_and_stretched():
    image = photograph(3)
    assert same(image, content(screenshot(captioned(mirrored(cropped(image)), 1))))
    assert same(image, image.resize((300, 280)).rotate(3))


def test_one_scene_from_two_places_is_two_pictures():
    """Nearer things move further as the camera moves."""
    pixels = np.asarray(photograph(4, (480, 288)))
    moved = np.vstack([band[:, 12 * n : 12 * n + 384] for n, band in enumerate(np.split(pixels, 6))])
    assert not same(Image.fromarray(pixels[:, :384]), Image.fromarray(moved))


def test_a_shared_layout_joins_nothing(store):
    def meme(last):
        image = Image.new("RGB", (400, 300), "teal")
        ImageDraw.Draw(image).text((40, 50), f"KEEP CALM\nAND NEVER\n{last}", "white", ImageFont.load_default(52))
        return image

    cards = [text_card(0), text_card(1), meme("SHARE"), meme("VOTE"), text_card(0).resize((360, 202))]
    assert pictures_of(store, cards) == [0, 1, 2, 3, 0]
    for edit in captioned, screenshot:
        assert not same(edit(photograph(0)), edit(photograph(1)))


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
def test_a_collage_glues_nothing(store, order):
    images = [side_by_side(photograph(5), photograph(6)), photograph(5), photograph(6)]
    found = dict(zip(order, pictures_of(store, [images[each] for each in order]), strict=True))
    assert found[1] != found[2]
    assert found[0] in (found[1], found[2])


def test_a_chain_of_overlapping_crops_is_cut(store):
    wide = side_by_side(*map(photograph, (7, 8, 9)))
    found = pictures_of(store, [wide.crop((left, 0, left + 384, 288)) for left in range(0, 500, 96)])
    assert found[0] == found[1]
    assert found[0] != found[-1]


def test_new_images_join_earlier_pictures(store):
    ids = put(store, [photograph(0), photograph(1), mirrored(photograph(1)), photograph(2), cropped(photograph(2))])
    found = group(pl.DataFrame({"image": ids[:2], "picture": ["a", "b"]}), ids[2:], store, None)
    assert found.select("image", "picture").rows() == [(ids[2], "b"), (ids[3], None), (ids[4], None)]
    assert found["number"].to_list() == [None, 3, 3]
    assert group(NONE_EARLIER, [], store, None).schema == found.schema


@pytest.mark.parametrize(
    ("earlier", "share", "pictures"), [([], 0.8, [0, 0, 0]), ([], 0.5, [0, 1, 0]), ([0, 1], 0.8, [0, 1, 0])]
)
def test_an_image_that_shows_most_of_two_new_pictures_unites_them(earlier, share, pictures):
    between = unit(np.array([[1, 0], [0, 1], [1, 0.9]]))
    assert place(between, earlier, lambda a, b: Overlap(1, (1, share))) == pictures


def test_kinds_and_files_that_cannot_be_read(store):
    blanks = [Image.new("RGB", size, "white") for size in ((200, 200), (300, 200), (1, 1), (900, 2))]
    ids = put(store, [photograph(0), logo(0), text_card(0), *blanks, photograph(1)])
    store.path(ids[-1]).write_bytes(b"broken")
    found = group(NONE_EARLIER, [*ids, "missing"], store, None)
    assert found["kind"].to_list() == ["photograph", "graphic", "graphic", *["blank"] * 6]
    assert found["number"].is_unique().all()


def test_search_tells_the_same_from_the_near(store):
    ids = put(store, [photograph(seed) for seed in range(4)])
    found = search(screenshot(photograph(2)), ids, store, None, 3)
    assert found["image"][0] == ids[2]
    assert found["same"].to_list() == [True, False, False]
    assert found["likeness"].is_sorted(descending=True)
    assert search(Image.new("L", (50, 50)), ids, store, None, 3).is_empty()
    assert search(photograph(0), [], store, None, 3).is_empty()


def test_the_cache_spares_encoding_and_forgets_on_request(store, tmp_path, monkeypatch):
    ids, cache = put(store, [photograph(0), photograph(1)]), tmp_path / "cache"
    first = vectors.describe(ids, store, cache)[0]
    keep_only(cache, ids[:1])
    assert not any(ids[1].encode() in path.read_bytes() for path in cache.iterdir())
    encoded, encode = [], vectors.encode
    monkeypatch.setattr(vectors, "encode", lambda images: encoded.extend(images) or encode(images))
    assert np.array_equal(vectors.describe(ids, store, cache)[0][0], first[0])
    assert len(encoded) == 1


def test_a_damaged_cache_is_made_again(store, tmp_path):
    ids, cache = put(store, [photograph(0)]), tmp_path / "cache"
    first = vectors.describe(ids, store, cache)[0]
    next(cache.iterdir()).write_bytes(b"damaged" * 1000)
    assert np.array_equal(vectors.describe(ids, store, cache)[0], first)


def test_erasing_needs_no_torch():
    code = "import sys, fauxward.ml.images.cache; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("found", "pictures", "most"), [(Overlap(1, (0.8, 1)), 1, 3), (Overlap(), 1000, CHECKS)])
def test_a_thousand_look_alikes_cost_a_few_checks_each(found, pictures, most):
    alike, checks = unit(1 + 0.1 * np.random.default_rng(0).standard_normal((1000, 16))), []
    assert len(set(place(alike, [], lambda a, b: checks.append(a) or found))) == pictures
    assert len(checks) <= most * 1000
