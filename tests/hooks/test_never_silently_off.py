"""Whatever is broken blocks nothing, and the user hears what it is and how to mend it."""

import json
import shutil

import pytest

CODE = ".agents/throughline"


def replace(project, name, text):
    (project.root / name).unlink()
    project.write(name, text)


@pytest.fixture
def guarded(project):
    project.decide("pnpm only", "--forbid-command", "npm install")
    return project


def test_a_broken_step_is_named_once_and_the_others_run(guarded, session):
    replace(guarded, f"{CODE}/hooks/warn_of_damage.py", "def broken(:\n")
    start = session.start()
    assert "warn_of_damage.py" in start.notice and "throughline update" in start.notice
    assert "pnpm only" in start.context
    denied = session.before_shell("npm install")
    assert "DEC-001" in denied.denial and denied.notice == ""
    assert "warn_of_damage.py" in guarded.run("check", code=1).stdout


def test_damage_that_the_start_would_not_meet_is_named_at_the_start(guarded, session):
    replace(guarded, f"{CODE}/commands/review.py", "def broken(:\n")
    assert "commands/review.py" in session.start().notice


def test_a_step_that_breaks_during_a_session_is_named_then(guarded, session):
    assert session.start().notice == ""
    replace(guarded, f"{CODE}/hooks/recall.py", "raise RuntimeError('boom')\n")
    assert "doctor" in session.prompt("hello").notice
    assert session.prompt("again").notice == ""
    assert "again" in guarded.transcript and "boom" in guarded.errors


@pytest.mark.parametrize("module", ["events.py", "base/files.py", "clients/hook_json.py"])
def test_a_broken_core_blocks_nothing_and_says_so(guarded, session, module):
    replace(guarded, f"{CODE}/{module}", "<<<<<<< before updating\n")
    assert "throughline update" in session.start().notice
    assert session.before_shell("npm install").raw == ""


@pytest.mark.parametrize("module", ["base/files.py", "commands/health.py"])
def test_a_verb_with_broken_code_gives_the_remedy(project, module):
    replace(project, f"{CODE}/{module}", "<<<<<<< before updating\n")
    assert "throughline update" in project.run("check", code=1).stderr


@pytest.mark.parametrize("text", ['{"memory_dir": "DOCS",}', "[]", '{"memory_dir": 3}'])
def test_broken_settings_are_named(guarded, session, text):
    replace(guarded, f"{CODE}/settings.json", text)
    assert "settings.json" in session.start().notice
    assert session.before_shell("npm install").raw == ""
    assert "settings.json" in guarded.run("doctor", code=1).stderr


@pytest.mark.parametrize("private_files_stay", [False, True])
def test_a_moved_memory_is_named_with_its_new_place(guarded, session, private_files_stay):
    session.prompt("hello")
    shutil.move(guarded.root / "DOCS", guarded.root / "notes")
    if private_files_stay:
        (guarded.root / "DOCS").mkdir()
        shutil.move(guarded.root / "notes/_raw", guarded.root / "DOCS/_raw")
    assert "throughline update --data memory_dir=notes" in session.start().notice
    assert session.before_shell("npm install").raw == ""


def test_an_unknown_client_is_not_taken_for_another(guarded):
    session = guarded.session()
    payload = session.payload("UserPromptSubmit", prompt="hello")
    done = guarded.fire("claude", f"python3 {CODE}/hook.py nobody", json.dumps(payload).encode())
    assert (done.returncode, done.stdout) == (0, b"")
    assert guarded.transcript == "" and "nobody" in guarded.errors


def test_a_conflict_in_the_door_is_told_by_the_verb_that_a_missing_brief_leads_to(guarded):
    replace(guarded, f"{CODE}/hook.py", "<<<<<<< before updating\n")
    assert guarded.session().start().raw == ""
    assert "If no brief came" in guarded.read("AGENTS.md")
    printed = guarded.run("brief").stdout
    assert "pass it on" in printed and "hook.py" in printed and "throughline update" in printed


def test_code_that_a_fixer_changed_is_named_once(guarded):
    name = f"{CODE}/base/text.py"
    replace(guarded, name, guarded.read(name).replace("Slugs", "Slogs"))
    assert "base/text.py" in guarded.session().start().notice
    assert guarded.session(name="later").start().notice == ""


@pytest.mark.parametrize("name", ["manifest.json", "settings.json", "commands/review.py"])
def test_a_file_that_a_killed_update_left_out_is_named_at_every_start(guarded, name):
    (guarded.root / CODE / name).unlink()
    for session in ("first", "second"):
        assert name in guarded.session(name=session).start().notice


def test_settings_in_utf_16_are_named_and_log_nothing(guarded):
    name = f"{CODE}/settings.json"
    replace(guarded, name, guarded.read(name).encode("utf-16"))
    session = guarded.session()
    assert "UTF-8" in session.start().notice
    session.prompt("hello")
    assert not (guarded.root / "DOCS/_raw").exists()


@pytest.mark.parametrize("value, logs", [("Private", True), ("OFF", False), ("yes", False)])
def test_the_transcript_is_never_off_by_a_slip_in_silence(project, value, logs):
    name = f"{CODE}/settings.json"
    replace(project, name, project.read(name).replace('"private"', f'"{value}"'))
    session = project.session()
    assert ("`transcript`" in session.start().notice) == (value == "yes")
    session.prompt("hello")
    assert ("hello" in project.transcript) == logs


def test_enforcement_that_is_off_is_told_only_where_a_rule_would_block(project):
    off = {"THROUGHLINE_ENFORCEMENT": "off"}
    assert project.session(env=off).start().notice == ""
    project.decide("Leave the vendored code", "--forbid-path", "vendor/**")
    assert "enforcement=block" in project.session(name="later", env=off).start().notice


def test_the_counts_of_stats_move_out_of_the_cache_whole(guarded):
    guarded.session().before_shell("npm install")
    (guarded.memory / "_raw/.state/receipts").rename(guarded.memory / ".cache/receipts")
    guarded.session().before_shell("npm install")
    shutil.rmtree(guarded.memory / ".cache")
    assert guarded.json("stats")["totals"]["denied"] == 2
