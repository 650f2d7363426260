"""What the real clients make of the rendered permissions, rulebook and skills."""

import json

import pytest

from support.copies import AGREEMENT, commit, copy, installer, read, write

HARMLESS = "add set list show recall status tree graph report check doctor gotcha handoff resume"


def refused(run, field):
    return [denial["tool_input"][field] for denial in run.results[-1]["permission_denials"]]


def test_claude_asks_only_for_the_verbs_that_run_lift_or_delete(project, real_claude):
    free = [f"python3 .agents/throughline {verb} --help" for verb in HARMLESS.split()]
    free += ["python3 .agents/throughline list", "python .agents/throughline check"]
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


def test_claude_loads_the_handoff_skill(project, real_claude):
    run = real_claude.run_session(project.root, ["/handoff"], ["Parked."])
    assert read(project.root / ".claude/skills/handoff/SKILL.md").splitlines()[-1] in run.seen(0)
