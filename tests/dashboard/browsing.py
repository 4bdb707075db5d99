"""Serve the dashboard, and find things on its pages."""

import os
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress

import psutil
from helpers import command, until
from playwright.sync_api import expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
expect.set_options(timeout=30_000)


@contextmanager
def serving(home, environment=None):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"

    def answers():
        with suppress(OSError):
            return urllib.request.urlopen(f"{url}/_stcore/health").status

    with subprocess.Popen(
        command(home, "dashboard", "--port", url.rpartition(":")[2]), env=os.environ | (environment or {})
    ) as server:
        try:
            until(answers)
            yield url, psutil.Process(server.pid).children()[0]
        finally:
            server.terminate()


def button(page, name):
    return (
        page.get_by_role("button", name=re.compile(rf"^(\w+ icon |\w+ )?{re.escape(name)}$"))
        .locator("visible=true")
        .first
    )


def visit(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()


def choose(page, label, option):
    page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).get_by_role("combobox").click()
    page.get_by_role("option", name=option, exact=True).click()


def click_point(page, trace=-2):
    page.locator(".scatterlayer .trace").locator("visible=true").nth(trace).locator(".point").last.click(force=True)
