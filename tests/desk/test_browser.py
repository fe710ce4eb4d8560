import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from tests.desk.conftest import NAME, serving
from tests.support import table

NOTE = "<b>Seen</b> on site; it's \"fine\"'); DROP TABLE verdicts; --"
# No name resolves, so the browser can reach nothing but the server's address.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()


def test_from_the_queue_to_a_verdict_and_its_pdf(own_lake, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with serving(own_lake) as address:
        page.goto(address)
        page.get_by_label("Supplier or id").fill("o ficticio HIJOS 7 7 ano, sa de cv")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("tbody tr")).to_have_count(1)
        expect(page.locator("tbody")).to_contain_text("Awarded while debarred")
        page.get_by_role("link", name="Ficticio").click()
        expect(page.locator("h1")).to_have_text(NAME)
        expect(page.locator("#sanctions")).to_contain_text("The same name only")

        page.get_by_role("combobox").select_option("confirmed")
        page.get_by_label("Note").fill(NOTE)
        page.get_by_role("button", name="Record").click()
        expect(page.locator("#verdicts")).to_contain_text(NOTE)
        assert page.locator("main b, main script, img[src=x]").count() == 0
        with page.expect_download() as download:
            page.get_by_role("link", name="Download PDF").click()
        text = "".join("".join(each.extract_text() for each in PdfReader(download.value.path()).pages).split())

        page.get_by_role("link", name="</td><script>").click()
        expect(page.locator("#flags")).to_contain_text("R046")
    assert "".join(NAME.split()) in text
    assert "DROPTABLEverdicts" in text
    assert table(own_lake, "verdicts")[["verdict", "note"]].to_numpy().tolist() == [["confirmed", NOTE]]
    assert [url for url in asked if not url.startswith((address, "data:"))] == []
