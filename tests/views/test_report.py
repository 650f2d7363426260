"""The report, in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = '</summary><img src=x onerror="document.title=1"><script>document.title=1</script>{name}'
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        stop = pytest.fail if os.environ.get("THROUGHLINE_REQUIRE_CLIENTS") else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def show(browser):
    trouble = []

    def open_report(project, *flags, **options):
        project.run("report", *flags)
        page = browser.new_page(offline=True, **options)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on(
            "request",
            lambda request: request.url.endswith("report.html") or trouble.append(request.url),
        )
        page.goto((project.memory / "report.html").as_uri())
        return page

    yield open_report
    assert trouble == []


def test_it_shows_status_tree_graph_links_and_evidence(forked, show):
    forked.run("add", "requirement", "Refunds", "--accept", "a", "--depends-on", "DEC-001")
    forked.run("run", "--for", "REQ-001", "--", "git", "--version")
    page = show(forked)
    expect(page.locator("header")).to_contain_text("ON-TRACK")
    expect(page.locator("#tree .tree .tree > li")).to_have_count(2)
    expect(page.locator("#graph path.depends-on")).to_have_count(1)
    page.locator("#graph a", has_text="REQ-001").click()
    record = page.locator(".record[open]")
    expect(record).to_contain_text("depends-on DEC-001")
    expect(record).to_contain_text("git --version E2 passed")


def test_it_works_by_keyboard_alone(forked, show):
    page = show(forked, permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.press("/")
    page.keyboard.type("ALEMBIC")
    expect(page.locator("#tree summary:visible")).to_have_count(2)
    expect(page.locator(".record:visible")).to_have_count(1)
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.locator("button.copy:focus").count():
            break
    page.keyboard.press("Enter")
    expect(page.locator("#said")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == "python3 .agents/throughline rollback DEC-001"
    )
    page.locator("#tree summary").first.press("Enter")
    expect(page.locator("#tree summary:visible")).to_have_count(1)


def test_the_transcript_is_in_it_only_when_asked_for(forked, show):
    assert "private aside" not in show(forked).content()
    expect(show(forked, "--with-transcript").locator("#timeline")).to_contain_text("private aside")


def test_markup_stays_text(project, show):
    project.session().prompt(MARKUP)
    project.decide(MARKUP, "--chosen", MARKUP, "--body", MARKUP, "--entity", MARKUP, why=MARKUP)
    page = show(project, "--with-transcript")
    expect(page.locator("#tree summary")).to_contain_text(MARKUP)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_300_decisions_fit_a_phone_in_light_and_dark(project, show):
    entry = "## DEC-{0} — {2}\n- Why: w\n- Parent: DEC-{1}\n\n"
    project.write(
        "DOCS/DECISIONS.md", "".join(entry.format(n, n - 1, "long" * 30) for n in range(1, 301))
    )
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = show(project, viewport={"width": 360, "height": 700}, color_scheme=scheme)
        page.locator("#fold").click()
        expect(page.locator("#tree summary:visible")).to_have_count(300)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_it_claims_no_transcript_where_none_is_kept(make_project):
    project = make_project(transcript="off")
    project.session().prompt("A private aside.")
    assert project.json("report", "--with-transcript")["transcript"] is False
    assert "Holds no transcript" in project.read("DOCS/report.html")
