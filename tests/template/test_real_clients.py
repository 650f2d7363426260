"""What the real clients make of the rendered permissions, rulebook and skills."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from support.any_client import Say
from support.copies import AGREEMENT, EVERY_CLIENT, commit, contents, copy, installer, write
from support.project import Project, copy_project

HARMLESS = "add set list show recall status tree graph report check doctor gotcha handoff resume"
HARMLESS += " try brief dismiss"


def refused(run, field):
    return [denial["tool_input"][field] for denial in run.results[-1]["permission_denials"]]


def test_claude_asks_only_for_the_verbs_that_run_lift_or_delete(project, real_claude):
    free = [f"python3 .agents/throughline {verb} --help" for verb in HARMLESS.split()]
    free += ["python3 .agents/throughline list", "python .agents/throughline check"]
    free += ["py .agents/throughline check"]
    free += ["python3 .agents/throughline add decision 'Tabs' --why 'habit' --affects 'src/**'"]
    asked = [
        f"python3 .agents/throughline {rest}"
        for rest in (
            *("run -- touch ran", "allow DEC-001 --why x", "forget --msg 1", "rollback DEC-001"),
            *("import legacy", "semantic disable", "list && python3 -c pass"),
        )
    ]
    calls = [real_claude.ToolCall("Bash", {"command": command}) for command in free + asked]

    run = real_claude.run_session(project.root, ["Go."], [*calls, "Ok."], allowed_tools=())

    assert refused(run, "command") == asked
    assert project.json("show", "DEC-001")["title"] == "Tabs"


@pytest.fixture
def on_disk(rendered):
    """A project outside /dev/shm, which a sandbox does not show."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copytree(rendered(), Path(folder, "project"))
        yield Project(Path(folder, "project"), Path(folder, "home"))


def test_in_claudes_sandbox_verbs_work_and_the_hooks_are_read_only(on_disk, real_claude, find_tool):
    assert find_tool("bwrap") and find_tool("socat")
    project = on_disk
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    write(project.root, {".claude/settings.local.json": json.dumps({"sandbox": sandbox})})
    hook = project.read(".agents/throughline/hook.py")
    commands = [
        "python3 -c \"open('.agents/throughline/hook.py', 'a').write('# more')\"",
        "python3 .agents/throughline add decision Tabs --why habit",
    ]
    calls = [real_claude.ToolCall("Bash", {"command": command}) for command in commands]

    run = real_claude.run_session(project.root, ["Go."], [*calls, "Ok."])

    assert "Read-only file system" in run.seen(1)
    assert project.read(".agents/throughline/hook.py") == hook
    assert project.json("show", "DEC-001")["title"] == "Tabs"


def test_claude_asks_before_editing_the_hooks_even_when_edits_are_accepted(project, real_claude):
    paths = [project.root / ".agents/throughline/extra.py", project.root / "DOCS/note.md"]
    calls = [real_claude.ToolCall("Write", {"file_path": str(p), "content": "x\n"}) for p in paths]
    mode = ["--permission-mode", "acceptEdits"]

    run = real_claude.run_session(project.root, ["Go."], [*calls, "Ok."], args=mode)

    assert refused(run, "file_path") == [str(paths[0])]
    assert [path.exists() for path in paths] == [False, True]


OWN = {
    "none": {},
    "CLAUDE.md": {"CLAUDE.md": "Own rule.\n"},
    "AGENTS.md": {"AGENTS.md": "Own rule.\n"},
    "both": {"CLAUDE.md": "Own rule.\n", "AGENTS.md": "Another.\n"},
    "import": {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Own rule.\n"},
}


@pytest.mark.parametrize(
    ("way", "own"),
    [
        *(("copier", own) for own in ("none", "CLAUDE.md", "AGENTS.md")),
        *(("init", own) for own in ("AGENTS.md", "both", "import")),
    ],
)
def test_claude_gets_the_agreement_once_beside_any_rulebook(
    template, real_claude, tmp_path, way, own
):
    root = write(tmp_path / "project", OWN[own])
    if way == "copier":
        copy(template, root, agent="both", memory_dir="our notes")
    else:
        installer(template, "init", root, "-d", "agent=both", "-d", "memory_dir=our notes")

    run = real_claude.run_session(commit(root), ["Hello."], ["Hi."])

    sent = json.dumps(run.requests[0])
    assert sent.count(AGREEMENT) == 1
    assert sent.count("Own rule.") == (own != "none")


def test_claude_gets_the_agreement_once_through_a_linked_rulebook(template, real_claude, tmp_path):
    root = write(tmp_path / "project", {"notes/assistant.md": "Own rule.\n"})
    (root / "CLAUDE.md").symlink_to("notes/assistant.md")
    assert "All checks passed" in installer(template, "init", root).stdout

    run = real_claude.run_session(commit(root), ["Hello."], ["Hi."])

    sent = json.dumps(run.requests[0])
    assert sent.count(AGREEMENT) == sent.count("Own rule.") == 1


@pytest.mark.parametrize(
    "own",
    [
        {"AGENTS.md": "# Ours\n\n" + "Keep it short.\n" * 2300 + "Own rule.\n"},
        {"AGENTS.override.md": "Own rule.\n"},
    ],
    ids=["long", "override"],
)
def test_codex_gets_the_agreement_beside_a_long_or_overriding_rulebook(
    template, real_codex, tmp_path, own
):
    root = write(tmp_path / "project", own)
    assert "All checks passed" in installer(template, "init", root, "-d", "agent=codex").stdout

    run = real_codex.run_session(commit(root), ["Hello."], [real_codex.Say("Hi.")])

    sent = run.requests[0].text()
    assert sent.count(AGREEMENT) == sent.count("Own rule.") == 1
    assert "in full before you change" not in sent
    installer(template, "uninstall", root)
    left = {name: text.decode() for name, text in contents(root).items() if "DOCS/" not in name}
    assert left == own


def test_codex_gets_the_agreement_from_the_block_and_can_load_a_skill(
    template, real_codex, tmp_path
):
    root = write(tmp_path / "project", OWN["AGENTS.md"])
    installer(template, "init", root, "--data", "agent=codex")

    run = real_codex.run_session(commit(root), ["$rollback"], [real_codex.Say("Hi.")])

    sent = run.requests[0].text()
    assert "Own rule." in sent and sent.count(AGREEMENT) == 1
    assert "RULEBOOK.md" not in sent
    assert "Only after a yes" in sent and "handoff/SKILL.md" in sent


@pytest.fixture(scope="session")
def lived_in(template, once):
    """Every client, in a project that had a rulebook for each, and comments in its settings."""

    def fill(root):
        own = {
            "CLAUDE.md": "Own rule.\n",
            "AGENTS.md": "Shared rule.\n",
            "GEMINI.md": "Own rule!\n",
        }
        write(root, {**own, ".gemini/settings.json": "{\n  // Ours.\n}\n"})
        done = installer(template, "init", root, "--data", f"clients={','.join(EVERY_CLIENT)}")
        assert "All checks passed" in done.stdout
        commit(root)

    return once("lived-in", fill)


@pytest.mark.parametrize("name", ["claude", "copilot", "gemini", "opencode"])
def test_each_client_gets_the_agreement_once_beside_its_own_rulebook(
    lived_in, real, tmp_path, name
):
    copy_project(lived_in, tmp_path / "project")
    project = Project(tmp_path / "project", tmp_path / "home")

    sent = real(name).play(project, ["Hello."], [Say("Hi.")]).seen[0]

    assert sent.count(AGREEMENT) == sent.count("Commands: `") == 1
    assert "in full before you change" not in sent
    assert sent.count("Shared rule.") == (name != "claude")
    assert ("Own rule" in sent) == (name != "opencode")


def test_gemini_gets_the_agreement_once_through_its_own_import(template, real, tmp_path):
    root = write(tmp_path / "project", {"GEMINI.md": "@./AGENTS.md\n", "AGENTS.md": "Ours.\n"})
    assert "All checks passed" in installer(template, "init", root, "-dclients=gemini").stdout
    run = real("gemini").play(Project(commit(root), tmp_path / "home"), ["Hello."], [Say("Hi.")])
    assert run.seen[0].count(AGREEMENT) == 1
