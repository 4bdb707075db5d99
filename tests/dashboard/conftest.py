import os
import re

import pytest
from browsing import CHROMIUM, QUIET
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """Requests to anywhere but the dashboard are recorded, and never sent."""
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context:
        page = context.new_page()
        page.elsewhere = []
        context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (page.elsewhere.append(route.request.url), route.abort()),
        )
        yield page
        expect(page.get_by_test_id("stException")).to_have_count(0)
