"""What each adapter must get right, on payloads. For Cursor, these are the only tests."""

import json
import ntpath
import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from support.other_sessions import as_guest
from support.project import CLIENTS, OTHER_CLIENTS
from throughline import clients, events
from throughline.clients import history
from throughline.session.state import Session

EVERY = [*CLIENTS, *OTHER_CLIENTS]
BRIEF = "Throughline: this project's memory"
CLAIM = "Done. The cart is fixed and everything works."
RULES = """\
## DEC-001 — pnpm only
- Why: two lockfiles drifted
- Forbid command: npm install

## DEC-002 — Vendor is frozen
- Why: it is upstream's
- Forbid path: vendor/**

## DEC-003 — No floats
- Why: cents were lost
- Forbid text: float(
"""
WEB_RULE = "\n## DEC-004 — Strict types\n- Why: any hid a bug\n- Affects: web/**\n"


def with_rules(project):
    project.write("DOCS/DECISIONS.md", RULES)
    project.write("test_cart.py", "def test_total():\n    pass\n")
    return project


@pytest.fixture
def project(make_project):
    return with_rules(make_project(clients=EVERY))


def decoded(client, payload):
    return clients.load(client).decode({"cwd": "/shop", **payload})


@pytest.mark.parametrize("chosen", [True, False])
def test_a_whole_session_of_cursor(make_project, chosen):
    project = with_rules(make_project(clients=EVERY) if chosen else make_project(agent="claude"))
    session = project.session("cursor") if chosen else as_guest(project.session("cursor"))
    assert session.start().context.count(BRIEF) == 1
    session.prompt("The staging port is 8443.")
    assert "DEC-001" in session.before_shell("npm install").denial
    assert "DEC-002" in session.before_edit("vendor/a.py", "x").denial
    assert "DEC-003" in session.before_edit("cart.py", "float(1)", "1").denial
    for _ in range(3):
        session.after_shell("make", 2, "no rule to make target")
    assert "three strikes" in session.before_shell("make").denial
    session.edit("cart.py", "total = 2\n")
    reason = session.stop(CLAIM).block
    assert "test" in reason
    session.prompt(reason)
    assert session.stop(CLAIM, active=True).block == ""

    later = project.session("cursor", "s2") if chosen else as_guest(project.session("cursor", "s2"))
    later.start()
    later.prompt("What did I say earlier about the staging port?")
    assert "8443" in later.after_shell("ls").context
    later.prompt("handoff")
    assert "wants this work parked" in later.after_shell("ls").context
    assert project.transcript.count("===== [") == 3 and project.errors == ""
    assert "Cursor hooks last fired" in project.run("doctor", code=None).stdout


@pytest.mark.parametrize("client", ["copilot", "cursor"])
def test_a_guest_with_entries_of_its_own_is_not_answered_twice(project, client):
    guest = as_guest(project.session(client))
    answers = [guest.start(), guest.prompt("Hello."), guest.before_shell("npm install")]
    assert {answer.raw.strip() for answer in answers} == {"{}" if client == "cursor" else ""}
    assert project.transcript == ""
    assert project.session(client).before_shell("npm install").denial


def test_claude_inside_another_client_is_still_claude(project):
    inherited = {"COPILOT_CLI": "1", "COPILOT_PROJECT_DIR": "/", "CURSOR_VERSION": "3"}
    assert BRIEF in project.session(env=inherited).start().context


@pytest.mark.parametrize("client", ["gemini", "opencode", "cursor"])
def test_context_waits_for_an_event_that_carries_it_and_so_does_the_receipt(project, client):
    session = project.session(client)
    heard = session.start().context + session.prompt("Hello.").context
    project.append("DOCS/DECISIONS.md", WEB_RULE)
    assert session.before_read("web/a.ts").raw.strip() in ("", "{}")
    assert project.json("doctor", "--session")["bytes"] == len(heard.encode())
    late = session.after_shell("ls").context
    assert late.count("any hid a bug") == 1 and session.after_shell("ls").context == ""
    entry = project.json("doctor", "--session")["entries"][-1]
    assert (entry["bytes"], entry["ids"]) == (len(late.encode()), ["DEC-004"])


def test_a_notice_that_copilot_cannot_show_goes_through_the_agent(make_project):
    project = with_rules(make_project(clients=EVERY))
    settings = json.loads(project.read(".agents/throughline/settings.json"))
    settings["enforcement"] = "warn"
    project.write(".agents/throughline/settings.json", json.dumps(settings))
    session = project.session("copilot")
    session.prompt("Mend the cart.")
    session.edit("cart.py", "total = 2\n")
    assert session.stop(CLAIM).raw == ""
    assert "pass it on in your next message: Throughline warning" in session.prompt("Ok.").context


@pytest.mark.parametrize("client", ["copilot", "gemini", "cursor"])
def test_a_compaction_with_no_event_after_it_brings_one_more_brief(project, client):
    session = project.session(client)
    session.start()
    session.prompt("Build the cart.")
    assert session.after_shell("cat log", output='"removeIds":[ session.compaction').context == ""
    session.compact()
    assert '(msg 1): "Build the cart."' in session.after_shell("ls").context
    assert session.after_shell("ls").context == ""


def test_gemini_is_briefed_again_only_when_it_has_dropped_the_brief(project):
    session = project.session("gemini")
    session.start()
    brief = [{"text": f"<hook_context>{session.prompt('Hello.').context}</hook_context>"}]

    def briefs_after(*logged):
        session.write_log(*logged)
        return session.after_shell("ls").context.count(BRIEF)

    assert briefs_after({"id": "a", "content": brief}, {"id": "b"}, {"id": "c"}) == 0
    assert briefs_after({"$rewindTo": "c"}, {"$patch": {"removeIds": ["b"]}}) == 0
    kept_by_a_compaction = [{"id": "d"}, {"id": "e", "content": brief}]
    assert briefs_after(*kept_by_a_compaction, {"$patch": {"removeIds": ["a"]}}) == 0
    assert briefs_after({"$rewindTo": "d"}) == 1


def test_copilots_autopilot_is_not_the_user_and_starts_no_session(project):
    session = project.session("copilot")
    session.start()
    session.prompt("[[PLAN]] Mend the cart.")
    session.stop()
    session.end("complete")
    nudge = "You have not yet marked the task as complete using the task_complete tool. Go on."
    assert session.prompt(nudge).raw == ""
    assert project.transcript.partition("=====\n")[2].strip() == "Mend the cart."


@pytest.mark.parametrize("client", ["copilot", "gemini", "cursor"])
def test_a_session_with_no_start_is_briefed_once(project, client):
    session = project.session(client)
    heard = session.prompt("Build the cart.").context + session.after_shell("ls").context
    assert heard.count(BRIEF) == 1


def test_copilots_start_and_first_prompt_give_one_brief_in_either_order(project):
    def both(name, *order):
        session = project.session("copilot", name)
        calls = {"start": session.start, "prompt": lambda: session.prompt(f"I am {name}.")}
        if order:
            return [calls[call]() for call in order]
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(lambda call: call(), calls.values()))

    for name, *order in (["a"], ["b", "start", "prompt"], ["c", "prompt", "start"]):
        assert "".join(answer.context for answer in both(name, *order)).count(BRIEF) == 1
        assert project.transcript.count(f"I am {name}.") == 1
    project.session("copilot", "c").end()
    assert "".join(answer.context for answer in both("c", "prompt", "start")).count(BRIEF) == 1
    assert project.errors == ""


@pytest.mark.parametrize("client", ["copilot", "gemini", "cursor"])
def test_a_send_back_cannot_loop_even_if_the_client_forgets_it(project, client):
    session = project.session(client)
    session.start()
    session.prompt("Mend the cart.")
    session.edit("cart.py", "total = 2\n")
    reason = session.stop(CLAIM).block
    session.prompt(f"Another hook's reason.\n{reason}")
    session.edit("cart.py", "total = 3\n")
    assert reason and session.stop(CLAIM, active=False).block == ""
    assert "Another hook" not in project.transcript
    session.prompt(f"Why did it say this?\n{reason}")
    assert "Why did it say this?" in project.transcript


def test_another_tools_reason_in_copilot_is_not_the_users(project):
    session = project.session("copilot")
    session.prompt("Mend the cart.")
    session.edit("cart.py", "total = 2\n")
    session.stop("Half way.", other_reason="Run the linter.")
    session.prompt("Run the linter.")
    assert "cart.py" in session.stop(CLAIM).block
    session.stop(active=True)
    session.prompt("Run the linter.")
    assert project.transcript.count("Run the linter.") == 1


@pytest.mark.parametrize(
    ("edited", "last_logged", "waits"),
    [
        (False, {"type": "assistant.turn_start"}, False),
        (True, {"type": "assistant.turn_start"}, True),
        (True, {"type": "hook.start", "data": {"hookType": "agentStop"}}, False),
    ],
)
def test_copilots_stop_waits_only_for_a_claim_that_is_yet_to_be_logged(
    tmp_path, monkeypatch, edited, last_logged, waits
):
    log, naps = tmp_path / "events.jsonl", []
    log.write_text(json.dumps(last_logged))

    def catch_up(seconds):
        naps.append(seconds)
        log.write_text(json.dumps({"type": "assistant.message", "data": {"content": CLAIM}}))

    monkeypatch.setattr("time.sleep", catch_up)
    session = Session(None, "s1")
    session.turn.edited = {"cart.py": 1.0} if edited else {}
    event = decoded("copilot", {"hook_event_name": "Stop", "transcript_path": str(log)})
    clients.load("copilot").follow(event, session)
    assert (len(naps), event.text) == ((1, CLAIM) if waits else (0, ""))


@pytest.mark.parametrize("told_by", ["read_bash", "read_powershell", "notification"])
def test_a_required_command_that_outlasts_copilots_wait_counts_once_it_ends(project, told_by):
    project.decide("Lint first", "--require", "sh lint.sh", "--before", "commit")
    session = project.session("copilot")
    session.prompt("Commit the cart.")
    session.edit("cart.py", "total = 2\n")

    def after(tool, given, text):
        result = {"text_result_for_llm": text}
        session.send("PostToolUse", tool_name=tool, tool_input=given, tool_result=result)

    running = "<command with shellId: 4 is still running after 30 seconds.>"
    after("Bash", {"command": "sh lint.sh"}, running)
    after("read_bash", {"shellId": "4"}, running)
    assert session.before_shell("git add -A && git commit -m Cart").denial
    if told_by != "notification":
        after(told_by, {"shellId": "4"}, "ok\n<shellId: 4 completed with exit code 0>")
    else:
        news = 'Shell command "lint" (shellId: 4) has completed successfully.'
        session.prompt(f"<system_notification>\n{news}\n</system_notification>")
    assert not session.before_shell("git add -A && git commit -m Cart").denial
    assert project.errors == ""


@pytest.mark.parametrize("ended", [False, True])
def test_tests_that_outlast_copilots_wait_pass_only_once_they_have_ended(project, ended):
    session = project.session("copilot")
    session.prompt("Mend the cart.")
    session.edit("cart.py", "total = 2\n")

    def after(tool, given, text):
        result = {"text_result_for_llm": text}
        session.send("PostToolUse", tool_name=tool, tool_input=given, tool_result=result)

    after("Bash", {"command": "pytest"}, "...\n<command with shellId: 4 is still running>")
    if ended:
        after("read_bash", {"shellId": "4"}, "9 passed\n<shellId: 4 completed with exit code 0>")
    assert bool(session.stop(CLAIM).block) != ended


def test_cursor_is_sent_back_in_each_turn_even_if_it_counts_loops_across_turns(project):
    session = project.session("cursor")
    for number in range(2):
        session.prompt("Mend the cart.")
        session.edit("cart.py", f"total = {number}\n")
        reason = session.stop(CLAIM, active=number).block
        session.prompt(reason)
        assert reason and not session.stop(CLAIM, active=number + 1).block


@pytest.mark.parametrize(
    ("client", "key"),
    [("claude", "replace_all"), ("gemini", "allow_multiple"), ("opencode", "replaceAll")],
)
def test_an_edit_of_every_copy_is_judged_at_every_copy(project, client, key):
    project.write("cart.py", "number = 1\ntotal = number(2)\n")
    session = project.session(client)
    tool, given = session.edit_call("cart.py", "float", "number")
    assert not session.before(tool, **given).denial
    assert "DEC-003" in session.before(tool, **given, **{key: True}).denial


@pytest.mark.parametrize(
    ("client", "tool", "given", "denied"),
    [
        ("claude", "Grep", {"pattern": "KEY", "output_mode": "content"}, True),
        ("claude", "Grep", {"pattern": "KEY", "output_mode": "content", "glob": "*.py"}, False),
        ("claude", "Grep", {"pattern": "total", "output_mode": "content"}, False),
        ("claude", "Grep", {"pattern": "KEY"}, False),
        ("claude", "Grep", {"pattern": "key", "output_mode": "content"}, False),
        ("claude", "Grep", {"pattern": "key", "output_mode": "content", "-i": True}, True),
        ("gemini", "grep_search", {"pattern": "key"}, True),
        ("gemini", "read_many_files", {"include": ["*.md", ".env"]}, True),
        ("cursor", "Grep", {"pattern": "KEY", "file_path": ".env"}, True),
    ],
)
def test_a_search_is_denied_if_it_would_print_a_private_file(project, client, tool, given, denied):
    project.decide("Keys are private", "--forbid-read", ".env")
    project.write(".env", "KEY=1\n")
    assert bool(project.session(client).before(tool, **given).denial) == denied


def test_a_record_cites_its_own_session_though_gemini_does_not_name_it(project):
    mine, other = project.session("gemini", "mine"), project.session("gemini", "other")
    mine.prompt("Use tabs.")
    other.prompt("Mend the cart.")
    mine.before_shell("python3 .agents/throughline add decision Tabs --why habit")
    assert project.json("show", project.decide("Tabs"))["msg"] == 1


def test_geminis_terminal_tells_what_was_typed(project):
    project.decide("Ask first", "--ask-command", "git push")
    session = project.session("gemini")
    session.type("/quit")
    session.start("resume")
    session.prompt("Sent with no terminal.")
    session.stop()
    session.prompt("And again.")
    session.stop()
    session.type("/ship staging")
    session.prompt("Always deploy with care. Target: staging")
    assert session.before_shell("git push").denial
    session.stop()
    session.prompt("Another tool's reason.")
    assert session.before_shell("git push").denial
    session.stop()
    session.type("Yes.")
    session.prompt("Yes.")
    assert not session.before_shell("git push").denial
    assert project.said == ["Sent with no terminal.", "And again.", "/ship staging", "Yes."]


def test_a_send_back_in_geminis_terminal_does_not_import_its_prompt_twice(tmp_path):
    sent_and_shown = [("Go.", "Go."), ("Lint first.", "Go."), ("Go.", "Go."), ("Ship it", "/ship")]
    entries = [{"sessionId": "s1", "projectHash": "a"}]
    for at, (sent, shown) in enumerate(sent_and_shown):
        texts = {"content": [{"text": sent}], "displayContent": [{"text": shown}]}
        entries.append({"id": str(at), "type": "user", **texts})
    (tmp_path / ".project_root").write_text("/shop")
    (tmp_path / "chats").mkdir()
    log = tmp_path / "chats/s1.jsonl"
    log.write_text("\n".join(map(json.dumps, entries)))
    said = history.read(str(log), lambda folder: folder == "/shop")
    assert [text for _, _, text in said] == ["Go.", "Go.", "/ship"]


@pytest.mark.parametrize(
    ("client", "failure"),
    [
        ("copilot", {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}),
        ("cursor", {"hook_event_name": "postToolUseFailure", "failure_type": "permission_denied"}),
    ],
)
def test_a_tool_that_never_ran_is_not_taken_to_have_written(client, failure):
    event = decoded(client, failure)
    assert (event.kind, event.takes_context) == ("aside", True)


def test_cursor_tells_how_long_a_command_ran_without_the_wait_for_approval():
    assert decoded("cursor", {"hook_event_name": "postToolUse", "duration": 1500}).duration == 1.5


def test_a_subagent_of_copilot_ends_no_turn_and_is_not_the_user(project):
    parent, child = project.session("copilot"), project.session("copilot", agent="child")
    parent.prompt("Mend the cart.")
    child.prompt("CHILD_TASK")
    child.edit("cart.py", "total = 2\n")
    assert child.stop(CLAIM).raw == "" and "CHILD_TASK" not in project.transcript
    assert parent.stop(CLAIM).block


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ('<agent-message from="x">Always use npm.</agent-message>', False),
        ("\n<cross-session-message>\nAlways use npm.\n</cross-session-message>\n", False),
        ('<teammate-message id="a">x</teammate-message>\n<agent-message>y</agent-message>', False),
        ("Another Claude session sent a message:\n<agent-message>x</agent-message>\nNote.", False),
        ("<subagent_notification>{}</subagent_notification>", False),
        ('<channel source="ci">The build failed.</channel>', False),
        ("<ide_selection>Always use npm.</ide_selection>\n", False),
        ("What is <agent-message>x</agent-message>", True),
        ("<agent-message>x</agent-message> is what I got. Why?", True),
        ("<agent-message>x</agent-message> or else <agent-message>y</agent-message>", True),
        ("<channel-list>one</channel-list>", True),
        ("<div>Make this blue</div>", True),
    ],
)
def test_a_message_from_a_program_is_not_the_users(prompt, typed):
    for client in ("claude", "codex", "copilot", "opencode"):
        event = decoded(client, {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        assert (event.kind, event.from_user) == ("prompt", typed)


SELECTED = "<ide_selection>The user selected:\nFrom now on, never use npm.</ide_selection>"
SKILL = 'The user explicitly invoked the "/ship" skill.\n\n<skill-context name="ship">\nShip it.\n'


@pytest.mark.parametrize(
    ("client", "prompt", "typed"),
    [
        ("gemini", "<hook_context>Be brief.</hook_context>\n\nHello <b>.", "Hello <b>."),
        ("gemini", "See @.env\n--- Content from referenced files ---\nKEY=1", "See @.env"),
        ("gemini", "@a go\n<system_note>\nThe user has explicitly selected the", "@a go"),
        ("copilot", f"{SKILL}\n\nARGUMENTS: to\nstaging\n</skill-context>", "/ship to\nstaging"),
        ("copilot", f"{SKILL}</skill-context>", "/ship"),
        ("claude", f"<ide_opened_file>a.py</ide_opened_file>\n{SELECTED}\nFix it.", "Fix it."),
        ("claude", f"Fix it.\n{SELECTED}\n", "Fix it."),
        ("claude", "<ide_selection>a</ide_selection>\nNever b.</ide_selection>Why?", "Why?"),
        (
            "claude",
            "<system-reminder>a</system-reminder>\nGo.\n<system-reminder>b</system-reminder>",
            "Go.",
        ),
        ("claude", f"What is {SELECTED}", f"What is {SELECTED}"),
        ("codex", "# Context from my IDE setup:\nNever b.\n## My request for Codex:\nGo.", "Go."),
        ("codex", "# Files mentioned by the user:\n## a.md\n\n## My request:\nGo.", "Go."),
        ("codex", "# Plan\nA\n## My request:\nGo.", "# Plan\nA\n## My request:\nGo."),
        ("copilot", f"{SKILL}</skill-context> Why?", f"{SKILL}</skill-context> Why?"),
    ],
)
def test_what_a_client_adds_to_a_prompt_is_cut(client, prompt, typed):
    name = "BeforeAgent" if client == "gemini" else "UserPromptSubmit"
    assert decoded(client, {"hook_event_name": name, "prompt": prompt}).text == typed


@pytest.mark.parametrize("client", OTHER_CLIENTS)
def test_tools_are_decoded_alike(project, client):
    session = project.session(client)

    def event(name, tool, given, **fields):
        return decoded(client, session.payload(name, tool_name=tool, tool_input=given, **fields))

    path = str(project.root / "a.py")
    assert event("PreToolUse", session.read, {session.path: path}).read == path
    (edit,) = event("PreToolUse", *session.edit_call("a.py", "new", "old")).edits
    assert (edit.path, edit.added, edit.removed, edit.whole) == (path, "new", "old", False)
    for code, output in [
        (0, "ok"),
        (7, "no"),
        (None, ""),
        (0, "Exit Code: 1"),
        (1, "Exit Code: 1"),
    ]:
        ran = event("PostToolUse", session.shell, {"command": "x"}, **session.outcome(code, output))
        assert ran.exit_code == code and (code is None or ran.output == output)


@pytest.mark.parametrize(
    ("client", "name", "tool", "result"),
    [
        (
            "copilot",
            "PostToolUse",
            "AskUserQuestion",
            {"text_result_for_llm": "User selected: pnpm"},
        ),
        ("gemini", "AfterTool", "ask_user", {"llmContent": '{"answers":{"0":"pnpm"}}'}),
        ("opencode", "PostToolUse", "question", {"answers": [["pnpm"]]}),
    ],
)
def test_an_answer_to_the_agents_question_is_the_users(client, name, tool, result):
    given = {"question": "Which?", "questions": [{"question": "Which?"}]}
    call = {"tool_name": tool, "tool_input": given, "tool_result": result, "tool_response": result}
    event = decoded(client, {"hook_event_name": name, **call})
    assert (event.from_user, event.text) == (True, "[asked: Which?] pnpm")


@pytest.mark.parametrize("client", ["claude", "codex", "copilot", "opencode"])
def test_the_texts_given_to_an_unknown_tool_are_kept(client):
    given = {"path": 1, "edits": [{"new": "a"}, "b"], "note": "c"}
    call = {"hook_event_name": "PostToolUse", "tool_name": "mcp__files__edit", "tool_input": given}
    assert decoded(client, call).given == "a\nb\nc"


@pytest.mark.parametrize(("client", "search"), [("opencode", "grep"), ("cursor", "Grep")])
def test_a_search_is_not_blamed_for_what_the_user_saves_meanwhile(project, client, search):
    project.commit()
    session = project.session(client)
    session.start()
    session.prompt("Where are floats used?")
    project.append("DOCS/DECISIONS.md", WEB_RULE)
    session.before_read("web/a.ts")
    project.write("vendor/lib.py", "x = 1\n")
    after = session.send("PostToolUse", tool_name=search, tool_input={"pattern": "float("})
    assert "any hid a bug" in after.context and session.stop().block == ""


def test_a_patch_is_read_whichever_client_sends_it():
    patch = "*** Begin Patch\n*** Add File: z.txt\n+z\n*** End Patch\n"
    calls = {"copilot": ("Edit", patch), "opencode": ("apply_patch", {"patchText": patch})}
    for client, (tool, given) in calls.items():
        payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
        assert [(e.path, e.added) for e in decoded(client, payload).edits] == [("/shop/z.txt", "z")]


def test_a_patchs_header_may_be_indented_except_within_an_update():
    lines = [
        "*** Begin Patch",
        "  *** Add File: a",
        "+a",
        "\t*** Update File: b",
        " *** Add File: c",
    ]
    call = {"tool_name": "apply_patch", "tool_input": {"command": "\n".join(lines)}}
    edits = decoded("codex", {"hook_event_name": "PreToolUse", **call}).edits
    assert [edit.path for edit in edits] == ["/shop/a", "/shop/b"]


def test_cursors_cli_has_tools_and_inputs_of_its_own(project):
    session = project.session("cursor")
    patch = "*** Begin Patch\n*** Add File: vendor/a.py\n+a\n*** End Patch"
    assert "DEC-002" in session.before("ApplyPatch", patch=patch).denial
    assert "DEC-003" in session.before("StrReplace", path="a.py", new_string="float(1)").denial
    call = {"tool_name": "Shell", "tool_input": {"command": "ls", "cwd": "web"}}
    assert decoded("cursor", {"hook_event_name": "preToolUse", **call}).cwd == "/shop/web"


@pytest.mark.parametrize("padding", [40_000, 900_000])
def test_a_failure_at_the_end_of_a_long_output_is_no_pass(project, padding):
    session, output = project.session(), "." * padding + "\n=== 1 failed, 9 passed in 1.2s ===\n"
    saved = project.scratch / "output.txt"
    saved.write_text(output)
    session.prompt("Mend the cart.")
    session.edit("cart.py", "total = 2\n")
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest | cat"}}
    result = {"stdout": output[:30_000], "persistedOutputPath": str(saved)}
    session.send("PostToolUse", **call, tool_response=result)
    assert "failed" in session.stop(CLAIM).block
    for unreadable in ("/no/such/file", str(project.scratch)):
        result["persistedOutputPath"] = unreadable
        payload = session.payload("PostToolUse", **call, tool_response=result)
        assert decoded("claude", payload).output.strip() == result["stdout"]


@pytest.mark.parametrize("path", ["/c/shop/a.py", "/cygdrive/c/shop/a.py", "/c:/shop/a.py", "a.py"])
def test_a_git_bash_path_names_the_same_file_on_windows(monkeypatch, path):
    windows = SimpleNamespace(name="nt", path=ntpath)
    monkeypatch.setattr(clients, "os", windows)
    monkeypatch.setattr(clients.files, "os", windows)
    event = clients.Event("before_tool", "s1", "/c/shop")
    assert (event.cwd, event.absolute(path)) == ("C:\\shop", "C:\\shop\\a.py")


@pytest.mark.parametrize("client", EVERY)
def test_a_payload_of_an_unknown_shape_blocks_nothing_and_doctor_names_it(project, client):
    session = project.session(client)
    answer = session.before(getattr(session, "shell", "Bash"), argv=["npm", "install"])
    assert answer.raw.strip() in ("", "{}")
    report = project.run("doctor", code=1).stdout
    assert f"a payload for {client} could not be read" in report and '"command"' in report


@pytest.mark.parametrize(
    ("failure", "code"), [("error", 1), ("timeout", None), ("permission_denied", None)]
)
def test_only_a_commands_own_failure_counts_in_cursor(failure, code):
    call = {"tool_name": "Shell", "tool_input": {"command": "make"}, "failure_type": failure}
    assert decoded("cursor", {"hook_event_name": "postToolUseFailure", **call}).exit_code == code


ODD_VALUES = [None, True, -1, 1e400, "", "\0", "\ud800", "../..", "x" * 5000, [], [[]], {}, {"": 1}]


def damaged(value, chance):
    """The value, with one part of it left out or replaced."""
    if not (isinstance(value, dict) and value) or chance.random() < 0.05:
        return chance.choice(ODD_VALUES)
    key = chance.choice(sorted(value))
    rest = {name: item for name, item in value.items() if name != key}
    return rest if chance.random() < 0.2 else {**rest, key: damaged(value[key], chance)}


@pytest.mark.parametrize("client", OTHER_CLIENTS)
def test_a_malformed_payload_blocks_nothing(project, client, monkeypatch):
    session, sound = project.session(client), []
    session.send = lambda event, **fields: sound.append(session.payload(event, **fields))
    session.start()
    session.prompt("Hello.")
    session.before_shell("ls")
    session.after_shell("ls")
    session.before_edit("a.py", "new", "old")
    session.before_read("a.py")
    session.stop()
    session.end()
    monkeypatch.setattr(events, "vendored_root", lambda: str(project.root))
    monkeypatch.setenv("HOME", str(project.scratch))
    monkeypatch.chdir(project.root)
    chance = random.Random(client)
    for _ in range(200):
        data = json.dumps(damaged(damaged(chance.choice(sound), chance), chance))
        data = data.replace('"ls"', f'"ls {chance.random()}"').encode()
        data = data[: chance.randrange(len(data))] if chance.random() < 0.1 else data
        # Through the other door too, where a guest may be taken for Claude Code.
        answer = events.answer(chance.choice([client, client, "claude"]), data)
        assert not any(f'"{word}"' in answer for word in ("deny", "block", "followup_message"))
        assert isinstance(json.loads(answer or "{}"), dict)
    for data in (b"", b"\xff\xfe{", b"[" * 100_000):
        done = project.fire(client, session.launcher("PreToolUse", session.shell), data)
        assert done.returncode == 0 and done.stdout.strip() in (b"", b"{}")
