"""A headless Chromium page for tests: `from browser_support import *` gives the `page` fixture."""

import shutil

import pytest

__all__ = ["browser", "page"]

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
# Without these, Chromium contacts its makers' hosts at every start.
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Not session-wide: Playwright leaves an event loop running in this thread, which breaks asyncio.run.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
    if executable is None:
        pytest.skip("needs chromium on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh page: `problems` lists its console errors and uncaught exceptions, `requested` every URL."""
    context = browser.new_context(locale="en-US", viewport={"width": 1280, "height": 800})
    context.set_default_timeout(30_000)
    page = context.new_page()
    page.problems = []
    page.requested = []
    # Listening on the context also covers frames, and tabs that the page opens.
    context.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    context.on("weberror", lambda error: page.problems.append(str(error.error)))
    context.on("request", lambda request: page.requested.append(request.url))
    yield page
    context.close()
