import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gateway.running import mock

MARKUP = '<img src=x onerror="document.title=1"> apple </em><b>pie</b> &amp;'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, gateway):
    """It may load nothing from elsewhere, and break no script or rule."""
    page, faults = browser.new_page(base_url=gateway.url), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    yield page
    page.close()
    assert not faults


def texts(hits):
    return [hit.source["title"] for hit in hits]


def opened(page, index, text):
    page.goto(f"/_gistbit#index={index.name}")
    expect(page.get_by_role("status")).to_contain_text("Type a few words")
    page.keyboard.type(text)
    expect(page.locator("#left .text")).to_have_text(texts(index.search(text)))


def test_typing_shows_two_modes_with_reasons(page, news):
    opened(page, news, "apple pie")
    expect(page.locator("#right .text")).to_have_text(texts(news.search("apple pie", mode="bm25")))
    expect(page.locator("#left .reasons")).to_have_text(
        [str(hit.reasons) for hit in news.search("apple pie", explain=True)]
    )
    expect(page.locator("#left li").first.locator("mark")).to_have_text(["apple", "pie"])
    page.get_by_label("Right mode").select_option("hash")
    page.reload()
    expect(page.locator("#right .text")).to_have_text(texts(news.search("apple pie", mode="hash")))


def test_the_keyboard_alone_filters_by_concept_and_finds_more_like_a_hit(page, news):
    opened(page, news, "sick dog")
    concept, count = next(iter(news.search("sick dog", facets=["concept"]).facets["concept"].items()))
    for key in ("ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text(f"{concept}{count}")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_attribute("aria-pressed", "true")
    filtered = news.search("sick dog", filters=[f"concept={concept}"])
    expect(page.locator("#left .text")).to_have_text(texts(filtered))
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#left .text")).to_have_text(texts(news.similar(filtered[1].id)))
    page.go_back()
    page.keyboard.press("/")
    expect(page.locator(":focus")).to_have_value("sick dog")


def test_a_documents_markup_stays_text(page, create):
    opened(page, create([{"id": MARKUP, "title": MARKUP}], text="title"), "apple pie")
    page.locator("#left button").click()
    expect(page.get_by_role("status")).to_have_text(f"More like: {MARKUP}")
    assert (page.locator("img, b").count(), page.title()) == (0, "gistbit")


def test_a_narrow_window_needs_no_scrolling_sideways(page, news):
    page.set_viewport_size({"width": 340, "height": 700})
    opened(page, news, "apple pie")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_an_error_is_shown(page, news):
    page.goto(f"/_gistbit/#index={news.name}&like=absent")
    expect(page.get_by_role("status")).to_contain_text("no document with the id 'absent'")


def test_a_foreign_page_cannot_drive_the_gateway(page, gateway, client, foreign):
    html = f"""<img src="{gateway.url}/{foreign}/_refresh"><a href="{gateway.url}/_gistbit/">link</a>
        <script>fetch("{gateway.url}/{foreign}/_close", {{method: "POST", mode: "no-cors"}})</script>"""
    refreshes = client.indices.stats(index=foreign)["_all"]["primaries"]["refresh"]["external_total"]
    with mock(lambda _: (200, [("Content-Type", "text/html")], html.encode())) as site:
        page.goto(site, wait_until="networkidle")
        page.get_by_role("link").click()
        expect(page).to_have_title("gistbit")
    assert client.indices.stats(index=foreign)["_all"]["primaries"]["refresh"]["external_total"] == refreshes
