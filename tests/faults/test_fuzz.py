"""Seeded fuzzing of the record, transcript and payload readers."""

import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from support.project import Answer
from throughline.base import jsonio
from throughline.base.secrets import redact
from throughline.history.transcript import Transcript
from throughline.project.kinds import KINDS
from throughline.project.project import Project
from throughline.records import adr, labels, reader, store, writer

PIECES = [
    "## ",
    "# ",
    "### ",
    "DEC-1",
    "REQ-22",
    " — ",
    "- ",
    "Why:",
    "**Status:** ",
    "Rejected:",
    "Recorded: msg 1",
]
PIECES += [
    "\n",
    "\n",
    "\n\n",
    "  ",
    "```",
    "<!--",
    "-->",
    "2026-13-40",
    "> ",
    "---",
    "`",
    "\\",
    "\r",
    "Why",
]
PIECES += ["===== [", "t] session=s msg=5 =====", "\n===== [t] session=s msg=9 =====\n"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)


@settings(max_examples=500)
@given(texts, st.sampled_from(list(KINDS.values())))
def test_any_text_is_read_without_a_crash_and_spoils_no_later_record(text, kind):
    reader.read_file(text, kind, "DOCS/a.md")
    reader.read_ledger(text, kind, "DOCS/a.md")
    adr.read(text, "docs/adr/0001-a.md")
    records, _ = reader.read_ledger(
        f"{text}\n\n## DEC-777 — Last\n- Why: w\n", KINDS["decision"], "a.md"
    )
    assert (records[-1].id, records[-1].get("why")) == ("DEC-777", "w")


def test_what_is_written_is_read_back(tmp_path_factory):
    @settings(max_examples=150)
    @given(texts.filter(str.strip), texts.filter(str.strip))
    def round_trip(title, why):
        project = Project(str(tmp_path_factory.mktemp("memory")))
        title, why = title.replace("\0", "0")[:200].strip() or "t", why.replace("\0", "0")
        for _ in range(2):
            writer.add(project, "decision", title, {"why": [why]}, body=why)
        records = store.load(project).of("decision")
        assert [(r.id, r.title, r.get("why")) for r in records] == [
            (f"DEC-00{n}", " ".join(title.split()), " ".join(why.split())) for n in (1, 2)
        ]
        assert store.load(project).problems() == []

    round_trip()


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(sorted(labels.KNOWN)), texts), max_size=5))
def test_the_writers_own_form_is_read_as_a_typed_one_is(values):
    def read(heading, bullet):
        lines = [f"{bullet} {name.capitalize()}: {' '.join(text.split())}" for name, text in values]
        (record,), problems = reader.read_ledger(
            "\n".join([heading, *lines]), KINDS["decision"], ""
        )
        return record.as_json(), record.lines, [str(problem) for problem in problems]

    assert read("## DEC-007 — A title", "-") == read("## dec 7: A title", "*")


def test_an_update_finds_a_record_that_another_writer_has_moved(tmp_path):
    ours, theirs = Project(str(tmp_path)), Project(str(tmp_path))
    writer.add(ours, "decision", "First", {"why": ["a"]})
    first = store.load(ours).get("DEC-001")
    writer.add(theirs, "decision", "Second", {"why": ["b"]})
    writer.update(ours, first, {"tags": ["js"]})
    assert [(r.title, r.get("why"), r.get("tags")) for r in store.load(ours).of("decision")] == [
        ("First", "a", "js"),
        ("Second", "b", ""),
    ]


def test_a_status_beside_the_date_that_the_kind_lacks_is_reported():
    text = "## FAIL-001 — Leak\n\n- Date: 2026-01-05, status: proposed\n"
    _, (problem,) = reader.read_ledger(text, KINDS["failure"], "a.md")
    assert 'unknown status "proposed"' in problem.problem


def test_any_messages_come_back_exactly_in_both_directions(tmp_path_factory):
    @settings(max_examples=150)
    @given(st.lists(st.tuples(texts, st.sampled_from([1, 1, 300, 9000])), max_size=5))
    def round_trip(parts):
        transcript = Transcript(Project(str(tmp_path_factory.mktemp("memory"))))
        said = [redact(text * times) for text, times in parts]
        assert [transcript.log(text, "s") for text in said] == list(range(1, len(said) + 1))
        assert [message.text for message in transcript.messages()] == said
        assert [message.text for message in transcript.backwards()] == said[::-1]

    round_trip()


def test_a_damaged_transcript_still_takes_the_next_message(tmp_path_factory):
    @settings(max_examples=150)
    @given(texts.map(str.encode), st.binary(max_size=20))
    def survive(text, noise):
        transcript = Transcript(Project(str(tmp_path_factory.mktemp("memory"))))
        transcript.log("first", "s")
        with open(transcript.path, "ab") as file:
            file.write(text + noise)
        number = transcript.log("last", "s")
        assert transcript.get(number).text == list(transcript.messages())[-1].text == "last"

    survive()


@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_fast_json_agrees_with_the_standard_one(value):
    assert (
        jsonio.loads(json.dumps(value, ensure_ascii=False))
        == json.loads(jsonio.dumps(value))
        == value
    )


def test_payloads_with_wrong_fields_never_block(project, session):
    project.decide("pnpm only", "--forbid-command", "npm install")
    chance = random.Random(3)
    odd = [
        None,
        7,
        True,
        "",
        "\ud800",
        "../../x\0",
        [],
        [{}],
        {},
        {"command": 1, "file_path": []},
        "x" * 9000,
    ]
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"]
    for _ in range(60):
        tool = chance.choice(["Bash", "Edit", "apply_patch", "AskUserQuestion", "Read"])
        payload = session.payload(
            chance.choice(events),
            prompt="hi",
            source="compact",
            tool_name=tool,
            tool_input={"command": "ls", "file_path": "a"},
            tool_response={},
            last_assistant_message="ok",
        )
        payload.update({key: chance.choice(odd) for key in chance.sample(sorted(payload), 3)})
        done = project.fire(
            session.client, project.launcher(session.client, "Stop"), json.dumps(payload).encode()
        )
        answer = Answer.parse(done)
        assert not answer.denial and not answer.block
    assert "DEC-001" in session.before_shell("npm install").denial
    assert project.git("status", "--porcelain") == "M DOCS/DECISIONS.md"
