"""Work passes between the real clients from a worktree, or after a kill."""

NEXT = "write the tax test"
HANDOFF = f"python3 .agents/throughline handoff --stopped 'totals pass' --next '{NEXT}'"
RESUME = "python3 .agents/throughline resume"


def test_work_handed_off_in_a_codex_worktree_is_picked_up_in_claude(
    project, real_claude, real_codex
):
    codex, other = real_codex, project.worktree("other")
    replies = [codex.Shell(HANDOFF), codex.Say("Parked.")]
    run = codex.run_session(project.root, ["handover"], replies, cwd=other.root)
    assert "Checkpoint not made: git is read-only" in run.requests[1].tool_outputs()[0]
    assert NEXT in real_claude.run_session(project.root, ["Go on."], ["Ok."]).seen(0)
    project.git("worktree", "remove", "--force", other.root)
    assert NEXT in project.run("resume").stdout and project.errors == ""


def test_codex_in_a_worktree_unparks_the_main_checkouts_work(project, real_codex):
    codex, other = real_codex, project.worktree("other")
    project.run("handoff", "--stopped", "totals pass", "--next", NEXT)
    replies = [codex.Shell(RESUME), codex.Say("Ok.")]
    run = codex.run_session(project.root, ["Go on."], replies, cwd=other.root)
    assert NEXT in run.requests[0].text("developer")
    assert "Unparked" in run.requests[1].tool_outputs()[0]
    assert "Parked work" not in project.session().start().context
    project.git("worktree", "remove", "--force", other.root)
    assert "Parked work" not in project.session().start().context


def test_a_killed_claude_leaves_its_request_and_files_to_codex(project, real_claude, real_codex):
    claude = real_claude
    write = claude.ToolCall("Write", {"file_path": str(project.root / "tax.py"), "content": "x"})
    beside = 'echo \'{"hook_event_name":"SessionStart","session_id":"b"}\' | python3 '
    beside += ".agents/throughline/hook.py claude > beside.txt; kill -9 $PPID"
    script = [write, claude.ToolCall("Bash", {"command": beside})]
    assert claude.run_session(project.root, ["Add VAT."], script).returncode == -9
    assert "ROOT goal" in project.read("beside.txt")
    assert "Automatic" not in project.read("beside.txt")
    run = real_codex.run_session(project.root, ["Hello."], [real_codex.Say("Hi.")])
    note = run.requests[0].text("developer").partition("Automatic note")[2]
    assert "Add VAT." in note and "tax.py" in note


def test_a_killed_codex_leaves_its_request_and_files_to_claude(project, real_claude, real_codex):
    codex = real_codex
    patch = codex.Patch("*** Begin Patch\n*** Add File: tax.py\n+x\n*** End Patch")
    killed = codex.run_session(project.root, ["Add VAT."], [patch, codex.Kill()])
    assert killed.runs[0].returncode == -9
    seen = real_claude.run_session(project.root, ["Hello."], ["Hi."]).seen(0)
    assert "Add VAT." in seen.partition("Automatic note")[2] and "tax.py" in seen
