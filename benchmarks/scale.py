"""A huge project: each hook against its timeout, and rollback and `resume` against plain git.

    python benchmarks/scale.py [--keep FOLDER] [--only hooks|verbs]

The repository takes a minute to build. With --keep it is built once in FOLDER, and used again.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import Case, Project

DECISIONS, MESSAGES, FILES, COMMITS = 5_000, 200_000, 100_000, 50_000
MOST_MEGABYTES = 100
#: Seconds: a fifth of each event's timeout.
ALLOWED = {"Stop": 6.0, "SessionEnd": 0.6}
ALLOWED_OTHERWISE = 2.0
MOST_TIMES_GIT = 5
#: The tag of the made-up history's last commit. Each run starts again from there.
GROWN = "throughline-benchmark"
COMMITS_TO_UNDO = 10


def source_path(number: int) -> str:
    return f"code/area{number % 50}/part{number // 50 % 40}/file{number}.py"


def history() -> Iterator[str]:
    """For `git fast-import`: one commit that adds every file, and then one for each edit."""
    for number in range(COMMITS):
        yield "commit refs/heads/main\n"
        yield f"committer A <a@example.com> {1_700_000_000 + number} +0000\n"
        yield "data 5\nWork\n"
        content = f"value = {number}\n"
        for file in range(FILES) if number == 0 else [number]:
            yield f"M 644 inline {source_path(file)}\ndata {len(content)}\n{content}"
    yield f"reset refs/tags/{GROWN}\nfrom refs/heads/main\n"


def grow(small: Project, folder: Path) -> Project:
    """The project's files, committed on top of the long history in `folder`."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    project = harness.support.Project(folder, small.scratch, Path(small.python))
    if is_new:
        project.git("init", "-qb", "main")
        stream = "".join(history()).encode()
        importing = ["git", "fast-import", "--quiet"]
        subprocess.run(importing, input=stream, cwd=folder, env=project.env, check=True)
    elif not (folder / ".git/refs/tags" / GROWN).exists():
        raise SystemExit(f"{folder} was not made by this benchmark. Name a new folder.")
    project.git("config", "gc.auto", "0")
    project.git("reset", "-q", "--hard", GROWN)
    project.git("clean", "-qfdx")
    shutil.rmtree(folder / ".git/throughline", ignore_errors=True)
    shutil.copytree(small.root, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    project.commit()
    project.run("add", "fact", "Values are plain integers", "--affects", source_path(1))
    return project


def report(name: str, event: str, case: Case) -> None:
    megabytes, seconds = case.peak()
    within = seconds <= ALLOWED.get(event, ALLOWED_OTHERWISE) and megabytes <= MOST_MEGABYTES
    print(f"| {name} | {seconds:.2f} | {megabytes:.0f} | {'yes' if within else 'NO'} |", flush=True)


def measure_hooks(project: Project) -> None:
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
    print("| Event | CPU seconds | MB | Within the limits |")
    print("|---" * 4 + "|")
    for event, fields in events.items():
        shutil.rmtree(project.memory / ".cache", ignore_errors=True)
        report(f"{event}, with no cache", event, harness.hook(session, event, **fields))
    session.start()
    session.stop()
    for event, fields in events.items():
        project.decide(f"{event} hooks stay quick")
        report(f"{event}, after `add`", event, harness.hook(session, event, **fields))


def measure_verbs(project: Project) -> None:
    """Each verb beside the git commands that answer the same questions about the code."""
    base, decision = project.git("rev-parse", "HEAD"), project.decide("Double the values")
    note = project.json("handoff", "--stopped", "decided", "--next", "double the values")
    for number in range(COMMITS_TO_UNDO):
        project.write(source_path(number), "value = 2\n")
        project.commit(f"Double one\n\nDecision: {decision}")
    since, status = f"git log {base}..HEAD", "git status --porcelain"
    pairs = {
        f"rollback {decision}": f"{since}; git diff --name-status HEAD {base}; {status}",
        f"rollback {decision} --only": f"{since} --grep={decision} --name-status; {status}",
        f"resume {note['name']}": f"{since}; git diff --name-status {note['checkpoint']}; "
        "git ls-files --others --exclude-standard",
    }
    print("| Verb | CPU seconds | MB | Plain git's seconds | Ratio | Within the limit |")
    print("|---" * 6 + "|")
    for line, by_hand in pairs.items():
        ours = harness.verb(project, *line.split())
        plain = Case(["sh", "-ec", by_hand], project.root, project.env)
        for case in (ours, plain):
            case.once().check_returncode()
        harness.race([ours, plain], rounds=3, warm_up=1)
        ratio = ours.cpu / plain.cpu
        figures = f"{ours.cpu:.2f} | {ours.megabytes():.0f} | {plain.cpu:.2f} | {ratio:.1f}"
        print(
            f"| `{line}` | {figures} | {'yes' if ratio <= MOST_TIMES_GIT else 'NO'} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=("hooks", "verbs"))
    args = parser.parse_args()
    with harness.generated(DECISIONS, MESSAGES, blocking=1000) as small:
        huge = grow(small, (args.keep or small.root.parent / "huge").resolve())
        if args.only != "verbs":
            measure_hooks(huge)
        if args.only != "hooks":
            measure_verbs(huge)
        print(huge.errors, end="")


if __name__ == "__main__":
    main()
