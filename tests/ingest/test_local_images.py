"""Image files that a table's `media` names."""

import hashlib
import shutil

import polars as pl
import pytest
from helpers import SHARED
from hypothesis import given
from hypothesis import strategies as st
from writers import image_file, write_files

from fauxward.core.images import ImageStore
from fauxward.ingest.load import read
from fauxward.ingest.local_images import MISSING, OUTSIDE, Location, locate
from fauxward.ingest.options import Options
from fauxward.ingest.rejects import Rejects
from fauxward.ingest.sink import Sink
from fauxward.ingest.tables import addresses

RED, BLUE = image_file("red"), image_file("blue")
RED_ID, BLUE_ID = (hashlib.sha256(each).hexdigest() for each in (RED, BLUE))


def table(**media):
    return pl.DataFrame({"id": list(media), "text": "Look", "media": list(media.values())}).write_csv()


@pytest.fixture
def loaded(tmp_path):
    def load(path):
        sink = Sink(Options(), Rejects(tmp_path / "rejects"))
        return read([path], sink, images=ImageStore(tmp_path / "store"))[0], list(sink.notes)

    return load


@pytest.mark.parametrize("packing", [None, "zip", "xztar"])
def test_files_in_and_below_the_tables_folder_are_stored_and_no_others(packing, tmp_path, loaded):
    first = table(
        plain="a.png",
        windows=".\\my images\\Bob's café, 2.PNG",
        several="a.png; my images/../a.png|https://img.example/b.png",
        broken="broken.jpg",
        missing="gone.png",
        folder="two.png",
        up="../two/a.png",
        back="..\\two\\a.png",
        absolute=str(tmp_path / "data/two/a.png"),
        scheme=(tmp_path / "data/one/a.png").as_uri(),
        long="x" * 300 + ".png",
    )
    contents = {
        "one/posts.csv": first,
        "one/a.png": RED,
        "one/my images/Bob's cafe\u0301, 2.PNG": BLUE,
        "one/broken.jpg": b"\x1f\x8b not an image",
        "one/two.png/inside.png": RED,
        "two/posts.csv": table(other="a.png"),
        "two/a.png": BLUE,
    }
    folder = write_files(tmp_path / "data", contents)
    records, notes = loaded(tmp_path / shutil.make_archive(str(folder), packing, folder) if packing else folder)
    assert notes == []
    assert sorted(records.media.select("id", pl.coalesce("image", "problem")).rows()) == [
        ("absolute", OUTSIDE),
        ("back", OUTSIDE),
        ("broken", "it is not a JPEG, PNG, WebP, GIF or AVIF image"),
        ("folder", MISSING),
        ("long", MISSING),
        ("missing", MISSING),
        ("other", BLUE_ID),
        ("plain", RED_ID),
        ("scheme", OUTSIDE),
        ("several", RED_ID),
        ("several", RED_ID),
        ("up", OUTSIDE),
        ("windows", BLUE_ID),
    ]
    listed = records.items.select("id", "media").explode("media").rows()
    assert set(listed) - set(records.media.select("id", "address").rows()) == {("several", "https://img.example/b.png")}
    assert ImageStore(tmp_path / "store").path(RED_ID).read_bytes() == RED


def test_a_link_may_not_lead_out(tmp_path, loaded):
    posts = table(
        file="out.png", folder="up/secret.png", inside="in.png", full=str(tmp_path / "data/a.png"), loop="o.png"
    )
    folder = write_files(tmp_path, {"data/posts.csv": posts, "data/a.png": RED, "secret.png": BLUE}) / "data"
    for name, target in {"out.png": "../secret.png", "up": "..", "in.png": "a.png", "o.png": "o.png"}.items():
        (folder / name).symlink_to(target)
    media = loaded(folder / "posts.csv")[0].media
    assert media.select(pl.coalesce("image", "problem")).to_series().to_list() == [
        OUTSIDE,
        OUTSIDE,
        RED_ID,
        RED_ID,
        MISSING,
    ]
    assert not ImageStore(tmp_path / "store").path(BLUE_ID).exists()


def test_a_file_is_read_once_and_only_when_asked(tmp_path, loaded, monkeypatch):
    folder = write_files(tmp_path / "data", {"t.csv": table(a="a.png", b="./a.png"), "a.png": RED, "b.png": BLUE})
    seen = []
    monkeypatch.setattr(ImageStore, "put", lambda _, data: seen.append(data) or "id")
    assert read([folder], Sink(Options(), Rejects(tmp_path / "rejects")))[0].media.is_empty()
    assert (loaded(folder)[0].media.height, seen) == (2, [RED])


def test_a_list_of_the_images_is_passed_over(tmp_path, loaded):
    contents = {"posts.csv": table(a="a.png"), "sizes.csv": "image,width\na.png,12\n", "a.png": RED}
    records, [note] = loaded(write_files(tmp_path / "data", contents))
    assert records.items.height == 1 and "Passed over 1 files" in note


@given(
    parts=st.lists(st.sampled_from(["..", ".", "", "a", "data", "data2", "C:", "file:", "~"]), max_size=6),
    data=st.data(),
)
def test_no_spelling_leads_outside(parts, data, tmp_path):
    address = data.draw(st.sampled_from("/\\")).join([*parts, "a.png"])
    for archive in (None, tmp_path / "a.zip"):
        found = locate(Location(f"{tmp_path}/data", archive), address)
        assert found is None or (found.path.startswith(f"{tmp_path}/data/") and ".." not in found.path)


@given(
    names=st.lists(
        st.from_regex(r"[a-cé(][a-c é'(),\\/_-]{0,9}\.(jpg|PNG|webp)", fullmatch=True), min_size=1, unique=True
    ),
    separator=st.sampled_from([" ", ",", ", ", ";", "|", "\n"]),
)
def test_names_come_apart_however_they_are_listed(names, separator):
    quoted = "[" + ", ".join(f'"{name}"' for name in names) + "]"
    assert addresses.media(pl.Series([separator.join(names), quoted, "NA", "[]"])).to_list() == [
        names,
        names,
        None,
        None,
    ]


def test_a_long_text_in_the_column_does_not_hang():
    assert addresses.media(pl.Series(["a.jpg " + "é " * 200_000, None])).to_list() == [["a.jpg", "é"], None]


@pytest.mark.skipif(not (SHARED / "vmu.tar.xz").exists(), reason="needs the public datasets")
def test_every_image_of_vmu_is_found(loaded):
    records, _ = loaded(SHARED / "vmu.tar.xz")
    assert (records.media["id"].n_unique(), records.media["image"].n_unique()) == (13_416, 378)
    assert not records.media["problem"].count()
