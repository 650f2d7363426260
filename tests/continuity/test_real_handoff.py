"""Work passes between the real clients from a worktree."""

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
