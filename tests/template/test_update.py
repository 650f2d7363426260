"""`copier update` across real template commits, with a user's edits between."""

import json

import pytest

from support.copies import (
    AGREEMENT,
    OWN_HOOK,
    USER_OWNED,
    append,
    clone,
    commit,
    contents,
    copy,
    findings,
    improve,
    load,
    plain_copier,
    read,
    replace,
    source_without,
    update,
    vendored_source,
    write,
)
from support.project import git


def fill_memory(memory):
    for name in USER_OWNED:
        if (memory / name).exists():
            append(memory / name, "\r\nMine, with no final newline")
    write(memory, {"facts/port.md": "# Port\n\nIt is 8080.\n"})
    return user_files(memory)


def user_files(memory):
    return {n: text for n, text in contents(memory).items() if n in USER_OWNED or "facts/" in n}


def test_update_merges_guides_replaces_code_and_leaves_the_memory(template, tmp_path):
    source = clone(template, tmp_path / "source")
    write(source, {"hooks_src/throughline/base/earlier.py": ""})
    project = copy(commit(source), tmp_path / "project", agent="both", created="2020-01-02")
    memory = fill_memory(project / "DOCS")
    replace(project / "DOCS/GIT_RUNBOOK.md", "## Commit\n", "## Commit\n\nSign every commit.\n")
    append(project / "AGENTS.md", "\nAlways use metric units.\n")
    hooks = load(project / ".codex/hooks.json")
    hooks["hooks"]["Stop"].append(OWN_HOOK)
    write(project, {".codex/hooks.json": json.dumps(hooks)})
    append(project / ".agents/throughline/hook.py", "# an edit that must not be kept\n")
    append(project / ".agents/throughline/base/earlier.py", "# nor this\n")
    (project / ".agents/throughline/__main__.py").unlink()
    replace(project / ".agents/throughline/settings.json", '"smart"', '"always"')
    commit(project)
    revision = load(project / ".agents/throughline/settings.json")["commit"]

    (source / "hooks_src/throughline/base/earlier.py").unlink()
    improve(source)
    result = plain_copier("update", "--defaults", "-d", "record_layout=files", cwd=project)

    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr and ".agents/throughline layout" in result.stderr
    assert user_files(project / "DOCS") == memory
    assert "Sign every commit." in read(project / "DOCS/GIT_RUNBOOK.md")
    assert "A better runbook." in read(project / "DOCS/GIT_RUNBOOK.md")
    for words in ("Always use metric units.", "A better rule.", "2020-01-02"):
        assert words in read(project / "AGENTS.md")
    assert read(project / ".codex/hooks.json") == json.dumps(hooks)
    assert load(project / ".agents/throughline/settings.json")["commit"] != revision
    assert load(project / ".agents/throughline/settings.json")["reminders"] == "always"
    assert vendored_source(project) == source_without(source, "gemini", "opencode")
    assert "UU" not in git(project, "status", "--porcelain")


def test_changing_agent_and_tier_only_ever_adds_files(template, tmp_path):
    project = copy(template, tmp_path, tier="tiny")
    memory = fill_memory(project / "DOCS")
    append(project / "CLAUDE.md", "\nAlways use metric units.\n")
    settings = read(commit(project) / ".claude/settings.json")

    update(project, agent="codex", tier="standard", goal="Another goal")

    assert memory.items() <= user_files(project / "DOCS").items()
    assert AGREEMENT in read(project / "AGENTS.md") and AGREEMENT in read(project / "CLAUDE.md")
    assert "Always use metric units." in read(project / "CLAUDE.md")
    assert read(project / ".claude/settings.json") == settings
    assert findings(project) == ""
    memory = fill_memory(project / "DOCS")
    append(project / "DOCS/GIT_RUNBOOK.md", "\nSign every commit.\n")
    before = contents(commit(project))

    update(project, agent="claude", tier="tiny")

    after = contents(project)
    assert set(after) == set(before) and len(memory) == len(USER_OWNED) + 1
    assert {name for name in before if before[name] != after[name]} == {
        ".copier-answers.yml",
        ".agents/throughline/settings.json",
    }


def test_a_rulebook_written_after_the_copy_survives_a_new_agent(template, tmp_path):
    project = commit(write(copy(template, tmp_path), {"AGENTS.md": "Ours.\n"}))
    update(project, agent="both")
    assert read(project / "AGENTS.md") == "Ours.\n"
    assert AGREEMENT in read(project / "DOCS/RULEBOOK.md")


def test_memory_dir_changes_only_once_the_folder_has_moved(template, tmp_path):
    project = copy(template, tmp_path)
    memory = fill_memory(project / "DOCS")
    commit(project)
    with pytest.raises(ValueError, match='git mv "DOCS" "notes"'):
        update(project, memory_dir="notes")
    assert git(project, "status", "--porcelain") == ""

    git(project, "mv", "DOCS", "notes")
    with pytest.raises(ValueError, match="--data memory_dir="):
        update(commit(project))
    update(project, memory_dir="notes")

    assert user_files(project / "notes") == memory and not (project / "DOCS").exists()
    assert "notes/INDEX.md" in read(project / "CLAUDE.md")
    assert findings(project) == ""
