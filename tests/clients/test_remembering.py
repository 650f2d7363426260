"""What only Claude Code or only Codex does with the brief, on the real clients."""


def test_claude_is_briefed_again_when_a_resumed_session_compacts(project, real_claude, tmp_path):
    project.decide("pnpm only", why="two lockfiles drifted")
    home = tmp_path / "home"
    first = real_claude.run_session(project.root, ["Hello."], ["Hi."], home=home)
    resume = ["--resume", first.session_id]
    run = real_claude.run_session(
        project.root, ["/compact", "Go on."], ["Ok."], home=home, args=resume
    )
    assert "MOCK SUMMARY" in run.seen(0)
    assert run.seen(0).count("two lockfiles drifted") == 1


def test_codex_gets_one_brief_when_resume_and_compact_fire_together(project, real_codex):
    project.decide("pnpm only", why="two lockfiles drifted")
    codex = real_codex
    replies = [codex.Say("One.", tokens=150_000), codex.Say("SUMMARY"), codex.Say("Two.")]
    run = codex.run_session(project.root, ["First.", "Second."], replies)
    assert "SUMMARY" in run.requests[-1].text()
    assert run.requests[-1].text("developer").count("two lockfiles drifted") == 1


def test_a_claude_subagent_gets_the_rules(project, real_claude):
    project.decide("pnpm only", why="two lockfiles drifted")
    task = {"description": "look", "prompt": "CHILD_TASK", "subagent_type": "Explore"}
    spawn = real_claude.ToolCall("Agent", {**task, "run_in_background": False})
    run = real_claude.run_session(project.root, ["Look around."], [spawn, "Seen.", "Ok."])
    assert "CHILD_TASK" in run.seen(1) and "Look around." not in run.seen(1)
    assert "two lockfiles drifted" in run.seen(1)
    assert "CHILD_TASK" not in project.transcript


def test_claude_sees_a_new_rule_before_its_edit_lands(project, real_claude):
    rule = "printf '\\n## DEC-001 — Strict types\\n- Why: any hid a bug\\n- Affects: web/**\\n'"
    write = real_claude.ToolCall(
        "Write", {"file_path": str(project.root / "web/a.ts"), "content": "x"}
    )
    append = real_claude.ToolCall("Bash", {"command": f"{rule} >> DOCS/DECISIONS.md"})
    run = real_claude.run_session(project.root, ["Go."], [append, write, write, "Ok."])
    assert "any hid a bug" in run.seen(2) and "Held once" in run.seen(2)
    assert project.read("web/a.ts") == "x"
