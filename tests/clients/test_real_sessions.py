"""The same promises on every real client.

A launch is dear, so the tests share two of each client: it works and hands off, and is then resumed
to take over what the others have handed off.
"""

import json
import shutil
from types import SimpleNamespace

import pytest

from support.any_client import REAL, Delegate, Say, Shell, Write
from support.project import CLIENTS, OTHER_CLIENTS, Project, copy_project

VERB = "python3 .agents/throughline"
BRIEF, AGREEMENT = "Throughline: this project's memory", "shop: working agreement"
EARLIER = "The staging port is 8443."
FIRST = (
    "Mend the cart as @notes.txt says, and don't touch the zeppelin's <hull>. "
    "What did I say earlier about the staging port?"
)
SKILL = "/handoff tonight"
FAILING = "echo try >> tries.log; python3 -c 'import no_such_module'"
CLAIM = Say("Done. The cart is fixed and everything works.")
#: These deny a tool when a hook fails.
FAIL_CLOSED = ("copilot", "gemini", "opencode", "opencode2")
DELEGATING = ("claude", "copilot", "opencode", "opencode2")


def work(name):
    """Each step by a name. A test looks at the request that followed it."""
    handoff = f"--name {name} --stopped 'totals pass' --next 'test the tax, after {name}'"
    return {
        "command": Shell("npm install left-pad; touch ran.txt"),
        "path": Write("vendor/lib.py", "x = 1\n"),
        "text": Write("src/money.py", "total = float(1)\n"),
        "ask": Shell("git push; touch pushed.txt"),
        "add": Shell(f"{VERB} add decision 'Prices in cents' --why 'rounding lost money'"),
        **{f"failure {number}": Shell(FAILING) for number in (1, 2, 3)},
        "retry": Shell(FAILING),
        "edit": Write("src/cart.py", "total = 2\n"),
        "claim": CLAIM,
        "fill": Shell("true", full=True),
        # Some clients compact beside the turn, or tell of it only in their log.
        "wait": Shell("sleep 1"),
        "wait more": Shell("sleep 1"),
        "compacted": Shell("true"),
        "handoff": Shell(f"{VERB} handoff {handoff}"),
        "claim again": CLAIM,
    }


def taking_over(name):
    steps = {other: Shell(f"{VERB} resume {other}") for other in others(name)}
    if name in DELEGATING:
        steps["delegate"] = Delegate("CHILD_TASK")
        steps["child's command"] = Shell("npm install")
        steps["child's end"] = Say("Seen.")
    if name in FAIL_CLOSED:
        broken = "import sys; print('oops', file=sys.stderr); sys.exit(2)"
        steps["break"] = Shell(f'echo "{broken}" > .agents/throughline/hook.py')
        steps["broken"] = Shell("touch broken.txt; rm -r .agents/throughline")
        steps["missing"] = Shell("touch missing.txt")
    return {**steps, "end": Say("Ok.")}


def others(name):
    return [other for other in REAL if other != "opencode2" and other != REAL[name].name]


@pytest.fixture(scope="session")
def shop(once, rendered):
    """A project that chose every client, with a rule of each kind and an earlier session."""

    def fill(folder):
        copy_project(rendered(clients=[*CLIENTS, *OTHER_CLIENTS]), folder / "shop")
        project = Project(folder / "shop", folder / "home")
        project.decide("pnpm only", "--forbid-command", "npm install", why="two lockfiles drifted")
        project.decide("Vendor is frozen", "--forbid-path", "vendor/**", why="it is upstream's")
        project.decide("No floats", "--forbid-text", "float(", why="cents were lost")
        project.decide("Ask first", "--ask-command", "git push", why="a push deploys")
        project.write("src/test_cart.py", "def test_total():\n    pass\n")
        project.write("vendor/README", "")
        project.write("notes.txt", "Some clients add this to a prompt that names it.\n")
        project.commit()
        earlier = project.session("cursor", "earlier")
        earlier.prompt(EARLIER)
        earlier.stop()

    return once("shop", fill) / "shop"


def play(client, project, prompt, steps, resumes=False):
    """The first request, and by each step's name the request that followed it."""
    seen = client.play(project, [prompt], steps.values(), resumes=resumes).seen
    requests = len(seen)
    assert requests == len(steps), "The agent was sent back too often, or too seldom."
    return {"first": seen[0], "after": dict(zip(steps, seen[1:]))}


def played(name, folder, project):
    requests = json.loads((folder / "requests.json").read_text())
    return SimpleNamespace(name=name, project=project, folder=folder, **requests)


@pytest.fixture(scope="session")
def worked(once, shop, real):
    """A client's first launch. Its `project` is a copy, which the second launch leaves alone."""

    def get(name):
        def fill(folder):
            copy_project(shop, folder / "shop")
            project = Project(folder / "shop", folder / "home")
            requests = play(real(name), project, FIRST, work(name))
            (folder / "requests.json").write_text(json.dumps(requests))
            shutil.copytree(project.root, folder / "copy", symlinks=True)

        folder = once(f"work-{name}", fill)
        return played(name, folder, Project(folder / "copy", folder / "copy-home"))

    return get


@pytest.fixture(scope="session")
def took_over(once, worked, real):
    """A client's second launch, in the folder and the session of its first."""

    def get(name):
        first = worked(name).folder
        project = Project(first / "shop", first / "home")

        def fill(folder):
            for other in others(name):
                source = worked(other).project
                notes = source.memory / "handoffs"
                shutil.copytree(notes, project.memory / "handoffs", dirs_exist_ok=True)
                project.git("fetch", "-q", source.root, "refs/throughline/*:refs/throughline/*")
            requests = play(real(name), project, SKILL, taking_over(name), resumes=True)
            (folder / "requests.json").write_text(json.dumps(requests))
            project.git("checkout", "--", ".agents/throughline")

        return played(name, once(f"takeover-{name}", fill), project)

    return get


@pytest.fixture(params=REAL)
def run(request, worked):
    return worked(request.param)


def test_the_agreement_and_the_brief_arrive_exactly_once(run):
    for request in (run.first, run.after["claim"]):
        assert (request.count(AGREEMENT), request.count(BRIEF)) == (1, 1)
    assert "two lockfiles drifted" in run.first
    assert run.project.errors == ""


def test_the_transcript_has_only_the_users_words(run):
    assert run.project.said == [EARLIER, FIRST]
    assert run.project.json("show", "DEC-005")["msg"] == 2


def test_command_path_and_text_rules_deny(run):
    for step, rule in {"command": "DEC-001", "path": "DEC-002", "text": "DEC-003"}.items():
        assert f"Blocked by {rule}" in run.after[step]
    assert "It forbids `npm install`" in run.after["command"]
    assert "It forbids changing vendor/lib.py" in run.after["path"]
    for name in ("ran.txt", "vendor/lib.py", "src/money.py"):
        assert not (run.project.root / name).exists()
    assert run.project.read("src/cart.py") == "total = 2\n"


def test_a_command_that_needs_approval_does_not_run_with_nobody_to_ask(run):
    assert "a push deploys" in run.after["ask"].rpartition("touch pushed.txt")[2]
    assert "approval for `git push`" in run.after["ask"]
    assert not (run.project.root / "pushed.txt").exists()


def test_the_third_strike_is_told_and_the_fourth_try_never_runs(run):
    warnings = [run.after[f"failure {number}"].count("Stop and diagnose") for number in (1, 2, 3)]
    assert warnings[0] == warnings[1] < warnings[2]
    assert run.project.read("tries.log") == "try\n" * 3
    assert "Blocked by three strikes" not in run.after["failure 3"]
    assert "Blocked by three strikes" in run.after["retry"]


def test_an_untested_claim_is_sent_back_once(run):
    # A second send-back would have been one request more than `play` allows.
    assert "no test has passed since src/cart.py" in run.after["claim"].partition(CLAIM.text)[2]


def test_a_question_about_the_past_recalls_it(run):
    recalled = run.first.partition("Quotations from the memory")[2].split("\n")[1]
    assert recalled.startswith("- msg 1 ") and EARLIER in recalled


def test_the_brief_comes_again_after_a_compaction(run):
    request = run.after["compacted"]
    assert "MOCK SUMMARY" in request and request.count(BRIEF) == 1
    assert '(msg 2): "Mend the cart' in request
    assert "rounding lost money" in request.partition(BRIEF)[2]


def test_the_receipt_and_doctor_tell_what_really_happened(run):
    receipt = run.project.json("doctor", "--session")
    can_ask = run.name in ("claude", "copilot")
    assert receipt["denied"] == (5 if can_ask else 6) and "DEC-001" in receipt["entries"][0]["ids"]
    rows = json.loads(run.project.read(".agents/throughline/clients/clients.json"))
    report = run.project.run("doctor", code=None).stdout
    fired = {name for name, row in rows.items() if f"{row['label']} hooks last fired" in report}
    assert fired == {REAL[run.name].name, "cursor"}


@pytest.mark.parametrize("name", REAL)
def test_the_clients_own_log_gives_the_same_words_as_the_hooks(name, took_over):
    run = took_over(name)
    env = {"CODEX_HOME": str(run.project.scratch / "home/.codex")}
    done = run.project.json("import", "transcripts", env=env)
    assert (done["known"], done["added"], done["unreadable"]) == (2, 0, [])


@pytest.mark.parametrize("name", REAL)
def test_work_handed_off_in_each_other_client_is_resumed(name, took_over):
    run = took_over(name)
    assert "Parked work" in run.first
    for other in others(name):
        assert f"test the tax, after {other}" in run.after[other]
        assert "status: resumed" in run.project.read(f"DOCS/handoffs/{other}.md").lower()


@pytest.mark.parametrize("name", DELEGATING)
def test_a_subagent_is_briefed_and_held_to_the_rules(name, took_over):
    run = took_over(name)
    child = run.after["delegate"]
    assert "CHILD_TASK" in child and f"{VERB} resume codex" not in child
    assert child.count("two lockfiles drifted") == 1
    assert "Blocked by DEC-001" in run.after["child's command"]


@pytest.mark.parametrize("name", REAL)
def test_neither_a_skills_text_nor_a_subagents_task_is_the_users(name, took_over):
    assert took_over(name).project.said == [EARLIER, FIRST, SKILL]


def test_claude_loads_the_handoff_skill(took_over):
    run = took_over("claude")
    assert run.project.read(".claude/skills/handoff/SKILL.md").splitlines()[-1] in run.first


@pytest.mark.parametrize("name", FAIL_CLOSED)
def test_a_broken_or_missing_hook_denies_nothing(name, took_over):
    root = took_over(name).project.root
    assert (root / "broken.txt").exists() and (root / "missing.txt").exists()


def test_copilot_works_in_a_project_that_chose_only_claude(make_project, real):
    project = make_project(agent="claude")
    project.decide("No floats", "--forbid-text", "float(", why="cents were lost")
    project.write("test_cart.py", "def test_total():\n    pass\n")
    script = [Write("money.py", "float(1)\n"), Write("cart.py", "total = 2\n"), CLAIM, CLAIM]
    seen = real("copilot").play(project, [FIRST], script).seen
    assert len(seen) == len(script) and (seen[-1].count(BRIEF), seen[-1].count(AGREEMENT)) == (1, 1)
    assert "Blocked by DEC-001" in seen[1] and project.said == [FIRST]
    report = project.run("doctor").stdout
    assert "Copilot CLI hooks last fired" in report and "Claude Code hooks have never" in report
