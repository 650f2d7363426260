"""`check` on the set-up: it names the file, the line and a remedy."""

import json
import sys

import pytest

from support.copies import append, check, load, read, replace, run, write


@pytest.fixture
def made(project):
    return project.root


def complaint(project):
    result = check(project)
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stdout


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


def test_conflict_left_by_an_update_is_named(made):
    replace(made / "DOCS/GIT_RUNBOOK.md", "\n", "\n<<<<<<< before updating\n")
    assert "DOCS/GIT_RUNBOOK.md:2: an update left a conflict" in complaint(made)


@pytest.mark.parametrize(
    "rule", ["Supersede, never", "third identical", "every fallback", '"not found"', "below E2"]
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


def test_a_gitignore_that_hides_the_hooks_is_named_and_its_remedy_works(made):
    write(made, {".gitignore": "*.py\n.agents/\n"})
    finding = ".gitignore:2: `.agents/` makes git ignore .agents/throughline"
    assert finding in complaint(made)
    assert finding in run(sys.executable, ".agents/throughline", "doctor", cwd=made).stdout

    write(made, {".gitignore": "*.py\n.agents/\n!.agents/\n!**/.agents/throughline/\n"})
    assert check(made).returncode == 0
    write(made, {".gitignore": "", ".git/info/exclude": ".agents/\n"})
    assert check(made).returncode == 0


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
