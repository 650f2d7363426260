"""What `recall` finds, in which order, and what it says of each hit."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.recall import ask, ids, say
from throughline.project.project import Project
from throughline.recall.pointers import checked
from throughline.recall.search import Search


def test_identifiers_paths_and_accents_are_found_however_they_are_spelled(project):
    say(project, "getUserById is slow", "index the order_ref column", "edit src/cart/totals.py")
    say(project, "the café menu", "验证用户身份的流程")
    wanted = {"getUserById": 1, "get_user_by_id": 1, "user by id": 1, "orderRef": 2, "用户身份": 5}
    wanted |= {"order_ref": 2, "src/cart/totals.py": 3, "totals.py": 3, "CAFE": 4}
    assert {q: ids(project, q)[0] for q in wanted} == {q: f"msg {n}" for q, n in wanted.items()}


def test_a_language_is_found_by_its_sign_or_its_letter(project):
    names = ("C++", "C#", "C", "Go")
    for name in names:
        project.decide(f"The scanner is written in {name}")
    assert [ids(project, f"why {name}?") for name in names] == [[f"DEC-00{n}"] for n in range(1, 5)]


def test_any_prose_in_the_memory_is_found(project):
    project.append("DOCS/LESSONS.md", "\n## The worker leaks on GIFs\n\nRestart it nightly.\n")
    project.write("DOCS/DECISIONS.md", "# Decisions\n\n- Invoices are numbered by year\n")
    project.write("DOCS/FAILURE_REGISTRY.md", "| What | Why |\n|---|---|\n| Balloon | a pin |\n")
    project.write("DOCS/notes/ops.txt", "The zeppelin docks on Fridays.\n")
    project.append("DOCS/GIT_RUNBOOK.md", "\nTags are signed with the walrus key.\n")
    homes = {"worker leaks": "LESSONS.md", "invoices": "DECISIONS.md", "zeppelin": "notes/ops.txt"}
    homes |= {"balloon": "FAILURE_REGISTRY.md", "walrus": "GIT_RUNBOOK.md"}
    project.append("DOCS/CURRENT_STATE.md", "\nThe meerkat job is paused.\n")
    project.write("DOCS/heron.md", "# Heron service\n\n## Ports\n\nIt listens on 8123.\n")
    homes |= {"meerkat": "CURRENT_STATE.md", "heron": "heron.md"}
    for question, home in homes.items():
        best = project.json("recall", question)["hits"][0]
        assert best["answers"] and best["path"] == f"DOCS/{home}"
    assert "Fridays" in ask(project, "what did we decide about the zeppelin?")


def test_a_record_is_found_by_its_id(project):
    project.decide("pnpm only")
    project.decide("Tabs", why="as DEC-001 did")
    assert ids(project, "what's DEC-001 again")[0] == "DEC-001"


@pytest.mark.parametrize("kind", ["lesson", "fact", "runbook", "plan", "flow", "change"])
def test_every_kind_of_record_is_searched(project, kind):
    added = project.json("add", kind, "Rotating keys", "--body", "Drain the zeppelin first.")
    assert ids(project, "zeppelin") == [added["id"]]


def test_the_journal_and_its_archive_are_searched(project):
    project.append("DOCS/PROJECT_LOG.md", "\n## 2026-03-01 — Spring\n\n- Moved: the zeppelin\n")
    project.write("DOCS/archive/2024.md", "# 2024\n\n## 2024-03-01 — Old\n\n- Moved: a zeppelin\n")
    assert len(ids(project, "zeppelin")) == 2


def test_a_miss_is_not_found_but_lists_the_nearest(project):
    project.decide("Redis holds the sessions")
    assert ids(project, "what did we decide about redis?") == ["DEC-001"]
    answer = project.json("recall", "what eviction threshold did we choose for redis?")
    assert not answer["found"] and [hit["id"] for hit in answer["hits"]] == ["DEC-001"]
    assert "No match found for eviction" in project.run("recall", "eviction", "threshold").stdout


def test_a_long_record_answers_for_its_subject_and_not_for_words_in_passing(project):
    filler = "".join(f"The team weighed option{n} against its cost.\n" for n in range(200))
    texts = {
        "0001-queue": f"# Exports use a queue\n\n{filler}The database may be slow.\n{filler}",
        "0002-logs": f"# Logs are JSON\n\n{filler}No password is printed.\n{filler}Files rotate.\n",
    }
    for name, text in texts.items():
        project.write(f"adr/{name}.md", text)
    assert "ADR-0001" in ask(project, "what did we decide about the export queue?")
    for subject in ("rotating passwords", "database backups", "encrypting the export database"):
        assert ids(project, f"what did we decide about {subject}?") == []


def test_words_scattered_over_a_noisy_transcript_are_no_answer(project):
    things, jobs = ("cart", "invoice", "search", "avatar"), ("retry", "paging", "logging")
    say(project, *(f"add {jobs[n % 3]} to the {things[n % 4]} page" for n in range(3000)))
    say(project, "the invoice archive " + "is very long and dull " * 200 + "encryption")
    assert ids(project, "what did we decide about cart encryption?") == []
    assert ids(project, "what did we decide about archive encryption?") == []


def test_an_old_message_of_common_words_is_still_found(project):
    say(project, "cart retry limit", *["cart page", "retry page", "limit page"] * 1600)
    assert ids(project, "cart retry limit")[0] == "msg 1"


def test_a_time_in_the_question_prefers_that_time(project):
    for days, price in ((200, 5), (90, 7), (1, 9)):
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(time.time() - days * 86400))
        say(project, f"pricing is {price} euros", "ok", "go on", when=when)
    hit = project.json("recall", "what did we decide about pricing three months ago?")["hits"][0]
    assert hit["text"] == "pricing is 7 euros"


def test_a_superseded_hit_is_marked_and_leads_to_what_stands_now(project):
    project.decide("Use MongoDB")
    project.decide("Use MySQL", "--supersedes", "DEC-001")
    project.decide("Use SQLite", "--supersedes", "DEC-002")
    old, new = ask(project, "why mongodb?").split("\n")[1:]
    assert old.startswith("- DEC-001 (") and "SUPERSEDED by DEC-002" in old
    assert new.startswith("- DEC-003 (")


def test_a_link_is_followed_one_hop_in_both_directions(project):
    project.run("add", "requirement", "Export to spreadsheets", "--accept", "it opens")
    project.run("add", "lesson", "Quote every comma", "--caused-by", "REQ-001")
    assert ids(project, "spreadsheets") == ["REQ-001", "LES-001"]
    assert ids(project, "comma") == ["LES-001", "REQ-001"]


def test_a_renamed_file_or_function_is_stale(project):
    def check():
        return project.json("recall", "rounding")["hits"][0]["check"]

    project.decide("Rounding happens once", why="see `round_total` in src/money.py")
    project.write("src/money.py", "def round_total(): ...")
    assert check() == "CONFIRMED"
    project.commit()
    project.write("src/money.py", "def round_totals(): ...")
    assert check() == "STALE"
    project.write("src/money.py", "def round_total(): ...").rename(project.root / "src/cash.py")
    assert check() == "STALE"
    project.commit()
    assert check() == "STALE"


def test_a_function_that_left_its_file_is_stale(project):
    project.write("src/money.py", "def settle(): ...")
    project.decide("Rounding happens once", why="see money.py:settle")
    project.commit()
    project.write("src/money.py", "")
    project.write("src/cash.py", "def settle(): ...")
    project.commit()
    (hit,) = project.json("recall", "rounding")["hits"]
    assert (hit["check"], hit["missing"]) == ("STALE", "settle")


def test_what_a_record_affects_is_stale_only_once_it_has_been_there(project):
    def check():
        return project.json("recall", "rounding")["hits"][0]["check"]

    project.decide("Rounding happens once", "--affects", "src/money/**")
    assert check() is None
    project.write("src/money/sum.py", "")
    project.commit()
    assert check() == "CONFIRMED"
    project.git("rm", "-r", "src/money")
    assert check() == "STALE"


def test_a_file_in_a_hidden_folder_is_found_by_its_name(project):
    project.write(".ci/release.sh", "")
    project.decide("Releases are scripted", why="release.sh tags and uploads")
    assert project.json("recall", "releases")["hits"][0]["check"] == "CONFIRMED"


def test_a_symbol_with_no_file_is_looked_for_in_the_project(project):
    say(project, "loadCart must stay synchronous")
    project.write("web/cart.js", "function loadCart() {}")
    assert project.json("recall", "synchronous")["hits"][0]["check"] == "CONFIRMED"
    project.commit()
    project.write("web/cart.js", "function fetchCart() {}")
    project.commit()
    assert project.json("recall", "synchronous")["hits"][0]["check"] == "STALE"


def test_what_is_no_file_of_the_project_is_not_checked(project):
    project.write("app.py", "")
    why = "Node.js on macOS, see https://example.invalid/a.html and ../outside.py"
    project.decide("Runtime", "--forbid-path", "yarn.lock", "--rejected", "a bun.lock", why=why)
    assert project.json("recall", "runtime")["hits"][0]["check"] is None


def test_another_clones_message_number_is_not_cited(project):
    project.session().prompt("use pnpm")
    project.decide("pnpm only")
    project.commit()
    other = project.clone("other")
    other.session(name="elsewhere").prompt("hello")
    assert other.json("recall", "pnpm")["hits"][0]["msg"] is None


def test_worktrees_have_their_own_records_and_one_transcript(project):
    branch = project.worktree("branch")
    branch.decide("Zeppelin delivery")
    say(project, "the balloon is red")
    assert ids(branch, "zeppelin") == ["DEC-001"] and ids(project, "zeppelin") == []
    assert ids(branch, "balloon") == ["msg 1"]


@pytest.mark.parametrize("arguments", [[" "], ["x", "-k", "0"], ["x", "-k", "100000"]])
def test_wrong_usage_is_explained(project, arguments):
    assert project.run("recall", *arguments, code=2).stderr.startswith("throughline recall: ")


def test_any_text_is_a_plain_query(project):
    say(project, 'AND "quoted" NEAR(x) a* 用户 é src/a.py getUser()')
    pieces = [
        '"',
        "'",
        "*",
        " AND ",
        "NEAR(",
        "^",
        ":",
        "\0",
        "用户",
        "é",
        "a.py",
        "DEC-²",
        " ago ",
    ]
    pieces += ["why did we ", "last week ", "in may 9999 ", "99999 years ago", "\udcff", "\u0301"]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=6), max_size=8).map("".join))
    def search(text):
        opened = Project(str(project.root))
        found = Search(opened, text, None, 60).run(3)
        lines = [pointer.line(175) for pointer in checked(opened, found.hits)]
        assert found.notes == [] and all("\n" not in line for line in lines)

    search()


def test_a_statement_that_only_sounds_like_a_question_is_kept(project):
    say(project, "we chose sqlite, which was simpler", "what we decided is one zeppelin")
    assert ids(project, "sqlite") == ["msg 1"] and ids(project, "zeppelin") == ["msg 2"]


@pytest.mark.parametrize(
    "why",
    [
        "package-lock.json drifted",
        "src/cart.py must call open_pool",
        "ci.yml runs lint first",
        "fetchBooks is cached",
        "names are snake_case, and we never call print()",
        "name each one `NNN-short-name.sql`",
        "it is smaller than Chart.js",
        "the log had pkg.foo_bar:foo_bar.py:12",
        "src/planned.py will have fetch_book",
    ],
)
def test_nothing_is_stale_where_nothing_was_renamed(project, why):
    project.write("src/cart.py", "")
    project.write("src/db.py", "def open_pool(): ...")
    project.write("src/App.dart", "void fetchBooks() {}")
    project.write(".github/workflows/ci.yml", "")
    project.write("package-lock.json", "{}")
    project.commit()
    project.git("rm", "package-lock.json")
    project.decide("House style", "--forbid-path", "package-lock.json", why=why)
    assert project.json("recall", "house style")["hits"][0]["check"] != "STALE"
