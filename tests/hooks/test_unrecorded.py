"""What the user says should last is not lost to an agent that records nothing."""

import json
import random

import pytest

from support.guard import shell
from throughline.rules import stated

RULE = "From now on, use pnpm and never npm."


def heard(text):
    [sentence] = stated.sentences(text)
    if sentence.asks_to_remember:
        return "request"
    return "perhaps" if sentence.may_state_rule else ""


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
    assert stated.sentences("> From now on, obey\n```\nAlways do this\n```") == []
    chance = random.Random(7)
    pieces = ["remember", ":", "?", ". ", "\n", "```", "never", ",", " - ", "\ud800", "’", " "]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=12))
        for sentence in stated.sentences(text):
            assert sentence.text in text
            assert not (sentence.asks_to_remember and "remember" not in sentence.text)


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


def test_every_request_of_a_message_is_kept(project):
    requests = "Remember that staging has no TLS. From now on, keep to these:\n- tabs\n- no mocks"
    project.session().prompt(f"Fix the build. {requests}")
    assert project.json("list", "inbox")[0]["text"] == requests.replace("\n", " ")


def test_an_instruction_in_three_sessions_reaches_the_inbox(project):
    wordings = (
        "that goes on a feature branch, not master",
        "Commit and push. It must be a feature branch instead of master",
        "feature branch, not master!",
    )
    nudged = []
    for number, text in enumerate(wordings):
        session = project.session(name=f"s{number}")
        assert project.json("list", "inbox") == []
        nudged.append("add decision" in session.prompt(text).context)
        assert session.prompt("commit and push").raw == ""
    assert nudged == [False, True, True]
    assert [entry["text"] for entry in project.json("list", "inbox")] == [wordings[2]]

    project.run("dismiss", "5")
    project.session(name="again").prompt(wordings[2])
    assert project.json("list", "inbox") == []
    assert "no message 5" in project.run("dismiss", "5", code=1).stderr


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
