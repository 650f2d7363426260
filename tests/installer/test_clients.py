"""The installer with several clients, and what it proposes from the project's files."""

import os

import pytest

from support.copies import (
    AGREEMENT,
    EVERY_CLIENT,
    append,
    commit,
    contents,
    copy,
    findings,
    installer,
    load,
    read,
    replace,
    update,
    write,
)
from support.project import git

OWN = {
    ".gemini/settings.json": (
        '{\n  // Agreed in March.\n  "context": {\n    "fileName": "TEAM.md" /* ours */\n  },\n'
        '  "theme": "dark" // at night\n}\n'
    ),
    ".cursor/hooks.json": (
        '{\n  "version": 1,\n  "hooks": {\n    "stop": [\n      { "command": "./notify" }\n'
        "    ]\n  }\n}\n"
    ),
    ".github/hooks/audit.json": '{"version": 1, "hooks": {}}\n',
    ".opencode/plugins/own.js": "export default {};\n",
}
#: With these given, Copier has nothing left to ask.
ANSWERS = ["-dproject_name=shop", "-downer=", "-dgoal=", "-dagent=claude"]


def chosen(root):
    return load(root / ".agents/throughline/settings.json")["clients"]


def test_every_clients_own_files_survive_init_update_and_uninstall(template, tmp_path):
    done = installer(template, "init", write(tmp_path, OWN), "-dclients=" + ",".join(EVERY_CLIENT))
    assert "All checks passed" in done.stdout, done.stderr
    for comment in ("// Agreed in March.", "/* ours */", "// at night"):
        assert comment in read(tmp_path / ".gemini/settings.json")
    installed = contents(tmp_path)
    for name in (".opencode/plugins/throughline.js", ".github/hooks/throughline.json"):
        (tmp_path / name).unlink()

    assert installer(template, "update", tmp_path).returncode == 0

    assert contents(tmp_path) == installed
    assert installer(template, "uninstall", tmp_path).returncode == 0
    left = {name: text.decode() for name, text in contents(tmp_path).items() if "DOCS/" not in name}
    assert left == OWN


def test_a_client_that_is_taken_off_the_list_loses_its_hooks_for_good(template, make_project):
    root = make_project(clients=EVERY_CLIENT).root
    replace(root / ".gemini/settings.json", "{\n", '{\n  "theme": "dark",\n')

    assert installer(template, "update", root, "-dclients=claude,codex").returncode == 0

    assert load(root / ".gemini/settings.json") == {"theme": "dark"}
    assert not [name for name in (".cursor", ".github", ".opencode") if (root / name).exists()]
    assert findings(root) == ""
    assert "Already up to date" in installer(template, "update", root).stdout


def test_plain_copier_leaves_a_dropped_clients_settings_to_the_user(template, tmp_path):
    copy(template, tmp_path, clients=["gemini", "opencode", "cursor"], vendored=[])
    before = read(tmp_path / ".gemini/settings.json")
    (tmp_path / ".cursor/hooks.json").unlink()

    update(commit(tmp_path), clients=["codex"], vendored=[])

    assert read(tmp_path / ".gemini/settings.json") == before
    assert not (tmp_path / ".cursor/hooks.json").exists()
    assert not (tmp_path / ".opencode/plugins/throughline.js").exists()


def test_a_rulebook_that_the_settings_named_before_is_named_after(template, tmp_path):
    own = {".gemini/settings.json": '{"context": {"fileName": ["GEMINI.md", "AGENTS.md"]}}'}
    copy(template, write(tmp_path, own), clients=["gemini", "cursor"], vendored=[])
    assert installer(template, "uninstall", tmp_path).returncode == 0
    names = load(tmp_path / ".gemini/settings.json")["context"]["fileName"]
    assert names == ["GEMINI.md", "AGENTS.md"] and not (tmp_path / ".cursor").exists()


def test_the_agreement_moves_where_a_client_would_read_it_twice(template, make_project):
    root = make_project(agent="claude").root
    append(root / "CLAUDE.md", "\nAlways use metric units.\n")

    done = installer(template, "update", root, "--data", "clients=claude,codex,cursor")

    assert done.returncode == 0, done.stdout + done.stderr
    assert read(root / "CLAUDE.md").startswith("@AGENTS.md\n")
    assert read(root / "CLAUDE.md").endswith("\n\nAlways use metric units.\n")
    assert AGREEMENT in read(root / "AGENTS.md") and AGREEMENT not in read(root / "CLAUDE.md")
    assert findings(root) == ""


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")
def test_update_mends_rulebooks_that_have_come_to_hide_the_agreement(template, tmp_path):
    own = {"CLAUDE.md": "Ours.\n", "AGENTS.md": "Ours too.\n"}
    installer(template, "init", write(tmp_path, own), "--data", "agent=both")
    (tmp_path / "notes").mkdir()
    (tmp_path / "CLAUDE.md").rename(tmp_path / "notes/assistant.md")
    (tmp_path / "CLAUDE.md").symlink_to("notes/assistant.md")
    write(tmp_path, {"AGENTS.override.md": "Keep it short.\n" * 2300})
    assert len(findings(tmp_path).splitlines()) == 2

    assert installer(template, "update", tmp_path).returncode == 0

    assert findings(tmp_path) == "" and read(tmp_path / "notes/assistant.md") == "Ours.\n"
    assert "Already up to date" in installer(template, "update", tmp_path).stdout


def test_init_names_what_it_finds_and_changes_no_default(template, tmp_path):
    rules = "# Rules\n\n- Never run `npm install`.\n"
    commit(write(tmp_path, {"GEMINI.md": rules, ".cursorrules": "Be brief.\n"}))
    git(tmp_path, "commit", "--allow-empty", "-m", "More", "--author", "Kim <kim@example.invalid>")

    said = installer(template, "init", tmp_path).stdout

    assert "Gemini CLI (GEMINI.md), Cursor (.cursorrules)" in said
    assert "throughline update --data clients=claude,gemini,cursor" in said
    assert "2 people commit here" in said and "--data record_layout=files" in said
    assert "Found 1 rule in GEMINI.md" in said and "import-rules skill" in said.split("Next:")[1]
    assert chosen(tmp_path) == ["claude"] and "npm" not in read(tmp_path / "DOCS/DECISIONS.md")
    assert load(tmp_path / ".agents/throughline/settings.json")["record_layout"] == "ledger"


def test_a_new_record_layout_leads_to_the_move(template, project):
    project.decide("Tabs")
    said = installer(template, "update", project.root, "--data", "record_layout=files").stdout
    assert "Tabs" in project.read("DOCS/DECISIONS.md")
    project.run(said.split()[-1])
    assert project.json("show", "DEC-001")["path"].startswith("DOCS/decisions/")


def test_at_a_terminal_init_asks_about_the_clients_and_the_rules(template, tmp_path):
    rules = "# Rules\n\n- Never run `npm install`.\n"
    commit(write(tmp_path, {"GEMINI.md": rules, ".cursorrules": "Be brief.\n"}))
    git(
        tmp_path,
        "commit",
        "--allow-empty",
        "-m",
        "Bump",
        "--author",
        "deps[bot] <b@example.invalid>",
    )

    said = installer(template, "init", tmp_path, *ANSWERS, typed="y\nn\ny\ny\n").stdout

    assert "Set up Gemini CLI too?" in said and "people commit" not in said
    assert chosen(tmp_path) == ["claude", "gemini"] and findings(tmp_path) == ""
    assert "npm install" in read(tmp_path / "DOCS/DECISIONS.md")


def test_at_a_terminal_init_offers_a_team_one_file_a_record(template, tmp_path):
    author = "Kim <kim@example.invalid>"
    git(commit(tmp_path), "commit", "--allow-empty", "-m", "More", "--author", author)
    said = installer(template, "init", tmp_path, *ANSWERS, typed="y\ny\n").stdout
    assert "2 people commit here" in said
    assert load(tmp_path / ".agents/throughline/settings.json")["record_layout"] == "files"


def test_a_flag_records_the_rules_with_no_terminal(template, tmp_path):
    write(tmp_path, {"AGENTS.md": "# Rules\n\n- Never run `npm install`.\n"})
    said = installer(template, "init", tmp_path, "--defaults", "--import-rules").stdout
    assert "Found 1 rule in AGENTS.md" in said and "import rules" not in said.split("Next:")[1]
    assert installer(template, "try", "--", "npm", "i", cwd=tmp_path).returncode == 1


def test_an_import_that_copilot_would_read_twice_is_named(template, tmp_path):
    write(tmp_path, {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Ours.\n", "docs/a.md": ""})
    (tmp_path / "memory").mkdir()
    said = installer(template, "init", tmp_path, "--dry-run", "-dclients=claude,copilot").stdout
    assert "Copilot CLI reads AGENTS.md twice" in said and "AGENT_MEMORY/DECISIONS.md" in said
