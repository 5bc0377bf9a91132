"""Drives Chromium, as the system has it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import REQUIRE_ALL

_NAMES = "chromium", "chromium-browser", "google-chrome"
_OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if not (path or REQUIRE_ALL):
        pytest.skip("Chromium is absent")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or _NAMES[0], args=_OFFLINE)


@pytest.fixture
def page(browser):
    """A tab. A test fails if a script fails, opens a dialog, or asks another host for anything."""
    tab, faults = browser.new_page(viewport={"width": 1300, "height": 800}), []
    own = "http://127.0.0.1:", "blob:", "data:", "file:"
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield tab
    tab.close()
    assert faults == []
