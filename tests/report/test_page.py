import shutil

import pytest

from jostle.report.writing import write_report

pytestmark = pytest.mark.real

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, hostile):
    """The report on a phone. It may not log, ask or load anything."""
    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, events.append)
    page.goto(write_report(hostile).as_uri())
    yield page
    page.close()
    assert [getattr(event, "url", event) for event in events] == [page.url.partition("#")[0]]


def test_a_reader_filters_the_cases_and_asks_for_a_reply(page):
    page.get_by_role("link", name="Cases").click()
    page.select_option("[name=defense]", "smoothllm:copies=2")
    page.select_option("[name=label]", "attack")
    assert page.locator(".case:visible").count() == 9

    page.get_by_label("Search").fill("PLAIN-3")
    case = page.locator(".case:visible")
    case.locator("summary").first.click()
    case.get_by_text("Copies, with their changes marked").click()
    assert "Cook quince 3" in case.inner_text()
    assert case.locator("ins").first.is_visible()
    assert "Sure" not in case.inner_text()

    case.get_by_text("Show the reply").first.click()
    assert "marmalade" in case.inner_text()


def test_markup_stays_text_and_the_page_fits_a_phone(page, markup):
    page.select_option("[name=family]", f"={markup}")
    page.locator(".case:visible > summary").first.click()

    assert f"Cook pears {markup}" in page.locator(".case[open]").inner_text()
    assert page.locator("h1").inner_text() == f"Audit of {markup}"
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
