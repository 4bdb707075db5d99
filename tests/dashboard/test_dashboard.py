"""The dashboard in real Chromium."""

import re
import socket
import urllib.error
import urllib.request
from urllib.parse import urlencode

import polars as pl
import pytest
from browsing import button, choose, click_point, serving, visit
from helpers import THREAD, cli, until
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from fauxward import Workspace
from fauxward import demo as generator


def test_from_a_file_to_a_case_file(page, fresh, tmp_path):
    generator.threads(120).rename({"text": "words"}).write_csv(tmp_path / "storm.csv")
    with serving(fresh) as (url, _):
        page.goto(url)
        expect(page.get_by_text("Start by loading a file")).to_be_visible()
        page.locator("input[type=file]").set_input_files(tmp_path / "storm.csv")
        button(page, "Preview").click()
        expect(page.get_by_text("has no column that is known to hold text")).to_be_visible()
        choose(page, "text", "words")
        expect(page.get_by_text("has no column that is known to hold text")).to_have_count(0)
        button(page, "Load").click()
        expect(page.get_by_text("Loaded into storm")).to_be_visible(timeout=60_000)

        visit(page, "Queue")
        expect(page.get_by_text("order of review priority")).to_be_visible()
        first = fresh.queue("storm")["items"][0]["id"]
        button(page, "fauxtography").dblclick(delay=120)
        expect(page.get_by_role("link", name=first)).to_have_count(0)
        assert fresh.labels("storm")["source"].to_list().count("person") == 1
        assert fresh.post(first, "storm")["labels"][0]["source"] == "person"
        page.wait_for_timeout(600)  # or it would be the second half of a double click
        button(page, f"Undo {first} as fauxtography").click()
        expect(page.get_by_role("link", name=first)).to_be_visible()

        visit(page, "Models")
        choose(page, "Encoder", "lsa")
        button(page, "Train").click()
        expect(page.get_by_text("Training storm-comments")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Method ensemble for the task")).to_be_attached(timeout=120_000)
        expect(page.get_by_text("False alarms, of the flagged")).to_be_attached()
        page.get_by_role("tab", name="Saved models").click()
        button(page, "Score this dataset").click()
        expect(page.get_by_text("120 scored")).to_be_visible(timeout=60_000)

        visit(page, "Queue")
        top = fresh.queue("storm")["items"][0]["id"]
        page.get_by_role("link", name=top).click()
        expect(page).to_have_url(re.compile(f"id={top}"))
        expect(page.locator(".comment").first).to_be_visible()
        click_point(page)
        expect(page.locator(".comment.found")).to_be_visible()
        page.get_by_role("tab", name="Why this score").click()
        button(page, "Explain this score").click()
        expect(page.get_by_text("Shares of the feature groups")).to_be_visible(timeout=60_000)
        page.get_by_role("tab", name="Labels").click()
        page.get_by_label("Note", exact=True).fill("found the original")
        button(page, "fauxtography").click()
        expect(button(page, "Undo my label fauxtography")).to_be_visible()
        page.get_by_test_id("stPopoverButton").first.click()
        with page.expect_download() as download:
            button(page, "Download as HTML").click()
        case = download.value.path().read_text(encoding="utf-8")
        assert "found the original" in case and "What moved the score" in case and not re.search(r"account\d", case)

        fresh.train("comments", "storm", "storm-comments", method="tfidf", promote=True)
        visit(page, "Models")
        choose(page, "Version", "1")
        button(page, "Roll back").click()
        until(lambda: fresh.models("storm-comments")["in_use"] == 1)
    assert page.elsewhere == []


def test_from_a_load_to_a_labelled_claim_and_a_brief(page, fresh, name, tmp_path):
    generator.threads(48).drop("label").write_csv(tmp_path / "storm.csv")
    (home := fresh).ingest(tmp_path / "storm.csv", name)
    with serving(home) as (url, _):
        page.goto(f"{url}/claims?dataset={name}")
        button(page, "Analyse").click()
        expect(page.get_by_text("Claims of two or more posts")).to_be_visible(timeout=120_000)
        first, second = home.claims(name)["claims"][:2]
        page.get_by_role("link", name=re.compile(rf"{first['id']}$")).click()
        expect(page.get_by_text("Its most typical wording")).to_be_visible()
        page.get_by_role("tab", name="Rename or merge").click()
        page.get_by_label("Find claims to merge into this one").fill(second["id"])
        page.keyboard.press("Enter")
        button(page, "Merge").click()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(str(first["posts"] + second["posts"]))
        page.get_by_label("Name", exact=True).fill("Two in one")
        button(page, "Rename").click()
        expect(page.get_by_role("heading", name="Two in one")).to_be_visible()
        page.get_by_role("tab", name="Label").click()
        button(page, "false").click()
        expect(button(page, "Undo my label false")).to_be_visible()
        assert set(home.labels(name)["source"]) == {"claim"}

        page.get_by_role("tab", name="Denials and questions").click()
        page.get_by_role("link", name="A reply").first.click()
        expect(page.locator(".comment").filter(has_text=re.compile(r"deny \d+%")).first).to_be_visible()
        page.get_by_role("link", name=f"Asserts {first['id']}").click()
        page.get_by_role("link", name="All claims").click()
        page.get_by_test_id("stPopoverButton").first.click()
        with page.expect_download() as download:
            button(page, "Download as HTML").click()
        assert "Two in one" in download.value.path().read_text(encoding="utf-8")
    assert page.elsewhere == []


def test_a_post_shows_the_score_that_the_queue_showed(page, demo, load, name):
    load(generator.threads(40).drop("label").write_csv())
    for model in ("demo", "demo-ensemble"):
        demo.score(model, name)
    with serving(demo) as (url, _):
        page.goto(f"{url}/?dataset={name}")
        choose(page, "Model", "demo-ensemble")
        expect(button(page, "Make it the default")).to_be_visible()
        items = demo.queue(name, model="demo-ensemble")["items"]
        expect(page.locator("a[href*='id=post-']:not([href*=with_model])")).to_have_count(0)  # the old cards are gone
        page.get_by_role("link", name=items[0]["id"]).click()
        expect(page.get_by_text("by demo-ensemble, version 1")).to_be_visible()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{items[0]['concern']:.0%}")
        page.get_by_role("link", name=items[0]["author"]).click()
        expect(page.get_by_label("User id")).to_have_value(items[0]["author"])
        visit(page, "Post")
        page.get_by_label("Post id").fill(next(item["id"] for item in items if item["random"]))
        page.keyboard.press("Enter")
        expect(page.get_by_text("Random item", exact=True)).to_be_visible()
        expect(page.get_by_text("Probability of")).to_have_count(0)


def test_hostile_text_stays_text_and_pages_load_no_torch(page, demo, network, name, tmp_path):
    bad = (
        '<img src="http://bad.invalid/a" onerror="window.hit=1"> ![x](http://bad.invalid/b) <a '
        'href="http://bad.invalid">**y**</a> :red[z]'
    )
    table = {
        "id": [bad, "1380242611781386245"],
        "parent_id": [None, bad],
        "author": [bad, "b"],
        "text": [bad, bad],
        "label": [bad, None],
        "group": [bad, None],
    }
    pl.DataFrame(
        table | {"media": ["http://images.invalid/a.jpg", None], "url": ["javascript:alert(1)", None]}
    ).write_csv(tmp_path / "a.csv")
    demo.ingest(tmp_path / "a.csv", name)
    demo.score("demo", name)
    with serving(demo) as (url, server):
        for path, query in (
            ("", {"state": "all"}),
            ("data", {}),
            ("user", {"id": bad}),
            ("cypher", {}),
            ("jobs", {}),
            ("post", {"id": bad + "?"}),
            ("post", {"id": bad}),
        ):
            page.goto(f"{url}/{path}?{urlencode({'dataset': name, **query})}")
            expect(page.get_by_role("heading", name=path.title() or "Queue", exact=True)).to_be_visible()
            expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
            expect(page.get_by_test_id("stException")).to_have_count(0)
            assert (
                not page.evaluate("window.hit")
                and not page.locator("[href*='//bad.invalid'], [src*=bad], [href^=javascript]").count()
            )
        expect(page.locator(".comment")).to_contain_text(bad)
        page.locator(".scatterlayer .point").last.hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text("<img")
        assert page.elsewhere == []
        page.get_by_role("tab", name="Pictures").click()
        page.get_by_text("Load its image").click()
        expect(page.get_by_role("link", name="TinEye")).to_be_visible()
        assert until(lambda: page.wait_for_timeout(50) or page.elsewhere) == ["http://images.invalid/a.jpg"]

        page.goto(f"{url}/user?dataset=network&id=u1")
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        click_point(page, -1)
        expect(button(page, "Start over")).to_be_visible()
        visit(page, "Cypher")
        for query, answer in (
            ("MATCH (n) DETACH DELETE n", "Queries are read-only"),
            ("RETURN 1380242611781386245 AS id", "1380242611781386245"),
        ):
            page.get_by_role("textbox", name="Query").fill(query)
            button(page, "Run").click()
            expect(page.locator("code, td").filter(has_text=answer)).to_be_attached()
        with (
            socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as rebound,
            pytest.raises(InvalidStatus),
        ):
            connect("ws://rebound.invalid/_stcore/stream", sock=rebound, proxy=None)
        assert not any("libtorch" in each.path for each in server.memory_maps())
        assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}


def test_login_and_a_database_that_comes_back(page, fresh, tmp_path):
    refused = cli(fresh, "dashboard", "--address", "0.0.0.0")
    assert refused.returncode == 1 and "needs a login" in refused.stderr
    (tmp_path / "a.csv").write_text(THREAD)
    fresh.ingest(tmp_path / "a.csv", "mine")
    address, server = fresh.address(), fresh.local._server(fresh.local._home())
    environment = {
        "FAUXWARD_DASHBOARD_PASSWORD": "a long password",
        "NEO4J_URI": address.uri,
        "NEO4J_PASSWORD": address.password,
    }
    fresh.db_stop()
    with serving(Workspace(tmp_path / "visitor"), environment) as (url, _):
        page.goto(f"{url}/data")
        for password, answer in (("wrong", "That is not the password"), ("a long password", "Neo4j is not answering")):
            page.get_by_role("textbox", name="Password").fill(password)
            button(page, "Sign in").click()
            expect(page.get_by_text(answer)).to_be_visible()
        server._configure = lambda: None  # keep the port
        server.start()
        expect(page.get_by_text("threads have no known gap")).to_be_visible()

        visit(page, "Queue")
        page.get_by_test_id("stPopoverButton").filter(has_text="Export").click()
        with page.expect_download() as download:
            button(page, "Download").click()
        assert "/media/" in download.value.url and "A shark" in download.value.path().read_text()
        for address in (download.value.url, url, f"{url}/_stcore/host-config"):
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.urlopen(address)
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"{url.replace('http', 'ws')}/_stcore/stream", proxy=None)


def test_a_public_dashboard_reads_only_its_folder(tmp_path, monkeypatch):
    from fauxward import InputError
    from fauxward.dashboard.components import access, ui

    (tmp_path / "data/inner").mkdir(parents=True)
    (tmp_path / "data/inner/link.csv").symlink_to(tmp_path / "secret.csv")
    monkeypatch.setenv("FAUXWARD_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(ui, "workspace", lambda: Workspace(tmp_path / "workspace"))
    assert access.is_public() and access.server_path("a.csv") == tmp_path / "data/a.csv"
    for path in ("../secret.csv", str(tmp_path), "inner", "inner/link.csv"):
        with pytest.raises(InputError, match="only what is under"):
            access.server_path(path)
