"""Images from files and from a server of the test's own, and the pictures that they form. All are generated."""

import http.server
import io
import threading
from dataclasses import replace
from functools import partial

import photographs as made
import polars as pl
import pytest
from helpers import cli, cli_json, declare, rows
from PIL import Image

from fauxward import InputError

c = pl.col
HEADER = "id,parent_id,author,created_at,text,media\n"
OLD = f"{HEADER}o1,,ann,2019-03-01T10:00:00Z,The river bursts its banks at Ashby,a/old.png\n"
NEW = f"""{HEADER}\
n1,,bob,2024-05-01T10:00:00Z,Tanks are rolling into the capital tonight,a/crop.jpg
n2,,cy,2024-05-01T11:00:00Z,Look at the queue outside the polling station,a/mirror.webp
n3,,dee,2024-05-01T09:00:00Z,Sunrise over the harbour this morning,a/other.png
n4,,eve,2024-05-01T09:30:00Z,Nothing to see,a/broken.png
n5,,fay,2024-05-01T09:40:00Z,My holiday snap,../outside.png
r1,n1,gus,2024-05-01T10:05:00Z,This picture is from 2019 and another country,
"""
EDGES = "MATCH (p {dataset: $d})-[:SHOWS]->(:Image)-[:OF]->(k:Picture) RETURN p.id, k.id"


@pytest.fixture
def files(home, name, tmp_path):
    """Pictures are shared by all datasets, so each test takes its own away again."""
    (folder := tmp_path / "a").mkdir()
    photograph = made.photograph(1)
    photograph.save(folder / "old.png")
    made.cropped(photograph).save(folder / "crop.jpg")
    made.mirrored(photograph).save(folder / "mirror.webp")
    made.photograph(2).save(folder / "other.png")
    made.photograph(3).save(tmp_path.parent / "outside.png")
    (folder / "broken.png").write_bytes((folder / "other.png").read_bytes()[:200])
    yield folder
    for dataset in {name, f"{name}-old"} & set(home.datasets()):
        home.forget(dataset, all=True)
    home.drop_images(all=True)
    assert kept(home) == 0


@pytest.fixture
def reused(files, load, home, name):
    """The id of the picture that is in both datasets."""
    load(OLD, dataset=f"{name}-old")
    load(NEW)
    for dataset in (f"{name}-old", name):
        home.analyse(dataset)
    return dict(rows(home, EDGES, d=name))["n1"]


def kept(home):
    """How many images there are, which must be as many files as nodes."""
    (nodes,), files = rows(home, "MATCH (m:Image) RETURN count(m)")[0], [*home.path.glob("images/*/*")]
    assert nodes == len(files)
    return nodes


def kinds(home, id, name):
    return {each["kind"]: each for each in home.post(id, name)["reasons"] if each["kind"].startswith("picture")}


def test_an_old_picture_is_found_across_datasets_and_is_a_reason_for_review(reused, home, name, tmp_path):
    home.export(name, tmp_path / "images.csv", what="images")
    table = pl.read_csv(tmp_path / "images.csv")
    assert table.columns[:3] == ["post", "image", "picture"]
    assert table["picture"].eq(reused).to_list() == [True, True, False, None, None] and table["problem"].count() == 2
    found = kinds(home, "n1", name)
    assert found["picture_earlier"]["text"] == "its picture appears much earlier, by 1888 days"
    assert found["picture_earlier"]["ids"] == [reused, "o1"] and "picture_other_claim" in found
    assert not kinds(home, "n3", name) and not kinds(home, "o1", f"{name}-old")
    assert [each["id"] for each in home.queue(name)["items"][:2]] == ["n1", "n2"]

    picture = cli_json(home, "picture", reused)
    assert (picture["earliest"]["id"], picture["earliest"]["dataset"]) == ("o1", f"{name}-old")
    assert (
        [each["id"] for each in picture["claims"]] == [each["id"] for each in picture["captions"]] == ["o1", "n1", "n2"]
    )
    assert [each["id"] for each in picture["replies"]] == ["r1"] and len(picture["images"]) == 3
    assert "need not be its origin: 2019-03-01" in cli(home, "picture", reused).stdout
    assert "appears much earlier" in cli(home, "pictures", "-d", name).stdout
    assert home.claim(home.post("n1", name)["post"]["claim"])["pictures"][0]["much_earlier"]
    assert not any(home.analyse(name)["analysed"].values())

    home.label("o1", "fake", f"{name}-old")
    assert kinds(home, "n2", name)["picture_labelled"]["text"] == "its picture appears on a post already labelled fake"
    assert home.picture(reused)["labels"][0]["label"] == "fake"
    for write in (partial(home.brief, name), partial(home.export, name, ids=["n1"])):
        for with_images in (False, True):
            write(tmp_path / "page.html", with_images=with_images)
            page = (tmp_path / "page.html").read_text(encoding="utf-8")
            assert "The river bursts its banks" in page and "1 Mar 2019" in page and ("<img" in page) == with_images


def test_a_persons_changes_outlast_later_runs(reused, files, load, home, name):
    mirror = home.post("n2", name)["images"][0]["image"]
    new = cli_json(home, "separate-images", reused, mirror[:12])["picture"]["id"]
    load(f"{HEADER}n6,,hal,2024-05-02T10:00:00Z,The same file again,a/mirror.webp\n")
    home.analyse(name)
    assert dict(rows(home, EDGES, d=name)).items() >= {"n1": reused, "n2": new, "n6": new}.items()
    assert "picture_earlier" not in kinds(home, "n2", name)
    with pytest.raises(InputError, match="leave at least one"):
        home.separate_images(new, mirror)
    assert home.merge_pictures(reused, new)["picture"]["posts"] == 4 and home.picture(new)["picture"]["id"] == reused
    assert home.ignore_picture(reused)["picture"]["ignored"] and not kinds(home, "n1", name)
    stored = "MATCH (:Post {dataset: $d, id: 'n1'})-[f:FOUND]->(:AnalysisRun) RETURN f.reasons"
    assert "its picture" not in rows(home, stored, d=name)[0][0]


def test_known_images_and_the_search_by_file(files, load, home, name):
    notes = load(NEW)["notes"]
    assert "Image files read: 3." in notes and "Image files left out: 1, as the file is broken." in notes
    (files / "known.csv").write_text("image,note,date,verdict\nold.png,A flood at Ashby,2011-02-03,Miscaptioned\n")
    assert cli_json(home, "import-images", files / "known.csv")["added"] == 1
    assert home.import_images(files / "old.png").items() >= {"added": 0, "updated": 0, "total": 1}.items()
    assert kinds(home, "n1", name)["picture_known"]["quotes"][0]["text"] == "A flood at Ashby"
    made.screenshot(made.photograph(1)).save(files / "query.png")
    first, second = home.search_image(files / "query.png")["pictures"]
    assert (first["same"], first["known"], first["posts"], second["same"]) == (True, True, 2, False) and kept(home) == 4
    assert cli(home, "search-image", files / "broken.png").returncode == 1
    assert home.drop_images(all=True) == {"dropped": 1} and kept(home) == 3
    assert "picture_known" not in kinds(home, "n1", name)


def test_a_file_is_kept_once_and_goes_with_its_last_post(reused, files, load, home, name):
    assert kept(home) == 4
    load(f"{HEADER}n7,,ida,,Again,a/old.png\n")
    made.photograph(4).save(files / "new.png")
    load(f"{HEADER}n8,,jo,,Only tried,a/new.png\n", dry_run=True)
    home.forget(f"{name}-old", all=True)
    assert kept(home) == 4 and "picture_earlier" not in kinds(home, "n1", name)
    home.forget(name, post="n7")
    home.forget(name, user="dee")
    assert kept(home) == 2 and rows(home, "MATCH (k:Picture) RETURN k.id") == [(reused,)]
    load(NEW)
    assert kept(home) == 2
    (files / "crop.jpg").unlink()
    load(NEW)
    assert home.post("n1", name)["images"][0]["picture"]["id"] == reused


def test_someones_own_nodes_with_these_labels_are_left_alone(files, load, home, name):
    home.query(
        "CREATE (:Image {id: 1, mine: true}), (:Picture {mine: true}), (:FactCheck {id: 1, mine: true})", write=True
    )
    load(OLD)
    assert home.pictures(name)["total"] == 1 and home.drop_fact_checks(all=True) == {"dropped": 0}
    home.forget(name, all=True)
    assert home.query("MATCH (n {mine: true}) DELETE n", write=True)["changes"]["nodes_deleted"] == 3


def test_blanks_and_logos_join_no_posts(files, load, home, name):
    made.logo(1).save(files / "logo.png")
    Image.new("RGB", (80, 80), "white").save(files / "blank.png")
    news = (
        "Rents rise again|A whale beached|Trains cancelled tomorrow|Mayor opens library|Team wins cup|Storm nears coast"
    )
    lines = [
        f"{kind}{year},,desk{year},{year}-01-01T10:00:00Z,{text},a/{kind}.png\n"
        for kind in ("logo", "blank")
        for year, text in enumerate(news.split("|"), 2015)
    ]
    load(HEADER + "".join(lines))
    home.analyse(name)
    assert [each["ignored"] for each in home.pictures(name)["pictures"]] == [True, True]
    assert not home.overview(name)["reasons"].str.contains("picture").any()


@pytest.fixture
def server():
    """It has /1.png and so on, and /gone.png is not found. `asked` lists the requests."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            found.asked.append(self.path)
            if self.path == "/gone.png":
                return self.send_error(404)
            made.photograph(int(self.path[1])).save(body := io.BytesIO(), "PNG")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.getvalue())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as found:
        found.asked, found.host = [], f"127.0.0.1:{found.server_port}"
        threading.Thread(target=found.serve_forever, args=(0.01,), daemon=True).start()
        yield found
        found.shutdown()


def test_images_are_fetched_only_when_asked_and_each_once(files, server, load, home, name, monkeypatch):
    posts = (f"p{row},,ann,,Post {row},http://{server.host}/{file}.png\n" for row, file in enumerate((1, 1, 2, "gone")))
    load(table := HEADER + "".join(posts))
    assert "unfetched_images" in {each["kind"] for each in home.analyse(name)["limits"]}
    refused = cli_json(home, "fetch-images", "-d", name)
    assert (refused["had"], refused["failed"], server.asked) == (0, 3, []) and "public" in next(
        iter(refused["problems"])
    )

    monkeypatch.setattr(home, "settings", replace(home.settings, image_hosts=server.host))
    assert home.fetch_images(name, limit=1)["fetched"] == 1
    declare(home, name, '{step = "fetch-images"}, {step = "analyse"}')
    done = home.jobs_run(name)["steps"][0]
    assert (done["had"], done["failed"], done["to_try"]) == (2, 1, 0) and "404" in next(iter(done["problems"]))
    assert (
        "404" in home.post("p3", name)["images"][0]["problem"]
        and len(set(dict(rows(home, EDGES, d=name)).values())) == 2
    )
    assert home.fetch_images(name)["fetched"] == 0 and sorted(server.asked) == ["/1.png", "/2.png", "/gone.png"]
    load(table, dataset=f"{name}-old")
    assert home.fetch_images(f"{name}-old")["had"] == 2 and home.fetch_images(name, retry=True)["failed"] == 1
    assert server.asked[3:] == ["/gone.png"] * 2
