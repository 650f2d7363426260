"""The journal, the tracker and the plans, as the brief gives them."""

import time

import pytest

YEAR = int(time.strftime("%Y"))


def brief(project, name="s1"):
    context = project.session(name=name).start().context
    assert project.errors == ""
    return context


def entry(heading, moved):
    return f"\n## {heading}\n\n- Moved: {moved}\n- Runs: none\n- Next: more\n- Open: none\n"


def test_the_brief_has_the_top_two_journal_entries_however_they_are_typed(project):
    project.write(
        "DOCS/PROJECT_LOG.md",
        "\ufeff# Log\r\n\r\n## 3 March 2026: Tax\r\n**Moved:** third\r\n\r\n"
        "## March 2nd, 2026\r\n### Moved\r\n- second\r\n\r\n## 2026/03/01\r\nMoved: first\r\n",
    )
    assert "third" in brief(project) and "second" in brief(project)
    assert "moved: first" not in brief(project)
    project.run("check")


@pytest.mark.parametrize("heading", ["01/02/2026 — Tax", "Yesterday"])
def test_a_journal_entry_with_no_usable_date_is_named(project, heading):
    project.append("DOCS/PROJECT_LOG.md", entry(heading, "tax"))
    (finding,) = project.json("check", code=1)["findings"]
    assert finding["path"] == "DOCS/PROJECT_LOG.md" and "date" in finding["problem"]


def test_archive_moves_past_years_and_loses_nothing(project):
    days = [f"{YEAR}-01-01", f"{YEAR - 1}-12-30", f"5 May {YEAR - 1}", f"{YEAR - 2}-03-04"]
    project.append("DOCS/PROJECT_LOG.md", "".join(entry(day, f"work of {day}") for day in days))
    before = [(e["date"], e["fields"]) for e in project.json("list", "journal")]
    unarchived = project.read("DOCS/PROJECT_LOG.md")
    assert sorted(project.json("archive")["moved"].values()) == [1, 2]
    assert project.read("DOCS/PROJECT_LOG.md").count("## ") == 1
    assert days[3] in project.read(f"DOCS/archive/PROJECT_LOG-{YEAR - 2}.md")
    assert project.json("archive")["moved"] == {}
    # As after a kill between the two writes.
    project.write("DOCS/PROJECT_LOG.md", unarchived)
    project.run("archive")
    assert [(e["date"], e["fields"]) for e in project.json("list", "journal")] == before
    project.run("check")


def test_an_archived_entry_is_still_recalled(project):
    project.append("DOCS/PROJECT_LOG.md", entry("2020-03-04", "dropped the fax gateway"))
    project.run("archive")
    hit = project.json("recall", "fax gateway")["hits"][0]
    assert hit["path"] == "DOCS/archive/PROJECT_LOG-2020.md"


def test_the_brief_gives_the_top_plan_and_its_next_item(project):
    project.run("add", "plan", "Checkout", "--body", "Sum the cart\nAdd VAT\nTake payment")
    project.run("add", "plan", "Search", "--body", "- Index the titles")
    assert "2. [Search](plans/search.md) — in progress" in project.read("DOCS/BUILD_TRACKER.md")
    assert "Sum the cart" in brief(project) and "Index the titles" not in brief(project)
    path = "DOCS/plans/checkout.md"
    project.write(path, project.read(path).replace("[ ]", "[x]", 1))
    assert "next item: Add VAT" in brief(project) and "Take payment" not in brief(project)
    project.run("set", "checkout", "--status", "paused")
    assert "checkout.md) — paused" in project.read("DOCS/BUILD_TRACKER.md")
    assert "Index the titles" in brief(project)
    project.run("check")


@pytest.mark.parametrize(
    "board",
    [
        "1. [Search](plans/search.md)\n2. [Cart](plans/cart.md)\n",
        "\ufeff* search - In Progress\r\n* Cart: planned\r\n",
        "| Plan | Status |\n|---|---|\n| Cart | Done |\n| `plans/search.md` | active |\n",
        "## Paused\n- [[cart]]\n\n## In progress\n- **Search** (plans\\search.md)\n",
        "1. Cart (on hold)\n2. Search\n",
        "- [x] Cart\n- [ ] Search\n",
    ],
)
def test_a_hand_typed_tracker_sets_the_order(project, board):
    project.write("DOCS/plans/cart.md", "# Cart\n- [ ] Sum it\n")
    project.write("DOCS/plans/search.md", "Search\r\n\r\n* [X] Read up\r\n1. [] Index titles\r\n")
    project.write("DOCS/BUILD_TRACKER.md", board)
    assert "next item: Index titles" in brief(project)
    project.run("check")
    project.run("set", "search", "--status", "done")
    assert "Index titles" not in brief(project)
    project.run("check")


def test_a_pinned_model_needs_a_reason(project):
    assert "--why" in project.run("add", "plan", "Migrate", "--model", "opus", code=2).stderr


def test_no_kind_crowds_out_the_next_action_or_a_pinned_rule(project):
    project.decide("Never touch the ledger", "--pin")
    filler = "with a good many more words to say about it " * 3
    rules = (f"\n## DEC-{n:03} — Rule {n} {filler}\n- Why: {filler}\n" for n in range(2, 201))
    project.append("DOCS/DECISIONS.md", "".join(rules))
    for n in range(100):
        project.write(f"DOCS/facts/fact-{n}.md", f"# Fact {n}\n- Description: {n} {filler}\n")
    for n in range(35):
        project.write(f"DOCS/runbooks/runbook-number-{n}.md", f"# Runbook {n}\n1. Go\n")
    days = (f"{YEAR - 1 - n // 336}-{12 - n // 28 % 12}-{28 - n % 28}" for n in range(1008))
    project.append("DOCS/PROJECT_LOG.md", "".join(entry(day, filler * 9) for day in days))
    project.run("add", "plan", "Checkout", "--body", "Sum the cart")
    project.run("handoff", "--stopped", filler * 40, "--next", "write the tax test")
    told = brief(project)
    assert len(told.encode()) <= 6000
    for said in ("Never touch the ledger", "write the tax test", "Sum the cart", "Rule 200"):
        assert said in told
    assert "runbook-number-9" in told and "fact-99" in told and "list fact" in told


@pytest.mark.parametrize(
    ("line", "after"),
    [
        ("| Checkout | once tax is done | WIP |", "| Checkout | once tax is done | paused |"),
        ("- Checkout — for active users", "- Checkout — for active users — paused"),
        ("- Checkout: complete the form (**todo**)", "- Checkout: complete the form (**paused**)"),
    ],
)
def test_a_status_word_in_a_trackers_prose_is_left_alone(project, line, after):
    project.run("add", "plan", "Checkout")
    project.write("DOCS/BUILD_TRACKER.md", f"# Tracker\n\n{line}\n")
    assert "Checkout" in brief(project)
    project.run("set", "checkout", "--status", "paused")
    assert project.read("DOCS/BUILD_TRACKER.md") == f"# Tracker\n\n{after}\n"
