"""`throughline init`, and the verbs that it passes on."""

import json
import os
import re

import pytest

from support.copies import (
    AGREEMENT,
    LIVED_IN,
    commit,
    contents,
    copy,
    findings,
    installer,
    load,
    read,
    write,
)
from support.project import git

needs_links = pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")


@pytest.fixture
def init(template):
    def run(project, *answers, code=0):
        data = [part for answer in answers for part in ("--data", answer)]
        result = installer(template, "init", project, "--defaults", *data)
        assert result.returncode == code, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result.stdout + result.stderr

    return run


def test_new_project_is_shown_checked_and_ready_for_other_verbs(template, init, tmp_path):
    project = tmp_path / "new/shop"
    said = init(project, "goal=Sell tea = joy")

    assert said.index("add      CLAUDE.md") < said.index("All checks passed") < said.index("Next:")
    assert "rules" not in said.split("Next:")[1]
    assert "Sell tea = joy" in read(project / "DOCS/CURRENT_STATE.md")
    assert "?? CLAUDE.md" in git(project, "status", "--porcelain")
    inside = project / "DOCS"
    installer(template, "add", "decision", "Green only", "--why", "taste", cwd=inside)
    listed = json.loads(installer(template, "list", "--json", cwd=inside).stdout)
    assert [record["title"] for record in listed] == ["Green only"]
    assert installer(template, "add", cwd=inside).returncode == 2


def test_a_verb_outside_a_project_says_to_init(template, tmp_path):
    result = installer(template, "list", cwd=tmp_path)
    assert result.returncode == 1 and "throughline init" in result.stderr


def test_patterns_that_our_own_gitignore_overrules_raise_no_alarm(template, tmp_path):
    commit(write(tmp_path, {".gitignore": "*.js\n*.css\n"}))
    assert "git ignores" not in installer(template, "init", tmp_path, "--dry-run").stdout


def test_dry_run_shows_the_plan_and_changes_nothing(template, tmp_path):
    before = contents(commit(write(tmp_path, {**LIVED_IN, ".gitignore": ".agents/\n"})))
    said = installer(template, "init", tmp_path, "--dry-run").stdout
    assert "git ignores files in .agents/throughline" in said
    assert "merge    .claude/settings.json" in said and "append   CLAUDE.md" in said
    assert contents(tmp_path) == before


def test_own_rulebooks_get_a_block_and_keep_their_text(init, tmp_path):
    project = write(tmp_path, LIVED_IN)
    assert "All checks passed" in init(project, "agent=both")

    block = read(project / "CLAUDE.md").removeprefix(LIVED_IN["CLAUDE.md"])
    assert block.startswith("\n<!-- throughline:begin -->\n")
    assert re.sub("<!--.*-->", "", block).split() == ["@DOCS/RULEBOOK.md"]
    agents = read(project / "AGENTS.md")
    assert agents.startswith(LIVED_IN["AGENTS.md"])
    rulebook = read(project / "DOCS/RULEBOOK.md").replace("\n", "\r\n")
    assert rulebook.replace("<!-- markdownlint-disable-file -->\r\n\r\n", "") in agents
    assert not (project / ".claude/rules").exists()


def test_a_second_init_only_puts_back_what_is_missing(init, tmp_path):
    project = write(tmp_path, LIVED_IN)
    init(project, "agent=both")
    before = contents(project)
    (project / "DOCS/INDEX.md").unlink()

    init(project)

    assert contents(project) == before
    assert "throughline update" in init(project, "enforcement=warn", code=1)


@needs_links
def test_a_symlinked_rulebook_stays_a_link_and_gets_one_block(init, tmp_path):
    project = write(tmp_path, {"AGENTS.md": "Ours.\n"})
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    assert "All checks passed" in init(project, "agent=both")

    assert (project / "CLAUDE.md").is_symlink()
    text = read(project / "CLAUDE.md")
    assert text.count("throughline:begin") == text.count(AGREEMENT) == 1
    assert "@DOCS" not in text and not (project / ".claude/rules").exists()


@needs_links
def test_a_rulebook_linked_from_outside_the_project_is_not_written(init, tmp_path):
    write(tmp_path, {"shared.md": "For every project.\n", "project/README": ""})
    (tmp_path / "project/CLAUDE.md").symlink_to(tmp_path / "shared.md")
    assert "All checks passed" in init(tmp_path / "project")
    assert read(tmp_path / "shared.md") == "For every project.\n"
    assert (tmp_path / "project/.claude/rules/throughline.md").exists()


def test_the_installer_and_plain_copier_merge_settings_alike(template, init, tmp_path):
    names = [".claude/settings.json", ".codex/hooks.json"]
    own = {name: LIVED_IN[name] for name in names}
    init(write(tmp_path / "installer", own), "agent=both")
    copy(template, write(tmp_path / "copier", own), agent="both", vendored=[])
    for name in names:
        assert load(tmp_path / "installer" / name) == load(tmp_path / "copier" / name)


def test_settings_merge_exactly_and_keep_their_style(init, tmp_path):
    own = '\ufeff{\r\n\t"size": 1e3,\r\n\t"face": "\\ud83d\\ude00",\r\n\t"//": "a note"\r\n}\r\n'
    init(write(tmp_path, {".claude/settings.json": own}))
    settings = load(tmp_path / ".claude/settings.json")
    assert list(settings.items())[:3] == [("size", 1000), ("face", "😀"), ("//", "a note")]
    assert read(tmp_path / ".claude/settings.json").startswith('\ufeff{\r\n\t"size"')


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('{\n// mine\n"model": "opus"}', "line 2"),
        ('{"model": "a", "model": "b"}', "given twice"),
        ('{"hooks": []}', "must be objects"),
        ('{"pi": 3.14159265358979323846264}', "the number"),
    ],
)
def test_settings_that_cannot_merge_get_a_message_and_no_change(init, tmp_path, settings, cause):
    before = contents(write(tmp_path, {".claude/settings.json": settings}))
    said = init(tmp_path, code=1)
    assert ".claude/settings.json cannot be merged exactly" in said and cause in said
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("answer", "hint"), [("agnet=both", "no question named agnet"), ("tier=huge", "tiny")]
)
def test_a_wrong_answer_is_refused(init, tmp_path, answer, hint):
    assert hint in init(tmp_path / "project", answer, code=1)
    assert not (tmp_path / "project").exists()


def test_a_write_that_fails_midway_is_undone(init, tmp_path):
    before = contents(write(tmp_path, {**LIVED_IN, "DOCS": "a file in the way"}))
    assert "Nothing was changed" in init(tmp_path, code=1)
    assert contents(tmp_path) == before and not (tmp_path / ".agents").exists()


def test_lives_beside_another_copier_template(template, init, tmp_path):
    theirs = "_commit: v2\n_src_path: gh:some/template\nowner: them\n"
    project = write(tmp_path, {".copier-answers.yml": theirs})
    (project / "docs").mkdir()
    assert "-a .copier-answers.throughline.yml" in init(project)
    assert installer(template, "update", project, "-d", "tier=tiny").returncode == 0

    settings = load(project / ".agents/throughline/settings.json")
    assert (settings["owner"], settings["tier"], settings["memory_dir"]) == ("", "tiny", "MEMORY")
    assert installer(template, "uninstall", project).returncode == 0
    assert [read(path) for path in project.glob(".copier-answers*")] == [theirs]


def test_a_memory_folder_with_its_own_ignore_file_still_hides_the_transcript(init, tmp_path):
    project = write(tmp_path, {"DOCS/.gitignore": "*.pdf", "DOCS/.gitattributes": "*.md text\n"})
    assert "All checks passed" in init(project)
    commit(write(project, {"DOCS/_raw/user_messages.txt": "private", "DOCS/a.pdf": ""}))
    assert git(project, "ls-files", "DOCS/_raw", "DOCS/a.pdf") == ""
    assert "merge: text" in git(project, "check-attr", "merge", "DOCS/DECISIONS.md")


def test_a_legacy_project_loses_nothing_and_is_told_to_import(init, tmp_path):
    command = "powershell -NoProfile -File hooks\\log_user_message.ps1"
    entry = {"hooks": [{"type": "command", "command": command}]}
    legacy = {
        "START_HERE.md": "# Old start\r\n",
        "DOCS/INDEX.md": "# Old index\r\n",
        "DOCS/CURRENT_STATE.md": "# Old state\r\n",
        "DOCS/DECISIONS.md": "## DEC-001 — Tabs\r\nStatus: accepted\r\nDecision: tabs\r\n",
        "DOCS/_raw/decisions.jsonl": '{"_comment": "x"}\r\n{"id": "DEC-002", "title": "B"}\r\n',
        "DOCS/_raw/user_messages.txt": "===== [2025-01-01 10:00:00] session=a msg=1 =====\r\nhi",
        "hooks/log_user_message.ps1": "exit 0\r\n",
    }
    write(tmp_path, {".claude/settings.json": json.dumps({"hooks": {"UserPromptSubmit": [entry]}})})

    said = init(write(tmp_path, legacy))

    assert "import legacy" in said.split("Next:")[1]
    assert {name: read(tmp_path / name) for name in legacy} == legacy
    assert load(tmp_path / ".claude/settings.json")["hooks"]["UserPromptSubmit"][0] == entry


def test_beside_a_generator_of_rulebooks_init_says_where_its_line_belongs(template, tmp_path):
    write(tmp_path, {".ruler/AGENTS.md": "Ours.\n", "AGENTS.md": "Ours.\n"})
    said = installer(template, "init", tmp_path, "-dagent=both").stdout
    assert "in .ruler/: Read and follow DOCS/RULEBOOK.md." in said
    assert read(tmp_path / "AGENTS.md") == "Ours.\n"
    assert findings(write(tmp_path, {"CLAUDE.md": "Ours.\n"})) == ""
