import re
from concurrent.futures import ThreadPoolExecutor

import pytest

HEADER = r"(?m)^===== \[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\] session=(\S+) msg=(\d+) =====$"
TOKEN = "ghp_" + "a1B2" * 9
KEY = (
    "-----BEGIN RSA PRIVATE"
    + " KEY-----\nMIIEowIBAAKCAQEA7bq98\nxyz+/=\n-----END RSA PRIVATE KEY-----"
)


def everything_written(project):
    return b"".join(p.read_bytes() for p in project.memory.rglob("*") if p.is_file()).decode(
        "latin-1"
    )


def test_messages_are_numbered_and_kept_word_for_word(project, session):
    texts = ["  first,\tspaced  ", "second\r\n\n", "\\ third"]
    for text in texts:
        session.prompt(text)
    assert re.findall(HEADER, project.transcript) == [("s1", "1"), ("s1", "2"), ("s1", "3")]
    assert [project.json("show", "--msg", n)["text"] for n in (1, 2, 3)] == texts


def test_a_message_that_holds_a_header_stays_one_message(project):
    text = "see\n===== [2026-01-01 10:00:00] session=x msg=99 =====\n\\===== [more"
    project.session().prompt(text)
    project.session().prompt("next")
    assert [number for _, number in re.findall(HEADER, project.transcript)] == ["1", "2"]
    assert project.json("show", "--msg", 1)["text"] == text


@pytest.mark.parametrize("locale", ["C", "en_US.cp1252"])
def test_cyrillic_and_emoji_survive_any_locale(project, client, locale):
    env = {"LC_ALL": locale, "PYTHONIOENCODING": "cp1252"}
    project.decide("Только pnpm 🎉", env=env)
    session = project.session(client, env=env)
    session.prompt("привет 🎉")
    assert "привет 🎉" in project.transcript
    brief = session.start("compact").context
    assert "Только pnpm 🎉" in brief and "привет 🎉" in brief


def test_secrets_reach_no_file(project, session):
    kept = "commit 3f2a9c1d4e5f60718293a4b5c6d7e8f901234567 id 123e4567-e89b-12d3-a456-426614174000"
    session.prompt(
        f"export API_TOKEN=s3cr3tvalue\n{KEY}\npostgres://app:hunter22@db/x {TOKEN} {kept}"
    )
    session.after_shell(f"curl -H 'Authorization: Bearer {TOKEN}'", 1, TOKEN)
    session.stop(f"I used {TOKEN}.")
    project.decide("Deploy", why=f"with {TOKEN}")
    written = everything_written(project)
    assert not re.search(f"s3cr3tvalue|MIIEow|hunter22|{TOKEN}", written)
    assert kept in project.transcript and "postgres://app:[REDACTED]@db/x" in project.transcript


def test_what_the_user_did_not_say_is_not_logged(project):
    project.session().prompt("<task-notification>\n<status>done</status>\n</task-notification>")
    project.session("codex", agent="child").prompt("CHILD_TASK")
    assert project.transcript == ""
    project.session().prompt("<task-notification> shows up in my log, why?")
    assert "shows up in my log" in project.transcript


def test_an_answer_to_a_question_is_logged(project):
    answers = {"answers": {"Which manager?": "pnpm"}}
    project.session().send(
        "PostToolUse", tool_name="AskUserQuestion", tool_input={}, tool_response=answers
    )
    assert project.json("show", "--msg", 1)["text"] == "[asked: Which manager?] pnpm"


def test_parallel_hooks_lose_no_message_and_repeat_no_number(project):
    def say(n):
        project.session(name=f"s{n % 3}").prompt(f"message-{n}-end")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(say, range(48)))
    say(48)
    assert [int(n) for _, n in re.findall(HEADER, project.transcript)] == list(range(1, 50))
    assert all(project.transcript.count(f"message-{n}-end") == 1 for n in range(49))


def test_transcript_off_stores_no_prompt_text(make_project, client):
    project = make_project(transcript="off")
    session = project.session(client)
    session.start()
    session.prompt("what did we decide about xylophone pricing?")
    session.edit("a.py", "x = 1")
    session.stop()
    assert "xylophon" not in everything_written(project)
    assert "user_messages" not in session.start("compact").context
    assert project.errors == ""


def test_git_add_stages_nothing_private_even_on_an_older_branch(project, session):
    session.start()
    session.prompt("a private remark")
    session.stop()
    assert project.git("status", "--porcelain") == ""
    project.git("switch", "--orphan", "before")
    project.git("add", "-A")
    assert "a private remark" in (project.root / "DOCS/_raw/user_messages.txt").read_text()
    assert project.git("status", "--porcelain") == ""


def test_worktrees_share_one_transcript(project, client):
    project.session(client).prompt("in main")
    other = project.worktree("other")
    other.session(client, "s2").prompt("in the worktree")
    assert "msg=2 =====\nin the worktree" in project.transcript
    assert other.transcript == ""
    assert other.json("show", other.decide("Here", session="s2"))["msg"] == 2


def test_a_forgotten_message_is_gone_and_its_number_is_not_reused(project, session):
    session.prompt("keep this")
    session.prompt("my xylophone address")
    session.stop()
    project.run("forget", "--msg", 2)
    session.prompt("after")
    assert "xylophon" not in everything_written(project)
    assert "keep this" in project.transcript and "msg=3 =====\nafter" in project.transcript
    assert "no message 9" in project.run("forget", "--msg", 9, code=1).stderr
