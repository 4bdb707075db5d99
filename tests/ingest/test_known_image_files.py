"""Folders and tables of images that are known to be old or debunked."""

import hashlib
import shutil
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import image_file, write_files

from fauxward import InputError
from fauxward.core.images import ImageStore
from fauxward.ingest.known_images import KNOWN_IMAGE, read_known_images
from fauxward.ingest.local_images import MISSING, OUTSIDE

RED, BLUE = image_file("red"), image_file("blue", "JPEG")
RED_ID, BLUE_ID = (hashlib.sha256(each).hexdigest() for each in (RED, BLUE))
TABLE = """Old photographs

File;Caption;Date;Link;Verdict
old ones\\shark 1.png;A montage;24 March 2011;https://checks.example/shark;Altered
https://img.example/a.jpg;On the web;2012;javascript:alert(1);
gone.png;;;;
../outside.png;;;;
;No image;;;
"""


@pytest.fixture
def read(tmp_path):
    return lambda *paths: read_known_images(paths, ImageStore(tmp_path / "store"))


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_gives_its_tables_rows_and_its_other_images(packing, tmp_path, read):
    contents = {"list.csv": TABLE, "old ones/shark 1.png": RED, "more/b.JPG": BLUE, "c.gif": "no", "notes.txt": "Hello"}
    folder = write_files(tmp_path / "known", contents | {"../outside.png": RED, "._b.jpg": "clutter"})
    rows = read(tmp_path / shutil.make_archive(str(folder), packing, folder) if packing else folder)
    assert rows.schema == KNOWN_IMAGE
    shark = ("A montage", datetime(2011, 3, 24, tzinfo=UTC), "https://checks.example/shark", "Altered")
    nothing = (None,) * 4
    assert {address: tuple(rest) for address, *rest in rows.rows()} == {
        "old ones\\shark 1.png": (RED_ID, None, *shark),
        "https://img.example/a.jpg": (None, None, "On the web", None, None, None),
        "gone.png": (None, MISSING, *nothing),
        "../outside.png": (None, OUTSIDE, *nothing),
        "list.csv, line 8": (None, "the row names no image", *nothing),
        "more/b.JPG": (BLUE_ID, None, *nothing),
        "c.gif": (None, "it is not a JPEG, PNG, WebP, GIF or AVIF image", *nothing),
    }


def test_single_files_and_a_table_alone(tmp_path, read):
    write_files(
        tmp_path, {"a.png": RED, "b.jpg": BLUE, "t.csv": "image\na.png\n", "web.csv": "media\nhttp://img.example/a\n"}
    )
    assert read(tmp_path / "t.csv")["image"].to_list() == [RED_ID]
    assert read(tmp_path / "web.csv").select("image", "problem").rows() == [(None, None)]
    assert read(tmp_path / "a.png", tmp_path / "b.jpg").select("address", "image").rows() == [
        ("a.png", RED_ID),
        ("b.jpg", BLUE_ID),
    ]


@given(
    name=st.from_regex(r"[aé][a é',()]{0,6}\.png", fullmatch=True),
    note=st.text('a é,;"\n', max_size=8).map(lambda text: f"x{text}x"),
    separator=st.sampled_from(",;\t"),
)
def test_random_names_and_notes_come_back_the_same(name, note, separator, tmp_path, read):
    table = pl.DataFrame({"note": [note], "image": [name]}).write_csv(separator=separator)
    rows = read(write_files(tmp_path, {name: RED, "t.csv": table}) / "t.csv")
    assert rows.select("address", "image", "note").rows() == [(name, RED_ID, note)]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"notes.txt": "Hello"}, "holds no image"),
        ({"t.csv": "image,note\n"}, "holds no image"),
        ({"t.csv": "bild,note\na.png,old\n", "a.png": RED}, "no column of images. Its columns: bild, note"),
        ({"t.csv": "image,note\na.png,é\n".encode("cp1252")}, "--encoding"),
    ],
)
def test_what_cannot_be_read_names_the_cause(contents, cause, tmp_path, read):
    with pytest.raises(InputError, match=cause):
        read(write_files(tmp_path / "known", contents))
