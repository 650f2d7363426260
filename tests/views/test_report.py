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
    expect(page.locator("#graph")).to_contain_text("REQ-001 depends-on DEC-001")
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
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("button.copy:focus").count():
            break
    page.keyboard.press("Enter")
    expect(page.locator("button.copy:focus")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == "python3 .agents/throughline rollback DEC-001"
    )
    expect(page.locator("button.copy:focus")).to_have_text("Copy")
    expect(page.locator("#tree")).to_contain_text("only previews")
    page.locator("#tree summary").first.press("Enter")
    expect(page.locator("#tree summary:visible")).to_have_count(1)


def test_the_transcript_is_in_it_only_when_asked_for(forked, show):
    assert "private aside" not in show(forked).content()
    page = show(forked, "--with-transcript")
    expect(page.locator("#timeline")).to_contain_text("private aside")
    expect(page.locator("header")).to_contain_text("do not share")


def test_it_owns_up_to_quotes_and_leaves_out_what_is_personal(forked, show):
    forked.decide("Keep it simple", "--quote", "That did not scale")
    forked.decide(
        "Answer in German", "--personal", "--forbid-command", "sudo", "--parent", "DEC-001"
    )
    assert "quotes the user's own words" in forked.run("report").stdout
    page = show(forked)
    expect(page.locator("footer")).to_contain_text("a record quotes the user's own words")
    assert "German" not in page.content() and "MY-" not in page.content()


def test_a_link_to_a_record_outlives_the_report_and_every_id_is_one(forked, show):
    page = show(forked, viewport={"width": 390, "height": 700})
    page.locator("#DEC-003 summary a").click()
    sent_round = page.url
    assert sent_round.endswith("#DEC-003")
    forked.run("add", "requirement", "Refunds", "--accept", "as DEC-001 says")
    forked.run("add", "failure", "Off by a cent", "--symptom", "s", "--blocks", "REQ-001")
    forked.run("run", "--for", "REQ-001", "--", "git", "--version")
    forked.decide("Another")
    forked.run("report")
    page.goto("about:blank")
    page.goto(sent_round)
    expect(page.locator(".record[open]")).to_contain_text("pnpm only")
    bar = page.locator("nav").bounding_box()
    assert 700 > page.locator("#DEC-003").bounding_box()["y"] >= bar["y"] + bar["height"]

    page.evaluate("location.hash = 'dec-005'")
    expect(page.locator("#DEC-005")).to_have_attribute("open", "")
    for link, opened in (
        ("header a:text('FAIL-001')", "#FAIL-001"),
        ("#tree small a:text('DEC-004')", "#DEC-004"),
        ("#FAIL-001 dd a:text('REQ-001')", "#REQ-001"),
        ("#REQ-001 dd a:text('DEC-001')", "#DEC-001"),
        ("#REQ-001 dd a:has-text('git --version')", ".record[id^=run-]"),
    ):
        page.locator(link).first.click()
        expect(page.locator(opened)).to_have_attribute("open", "")
    expect(page.locator("#tree details:not([open])")).to_have_count(0)


def test_it_shows_what_blocks_what_fails_and_what_has_ended(forked, show):
    forked.decide("No sudo", "--forbid-command", "sudo", "--body", "word " * 5000)
    assert forked.session().before_shell("sudo ls").denial
    forked.run("add", "requirement", "Refunds", "--accept", "a")
    forked.write("check.py", "")
    forked.run("run", "--for", "REQ-001", "--", "python3", "check.py")
    forked.run("set", "REQ-001", "--status", "satisfied")
    forked.write("check.py", "raise SystemExit(1)")
    forked.run("run", "--for", "REQ-001", "--", "python3", "check.py", code=1)
    forked.append("DOCS/REQUIREMENTS.md", "\n## REQ-002 — Typed by hand\n\n- Status: satisfied\n")
    page = show(forked)
    expect(page.locator("#REQ-002 summary small")).to_have_text("unproven")
    expect(page.locator("#rules")).to_contain_text("DEC-006 No sudo 1 deniedForbids sudo")
    expect(page.locator("#REQ-001 summary small")).to_have_text("failing")
    expect(page.locator("header")).to_contain_text("0 of 2requirements met 1 failing")
    ended = page.locator("#tree .ended")
    expect(ended).to_contain_text("Ended because: it was agreed")
    expect(ended.locator(".chosen")).to_have_css("font-weight", "400")
    expect(page.locator("#DEC-006 pre")).to_contain_text("word [Cut here: 5,00")
    expect(page.locator("#DEC-001 dl")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("#DEC-001 dl")).to_be_visible()


def test_search_finds_what_a_reader_means(forked, show):
    forked.decide("パスは相対", "--forbid-command", "npm install")
    forked.decide("バスで行く", why="install npm at the café")
    page = show(forked)
    for query, expected in {
        "refund": ["DEC-001"],
        "recorded": [],
        "commit": [],
        "file": ["DEC-002"],
        "パス": ["DEC-006"],
        '"npm install"': ["DEC-006"],
        "CAFE": ["DEC-007"],
    }.items():
        page.fill("#search", query)
        assert page.locator(".record:visible").evaluate_all("all => all.map(r => r.id)") == expected
    expect(page.locator("#tree mark:visible")).to_have_text("café")
    expect(page.locator("#records .count")).to_have_text("1 of 7")

    page.fill("#search", "Alembic")
    page.locator("#DEC-004 dd a", has_text="DEC-002").click()
    expect(page.locator("#search")).to_have_value("")
    page.go_back()
    expect(page.locator("#search")).to_have_value("Alembic")
    expect(page.locator(".record:visible")).to_have_count(1)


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


def test_search_matches_whole_words_and_an_unknown_id_is_named(project, show):
    project.decide("Cache in Redis")
    project.decide("Store credit (c++)", why="rediscovered")
    project.decide("Redisを使う")
    page = show(project)
    for query, expected in {
        "redis": ["DEC-003", "DEC-001"],
        "edit": [],
        "(c++": ["DEC-002"],
    }.items():
        page.fill("#search", query)
        assert page.locator(".record:visible").evaluate_all("all => all.map(r => r.id)") == expected
    page.goto(page.url + "#DEC-999")
    expect(page.locator("#found")).to_have_text("DEC-999 is not in this report.")


def test_its_figures_and_states_are_those_of_stats_and_status(project, show):
    project.decide("No sudo", "--forbid-command", "sudo")
    assert project.session().before_shell("sudo ls").denial
    warned = project.session(name="warned", env={"THROUGHLINE_ENFORCEMENT": "warn"})
    assert warned.before_shell("sudo ls").context
    project.run("set", "DEC-001", "--status", "retired", "--why", "we trust it")
    project.run("add", "requirement", "Refunds", "--accept", "a")
    project.write("check.py", "")
    project.run("run", "--for", "REQ-001", "--", "python3", "check.py")
    project.run("set", "REQ-001", "--status", "satisfied")
    project.write("check.py", "pass")
    assert "STALE" in project.run("status").stdout
    page = show(project)
    expect(page.locator(".figures b").nth(1)).to_have_text("1")
    expect(page.locator("#rules")).to_contain_text("No sudo retired 1 denied 1 warned")
    expect(page.locator("#REQ-001 summary small")).to_have_text("stale")
    expect(page.locator("header")).to_contain_text("0 of 1requirements met 1 stale")


def test_every_rollback_that_it_offers_runs(forked, show):
    typed = "\n## DEC-008 - Typed\n- Why: w\n"
    typed += "\n## DEC-009 - Lost\n- Why: w\n- Recorded: commit abc1234\n"
    forked.append("DOCS/DECISIONS.md", typed)
    offered = show(forked).locator(".act code").all_text_contents()
    assert len(offered) == 5
    for command in offered:
        forked.run(*command.split()[2:])
