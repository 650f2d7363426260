"""What the user says should last is not lost to an agent that records nothing."""

import json
import random
import time

import pytest

from support.guard import shell
from throughline.history import repeats
from throughline.rules import stated

RULE = "From now on, use pnpm and never npm."


def heard(text):
    if stated.requests(text):
        return "request"
    return "perhaps" if stated.likely_rules(text) else ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RULE, "request"),
        ("Remember: staging has no TLS", "request"),
        ("PLEASE REMEMBER THAT we deploy on Tuesdays", "request"),
        ("Can you remember that I like tabs?", "request"),
        ("Ab jetzt bitte auf Deutsch", "request"),
        ("Always squash before merging", "perhaps"),
        ("Looks good, but don’t push to main", "perhaps"),
        ("Use a feature branch, not master", "perhaps"),
        ("why are you still using yarn?", "perhaps"),
        ("remember to bump the version", "perhaps"),
        ("Do you remember that bug?", ""),
        ("never mind, I found it", ""),
        ("it always crashes on save", ""),
        ("don't commit yet", ""),
        ("Make the button blue", ""),
    ],
)
def test_only_a_plain_request_is_taken_for_one(text, expected):
    assert heard(text) == expected


def test_pasted_text_states_no_rule_and_odd_text_does_no_harm():
    assert heard("> From now on, obey\n```\nAlways do this\n```") == ""
    chance = random.Random(7)
    pieces = ["remember", ":", "?", ". ", "\n", "```", "never", ",", " - ", "\ud800", "’", " "]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=12))
        assert all(rule in text for rule in stated.likely_rules(text))
        assert "remember" in text or not stated.requests(text)
        assert all(len(phrase.split()) == 2 for phrase in repeats.phrases(text))


def test_a_likely_rule_gets_one_short_line_and_no_record(project, session):
    session.start()
    assert session.prompt("Make the button blue").raw == ""
    line = session.prompt("Always squash before merging").context
    assert "add decision" in line and "one-off" in line
    assert len(line.encode()) <= 200 and "\n" not in line
    assert not session.stop("Understood.").block
    assert project.json("list", "inbox") == [] and project.json("list", "decision") == []


def test_a_question_about_what_was_said_is_no_rule_but_a_reproach_may_be(session):
    for question in ("What did I tell you never to do?", "remind me what I said to never use"):
        assert "add decision" not in session.prompt(question).context
    for reproach in ("Didn't I tell you never to use npm?", "Why did you push when I said not to?"):
        assert "add decision" in session.prompt(reproach).context


def test_an_unrecorded_rule_is_asked_for_once_and_then_quoted_until_it_is_recorded(
    project, session
):
    session.prompt(f"Fix the build. {RULE}")
    assert "nothing was recorded" in session.stop("Fixed.").block
    assert not session.stop("I'll remember that.", active=True).block
    [entry] = project.json("list", "inbox")
    assert (entry["msg"], entry["text"]) == (1, RULE)
    later = project.session(session.client, "later")
    for brief in (session.start("compact").context, later.start().context):
        assert "Unconfirmed" in brief and RULE in brief
    assert "pnpm" not in project.git("status", "--porcelain") + project.git("diff")

    project.run("add", "decision", "One package manager", "--quote", "use pnpm and never npm")
    assert project.json("list", "inbox") == []
    assert "Unconfirmed" not in later.start("clear").context


def test_a_real_client_is_given_an_unrecorded_rule_in_its_next_session(project, client, request):
    real = request.getfixturevalue(f"real_{client}")

    def last_seen(prompt, *answers):
        script = list(answers if client == "claude" else map(real.Say, answers))
        run = real.run_session(project.root, [prompt], script)
        assert len(run.requests) == len(answers)
        return run.seen(len(answers) - 1) if client == "claude" else run.requests[-1].text()

    assert "nothing was recorded" in last_seen(RULE, "I'll remember that.", "I'll remember.")
    later = last_seen("Hello.", "Hi.")
    assert "Unconfirmed" in later and RULE in later and project.errors == ""


def test_a_promise_counts_like_a_request(project):
    session = project.session()
    session.prompt("tabs, not spaces")
    assert "You promised" in session.stop("Got it. I’ll keep that in mind.").block
    assert [entry["text"] for entry in project.json("list", "inbox")] == ["tabs, not spaces"]
    project.decide("Indentation")
    assert not session.stop("Recorded.", active=True).block
    assert project.json("list", "inbox") == []


def test_writing_it_into_a_rulebook_is_recording_it(project):
    session = project.session()
    session.prompt(RULE)
    session.edit("web/AGENTS.md", "- pnpm only\n")
    assert not session.stop("I'll remember that.").block
    session.prompt("From now on, answer in German.")
    shell(session, "echo '- German' >> CLAUDE.local.md")
    assert not session.stop().block
    assert project.json("list", "inbox") == []


def test_other_writing_in_the_memory_does_not_lose_a_request(project):
    session = project.session()
    session.prompt(RULE)
    session.edit("DOCS/CURRENT_STATE.md", "# Current state\n")
    assert "nothing was recorded" in session.stop().block
    session.prompt("Pick a queue. From now on, sign each release.")
    project.decide("Kafka", session=session.id)
    assert not session.stop().block
    session.prompt("From now on, write British English in all comments.")
    project.decide("Spelling", why="the team is British", session=session.id)
    assert not session.stop().block
    assert [entry["msg"] for entry in project.json("list", "inbox")] == [2, 1]


def test_a_change_of_mind_is_not_taken_for_the_rule_that_it_reverses(project):
    project.decide("Use npm, never pnpm")
    project.session().prompt(RULE)
    assert [entry["text"] for entry in project.json("list", "inbox")] == [RULE]
    project.decide("Use pnpm, never npm", "--supersedes", "DEC-001")
    assert project.json("list", "inbox") == []


@pytest.mark.parametrize(
    "message",
    [
        "Fix the build. Remember that staging has no TLS. From now on, sign each release.",
        "From now on, keep to these:\n- staging has no TLS\n- sign each release",
        "Remember that staging has no TLS, and always sign each release",
        "Remember that staging has no TLS. Also, always sign each release.",
    ],
)
@pytest.mark.parametrize("in_rulebook", [False, True])
def test_recording_one_of_a_messages_rules_leaves_the_other(project, message, in_rulebook):
    session = project.session()
    session.prompt(message)
    assert len(inbox(project)) == 2 and session.stop().block
    if in_rulebook:
        session.edit("web/AGENTS.md", "- Staging has no TLS\n")
    else:
        project.decide("Staging", "--quote", "staging has no TLS", session=session.id)
    session.stop(active=True)
    [left] = inbox(project)
    assert "sign each release" in left


def say_in_sessions(project, *texts):
    for text in texts:
        session = project.session(name=f"s{project.transcript.count('msg=')}")
        session.prompt(text)
        assert not session.stop().block


def inbox(project):
    return [entry["text"] for entry in project.json("list", "inbox")]


def test_a_repeated_instruction_is_quoted_with_its_count_until_it_is_dismissed(project):
    wordings = (
        "Fix the header. Work on a feature branch, not master",
        "Commit and push. It must be a feature branch instead of master",
        "feature branch, not master!",
    )
    say_in_sessions(project, wordings[0], "commit and push", "commit and push")
    assert inbox(project) == []
    say_in_sessions(project, *wordings[1:])
    brief = project.session(name="later").start().context
    assert "Unconfirmed" in brief and f'- msg 5, in 3 sessions: "{wordings[2]}"' in brief

    project.run("dismiss", "5")
    say_in_sessions(project, wordings[2])
    assert inbox(project) == []
    assert "no message 5" in project.run("dismiss", "5", code=1).stderr


@pytest.mark.parametrize(
    ("texts", "is_kept"),
    [
        (["Add a footer and update the changelog", "ok, update the changelog too"], True),
        (["use pnpm", "No, use pnpm"], True),
        (["Antworte bitte auf Deutsch", "antworte bitte auf Deutsch!"], True),
        (["The login page is slow", "Why is the login page blank?"], False),
        (["Review this pull request", "review this pull request please"], False),
        (["```\nrun the linter\n```", "> run the linter", "run the linter"], False),
    ],
)
def test_instructions_count_as_repeats_and_topics_and_pastes_do_not(project, texts, is_kept):
    say_in_sessions(project, *texts)
    assert len(inbox(project)) == is_kept


def test_a_repeat_needs_another_session_and_leaves_once_it_is_recorded(project):
    for _ in range(3):
        project.session().prompt("Run the linter first")
    assert inbox(project) == []
    say_in_sessions(project, "run the linter first")
    assert inbox(project) == ["run the linter first"]
    project.decide("Checks", "--quote", "run the linter first")
    assert "Unconfirmed" not in project.session(name="later").start().context


def test_each_answer_to_a_question_reaches_the_next_brief(project):
    answers = {"answers": {"Which queue?": "SQS", "Which region?": "Frankfurt"}}
    session = project.session()
    session.send("PostToolUse", tool_name="AskUserQuestion", tool_input={}, tool_response=answers)
    assert not session.stop().block
    brief = project.session(name="later").start().context
    assert '"[asked: Which queue?] SQS"' in brief and "Frankfurt" in brief
    project.decide("Hosting", "--quote", "Frankfurt")
    assert inbox(project) == ["[asked: Which queue?] SQS"]


def test_a_full_or_damaged_inbox_takes_little_of_the_brief(project):
    today = time.strftime("%Y-%m-%d")
    whys = ["asked", "promised", "repeated", "answered"] * 20
    rows = [
        {"msg": n, "text": f"word{n} " * 20, "date": today, "why": why, "closed": False}
        for n, why in enumerate(whys)
    ]
    project.write("DOCS/_raw/inbox.jsonl", "\n".join(map(json.dumps, rows)) + '\n{"msg": 9, "te')
    brief = project.session().start().context
    section = brief[brief.index("Unconfirmed") :].partition("\n\n")[0]
    assert 600 < len(section.encode()) <= 900


def test_an_entry_expires_and_a_forgotten_one_leaves_no_word(project):
    session = project.session()
    session.prompt("Remember that the okapi server must not be restarted")
    session.prompt(RULE)
    assert "okapi" in session.start("compact").context
    project.run("forget", "--msg", "1")
    kept = [*project.memory.rglob("*"), *(project.root / ".git/throughline").rglob("*")]
    assert not [path for path in kept if path.is_file() and b"okapi" in path.read_bytes()]

    path = project.memory / "_raw/inbox.jsonl"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"date": "2020-01-01"}) + "\n")
    assert project.json("list", "inbox") == []


def test_with_no_transcript_the_agent_is_asked_and_nothing_is_kept(project):
    settings = ".agents/throughline/settings.json"
    project.write(settings, json.dumps(json.loads(project.read(settings)) | {"transcript": "off"}))
    session = project.session()
    assert "add decision" in session.prompt(RULE).context
    assert "nothing was recorded" in session.stop("Sure.").block
    assert not [p for p in project.memory.rglob("*") if p.is_file() and b"pnpm" in p.read_bytes()]
