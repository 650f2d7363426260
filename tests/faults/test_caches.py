"""Whatever is in `.cache/` may be damaged or deleted at any time, and no answer changes."""

import random
import shutil

ADR = "# Use Kafka\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders go through Kafka.\n"
DAMAGE = (
    lambda data: random.Random(1).randbytes(len(data) or 9),
    lambda data: data[: len(data) // 2] + bytes(len(data) - len(data) // 2),
    lambda data: data[: len(data) // 2],
)


def fill(project):
    """Use everything that keeps something in the cache."""
    project.write("design/adr/0001-use-kafka.md", ADR)
    project.write("web/a.js", "let a\n")
    project.write("check.py", "print('1 passed')\n")
    flags = ("--forbid-command", "npm install", "--affects", "web/**", "--rejected", "yarn berry")
    project.decide("pnpm only", *flags)
    project.run("add", "fact", "Totals are in pence", "--affects", "web/a.js")
    project.run("add", "flow", "Checkout", "--body", "web/a.js:a")
    project.run("add", "requirement", "Guest checkout", "--accept", "no account")
    project.commit()
    project.run("run", "--for", "REQ-001", "--", "python3", "check.py")
    project.run("set", "REQ-001", "--status", "satisfied")
    project.write("check.py", "raise SystemExit('1 failed')\n")
    project.run("run", "--", "python3", "check.py", code=1)
    session = project.session()
    session.start()
    session.prompt("From now on, keep all prices in cents. Why did we choose pnpm?")
    session.before_read("web/a.js")
    session.edit("web/a.js", "let a = 1\n")
    session.stop()
    session.end()


def answers(project):
    session = project.session(name="asking")
    return [
        session.start().raw,
        session.before_shell("npm install").raw,
        session.prompt("Why Kafka? Let's use yarn berry.").raw,
        project.run("status").stdout,
    ]


def test_no_answer_depends_on_any_file_in_the_cache(project, tmp_path):
    fill(project)
    saved = shutil.copytree(project.memory / "_raw", tmp_path / "private")

    def answers_from_the_same_past():
        shutil.rmtree(project.root / ".git/throughline", ignore_errors=True)
        shutil.rmtree(project.memory / "_raw")
        shutil.copytree(saved, project.memory / "_raw")
        return answers(project)

    expected = answers_from_the_same_past()
    assert "Use Kafka" in expected[0] and "but failing" in expected[0] and "DEC-001" in expected[1]
    cached = sorted(path for path in (project.memory / ".cache").rglob("*") if path.is_file())
    assert len(cached) > 10
    for number, path in enumerate(cached):
        if path.exists():
            path.write_bytes(DAMAGE[number % len(DAMAGE)](path.read_bytes()))
        assert answers_from_the_same_past() == expected, f"{path.name} damaged"
        path.unlink(missing_ok=True)
        assert answers_from_the_same_past() == expected, f"{path.name} deleted"
    shutil.rmtree(project.memory / ".cache")
    assert answers_from_the_same_past() == expected
    assert project.errors == ""
