"""Plain Copier in a project that has files of its own."""

import json

import pytest

from support.copies import (
    AGREEMENT,
    LIVED_IN,
    OWN_HOOK,
    OWN_SETTINGS,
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
    update,
    write,
)
from support.project import git

MERGED = (".claude/settings.json", ".codex/hooks.json")


def test_own_rulebook_settings_hooks_and_ignores_survive_copy_and_update(template, tmp_path):
    source = clone(template, tmp_path / "source")
    project = commit(copy(source, write(tmp_path / "project", LIVED_IN), agent="both"))
    merged = {name: read(project / name) for name in MERGED}

    improve(source)
    update(project)

    assert {name: read(project / name) for name in LIVED_IN} == {**LIVED_IN, **merged}
    claude, codex = (load(project / name) for name in MERGED)
    assert claude["env"] == OWN_SETTINGS["env"]
    assert claude["permissions"]["allow"][:2] == OWN_SETTINGS["permissions"]["allow"]
    assert claude["permissions"]["deny"] == ["Read(.env)"]
    for settings in (claude, codex):
        theirs, ours = settings["hooks"]["PreToolUse"]
        assert theirs == OWN_HOOK and "hook.py" in ours["hooks"][0]["command"]
    assert "A better rule." in read(project / "DOCS/RULEBOOK.md")
    assert read(project / ".claude/rules/throughline.md").startswith("@../../DOCS/RULEBOOK.md\n")
    assert findings(project) == ""


def test_a_new_claude_md_does_not_hide_the_projects_agents_md(template, tmp_path):
    project = copy(template, write(tmp_path, {"AGENTS.md": "Ours.\n"}), vendored=[])
    assert read(project / "CLAUDE.md").startswith("@AGENTS.md\n")
    assert AGREEMENT in read(project / "CLAUDE.md")
    assert read(project / "AGENTS.md") == "Ours.\n"


@pytest.mark.parametrize(
    ("files", "memory"),
    [
        (["docs/api/index.md"], "MEMORY"),
        (["DOcs/.keep", "memory/cache.py"], "AGENT_MEMORY"),
        (["docs", "Memory/a/b/c.py"], "AGENT_MEMORY"),
        (["DOCS/guide.md", "memory/cache.py"], "DOCS"),
    ],
)
def test_the_memory_avoids_a_name_that_differs_only_by_case(template, tmp_path, files, memory):
    copy(template, write(tmp_path, dict.fromkeys(files, "Ours.\n")), vendored=[])
    assert [path.parent.name for path in tmp_path.glob("*/DECISIONS.md")] == [memory]


def test_the_other_clients_own_settings_survive_copy_and_update(template, tmp_path):
    own = {
        ".gemini/settings.json": {
            "context": {"fileName": "TEAM.md"},
            "hooks": {"BeforeTool": [OWN_HOOK]},
        },
        ".cursor/hooks.json": {"version": 1, "hooks": {"stop": [{"command": "./notify"}]}},
        ".github/hooks/audit.json": {"version": 1, "hooks": {}},
    }
    write(tmp_path, {name: json.dumps(settings) for name, settings in own.items()})
    copy(template, tmp_path, clients=["copilot", "gemini", "cursor"])
    gemini, cursor, audit = (load(tmp_path / name) for name in own)
    assert gemini["context"] == {"fileName": ["TEAM.md", "./AGENTS.md"]}
    assert gemini["hooks"]["BeforeTool"][0] == OWN_HOOK
    assert cursor["hooks"]["stop"][0] == {"command": "./notify"}
    assert audit == own[".github/hooks/audit.json"]
    replace(tmp_path / ".gemini/settings.json", "{\n", "{\n  // the team's\n")
    before = {name: read(tmp_path / name) for name in own}

    update(commit(tmp_path), agent="codex")

    assert {name: read(tmp_path / name) for name in own} == before
    clients = load(tmp_path / ".agents/throughline/settings.json")["clients"]
    assert clients == ["codex", "copilot", "gemini", "cursor"]
    assert findings(tmp_path) == ""


def test_a_rulebook_of_the_projects_own_is_never_overwritten(template, tmp_path):
    write(tmp_path, {"CLAUDE.md": "Ours.\n", "DOCS/RULEBOOK.md": "House rules.\n"})
    with pytest.raises(ValueError, match="the project's own"):
        copy(template, tmp_path, memory_dir="DOCS")
    project = copy(template, tmp_path, vendored=[])
    assert read(project / "DOCS/RULEBOOK.md") == "House rules.\n"
    assert (project / "MEMORY/RULEBOOK.md").exists()


def test_files_already_in_the_memory_folder_are_kept(template, tmp_path):
    own = {"INDEX.md": "Our index.\n", "DECISIONS.md": "Ours.\n", ".gitignore": "*.pdf\n"}
    write(tmp_path / "mémoire", own)
    project = copy(template, tmp_path, memory_dir="mémoire")
    assert {name: read(project / "mémoire" / name) for name in own} == own
    assert "mémoire/.gitignore:1: does not keep the private transcript" in findings(project)


@pytest.mark.parametrize(
    "settings",
    [
        *('{\n  // the model\n  "model": "opus"\n}', '{\n  "verbose": true // for now\n}', "[]x"),
        *('{"allow": [\n//builds\n"Bash(make)"]}', '{"allow": ["Bash(make)", // builds\n]}'),
    ],
)
def test_settings_that_are_not_plain_json_stop_the_copy(template, tmp_path, settings):
    before = contents(write(tmp_path, {".claude/settings.json": settings}))
    with pytest.raises(Exception, match=r"settings\.json"):
        copy(template, tmp_path)
    assert contents(tmp_path) == before


def test_unattended_copy_without_overwrite_finishes_and_says_what_is_left(template, tmp_path):
    project = write(tmp_path, LIVED_IN)
    result = plain_copier("copy", "--defaults", template, project)
    assert result.returncode == 0 and "NOT registered yet" in result.stderr
    assert {name: read(project / name) for name in LIVED_IN} == LIVED_IN

    again = plain_copier("copy", "--defaults", "--overwrite", template, project)
    assert "NOT registered" not in again.stderr
    assert findings(project) == ""


def test_update_leaves_settings_that_a_formatter_indented_with_tabs(template, tmp_path):
    project = copy(template, tmp_path)
    names = (".claude/settings.json", ".agents/throughline/settings.json")
    tabbed = {name: json.dumps(load(project / name), indent="\t") + "\n" for name in names}
    result = plain_copier("update", "--defaults", cwd=commit(write(project, tabbed)))
    assert result.returncode == 0 and "they are unchanged" in result.stderr
    assert {name: read(project / name) for name in names} == tabbed
    assert "merge_settings: true" in read(project / ".copier-answers.yml")


def test_another_templates_answers_are_never_overwritten(template, tmp_path):
    theirs = {".copier-answers.yml": "_src_path: gh:some/template\nowner: them\n"}
    project = write(tmp_path, theirs)
    with pytest.raises(ValueError, match="-a .copier-answers.throughline.yml"):
        copy(template, project)

    ours = ["-a", ".copier-answers.throughline.yml"]
    assert plain_copier("copy", "--defaults", *ours, template, project).returncode == 0
    assert read(project / ".copier-answers.yml") == theirs[".copier-answers.yml"]
    assert load(project / ".agents/throughline/settings.json")["owner"] == ""


def test_the_projects_ignore_patterns_keep_no_code_or_evidence_out_of_git(project):
    project.write(".gitignore", "report.html\n*.js\nsettings.json\nevents/\nruns/\n")
    project.run("add", "requirement", "Cart", "--accept", "it adds")
    project.run("run", "--for", "REQ-001", "--", "git", "--version")
    project.git("rm", "-rq", "--cached", ".agents")
    project.commit()
    teammate = project.clone("teammate")
    assert contents(teammate.root / ".agents") == contents(project.root / ".agents")
    assert list((teammate.memory / "runs").iterdir())
    assert "pyc" not in project.git("ls-files")


def test_a_folder_of_the_projects_own_documents_keeps_its_formatter_and_linter(template, tmp_path):
    copy(template, write(tmp_path, {"docs/guide.md": "# Guide\n"}), memory_dir="docs", vendored=[])
    hidden = sorted(path.name for path in tmp_path.glob("docs/.*"))
    assert hidden == [".gitattributes", ".gitignore"]


def test_git_goes_on_seeing_own_files_with_names_like_ours(template, tmp_path):
    own = ["DOCS/CATALOG.md", "DOCS/decision_tree_tutorial.md"]
    project = commit(copy(template, write(tmp_path, dict.fromkeys(own, "Ours.\n")), tier="tiny"))
    assert git(project, "ls-files", *own, "DOCS/INDEX.md").split() == sorted(
        [*own, "DOCS/INDEX.md"]
    )


def test_the_memory_keeps_out_of_a_folder_that_has_its_own_raw(template, tmp_path):
    write(tmp_path, {"DOCS/_raw/survey/a.csv": "1\n", "DOCS/DECISIONS.md": "Ours.\n"})
    with pytest.raises(ValueError, match="DOCS/_raw/ is the project's own"):
        copy(template, tmp_path, memory_dir="DOCS")
    assert (copy(template, tmp_path, tier="tiny") / "MEMORY/CURRENT_STATE.md").exists()
