import json
import shutil
import unicodedata
from xml.etree import ElementTree

MARKUP = '</text><script>alert("x")</script> & `a` ]"; click d1\x07'
DRAWING = """\
  │
  ├── DEC-001 (msg 1) Orders live in Postgres
  │   │   [x] Postgres (chosen)
  │   │   [ ] MongoDB — no joins
  │   ├── DEC-002 (msg 3) Migrate with raw SQL  [superseded by DEC-004]
  │   │       [x] SQL files (chosen)
  │   └── DEC-004 (msg 4) Migrate with Alembic
  │           [x] Alembic (chosen)
"""


def derived(project):
    paths = [*project.memory.glob("decision_tree*"), *project.memory.glob("decision_tree/*")]
    paths.append(project.memory / "_raw/decisions.jsonl")
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def test_a_turn_draws_the_tree_from_root_to_goal_check(forked):
    text = forked.read("DOCS/decision_tree.txt")
    assert (
        text.index("Sell books online") < text.index(DRAWING) < text.index("Goal check: ON-TRACK")
    )
    assert forked.run("tree").stdout == text
    assert forked.errors == "" and "decision_tree" not in forked.git("status", "--porcelain")


def test_the_same_input_gives_the_same_bytes(forked):
    before = derived(forked)
    assert {"msg_1.svg", "msg_3.svg", "msg_4.svg"} == {name for name in before if ".svg" in name}
    shutil.rmtree(forked.memory / ".cache")
    shutil.rmtree(forked.memory / "decision_tree")
    forked.run("tree")
    assert derived(forked) == before


def test_a_deleted_view_comes_back_after_the_next_turn(forked):
    before, session = derived(forked), forked.session()
    shutil.rmtree(forked.memory / "decision_tree")
    session.stop()
    assert derived(forked) == before
    for name in ("decision_tree.txt", "decision_tree_FULL.txt", "_raw/decisions.jsonl"):
        (forked.memory / name).unlink()
        session.stop()
        assert derived(forked) == before


def test_wide_characters_line_up(make_project):
    text = make_project(goal="在线卖书 📚 café " * 12).run("tree").stdout
    boxed = [line for line in text.splitlines() if line[-1] in "│┐┘" and len(line) > 3]
    assert len(boxed) > 8
    assert (
        len({sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in boxed})
        == 1
    )


def test_every_message_is_tagged_and_a_quiet_turn_only_appends(forked):
    kept = {path: path.stat().st_ino for path in forked.memory.glob("decision_tree*")}
    session = forked.session()
    session.prompt("One more\nthing.")
    session.stop()
    lines = forked.read("DOCS/decision_tree_FULL.txt").splitlines()[2:]
    tags = [
        "[DEC-001]",
        "(no decision)",
        "[DEC-002, DEC-003]",
        "[DEC-004, DEC-005]",
        "(no decision)",
    ]
    assert all(tag in line for tag, line in zip(tags, lines)) and lines[4].endswith(
        "One more thing."
    )
    assert {path: path.stat().st_ino for path in forked.memory.glob("decision_tree*")} == kept
    appended = derived(forked)
    forked.run("tree")
    assert derived(forked) == appended


def test_a_message_cited_ahead_of_the_transcript_is_tagged_when_it_comes(project):
    project.write("DOCS/DECISIONS.md", "## DEC-001 — Tabs\n- Why: w\n- Recorded: msg 3\n")
    session, full = project.session(), project.memory / "decision_tree_FULL.txt"
    files = []
    for text in ("One.", "Two.", "Three."):
        session.prompt(text)
        session.stop()
        files.append(full.stat().st_ino)
    assert files[0] == files[1]
    assert "[DEC-001]" in full.read_text("utf-8").splitlines()[-1]


def test_a_change_keeps_a_snapshot_and_the_history_is_bounded(forked):
    before = forked.read("DOCS/decision_tree.txt")
    for n in range(60):
        forked.write(f"DOCS/decision_tree_history/2020-01-01_{n:06}_decision_tree.txt", "old")
    forked.decide("One more")
    forked.session().stop()
    history = sorted((forked.memory / "decision_tree_history").iterdir())
    assert len(history) == 40 and history[-2].read_text("utf-8") == before


def test_the_json_lines_hold_each_decision(forked):
    rows = [json.loads(line) for line in forked.read("DOCS/_raw/decisions.jsonl").splitlines()]
    assert [(row["id"], row["msg"], row["parent"], row["status"]) for row in rows[:2]] == [
        ("DEC-001", 1, "ROOT", "active"),
        ("DEC-002", 3, "DEC-001", "superseded"),
    ]
    assert (rows[0]["options"], rows[0]["chosen"]) == (["Postgres", "MongoDB"], "Postgres")
    assert forked.git("rev-parse", "HEAD").startswith(rows[0]["commit"]) and rows[0]["ts"]


def test_another_clones_message_numbers_do_not_resolve(forked):
    forked.commit()
    clone = forked.clone("theirs")
    clone.session(name="theirs").prompt("Their first message.")
    assert "msg 1" not in clone.run("tree").stdout
    assert "(no decision)" in clone.read("DOCS/decision_tree_FULL.txt")


def test_markup_stays_text_in_svg_and_mermaid(project):
    project.session().prompt(MARKUP)
    project.decide(MARKUP, "--chosen", MARKUP)
    last = project.run("tree", "--mermaid").stdout.splitlines()[3]
    assert not set(last.partition('["')[2].removesuffix('"]').replace("<br>", "")) & set('<>"`]&')
    picture = ElementTree.parse(project.memory / "decision_tree/msg_1.svg").getroot()
    assert "<script>" in "".join(picture.itertext())
    assert not [element for element in picture.iter() if element.tag.endswith("script")]


def test_a_missing_parent_and_a_cycle_hang_under_root_and_are_reported(project):
    entry = "## DEC-00{0} — Number {0}\n- Why: w\n- Parent: DEC-00{1}\n\n"
    project.write(
        "DOCS/DECISIONS.md", "".join(entry.format(*p) for p in ((1, 2), (2, 1), (3, 9), (4, 4)))
    )
    text = project.run("tree").stdout
    assert "\n  ├── DEC-001 Number 1  [parent cycle with DEC-002]\n  │   └── DEC-002" in text
    assert "\n  ├── DEC-003 Number 3  [parent DEC-009 is missing]" in text and "── DEC-004" in text
    found = project.run("check", code=1).stdout
    assert found.count("its own ancestor") == 2 and "DEC-009" in found


def test_a_long_chain_is_drawn_in_linear_space(project):
    entry = "## DEC-{0} — Step {0}\n- Why: w\n- Parent: DEC-{1}\n\n"
    project.write("DOCS/DECISIONS.md", "".join(entry.format(n, n - 1) for n in range(1, 1500)))
    text = project.run("tree").stdout
    assert "DEC-1499 Step 1499  [under DEC-1498]" in text and len(text) < 150 * 1500
    project.run("report")


def test_a_forgotten_message_leaves_every_view_in_every_worktree(forked):
    forked.commit()
    other = forked.worktree("other")
    for place in (forked, other):
        place.run("tree")
        place.decide("Another")
        place.run("tree")
        place.run("report", "--with-transcript")
    forked.run("forget", "--msg", 1)
    for place in (forked, other):
        files = [path for path in place.memory.rglob("*") if path.is_file()]
        assert [path for path in files if b"private aside" in path.read_bytes()] == []
    assert "Thanks." in other.read("DOCS/decision_tree_FULL.txt")


def test_views_that_were_kept_up_turn_by_turn_equal_a_fresh_drawing(forked):
    def edit(old, new):
        forked.write("DOCS/DECISIONS.md", forked.read("DOCS/DECISIONS.md").replace(old, new))

    session = forked.session()
    changes = [
        lambda: forked.decide("For a message that is drawn already"),
        lambda: (session.prompt("And now?"), forked.decide("For a new message")),
        lambda: edit("Orders live in Postgres", "Orders stay in Postgres"),
        lambda: edit("msg 3@", "msg 2@"),
        lambda: forked.decide("Yarn after all", "--supersedes", "DEC-003"),
    ]
    for change in changes:
        before = derived(forked)
        change()
        session.stop()
        kept_up = derived(forked)
        forked.run("tree")
        assert derived(forked) == kept_up != before and forked.errors == ""


def test_a_new_decision_leaves_the_older_lines_of_the_timeline_in_place(forked):
    full = forked.memory / "decision_tree_FULL.txt"
    file, session = full.stat().st_ino, forked.session()
    forked.decide("One more")
    session.stop()
    assert full.stat().st_ino == file and "DEC-006]" in full.read_text("utf-8")


def test_the_timeline_of_a_long_history_is_whole_and_follows_an_emptied_transcript(project):
    entry = "===== [2026-06-01 10:00:00] session=old msg={0} =====\nsaid {0}\n\n"
    project.write("DOCS/_raw/user_messages.txt", "".join(map(entry.format, range(1, 5001))))
    project.run("tree")
    assert project.read("DOCS/decision_tree_FULL.txt").count("said ") == 5000
    project.write("DOCS/_raw/user_messages.txt", "")
    project.session().stop()
    assert not any(b"said" in content for content in derived(project).values())


def test_a_file_of_the_users_own_is_never_written_over(forked):
    forked.run("report")
    names = ("CATALOG.md", "GRAPH.md", "GOAL_STATUS.md", "report.html")
    names += ("decision_tree.txt", "decision_tree_FULL.txt")
    for name in (*names, "decision_tree/msg_1.svg"):
        forked.write(f"DOCS/{name}", "msg 1 is mine\n")
    forked.decide("One more")
    session = forked.session()
    notice = session.stop().notice
    assert all(f"DOCS/{name} is not" in notice for name in names) and not session.stop().notice
    assert "CATALOG.md" in forked.run("graph").stderr and "FULL" in forked.run("tree").stderr
    forked.run("report", code=1)
    forked.run("forget", "--msg", 1, code=None)
    for name in (*names, "decision_tree/msg_1.svg"):
        assert forked.read(f"DOCS/{name}") == "msg 1 is mine\n"
    (forked.memory / "CATALOG.md").unlink()
    session.stop()
    assert "One more" in forked.read("DOCS/CATALOG.md") and forked.errors == ""


def test_git_ignores_only_the_views_also_after_an_earlier_release(project):
    project.write(".git/info/exclude", "mine\n/DOCS/decision_tree*\n")
    project.write("DOCS/decision_tree_tutorial.md", "Mine\n")
    project.session().start()
    project.session().stop()
    assert project.git("status", "--porcelain") == "?? DOCS/decision_tree_tutorial.md"
    assert project.read(".git/info/exclude").startswith("mine\n")
