"""`check` on the set-up: it names the file, the line and a remedy."""

import json
import os
import sys

import pytest

from support.copies import EVERY_CLIENT, append, check, findings, load, read, replace, run, write
from throughline.check import setup
from throughline.project.project import Project


@pytest.fixture
def made(project):
    return project.root


@pytest.fixture
def for_all(make_project):
    return make_project(clients=EVERY_CLIENT).root


def complaint(project):
    assert (found := findings(project))
    return found


@pytest.mark.parametrize(
    "name",
    ["AGENTS.md", "DOCS/DECISIONS.md", "DOCS/CHANGE_POLICY.md", ".agents/throughline/hook.py"],
)
def test_missing_file_is_named(made, name):
    (made / name).unlink()
    assert f"{name}:1: is missing. Restore it" in complaint(made)


@pytest.mark.parametrize("name", [".claude/settings.json", ".codex/hooks.json"])
def test_unregistered_hook_is_named(made, name):
    settings = load(made / name)
    del settings["hooks"]["Stop"]
    write(made, {name: json.dumps(settings)})
    assert f"{name}:1: has no Throughline hook for Stop." in complaint(made)


@pytest.mark.parametrize(
    ("name", "line", "problem"),
    [
        (".claude/settings.json", "// a comment", "is not valid settings JSON"),
        (".claude/settings.json", '"disableAllHooks": true,', '"disableAllHooks" turns off'),
        (".codex/hooks.json", '"$schema": "x",', '"$schema" turns off'),
    ],
)
def test_settings_that_silence_the_hooks_are_named(made, name, line, problem):
    replace(made / name, "{\n", f"{{\n{line}\n")
    assert f"{name}:2: {problem}" in complaint(made)


@pytest.mark.parametrize("blank", ["<PROJECT_NAME>", "{{ owner }}"])
def test_unfilled_placeholder_is_named_with_its_line(made, blank):
    replace(made / "DOCS/CURRENT_STATE.md", "## ROOT goal\n", f"## ROOT goal\nFor {blank}\n")
    assert f"DOCS/CURRENT_STATE.md:4: {blank} is not filled in" in complaint(made)


@pytest.mark.parametrize("name", ["DOCS/GIT_RUNBOOK.md", ".claude/skills/handoff/SKILL.md"])
def test_conflict_left_by_an_update_is_named(made, name):
    replace(made / name, "\n", "\n<<<<<<< before updating\n")
    assert f"{name}:2: an update left a conflict" in complaint(made)


def test_a_conflict_in_the_settings_is_named_and_the_rules_hold(project):
    project.decide("pnpm only", "--forbid-command", "npm install")
    sides = '<<<<<<< before updating\n"a": [1],\n=======\n"a": [\n>>>>>>> after updating\n'
    replace(project.root / ".agents/throughline/settings.json", "{\n", "{\n" + sides)
    assert "settings.json:2: an update left a conflict" in complaint(project.root)
    assert "DEC-001" in project.session().before_shell("npm install").denial


def test_a_ledger_that_is_still_merged_by_union_is_named(made):
    append(made / "DOCS/.gitattributes", "DECISIONS.md merge=union\n")
    assert "DOCS/DECISIONS.md:1: is merged by union" in complaint(made)


def test_a_moved_memory_is_named_before_its_missing_files(project):
    project.git("mv", "DOCS", "notes")
    assert "update --data memory_dir=notes" in complaint(project.root).split("\n")[0]


@pytest.mark.parametrize("name", [".claude/settings.json", "DOCS/DECISIONS.md"])
def test_an_ignored_file_that_a_clone_needs_is_a_warning_until_it_is_tracked(project, name):
    project.write(".gitignore", name.split("/")[0] + "/\n")
    assert setup.warnings(Project(str(project.root))) == []
    project.git("rm", "-q", "--cached", name)
    (warning,) = setup.warnings(Project(str(project.root)))
    assert str(warning).startswith(".gitignore:1: ") and f"git add --force {name}" in str(warning)


@pytest.mark.parametrize(
    "rule", ["supersede", "third identical", "every fallback", '"not found"', "below E2"]
)
def test_a_removed_core_rule_is_named(made, rule):
    items = read(made / "AGENTS.md").split("\n- ")
    write(made, {"AGENTS.md": "\n- ".join(item for item in items if rule not in item)})
    assert rule.lower() in complaint(made).lower()


def test_a_rulebook_that_is_commented_out_is_gutted(made):
    write(made, {"AGENTS.md": f"<!--\n{read(made / 'AGENTS.md')}\n-->\n"})
    assert "AGENTS.md:1: the working agreement no longer says" in complaint(made)


def test_claude_md_that_lost_its_import_is_named(made):
    write(made, {"CLAUDE.md": "Be brief.\n"})
    assert "Add the line `@AGENTS.md`" in complaint(made)


def test_generated_code_that_differs_from_its_manifest_is_named(made):
    code = made / ".agents/throughline"
    append(code / "hook.py", "EDITED = True\n")
    write(code, {"extra.py": "", "events.py": read(code / "events.py").replace("\n", "\r\n")})
    said = complaint(made)
    assert "hook.py:1: is generated, and differs from its manifest. Run `throughline" in said
    assert "extra.py:1: is not in the manifest" in said and "events.py" not in said


def test_only_the_generated_files_are_marked_so_for_reviews(project):
    names = [f".agents/throughline/{name}" for name in ("base/git.py", "settings.json")]
    marks = project.git("check-attr", "linguist-generated", *names).splitlines()
    assert [line.split()[-1] for line in marks] == ["set", "unset"]


def test_a_merge_that_conflicts_in_the_hooks_door_leaves_the_rules_on(project):
    project.decide("No npm", "--forbid-command", "npm install")
    base = project.commit()
    for side in ("one", "two"):
        project.git("checkout", "-qb", side, base)
        project.append(".agents/throughline/hook.py", f"# {side}\n")
        project.commit()
    assert "CONFLICT" in project.git("merge", "one", check=False)
    assert project.session().before_shell("npm install").denial


def test_a_gitignore_that_hides_the_hooks_is_named_and_its_remedy_works(made):
    write(made, {".gitignore": "*.py\n.agents/\n"})
    finding = ".gitignore:2: `.agents/` makes git ignore .agents/throughline"
    assert check(made).returncode == 1 and finding in complaint(made)
    assert finding in run(sys.executable, ".agents/throughline", "doctor", cwd=made).stdout

    write(made, {".gitignore": "*.py\n.agents/\n!.agents/\n!**/.agents/throughline/\n"})
    assert findings(made) == ""
    write(made, {".gitignore": "", ".git/info/exclude": ".agents/\n"})
    assert findings(made) == ""


def test_rewording_additions_and_windows_line_endings_pass(made):
    reworded = (
        "\ufeff# RULES\r\n1. WRITE DOWN each decision; a newer one supersedes it.\r\n"
        "2. Keep the current state honest.\r\n3. It is not finished\r\nuntil a test passes.\r\n"
        "4. Three failed tries: stop.\r\n5. Admit any fall-back.\r\n6. Never make up history.\r\n"
        "Our templates use `{{ owner }}`, and repos are <owner>/<name>.\r\n"
    )
    write(made, {"AGENTS.md": reworded})
    append(made / "CLAUDE.md", "\nBe brief.\n")
    (made / "DOCS/STATECHART.md").unlink()
    assert check(made).returncode == 0, check(made).stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "finding"),
    [
        (".github/hooks/throughline.json", '"Stop"', '"Halt"', "has no Throughline hook for Stop"),
        (".cursor/hooks.json", '"stop"', '"halt"', "has no Throughline hook for stop"),
        (".gemini/settings.json", "{", '{"hooksConfig": {"enabled": false},', "turns off every"),
        (".gemini/settings.json", "./AGENTS.md", "TEAM.md", 'Add "AGENTS.md" to the list at'),
        (".gemini/settings.json", "{", "{,", "is not valid settings JSON"),
        (".opencode/plugins/throughline.js", ".agents", "gone", "does not load Throughline"),
    ],
)
def test_each_clients_broken_set_up_is_named(for_all, name, old, new, finding):
    replace(for_all / name, old, new)
    (said,) = complaint(for_all).splitlines()
    assert said.startswith(f"{name}:1: ") and finding in said


def test_comments_pass_where_the_client_allows_them(for_all):
    replace(for_all / ".gemini/settings.json", "{", '/* ours */ { // see "https://example.com"')
    assert findings(for_all) == ""


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")
def test_an_import_that_a_link_leads_astray_is_named_and_its_remedy_works(made):
    (made / "notes").mkdir()
    (made / "CLAUDE.md").rename(made / "notes/assistant.md")
    (made / "CLAUDE.md").symlink_to("notes/assistant.md")
    assert "Add the line `@../AGENTS.md`" in complaint(made)
    append(made / "CLAUDE.md", "@../AGENTS.md\n")
    assert findings(made) == ""


@pytest.mark.parametrize("line", ["`@AGENTS.md`", "<!-- @AGENTS.md -->", "```\n@AGENTS.md\n```"])
def test_an_import_that_is_only_quoted_is_none(made, line):
    write(made, {"CLAUDE.md": f"Be brief.\n{line}\n"})
    assert "does not bring the working agreement to Claude Code" in complaint(made)


def test_an_override_is_named_and_the_brief_stands_in(project):
    assert "Working agreement" not in project.session("codex", "before").start().context
    project.write("AGENTS.override.md", "Mine.\n")
    assert "AGENTS.override.md:1: is read in place of AGENTS.md" in complaint(project.root)
    assert "read AGENTS.md in full" in project.session("codex").start().context


def test_an_agreement_past_the_limit_is_named_and_the_brief_stands_in(project):
    project.write("AGENTS.md", "Keep it short.\n" * 2300 + project.read("AGENTS.md"))
    assert "AGENTS.md:2185: Codex stops reading here" in complaint(project.root)
    assert "read AGENTS.md in full" in project.session("codex").start().context
    project.write(".codex/config.toml", "project_doc_max_bytes = 65_536\n")
    assert findings(project.root) == ""


@pytest.mark.skipif(sys.platform != "linux", reason="the disk must tell the two names apart")
@pytest.mark.parametrize(
    ("name", "ours"),
    [("docs/api.md", "DOCS"), ("agents.md", "AGENTS.md"), ("claude.md", "CLAUDE.md")],
)
def test_a_later_name_that_differs_only_by_case_is_named(project, name, ours):
    finding = f"{name.split('/')[0]}:1: differs from {ours} only by case"
    path = project.write(name, "Ours.\n")
    assert finding in complaint(project.root)

    # As on a disk that has merged the two, where only git still has both names.
    project.commit()
    path.unlink()
    if path.parent != project.root:
        path.parent.rmdir()
    assert finding in complaint(project.root)
