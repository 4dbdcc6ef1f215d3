"""The page in a real Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.daemon import Daemon

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000  # It only ends a hang.
SCREENS = [
    "search",
    "search?q=quokka",
    "search?q=zebra&open=event:reply",
    "timeline?until=2026-03-03",
    "timeline?open=day:2026-03-02",
    "facts?history=true",
    "graph",
    "graph?entity=person:user",
    "sensors",
    "health",
]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("Chromium is not on PATH; on Debian, install the chromium package")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def blank(browser):
    """A tab that fails its test on a script error, a policy violation or a request elsewhere."""
    with browser.new_context(locale="en-GB", timezone_id="America/Lima") as context:
        context.set_default_timeout(PATIENCE_MS)
        tab, problems, urls = context.new_page(), [], []
        tab.on("pageerror", lambda error: problems.append(error.message))
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("request", lambda request: urls.append(request.url))
        yield tab
    assert [each for each in problems if "Failed to load resource" not in each] == []
    assert all(url.startswith("http://127.0.0.1:") and "token" not in url for url in urls[1:])


def sign_in(tab, daemon):
    tab.goto(f"{daemon.url}/#token={daemon.token}")
    expect(tab.get_by_role("searchbox")).to_be_focused()
    return tab


@pytest.fixture
def page(blank, daemon):
    return sign_in(blank, daemon)


def visit(page, screen):
    page.goto(f"{page.url.partition('#')[0]}#/{screen}")
    expect(page.locator("h1")).to_have_text(re.match(r"\w+", screen)[0].title())
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_without_the_token_there_is_only_how_to_sign_in(blank, daemon):
    asked = []
    blank.on("request", lambda request: asked.append(request.url))
    blank.goto(f"{daemon.url}/#/facts")
    expect(blank.get_by_text("memwell run")).to_be_visible()
    assert not [url for url in asked if "/api/" in url]

    blank.get_by_label("paste the link").fill("wrong")
    blank.keyboard.press("Enter")
    expect(blank.get_by_role("alert")).to_contain_text("not accepted")
    expect(blank.get_by_role("navigation")).to_have_count(0)

    blank.get_by_label("paste the link").fill(f"{daemon.url}/#token={daemon.token}")
    blank.keyboard.press("Enter")
    expect(blank.locator(".results")).to_contain_text("Porto")


def test_the_link_signs_in_and_its_token_leaves_the_address(page, daemon):
    assert daemon.token not in page.url
    assert page.context.cookies() == []
    page.reload()
    expect(page.locator("h1")).to_have_text("Search")

    other = page.context.new_page()
    other.goto(f"{daemon.url}/#/facts")
    expect(other.locator("h1")).to_have_text("Facts")


def test_search_to_conversation_and_back_by_keyboard(page):
    page.get_by_label("Layer").select_option("stm")
    page.get_by_role("searchbox").press_sequentially("zebra")
    expect(page.locator(".row mark").first).to_have_text("zebra")

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".turn")).to_contain_text(["checkout slow", "zebra", "explains it"])
    expect(page.locator(".turn.current")).to_contain_text("19:01")  # In the store's zone.

    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_be_hidden()
    expect(page.locator(".results .row").first).to_be_focused()

    page.keyboard.press("3")
    expect(page.locator("h1")).to_have_text("Facts")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("zebra")
    expect(page.get_by_label("Layer")).to_have_value("stm")


def test_search_says_how_it_read_a_question_and_when_it_has_nothing(page):
    visit(page, "search?q=checkout on 2 March 2026")
    expect(page.get_by_role("status")).to_contain_text("read as 2 Mar 2026")
    visit(page, "search?q=xylophone")
    expect(page.locator(".empty")).to_contain_text("holds nothing")


def test_the_timeline_joins_the_signals_and_opens_a_day(page):
    visit(page, "timeline?until=2026-03-02")
    day = page.locator(".row.day").first
    expect(day.locator(".tag")).to_contain_text(["conversation", "GitHub", "readings", "abnormal"])

    day.click()
    expect(page.locator(".panel")).to_contain_text("2 March 2026")
    page.locator(".panel li", has_text="Lock the cart").get_by_role("link").first.click()
    expect(page.locator(".turn.current")).to_contain_text("GitHub")

    page.get_by_role("link", name="Older").click()
    expect(page.locator(".row.day").first).to_contain_text("31 Jan")


def test_a_fact_shows_its_quote_and_history_and_leads_to_the_graph(page):
    visit(page, "facts?kind=profile")
    page.locator(".row", has_text="Porto").click()
    expect(page.locator("blockquote.large")).to_contain_text("I live in Porto")
    expect(page.locator(".history .superseded")).to_contain_text("Lisbon")

    page.get_by_role("link", name="Show in the graph").click()
    page.locator("a.node", has_text="shop#7").locator("circle").click()
    expect(page.locator("a.node", has_text="ana")).to_contain_text("merged")


def test_a_plot_has_axes_marks_anomalies_and_reads_by_keyboard(page):
    visit(page, "sensors?since=2026-03-02&until=2026-03-02")
    expect(page.locator(".plot .tick")).to_contain_text(["60", "°C", "2 Mar", "12:00"])
    expect(page.locator(".plot a.anomaly").first).to_be_visible()

    page.locator(".plot svg").press("ArrowLeft")
    expect(page.locator("output")).to_contain_text("2 Mar 2026, 23:00 · 60 °C")


def test_health_lists_sources_rejects_flows_and_spend(page):
    visit(page, "health")
    expect(page.locator("section h2")).to_have_text(
        ["Sources", "Rejects", "Flow runs", "Model spend"]
    )
    expect(page.locator("section", has_text="Reason")).to_contain_text("line 2")
    expect(page.locator("section", has_text="Flow runs")).to_contain_text("Completed")
    expect(page.locator("section", has_text="Model spend")).to_contain_text("1,234")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_screen_fits_and_shows_markup_as_text(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    seen = ""
    for screen in SCREENS:
        visit(page, screen)
        assert page.locator(".failed, main img, .panel img, body script").count() == 0, screen
        assert page.evaluate("document.documentElement.scrollWidth") <= width, screen
        seen += page.locator("body").inner_text()

    assert "<img src=x" in seen
    paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert (int(re.search(r"\d+", paper)[0]) < 128) == (scheme == "dark")


def test_an_empty_store_says_what_to_do_and_an_outage_can_be_retried(blank, home):
    with Daemon(home) as fresh:
        page = sign_in(blank, fresh)
        for view in ("search", "timeline", "facts", "graph", "sensors"):
            visit(page, view)
            expect(page.locator(".empty code")).to_contain_text("memwell ")

        fresh.stop()
        page.get_by_role("link", name="Health").click()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        fresh.start()
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_text("No source has been read yet")).to_be_visible()
