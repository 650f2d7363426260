"""After a compaction, the agent gets back the user's words and the state of its work."""


def test_the_task_the_words_since_the_files_and_the_failing_check_come_back(project, client):
    session = project.session(client)
    turns = [
        ("hello", "Hello."),
        ("Build gift cards.", "Should they expire after one year or two?"),
        ("two", "Shall I continue?"),
        ("yes please", "Going on."),
        *((f"Make the code {number} digits long.", "Changed.") for number in range(12)),
    ]
    for request, closing in turns:
        session.prompt(request)
        session.stop(closing)
    project.session(client, "other").prompt("Someone else's zeppelin.")
    session.prompt("Now add the balance.")
    session.edit("src/cards.py", "x")
    session.after_shell("pytest tests/test_cards.py", 1, "1 failed")

    brief = session.start("compact").context

    assert 'Task as first asked (msg 2): "Build gift cards."' in brief
    assert "[asked: Should they expire after one year or two?] two" in brief
    assert all(f"code {number} digits" in brief for number in range(12))
    assert 'Current request (msg 18): "Now add the balance."' in brief
    assert "src/cards.py" in brief and "`pytest tests/test_cards.py` failed" in brief
    assert not any(word in brief for word in ("hello", "yes please", "zeppelin"))


def test_long_messages_keep_both_ends_and_leave_room_for_the_rules(project):
    project.decide("pnpm only")
    session = project.session()
    for number in range(30):
        session.prompt(f"Start {number}. {'A pasted log line. ' * 300}End {number}.")
    brief = session.start("compact").context
    assert len(brief.encode()) <= 6000 and "pnpm only" in brief
    assert all(f"Start {n}." in brief and f"End {n}." in brief for n in (0, 20, 29))
    assert "more are in the transcript" in brief
