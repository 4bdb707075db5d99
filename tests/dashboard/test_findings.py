"""Pictures, fact-checks and groups in real Chromium. All are invented or generated."""

import re

import photographs as made
from browsing import button, serving, visit
from helpers import CASES
from playwright.sync_api import expect

BAD = "<img src=//bad.invalid onerror=window.hit=1> [x](http://bad.invalid) ![y](http://bad.invalid/y)"
HEADER = "id,parent_id,author,created_at,text,media\n"
SHARK = "A shark is swimming on the flooded motorway in Ashby after the storm"


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def link(page, name):
    return page.get_by_role("link", name=name).locator("visible=true").first


def test_from_an_old_picture_to_a_fact_check_and_a_group(page, fresh, tmp_path):
    made.photograph(1).save(tmp_path / "old.png")
    made.mirrored(made.photograph(1)).save(tmp_path / "new.jpg")
    (tmp_path / "old.csv").write_text(f"{HEADER}o1,,ann,2019-03-01T10:00:00Z,An aquarium opens {BAD},old.png\n")
    (tmp_path / "new.csv").write_text(f"{HEADER}n1,,bob,2024-05-01T10:00:00Z,{SHARK},new.jpg\n")
    (tmp_path / "checks.csv").write_text(f"id,claim,verdict,url\nf1,{SHARK},False {BAD},https://checks.example/1\n")
    fresh.ingest(tmp_path / "old.csv", "old")
    fresh.ingest([tmp_path / "new.csv", CASES / "analysis/same-link.csv"], "new")
    fresh.analyse("new")
    with serving(fresh) as (url, _):
        page.goto(f"{url}/pictures?dataset=new")
        expect(page.get_by_text("appears much earlier")).to_be_visible()
        blurred = page.get_by_test_id("stImage").locator("img").first.get_attribute("src")
        page.get_by_text("Show images").click()
        expect(page.get_by_test_id("stImage").locator("img").first).not_to_have_attribute("src", blurred)
        link(page, "picture-1").click()
        link(page, "A post in old").click()
        expect(page).to_have_url(re.compile("dataset=old"))
        expect(page.get_by_text("An aquarium opens <img").first).to_be_visible()

        page.goto(f"{url}/pictures?dataset=new&id=picture-1")
        tab(page, "Images")
        button(page, "Separate").click()
        expect(page.get_by_text("It is now picture-2.")).to_be_visible()
        assert "picture_earlier" not in {each["kind"] for each in fresh.post("n1", "new")["reasons"]}

        visit(page, "Fact-checks")
        page.locator("input[type=file]").set_input_files(tmp_path / "checks.csv")
        button(page, "Load").click()
        link(page, "The nearest post").click(timeout=120_000)
        expect(page.get_by_text("May have been checked:")).to_be_visible()
        tab(page, "Fact-checks")
        button(page, "Accept, and label false").click()
        expect(page.get_by_text("Checked, as").first).to_be_visible()
        assert fresh.labels("new")["id", "class"].rows() == [("n1", "false")]

        visit(page, "Accounts")
        expect(link(page, "bob")).to_be_visible()
        visit(page, "Groups")
        link(page, "group-1").click()
        expect(page.locator(".scatterlayer .point").first).to_be_visible()
        button(page, "Mark as known").click()
        button(page, "Mark it").click()
        expect(page.get_by_text("Marked as known by")).to_be_visible()
        assert page.elsewhere == [] and not page.evaluate("window.hit")
