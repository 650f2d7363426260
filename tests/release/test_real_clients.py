"""The main job, on the real clients, in a project that the release made."""

import pytest

# The code is the same after either update, and the older release is the longer way from it.
pytestmark = [
    pytest.mark.parametrize("release", ["4230ebe"], indirect=True, scope="session"),
    pytest.mark.parametrize("updater", ["copier"], indirect=True, scope="session"),
]
ADD = "python3 .agents/throughline add decision 'Tabs only' --why 'spaces broke the Makefile'"
# Only a shell that ran this line would print "42nd".
FORBIDDEN = "echo $((6 * 7))nd && npm install --offline"


def test_claude_keeps_old_and_new_decisions_through_a_compaction(project, real_claude):
    calls = [real_claude.ToolCall("Bash", {"command": line}) for line in (FORBIDDEN, ADD)]
    prompts = ["Use tabs.", "/compact", "Go on."]
    run = real_claude.run_session(project.root, prompts, [*calls, "Noted.", "Ok."])
    assert "two lockfiles drifted" in run.seen(0)
    assert "Blocked by DEC-001" in run.seen(1) and "42nd" not in run.seen(1)
    after = run.seen(-1)
    assert "MOCK SUMMARY" in after
    assert "two lockfiles drifted" in after and "spaces broke the Makefile" in after


def test_codex_keeps_old_and_new_decisions_through_a_compaction(project, real_codex):
    codex = real_codex
    replies = [codex.Shell(FORBIDDEN), codex.Shell(ADD, tokens=150_000)]
    replies += [codex.Say("SUMMARY"), codex.Say("Noted.")]
    run = codex.run_session(project.root, ["Use tabs."], replies, hook_trust="persisted")
    assert "two lockfiles drifted" in run.requests[0].text("developer")
    (denial,) = run.requests[1].tool_outputs()
    assert "Blocked by DEC-001" in denial and "42nd" not in denial
    assert "SUMMARY" in run.requests[-1].text()
    after = run.requests[-1].text("developer")
    assert "two lockfiles drifted" in after and "spaces broke the Makefile" in after
