"""`throughline update` and `throughline uninstall`."""

import json
import shutil
import sys

import pytest

from support.copies import (
    AGREEMENT,
    LIVED_IN,
    OWN_HOOK,
    append,
    clone,
    commit,
    contents,
    copy,
    findings,
    improve,
    installer,
    load,
    read,
    replace,
    run,
    succeed,
    update,
    write,
)
from support.project import git
from throughline.history import backup
from throughline.project.project import Project


@pytest.fixture(scope="module")
def later(template, once):
    """A checkout one commit after `template`."""
    return once("later", lambda folder: improve(clone(template, folder)))


def tool(checkout, *args, code=0):
    result = installer(checkout, *args)
    assert result.returncode == code, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def test_update_says_what_changed_and_keeps_edits_in_a_copier_project(template, later, tmp_path):
    project = copy(template, tmp_path, agent="both")
    runbook = project / "DOCS/GIT_RUNBOOK.md"
    replace(runbook, "## Commit\n", "## Commit\n\nSign every commit.\n")
    runbook.write_bytes(runbook.read_bytes().replace(b"\n", b"\r\n"))
    replace(project / ".agents/throughline/settings.json", '"smart"', '"always"')
    write(project, {".codex/hooks.json": json.dumps(load(project / ".codex/hooks.json"))})
    (project / "DOCS/BOOTSTRAP_PROMPT.md").unlink()
    before = contents(project)

    said = tool(later, "update", project, "--data", "enforcement=warn")

    after = contents(project)
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {
        *(".copier-answers.yml", "AGENTS.md", "DOCS/GIT_RUNBOOK.md"),
        *(".agents/throughline/settings.json", ".agents/throughline/base/later.py"),
        *(".agents/throughline/manifest.json", ".gitignore"),
    }
    assert all(name in said for name in changed) and "enforcement: block -> warn" in said
    assert "Sign every commit.\r\n" in read(runbook) and "A better runbook.\r\n" in read(runbook)
    settings = load(project / ".agents/throughline/settings.json")
    assert (settings["reminders"], settings["enforcement"]) == ("always", "warn")
    assert "Already up to date" in tool(later, "update", project)
    assert "Refusing a downgrade" in tool(template, "update", project, code=1)
    assert contents(project) == after


def test_update_replaces_the_code_whole_and_names_what_was_edited(template, project):
    code = project.root / ".agents/throughline"
    before = contents(code)
    append(code / "hook.py", "EDITED = True\n")
    (code / "__main__.py").write_bytes(before["__main__.py"].replace(b"\n", b"\r\n"))
    (code / "base/__init__.py").unlink()
    write(code, {"old/gone.py": "", "old/__pycache__/gone.cpython-39.pyc": "", "notes.txt": "Mine"})

    said = tool(template, "update", project.root)

    edited = ".agents/throughline/hook.py, .agents/throughline/old/gone.py"
    assert f"replaced without the edits: {edited}\n" in said
    assert not (code / "old").exists()
    after = {name: text.replace(b"\r\n", b"\n") for name, text in contents(code).items()}
    assert after == {**before, "notes.txt": b"Mine"}


def test_update_mends_broken_settings_and_keeps_their_values(template, project):
    settings = project.root / ".agents/throughline/settings.json"
    wanted = {**load(settings), "transcript": "off"}
    replace(settings, '"private"', '"off",')

    assert "was not valid JSON" in tool(template, "update", project.root)

    assert load(settings) == wanted


@pytest.mark.parametrize(
    ("spelling", "encoding", "cause"),
    [("off", "utf-8", "what to keep for transcript"), ('"off"', "utf-16", "is not UTF-8")],
)
def test_update_resets_no_setting_that_it_cannot_read(template, project, spelling, encoding, cause):
    settings = project.root / ".agents/throughline/settings.json"
    settings.write_text(read(settings).replace('"private"', spelling), encoding)
    before = contents(project.root)
    assert cause in tool(template, "update", project.root, code=1)
    assert contents(project.root) == before


def test_an_update_that_is_killed_is_noticed_and_can_be_run_again(later, project):
    append(project.root / "DOCS/GIT_RUNBOOK.md", "\nMy ending.\n")
    killed_at_the_answers = (
        "import os, sys; from throughline_installer import cli; sys.addaudithook(lambda event, to: "
        "event == 'os.rename' and str(to[1]) == os.path.abspath('.copier-answers.yml') "
        "and os._exit(9)); cli.main()"
    )
    command = (sys.executable, "-c", killed_at_the_answers, "update")
    done = run(*command, cwd=project.root, env={"PYTHONPATH": str(later / "installer")})
    assert done.returncode == 9 and "base/later.py" in findings(project.root)

    said = tool(later, "update", project.root)

    assert "was edited" not in said and "an update left a conflict here" in said
    assert read(project.root / "DOCS/GIT_RUNBOOK.md").count("<<<<<<<") == 1
    assert "base/later.py" not in findings(project.root)
    assert not list(project.root.glob(".*.tmp"))


def test_update_mends_what_check_names_and_sets_what_it_is_given(template, project, find_tool):
    root = project.root
    write(root, {"AGENTS.md": "<!-- Generated -->\n", "CLAUDE.md": "<!-- Generated -->\n"})
    write(root, {".claude/settings.json": "{}\n"})
    (root / "DOCS/GIT_RUNBOOK.md").unlink()
    replace(root / "DOCS/.gitignore", "/_raw/\n", "")
    succeed(find_tool("mdformat"), root / ".claude/skills/handoff/SKILL.md")
    state = "# State\n\n## ROOT goal\n\n<!-- One sentence -->\n\n## Focus\n"
    write(root, {"DOCS/CURRENT_STATE.md": state})
    replace(root / ".agents/throughline/settings.json", '"smart"', '"always"')

    tool(template, "update", root, "-dgoal=Sell maps", "-dreminders=smart")

    assert findings(root) == ""
    assert read(root / "AGENTS.md").startswith("<!-- Generated -->\n")
    assert read(root / "DOCS/CURRENT_STATE.md") == state.replace(
        "<!-- One sentence -->", "Sell maps"
    )
    assert load(root / ".agents/throughline/settings.json")["reminders"] == "smart"
    assert "the goal in DOCS/CURRENT_STATE.md is kept" in tool(
        template, "update", root, "-dgoal=X1"
    )


@pytest.mark.parametrize("way", ["installer", "copier"])
def test_an_older_project_gets_the_sandbox_setting_and_the_new_verbs(template, project, way):
    path = project.root / ".claude/settings.json"
    settings = load(path)
    listing = "Bash(python3 .agents/throughline list *)"
    settings["permissions"]["allow"] = [listing]
    settings["sandbox"] = {"enabled": True, "filesystem": {"denyWrite": ["./keys"]}}
    path.write_text(json.dumps(settings))

    tool(template, "update", project.root) if way == "installer" else update(commit(project.root))

    assert load(path)["sandbox"]["filesystem"]["denyWrite"] == ["./keys", "./.agents/throughline"]
    verbs = ("list", "try", "brief", "dismiss")
    assert load(path)["permissions"]["allow"] == [listing.replace("list", verb) for verb in verbs]


def test_clashing_edits_are_both_kept_and_reported(template, later, tmp_path):
    project = copy(template, tmp_path)
    append(project / "DOCS/GIT_RUNBOOK.md", "\nMy ending.\n")
    assert "conflict DOCS/GIT_RUNBOOK.md" in tool(later, "update", project, code=1)
    assert "My ending.\n=======\nA better runbook." in read(project / "DOCS/GIT_RUNBOOK.md")
    assert "an update left a conflict" in findings(project)


def test_git_rules_take_the_templates_lines_and_keep_the_users(template, tmp_path):
    source = clone(template, tmp_path / "source")
    project = copy(source, tmp_path / "project")
    append(project / "DOCS/.gitattributes", "*.png binary\n")
    next(source.glob("template/*memory_dir*/.gitattributes.jinja")).write_text("*.md -diff\n")
    tool(commit(source), "update", project)
    assert read(project / "DOCS/.gitattributes") == "*.md -diff\n*.png binary\n"


def test_a_tagged_revision_updates_and_the_memory_moves_with_its_edits(template, tmp_path):
    source = clone(template, tmp_path / "source")
    git(source, "tag", "-a", "v1.0.0", "-m", "First")
    project = copy(source, tmp_path / "project")
    replace(project / "DOCS/GIT_RUNBOOK.md", "## Commit\n", "## Commit\n\nSign every commit.\n")
    move = ["update", project, "--data", "memory_dir=notes"]
    assert "Move it first" in tool(improve(source), *move, code=1)

    (project / "DOCS").rename(project / "notes")
    tool(source, *move)

    assert "Sign every commit." in read(project / "notes/GIT_RUNBOOK.md")
    assert "A better runbook." in read(project / "notes/GIT_RUNBOOK.md")
    assert not (project / "DOCS").exists() and findings(project) == ""


def test_a_package_with_no_history_still_brings_its_code(template, later, tmp_path):
    first, second = (
        shutil.copytree(checkout, tmp_path / name, ignore=shutil.ignore_patterns(".git"))
        for checkout, name in ((template, "first"), (later, "second"))
    )
    append(second / "hooks_src/throughline/hook.py", "# later\n")
    tool(first, "init", tmp_path / "project")
    assert "no git history" in tool(second, "update", tmp_path / "project")
    assert read(tmp_path / "project/.agents/throughline/hook.py").endswith("# later\n")


def test_own_files_are_all_kept_through_install_update_and_uninstall(template, later, tmp_path):
    project = commit(write(tmp_path, LIVED_IN))
    before = contents(project)
    tool(template, "init", project, "--data", "agent=both")
    replace(project / "AGENTS.md", "## Keep it true", "## Keep it all true")
    hooks = read(commit(project) / ".codex/hooks.json")

    tool(later, "update", project)

    assert "A better rule." in read(project / "AGENTS.md")
    assert "## Keep it all true" in read(project / "AGENTS.md")
    assert read(project / ".codex/hooks.json") == hooks
    assert not (project / ".claude/rules").exists()
    update(commit(project))
    assert git(project, "status", "--porcelain") == ""
    memory = contents(write(project / "DOCS", {"_raw/user_messages.txt": "private"}))
    backup.sync(Project(str(project)))
    assert list(project.glob(".git/throughline/**/user_messages.txt"))

    tool(later, "uninstall", project)

    left = {name: text for name, text in contents(project).items() if "/_raw/." not in name}
    assert left == {**before, **{f"DOCS/{n}": text for n, text in memory.items()}}
    assert not (project / ".git/throughline").exists()
    assert not (project / ".agents").exists()
    (project / ".git/info/exclude").unlink(missing_ok=True)
    assert git(commit(project), "ls-files", "DOCS/_raw") == ""


def test_uninstall_keeps_what_the_user_added_to_our_files(template, tmp_path):
    project = copy(template, tmp_path, agent="both", github_workflow=True)
    append(project / "AGENTS.md", "Always use metric units.\n")
    append(project / "CLAUDE.md", "Be brief.\n")
    append(project / "START_HERE.md", "Ask Sam for a key.\n")
    settings = load(project / ".claude/settings.json")
    settings["hooks"]["Stop"][0]["hooks"] += OWN_HOOK["hooks"]
    write(project, {".claude/settings.json": json.dumps(settings)})

    said = tool(template, "uninstall", project)

    assert sorted(path.name for path in project.iterdir()) == [
        *(".claude", "AGENTS.md", "CLAUDE.md", "DOCS", "START_HERE.md")
    ]
    assert read(project / "AGENTS.md") == "Always use metric units.\n"
    assert read(project / "CLAUDE.md") == "@AGENTS.md\nBe brief.\n"
    assert "START_HERE.md is no longer used, but has your edits" in said
    assert load(project / ".claude/settings.json") == {
        "hooks": {"Stop": [{"hooks": OWN_HOOK["hooks"]}]}
    }


def test_uninstall_does_not_bring_back_a_transcript_that_was_deleted(template, project):
    write(project.root, {"DOCS/_raw/user_messages.txt": "my words"})
    backup.sync(Project(str(project.root)))
    (project.root / "DOCS/_raw/user_messages.txt").unlink()
    tool(template, "uninstall", project.root)
    assert not list(project.root.rglob("user_messages.txt"))


def test_init_after_uninstall_gives_the_same_project_back(template, tmp_path):
    tool(template, "init", tmp_path, "--data", "created=2020-01-02")
    append(tmp_path / "DOCS/DECISIONS.md", "\n## DEC-001 — Tabs\n\n- Why: habit\n")
    before = contents(tmp_path)
    tool(template, "uninstall", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".git", "DOCS"]
    tool(template, "init", tmp_path, "--data", "created=2020-01-02")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "claude", ["# Ours\n", "@AGENTS.md\n", None], ids=["own", "import", "link"]
)
def test_adding_codex_puts_the_agreement_in_the_projects_own_rulebook(template, tmp_path, claude):
    project = write(tmp_path, {"AGENTS.md": "# Ours too\n"})
    if claude:
        write(project, {"CLAUDE.md": claude})
    else:
        (project / "CLAUDE.md").symlink_to("AGENTS.md")
    before = contents(project)
    tool(template, "init", project)

    tool(template, "update", project, "--data", "agent=both")

    assert read(project / "AGENTS.md").count(AGREEMENT) == 1
    assert ("@DOCS/RULEBOOK.md" in read(project / "CLAUDE.md")) == (claude == "# Ours\n")
    assert findings(project) == ""
    tool(template, "uninstall", project)
    assert {name: (project / name).read_bytes() for name in before} == before


def test_our_rulebook_under_two_names_is_updated_once_and_removed_whole(template, later, tmp_path):
    tool(template, "init", tmp_path)
    (tmp_path / "CLAUDE.md").rename(tmp_path / "AGENTS.md")
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")

    tool(later, "update", tmp_path, "--data", "agent=both")

    assert read(tmp_path / "AGENTS.md").count(AGREEMENT) == 1
    assert "A better rule." in read(tmp_path / "AGENTS.md")
    tool(later, "uninstall", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".git", "DOCS"]


def test_files_that_git_ignores_are_warned_of_and_keep_their_edits(template, later, tmp_path):
    project = commit(write(tmp_path, {".gitignore": ".claude/\nCLAUDE.md\n"}))
    assert "`copier update` will delete them" in tool(template, "init", project)
    append(project / "CLAUDE.md", "Be brief.\n")

    tool(later, "update", commit(project))

    assert "Be brief." in read(project / "CLAUDE.md")
    assert "A better rule." in read(project / "CLAUDE.md")
    assert (project / ".claude/skills/rollback/SKILL.md").exists()


def test_a_block_that_plain_copier_left_behind_catches_up(template, later, tmp_path):
    project = commit(write(tmp_path, {"AGENTS.md": "# Ours\n"}))
    tool(template, "init", project, "--data", "agent=codex")
    replace(project / "AGENTS.md", "## Keep it true", "## Keep it all true")
    replace(project / ".copier-answers.yml", str(template), str(later))
    update(commit(project))
    assert "A better rule." not in read(project / "AGENTS.md")
    tool(later, "update", commit(project))
    assert read(project / "AGENTS.md").count("A better rule.") == 1
    assert "## Keep it all true" in read(project / "AGENTS.md")
    assert "Already up to date" in tool(later, "update", project)


def test_init_finds_the_memory_that_an_uninstall_left_in_another_folder(template, tmp_path):
    tool(template, "init", tmp_path, "--data", "memory_dir=notes/memory")
    tool(template, "uninstall", tmp_path)
    tool(template, "init", tmp_path)
    assert load(tmp_path / ".agents/throughline/settings.json")["memory_dir"] == "notes/memory"
    assert not (tmp_path / "DOCS").exists()
