import json
import re
import sys

import pytest


def problems(project, **options):
    checks = project.json("doctor", code=None, **options)["checks"]
    return "\n".join(check["text"] for check in checks if check["state"] == "problem")


@pytest.fixture
def claude_project(make_project):
    return make_project(agent="claude")


def test_doctor_says_when_each_hook_last_fired(claude_project):
    assert "never fired" in claude_project.run("doctor").stdout
    claude_project.session().start()
    claude_project.session().prompt("hello")
    assert re.search(r"SessionStart 20.*UserPromptSubmit 20", claude_project.run("doctor").stdout)


def test_doctor_names_a_payload_that_could_not_be_read(claude_project):
    claude_project.fire("claude", claude_project.launcher("claude", "Stop"), b"{broken")
    said = problems(claude_project)
    assert "a payload for claude could not be read" in said and "not valid JSON" in said


def test_doctor_names_a_repository_that_git_distrusts(claude_project):
    assert "safe.directory" in problems(
        claude_project, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    )


def test_doctor_names_a_slow_or_missing_interpreter(claude_project):
    shim = claude_project.write(
        "bin/python3", f'#!/bin/sh\nsleep 0.6\nexec "{sys.executable}" "$@"\n'
    )
    shim.chmod(0o755)
    path = f"{shim.parent}:{claude_project.env['PATH']}"
    assert f"THROUGHLINE_PYTHON={sys.executable}" in problems(claude_project, env={"PATH": path})
    assert "interpreter is missing" in problems(
        claude_project, env={"PATH": str(claude_project.scratch)}
    )


def test_doctor_finds_claude_started_in_a_subfolder(claude_project, real_claude):
    (claude_project.root / "web").mkdir()
    home = claude_project.scratch
    real_claude.run_session(claude_project.root / "web", ["hi"], ["Hello."], home=home)
    assert claude_project.transcript == ""
    assert "started in the subfolder" in problems(claude_project)
    real_claude.run_session(claude_project.root, ["hi"], ["Hello."], home=home)
    assert problems(claude_project) == ""


def test_doctor_agrees_with_codex_on_trust(make_project, real_codex):
    project = make_project(agent="codex")
    env = real_codex.prepare_home(project.scratch, 1, real_codex.CODE_MODE_MODEL, None)
    home = {"CODEX_HOME": env["CODEX_HOME"]}
    assert "does not trust this project" in problems(project, env=home)
    real_codex.prepare_home(project.scratch, 1, real_codex.CODE_MODE_MODEL, project.root)
    assert "SessionStart" in problems(project, env=home)
    real_codex.offline(real_codex.trust_hooks)(project.root, env)
    assert problems(project, env=home) == ""
    entries = json.loads(project.read(".codex/hooks.json"))
    entries["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 77
    project.write(".codex/hooks.json", json.dumps(entries))
    assert "not firing: Stop are untrusted" in problems(project, env=home)


def test_the_receipt_counts_what_was_injected_left_out_and_denied(project, session):
    rules = "".join(f"## DEC-{n} — Rule {n}\n- Why: {'because ' * 20}\n\n" for n in range(2, 99))
    project.write(
        "DOCS/DECISIONS.md", "## DEC-1 — No npm\n- Why: w\n- Forbid command: npm\n\n" + rules
    )
    said = session.start().context + session.before_shell("npm install").denial
    receipt = project.json("doctor", "--session")
    assert (receipt["bytes"], receipt["denied"]) == (len(said.encode()), 1)
    assert f"({receipt['left_out']} more not shown" in said
    assert "DEC-001" in receipt["entries"][-1]["ids"]
