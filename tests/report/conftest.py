import shutil

import pytest

from nodesure.report.page import render_page

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a record's page. The test fails on any request, console message or injected markup."""
    file, faults, requests = tmp_path / "report.html", [], []
    page = browser.new_page(viewport={"width": 1366, "height": 900}, has_touch=True)
    page.set_default_timeout(60_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def opened(record):
        file.write_bytes(render_page(record))
        page.goto(file.as_uri())
        for colouring in page.locator("#colour option").all_inner_texts():
            page.select_option("#colour", colouring)
        return page

    yield opened
    assert page.locator("script").count() == 2
    assert not page.locator("b", has_text="bad").count()
    page.close()
    assert (faults, set(requests)) == ([], {file.as_uri()})
