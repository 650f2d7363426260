"""Each hook once in a huge project, against a fifth of its timeout and 100 MB.

python benchmarks/scale.py
"""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator

import harness
from harness import Case, Project

DECISIONS, MESSAGES, FILES, COMMITS = 5_000, 200_000, 100_000, 50_000
MOST_MEGABYTES = 100
#: Seconds: a fifth of each event's timeout.
ALLOWED = {"Stop": 6.0, "SessionEnd": 0.6}
ALLOWED_OTHERWISE = 2.0


def source_path(number: int) -> str:
    return f"code/area{number % 50}/part{number // 50 % 40}/file{number}.py"


def history() -> Iterator[str]:
    """For `git fast-import`: one commit that adds every file, and then one for each edit."""
    for number in range(COMMITS):
        yield "commit refs/heads/main\n"
        yield f"committer A <a@example.com> {1_700_000_000 + number} +0000\n"
        yield "data 5\nWork\n"
        if number == 0:
            yield "from refs/heads/main^0\n"
        content = f"value = {number}\n"
        for file in range(FILES) if number == 0 else [number]:
            yield f"M 644 inline {source_path(file)}\ndata {len(content)}\n{content}"


def grow(project: Project) -> None:
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input="".join(history()).encode(),
        cwd=project.root,
        env=project.env,
        check=True,
    )
    project.git("reset", "-q", "--hard")
    project.run("add", "fact", "Values are plain integers", "--affects", source_path(1))


def report(name: str, event: str, case: Case) -> None:
    megabytes, seconds = case.peak()
    within = seconds <= ALLOWED.get(event, ALLOWED_OTHERWISE) and megabytes <= MOST_MEGABYTES
    print(f"| {name} | {seconds:.2f} | {megabytes:.0f} | {'yes' if within else 'NO'} |", flush=True)


def measure(project: Project) -> None:
    session = project.session()
    command = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    events: dict[str, dict[str, object]] = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": "Make this button blue."},
        "PreToolUse": {**command},
        "PostToolUse": {**command, "tool_response": {"stdout": ""}, "tool_use_id": "call-1"},
        "Stop": {"last_assistant_message": "Here it is."},
        "SessionEnd": {"reason": "other"},
    }
    for event, fields in events.items():
        shutil.rmtree(project.memory / ".cache", ignore_errors=True)
        report(f"{event}, with no cache", event, harness.hook(session, event, **fields))
    session.start()
    session.stop()
    for event, fields in events.items():
        project.decide(f"{event} hooks stay quick")
        report(f"{event}, after `add`", event, harness.hook(session, event, **fields))


if __name__ == "__main__":
    with harness.generated(DECISIONS, MESSAGES, blocking=1000) as huge:
        grow(huge)
        print("| Event | CPU seconds | MB | Within the limits |")
        print("|---" * 4 + "|")
        measure(huge)
        print(huge.errors, end="")
