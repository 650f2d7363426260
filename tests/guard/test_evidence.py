import re
import shutil
import subprocess
import sys

import pytest

from throughline.proof import process

PASS = (sys.executable, "-c", "print('3 passed')")
FAIL = (sys.executable, "-c", "import sys; print('boom'); sys.exit(3)")


@pytest.fixture
def shop(project):
    project.write("src/cart.py", "total = 1\n")
    project.run("add", "requirement", "Cart totals", "--accept", "sums the lines")
    project.commit()
    return project


def shown(project):
    return project.json("status")["requirements"][0]["evidence"]


def satisfy(project, code=0, name="REQ-001"):
    return project.run("set", name, "--status", "satisfied", code=code)


def test_a_run_passes_on_output_and_exit_code_and_stays_untracked(shop):
    assert shop.run("run", "--", *FAIL, code=3).stdout == "boom\n"
    assert shop.git("status", "--porcelain") == ""


def test_a_run_streams_before_the_command_ends(shop):
    script = "print('ready', flush=True); input()"
    words = [sys.executable, ".agents/throughline", "run", "--", sys.executable, "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, cwd=shop.root, env=shop.env, **pipes) as child:
        assert child.stdout.readline() == b"ready\n"
        child.communicate(b"\n")
    assert child.returncode == 0


def test_a_run_for_a_record_keeps_its_facts_and_a_redacted_tail(shop):
    script = "print('## REQ-009 — x\\n- Exit: 0\\nAPI_TOKEN=' + 'abc123' * 3); raise SystemExit(4)"
    (path,) = shop.json(
        "run", "--for", "req-1", "--keep-output", "--", sys.executable, "-c", script, code=4
    )["paths"]
    assert path.startswith("DOCS/runs/") and "abc123abc123" not in shop.read(path)
    assert "> - Exit: 0" in shop.read(path)
    run = shown(shop)
    assert (run["exit"], run["level"], run["stale"]) == (4, "E2", False)
    assert shop.git("rev-parse", "HEAD").startswith(run["commit"])


def test_a_run_that_cannot_start_or_is_killed_is_no_pass(shop):
    assert "cannot start" in shop.run("run", "--", "no-such-program", code=127).stderr
    shop.run("run", "--", "sh", "-c", "kill -9 $$", code=137)
    shop.run("run", "--", "true && exit 5", code=5)
    shop.run("run", "--", code=2)


def test_an_unknown_record_is_refused_before_anything_runs(shop):
    shop.run("run", "--for", "REQ-404", "--", "touch", "ran", code=1)
    assert not (shop.root / "ran").exists()


def test_satisfied_needs_a_passing_run_at_the_level_needed(shop):
    shop.run("set", "REQ-001", "--level", "E3")
    assert "run --for REQ-001 --level E3" in satisfy(shop, code=1).stderr
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    shop.run("run", "--for", "REQ-001", "--level", "E3", "--", *FAIL, code=3)
    satisfy(shop, code=1)
    shop.run("run", "--for", "REQ-001", "--level", "e4", "--", *PASS)
    satisfy(shop)
    assert shop.json("show", "REQ-001")["status"] == "satisfied"


def test_a_later_failure_cancels_a_pass(shop):
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    shop.run("run", "--for", "REQ-001", "--", *FAIL, code=3)
    assert "exit code 3" in satisfy(shop, code=1).stderr


def test_a_run_backs_only_its_own_record(shop):
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    shop.run("add", "requirement", "Search", "--accept", "finds", "--status", "satisfied", code=1)
    shop.run("add", "requirement", "Search", "--accept", "finds")
    satisfy(shop, code=1, name="REQ-002")


def test_fixed_needs_a_regression_test_and_a_run(shop):
    shop.run("add", "failure", "Total is off", "--symptom", "1 != 2")
    shop.run("set", "FAIL-001", "--status", "fixed", "--test", "pytest", code=1)
    shop.run("run", "--for", "FAIL-001", "--", *PASS)
    assert "regression test" in shop.run("set", "FAIL-001", "--status", "fixed", code=1).stderr
    shop.run("set", "FAIL-001", "--status", "fixed", "--test", "pytest")


def test_evidence_goes_stale_with_the_code_and_nothing_else(shop):
    shop.write("src/cart.py", "total = 2\n")
    shop.write("src/new.py", "")
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    shop.write("README.md", "Words.\n")
    shop.decide("Unrelated")
    shop.commit()
    assert not shown(shop)["stale"] and not shown(shop.clone("other"))["stale"]
    shop.write("src/cart.py", "total = 3\n")
    assert "STALE" in shop.run("status").stdout
    assert "stale" in satisfy(shop).stderr
    shop.write("src/cart.py", "total = 2\n")
    assert not shown(shop)["stale"]
    (shop.root / "src/new.py").unlink()
    assert shown(shop)["stale"]


def test_affects_narrows_what_a_run_covers(shop):
    shop.run("set", "REQ-001", "--affects", "src/**")
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    shop.write("web/page.js", "")
    assert not shown(shop)["stale"]
    shop.write("src/cart.py", "")
    assert shown(shop)["stale"]


def test_evidence_works_without_git(shop):
    (shop.root / ".git").rename(shop.scratch / "git")
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    assert not shown(shop)["stale"]
    shop.write("src/cart.py", "")
    assert shown(shop)["stale"]


@pytest.mark.parametrize("level, warned", [("warn", True), ("off", False)])
def test_a_claim_follows_enforcement(shop, level, warned):
    env = {"THROUGHLINE_ENFORCEMENT": level}
    done = shop.run("set", "REQ-001", "--status", "satisfied", env=env)
    assert ("no passing run" in done.stderr) == warned


def test_run_takes_variables_before_the_command(project):
    script = "import os; print(os.environ['MODE'])"
    assert project.run("run", "--", "MODE=a b", project.python, "-c", script).stdout == "a b\n"


def test_a_run_that_is_evidence_for_a_record_also_backs_a_claim_of_done(project, session):
    project.run("add", "requirement", "Cart", "--accept", "it is there")
    session.prompt("Go.")
    session.edit("test_cart.py", "x")
    project.run("run", "--for", "REQ-001", "--", "ls", "test_cart.py")
    assert not session.stop("Done.").block


def test_run_shows_what_python_printed_before_it_died(project):
    script = "import os; print('so far'); os._exit(3)"
    assert project.run("run", "--", project.python, "-c", script, code=3).stdout == "so far\n"


def test_a_line_that_hides_the_exit_code_is_no_evidence(shop):
    def run(line):
        return shop.run("run", "--for", "REQ-001", "--level", "E3", "--", line)

    assert "no evidence" in run("sh -c 'exit 1' | tail -5").stderr
    satisfy(shop, code=1)
    run("sh -c 'echo ok' | grep ok")
    satisfy(shop)


def test_a_requirements_own_command_that_fails_outside_run_shows(shop):
    def failing():
        return shop.json("status")["requirements"][0]["failing"]

    shop.write("test_cart.py", "import unittest\nclass T(unittest.TestCase):\n def test(s): pass")
    shop.run("run", "--for", "REQ-001", "--", "python3", "-m", "unittest", "test_cart")
    satisfy(shop)
    session = shop.session()
    session.after_shell("python3 -m unittest test_other", 1, "FAILED (errors=1)")
    assert not failing()
    session.after_shell("python -m unittest -v test_cart 2>&1 | tail", 0, "FAILED (failures=1)")
    status = shop.run("status").stdout
    assert "FAILING" in status and "0 of 1 requirements" in status and "test_cart" in failing()
    shutil.rmtree(shop.memory / ".cache")
    session.after_shell("python3 -m unittest", 0, "Ran 0 tests in 0.0s\n\nOK")
    assert failing()
    session.after_shell("python3 -m unittest", 0, "OK")
    assert not failing() and shop.errors == ""
    shop.run("run", "--for", "REQ-001", "--", *FAIL, code=3)
    assert "boom" in failing()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_line_runs_in_the_shell_that_agents_write_for(shop):
    shop.run("run", "--", "set -o pipefail; [[ -d src ]] && (exit 7) | cat", code=7)


def test_an_uncommitted_edit_in_a_submodule_makes_evidence_stale(shop):
    library = shop.clone("library").root
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "lib")
    shop.commit()
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    assert not shown(shop)["stale"]
    shop.write("lib/src/cart.py", "total = 2\n")
    assert shown(shop)["stale"]


def test_evidence_is_stale_and_the_cause_is_named_when_git_refuses(shop):
    refused = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    shop.run("run", "--for", "REQ-001", "--", *PASS, env=refused)
    status = shop.run("status", env=refused)
    assert "STALE" in status.stdout and "safe.directory" in status.stdout + status.stderr


def test_a_run_keeps_only_its_summary_unless_asked(shop):
    shop.write("check.py", "print('logged in as ada with opensesame\\n3 passed in 0.1s')")
    (path,) = shop.json("run", "--for", "REQ-001", "--", sys.executable, "check.py")["paths"]
    assert "> 3 passed in 0.1s" in shop.read(path)
    kept = [file.read_bytes() for file in shop.memory.rglob("*") if file.is_file()]
    assert not any(b"opensesame" in content for content in kept)


def test_a_run_in_which_no_test_ran_is_no_evidence(shop):
    shop.write("test_cart.py", "import unittest\nclass T(unittest.TestCase):\n")
    shop.append("test_cart.py", " def test(self): self.skipTest('no database')\n")
    done = shop.run("run", "--for", "REQ-001", "--", sys.executable, "-m", "unittest", code=None)
    assert "no test ran" in done.stderr or done.returncode
    satisfy(shop, code=1)


def test_a_pass_from_a_fast_clock_proves_nothing_and_never_outranks_a_later_failure(shop):
    def date(path, year):
        shop.write(path, re.sub(r"(Finished\W+)\d{4}", rf"\g<1>{year}", shop.read(path)))

    (passed,) = shop.json("run", "--for", "REQ-001", "--", *PASS)["paths"]
    date(passed, 2999)
    satisfy(shop, code=1)
    (failed,) = shop.json("run", "--for", "REQ-001", "--", *FAIL, code=3)["paths"]
    # Both times have come to lie in the past.
    date(passed, 2002)
    date(failed, 2001)
    satisfy(shop, code=1)
    shop.run("run", "--for", "REQ-001", "--", *PASS)
    satisfy(shop)


def test_a_failure_that_the_last_release_kept_among_the_caches_outlasts_the_update(shop):
    shop.write("check.py", "")
    shop.run("run", "--for", "REQ-001", "--", "python3", "check.py")
    satisfy(shop)
    shop.write("DOCS/.cache/failing.json", '{"636865636b2e7079":{"program":"","scope":null}}')
    for _ in range(2):
        assert shop.json("status")["requirements"][0]["failing"] == "python3 check.py"
        shutil.rmtree(shop.memory / ".cache")
        shop.run("forget", "--all")


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
@pytest.mark.parametrize(
    "line, code", [('$n = 2; echo "is $n"', 0), ("sh -c 'exit 7'", 7), ("Get-Item no", 1)]
)
def test_a_line_for_powershell_gives_its_true_exit_code(monkeypatch, capfd, line, code):
    monkeypatch.setattr(process, "uses_powershell", lambda: True)
    _, exit_code, output = process.execute([line], sys.stdout)
    assert exit_code == code and (code or output == "is 2\n")
