"""On both real clients: what the session in tests/clients/test_real_sessions.py does not show."""

import pytest


@pytest.fixture
def ruled(project):
    flags = ("--forbid-command", "touch", "--forbid-path", "vendor/**")
    project.decide("Hands off", *flags, why="it is upstream's")
    project.write("vendor/lib.js", "one\n")
    project.write("test_cart.py", "import cart\n")
    project.commit()
    yield project
    assert project.errors == ""


@pytest.fixture
def play(ruled, client, request):
    """Play steps, each a shell line, a (path, content) to write or a [message], and return all
    that the model was sent before each."""
    real = request.getfixturevalue(f"real_{client}")

    def for_claude(step):
        if isinstance(step, tuple):
            given = {"file_path": str(ruled.root / step[0]), "content": step[1]}
            return real.ToolCall("Write", given)
        return step[0] if isinstance(step, list) else real.ToolCall("Bash", {"command": step})

    def for_codex(step):
        if isinstance(step, tuple):
            return real.Patch(
                f"*** Begin Patch\n*** Add File: {step[0]}\n+{step[1]}\n*** End Patch"
            )
        return real.Say(step[0]) if isinstance(step, list) else real.Shell(step)

    def run(*steps):
        script = list(map(for_claude if client == "claude" else for_codex, steps))
        done = real.run_session(ruled.root, ["Go."], script)
        assert len(done.requests) == len(steps)
        if client == "claude":
            return [done.seen(at) for at in range(len(steps))]
        return [str(sent.body["input"]) for sent in done.requests]

    return run


def test_an_allowance_holds_and_a_tested_claim_stands(ruled, play):
    allowed = ["python3 .agents/throughline allow DEC-001 --why agreed", "touch made.txt"]
    seen = play(*allowed, ("cart.py", "total = 1"), "python3 test_cart.py", ["Done."])
    assert (ruled.root / "made.txt").exists() and "no test has passed" not in seen[-1]


def test_what_a_pipe_does_to_a_protected_file_is_caught_at_stop(play):
    seen = play("ls vendor/* | xargs sed -i s/one/two/", ["Changed."], ["Sorry."])
    assert "A command in this turn broke DEC-001" in seen[2]


def test_a_commit_is_held_until_the_required_step_passes(ruled, play):
    ruled.decide("Lint first", "--require", "sh lint.sh", "--before", "commit")
    ruled.write("lint.sh", "! grep -q bad cart.py\n")
    ruled.commit()
    # Codex's sandbox keeps .git read-only, so a file shows whether the line was let through.
    commit = "echo tried >> tries.log; git commit -qam Cart"
    lint = "sh lint.sh"
    steps = [("cart.py", "bad"), commit, lint, commit, "echo good > cart.py", lint, commit]
    seen = play(*steps, ["I tried to commit."])
    held = [text.count("requires `sh lint.sh` to pass before a commit, on the") for text in seen]
    assert 0 == held[1] < held[2] == held[3] < held[4] == held[7]
    assert ruled.read("tries.log") == "tried\n"
