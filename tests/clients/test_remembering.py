"""What only Claude Code or only Codex does with the brief, on the real clients."""


def test_claude_is_briefed_when_a_resumed_session_compacts_and_sees_a_new_rule_in_time(
    project, real_claude, tmp_path
):
    project.decide("pnpm only", why="two lockfiles drifted")
    rule = "printf '\\n## DEC-002 — Strict types\\n- Why: any hid a bug\\n- Affects: web/**\\n'"
    append = real_claude.ToolCall("Bash", {"command": f"{rule} >> DOCS/DECISIONS.md"})
    write = real_claude.ToolCall(
        "Write", {"file_path": str(project.root / "web/a.ts"), "content": "x"}
    )
    home = tmp_path / "home"
    first = real_claude.run_session(project.root, ["Hello."], ["Hi."], home=home)
    script, resume = [append, write, write, "Ok."], ["--resume", first.session_id]
    run = real_claude.run_session(
        project.root, ["/compact", "Go on."], script, home=home, args=resume
    )
    assert "MOCK SUMMARY" in run.seen(0)
    assert run.seen(0).count("two lockfiles drifted") == 1
    assert "any hid a bug" in run.seen(2) and "Held once" in run.seen(2)
    assert project.read("web/a.ts") == "x"


def test_codex_gets_one_brief_when_resume_and_compact_fire_together(project, real_codex):
    project.decide("pnpm only", why="two lockfiles drifted")
    codex = real_codex
    replies = [codex.Say("One.", tokens=150_000), codex.Say("SUMMARY"), codex.Say("Two.")]
    run = codex.run_session(project.root, ["First.", "Second."], replies)
    assert "SUMMARY" in run.requests[-1].text()
    assert run.requests[-1].text("developer").count("two lockfiles drifted") == 1
