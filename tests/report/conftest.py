import shutil
from typing import NamedTuple

import pytest
from playwright.sync_api import Page, sync_playwright


class Opened(NamedTuple):
    page: Page

    def text(self, selector="body"):
        return self.page.locator(selector).inner_text()

    def table(self, caption):
        """Its lines, the header first."""
        lines = self.page.locator("table", has=self.page.locator("caption", has_text=caption)).first.locator("tr")
        return [line.locator("th, td").all_inner_texts() for line in lines.all()]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("the report was not opened in a browser: there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a copy with no file beside it, and checks what must hold for every report."""
    context = browser.new_context(offline=True, viewport={"width": 794, "height": 1123})  # A4

    def opened(project):
        address = shutil.copy(project.results / "report.html", tmp_path / "alone.html").as_uri()
        page, errors, requests = context.new_page(), [], []
        report = Opened(page)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert errors == []
        assert [url for url in requests if not url.startswith("data:")] == [address]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(project.results.glob("figures/*.svg")))
        assert min(widths) > 300
        assert not {"nan", "inf", "nan%"} & {word.strip("(),.") for word in report.text().split()}
        page.emulate_media(media="print")
        cut_off = "[...document.querySelectorAll('html, .table')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
        assert page.evaluate(cut_off) == 0
        return report

    yield opened
    context.close()
