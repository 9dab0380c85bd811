"""A real browser for the tests of pages. A test module gets it with `pytest_plugins = ["tests.browser"]`."""

import os
import shutil

import pytest

# Chromium resolves no name, and makes none of its own calls home.
_OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
]


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        assert "DOCMT_REQUIRE_EXTRAS" not in os.environ, "Chromium is not on PATH"
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def browser(chromium):
    """Opens an HTML file and returns its playwright Page. A script error, or any request, fails the test."""
    context = chromium.new_context(offline=True, viewport={"width": 1280, "height": 900})
    faults = []

    def open_page(path):
        page, address = context.new_page(), path.resolve().as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert faults == []
