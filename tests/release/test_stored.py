"""What a user stored with a release is whole after an update, and still does its job."""

import json
import sys

import yaml

from support.copies import USER_OWNED, contents, load, read, succeed
from support.history import SETTINGS
from support.project import Project, git
from support.recall import ask, ids

KINDS = {
    *("decision", "requirement", "failure", "lesson", "fact", "runbook", "plan", "flow"),
    *("journal", "handoff", "change", "run"),
}


def test_every_stored_file_keeps_its_bytes(update):
    first_commit = git(update.before, "rev-list", "--max-parents=0", "HEAD")
    rendered = git(update.before, "ls-tree", "-r", "--name-only", first_commit).splitlines()
    templates_own = set(rendered) - {f"DOCS/{name}" for name in USER_OWNED}
    before, after = contents(update.before), contents(update.after)
    stored = set(before) - templates_own
    assert stored >= {"DOCS/_raw/user_messages.txt", "DOCS/_raw/episodes.jsonl", "src/tax.py"}
    assert {name: after.get(name) for name in stored} == {name: before[name] for name in stored}
    assert git(update.after, "show-ref") == git(update.before, "show-ref")


def test_every_record_reads_as_it_did(old, project):
    paths = set()
    for kind in KINDS:
        was, now = (each.json("list", kind, "--all") for each in (old, project))
        assert was and len(now) == len(was), kind
        by_id = {record["id"]: record for record in now}
        for record in was:
            # Personal rules move out of a file that a site's builder would take for a page.
            record["path"] = record["path"].replace("_raw/personal.md", "_raw/personal.txt")
            assert {key: by_id[record["id"]][key] for key in record} == record
            paths.add(record["path"].split("/")[1])
    assert paths >= {"DECISIONS.md", "REQUIREMENTS.md", "FAILURE_REGISTRY.md", "LESSONS.md"}
    assert paths >= {"decisions", "requirements", "failures", "lessons"}
    assert project.json("show", "--msg", 1)["text"] == old.json("show", "--msg", 1)["text"]


def test_the_answers_settings_and_hook_entries_are_unchanged(update):
    was, now = (
        yaml.safe_load((folder / ".copier-answers.yml").read_bytes())
        for folder in (update.before, update.after)
    )
    assert now["_commit"] != was.pop("_commit")
    assert {question: now[question] for question in was} == was
    was, now = (load(folder / SETTINGS) for folder in (update.before, update.after))
    del was["commit"]
    assert {setting: now[setting] for setting in was} == was
    for name in (".claude/settings.json", ".codex/hooks.json"):
        # All that may change is that Claude Code's searches are now judged as reads.
        entries = json.loads(read(update.after / name).replace("|Grep|", "|"))["hooks"]
        # Codex ties its trust to an entry's text and position.
        for event, groups in load(update.before / name)["hooks"].items():
            assert entries[event][: len(groups)] == groups


def test_the_vendored_code_is_that_of_a_new_project(update, rendered):
    code, fresh = (contents(root / ".agents/throughline") for root in (update.after, rendered()))
    assert code.keys() == fresh.keys()
    assert [name for name in code if name.endswith(".py") and code[name] != fresh[name]] == []


def test_bytecode_that_the_release_left_behind_shadows_no_module(update):
    code = update.after / ".agents/throughline"
    assert list(update.before.glob(".agents/throughline/memory/__pycache__/*.pyc"))
    files = [name for name in load(code / "manifest.json") if name.endswith(".py")]
    modules = [name[:-3].removesuffix("/__init__").replace("/", ".") for name in files]
    script = (
        "import importlib, sys; sys.path.append('.agents')\n"
        "for name in sys.argv[1:]: print(importlib.import_module('throughline.' + name).__file__)"
    )
    loaded = succeed(sys.executable, "-ISB", "-c", script, *modules, cwd=update.after).stdout
    assert [(update.after / path) for path in loaded.splitlines()] == [code / n for n in files]


def test_a_new_session_is_briefed_and_held_to_the_old_rules(session):
    brief = session.start().context
    for stored in ("two lockfiles drifted", "cents were lost", "Round last", "write the tax test"):
        assert stored in brief
    assert "Sum the cart" in brief and "Staging is reset on Mondays" in brief
    assert "it is simple" not in brief
    assert "DEC-001" in session.before_shell("npm install").denial
    assert "DEC-003" in session.before_edit("vendor/lib.js", "x").denial
    assert "DEC-004" in session.before_edit("src/cart.py", "float(1)", "1").denial


def test_a_session_that_was_under_way_carries_on(update, tmp_path):
    project = Project(update.in_place, tmp_path)
    session = project.session(name="live")
    assert not session.before_shell("npm install").denial
    session.after_shell("npm install")
    assert "DEC-003" in session.before_edit("vendor/lib.js", "x").denial
    brief = session.start("compact").context
    assert "two lockfiles drifted" in brief and "reproduce the lockfile bug" in brief
    assert not session.stop("I have looked at the lockfile.").block
    assert "DEC-001" in ask(project, "why did we choose pnpm?")
    assert project.errors == ""


def test_recall_finds_old_records_messages_and_turns(project):
    assert "DEC-001" in ids(project, "why pnpm")
    assert "msg 1" in ids(project, "staging port")
    assert "episode 1" in ids(project, "quadratic join")
    assert "chose a name" in project.run("recall", "kickoff").stdout


def test_check_passes_and_numbering_goes_on(old, project):
    project.run("check")
    evidence = [
        {needed["id"]: needed["evidence"] for needed in each.json("status")["requirements"]}
        for each in (old, project)
    ]
    assert evidence[1] == evidence[0]
    for each in (old, project):
        each.session().prompt("Use tabs.")
    adding = ("add", "decision", "Tabs", "--why", "taste", "--quote", "Use tabs")
    was, now = (each.json(*adding) for each in (old, project))
    assert (now["id"], now["msg"]) == (was["id"], was["msg"])
    project.run("check")


def test_parked_work_resumes_with_its_checkpoint(project):
    note = project.run("resume").stdout
    assert "write the tax test" in note and "Is VAT due on gift cards?" in note
    assert project.git("show", "refs/throughline/handoffs/tax:src/tax.py") == "RATE = 20"
    assert "write the tax test" not in project.run("resume", "--list").stdout


def test_an_old_rollback_can_be_undone(project):
    assert not (project.root / "src/cache.py").exists()
    project.run("rollback", "--undo")
    assert project.read("src/cache.py") == "HOURS = 1\n"
    assert project.json("show", "DEC-005")["status"] == "active"
