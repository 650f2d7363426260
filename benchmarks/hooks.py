"""Every hook event beside the bare interpreter, at the usual size and at ten times it.

The first table has ordinary events. The second has the first event after a record has changed.

python benchmarks/hooks.py [--client codex] [--layout files] [--rounds 60] [--only changes]
"""

from __future__ import annotations

import argparse
import itertools
import platform
from collections.abc import Callable

import harness
from harness import Case, Project

SIZES = ((200, 5_000), (2_000, 50_000))
_VERBS = (
    "Rename",
    "Shorten",
    "Translate",
    "Centre",
    "Document",
    "Tidy",
    "Animate",
    "Test",
    "Move",
    "Split",
)
_THINGS = (
    *("the footer links", "the onboarding tooltip", "the colour picker", "the keyboard shortcuts"),
    *("the empty state", "the about dialog", "the avatar menu", "the progress spinner"),
    *("the changelog script", "the dark theme toggle"),
)


def cases(project: Project, client: str) -> dict[str, Case]:
    session, starting = project.session(client), project.session(client, "starting")
    session.start()
    shell = {"tool_name": "Bash", "tool_input": {"command": "git status && pytest -q tests/"}}
    tool, given = session.edit_call("src/app/view.py", "total = 2", "total = 1")
    session.after_shell("true")
    result = {"stdout": "3 passed"} if client == "claude" else "3 passed"
    stop = harness.hook(session, "Stop", last_assistant_message="Here it is.")
    stop.prepare = lambda: session.prompt("Make the header blue.")
    return {
        "Session start": harness.hook(starting, "SessionStart", source="startup"),
        "Prompt": harness.hook(session, "UserPromptSubmit", prompt="Make this button blue."),
        "Before a command": harness.hook(session, "PreToolUse", **shell),
        "Before an edit": harness.hook(session, "PreToolUse", tool_name=tool, tool_input=given),
        "After a command": harness.hook(
            session, "PostToolUse", **shell, tool_response=result, tool_use_id="call-1"
        ),
        "Stop": stop,
        "Session end": harness.hook(starting, "SessionEnd", reason="other"),
    }


def after_change(project: Project, client: str) -> dict[str, Case]:
    """Each event is the first after its change, so it finds no table made ready by another."""
    session, starting = project.session(client, "changing"), project.session(client, "next")
    numbers = itertools.count(1)
    shell = {"tool_name": "Bash", "tool_input": {"command": "git status"}}
    session.start()
    session.stop()

    def add() -> None:
        number = next(numbers)
        session.prompt(f"From now on, label widget {number} in capitals.")
        project.decide(f"Widget {number} is labelled in capitals", "--chosen", "capitals")

    def edit_by_hand() -> None:
        session.prompt("I have edited a decision.")
        path = next(project.memory.glob("decisions/DEC-001*"), project.memory / "DECISIONS.md")
        tagged = f"- Tags: round{next(numbers)}\n- Pin: yes"
        path.write_text(path.read_text("utf-8").replace("- Pin: yes", tagged, 1), "utf-8")

    def events(change: Callable[[], None], name: str) -> dict[str, Case]:
        def change_after_start() -> None:
            starting.start()
            change()

        tool = harness.hook(session, "PreToolUse", **shell)
        stop = harness.hook(session, "Stop", last_assistant_message="Recorded.")
        start = harness.hook(starting, "SessionStart", source="startup")
        tool.prepare = stop.prepare = change
        start.prepare = change_after_start
        return {f"A tool, {name}": tool, f"Stop, {name}": stop, f"Start, {name}": start}

    def retitle() -> None:
        adding.argv[-1] = f"Ship batch {next(numbers)} on Tuesdays"

    adding = harness.verb(project, "add", "decision", "--why", "calm", "TITLE")
    adding.prepare = retitle
    return {
        **events(add, "after `add`"),
        **events(edit_by_hand, "after an edit by hand"),
        "`add` itself": adding,
    }


def injected(case: Case) -> int:
    answer = harness.support.Answer.parse(case.once())
    return len((answer.context + answer.denial + answer.block).encode())


def noise(project: Project, client: str) -> int:
    """Bytes injected over a hundred prompts that have nothing to do with any rule."""
    session = project.session(client, "unrelated")
    session.start()
    prompts = (f"{verb} {thing}." for verb, thing in itertools.product(_VERBS, _THINGS))
    return sum(len(session.prompt(prompt).context.encode()) for prompt in prompts)


def spread(project: Project) -> None:
    """Move the ledger's records to a file each."""
    for text in project.read("DOCS/DECISIONS.md").split("\n## ")[1:]:
        project.write(f"DOCS/decisions/{text.split()[0]}.md", f"## {text}")
    project.write("DOCS/DECISIONS.md", "# Decisions\n")
    project.commit()


def print_ordinary(usual: Project, large: Project, client: str, rounds: int) -> None:
    floor, small, big = harness.bare(usual), cases(usual, client), cases(large, client)
    harness.race([floor, *small.values(), *big.values()], rounds)
    print(f"{client}, Python {platform.python_version()}, bare {floor.median * 1e3:.1f} ms\n")
    print("| Event | Time | At 10× | Memory, MB | At 10× | Bytes injected | At 10× |")
    print("|---" * 7 + "|")
    for name in small:
        pair = (small[name], big[name])
        cells = [f"{case.median / floor.median:.2f}×" for case in pair]
        cells += [f"{case.megabytes():.0f}" for case in pair]
        cells += [f"{injected(case):,}" for case in pair]
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"\n100 unrelated prompts: {noise(usual, client):,} bytes injected\n")


def print_changes(usual: Project, large: Project, client: str, rounds: int) -> None:
    floor = harness.bare(usual)
    small, big = after_change(usual, client), after_change(large, client)
    cases = [*small.values(), *big.values()]
    # There are few rounds, so the yardstick is taken before every case.
    harness.race([turn for case in cases for turn in (floor, case)], rounds, warm_up=0)
    print("| First event | Time | At 10× | CPU | At 10× |")
    print("|---" * 5 + "|")
    for name in small:
        pair = (small[name], big[name])
        cells = [f"{case.median / floor.median:.1f}×" for case in pair]
        cells += [f"{case.cpu / floor.cpu:.1f}×" for case in pair]
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--client", choices=harness.support.CLIENTS, default="claude")
    parser.add_argument("--layout", choices=("ledger", "files"), default="ledger")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--only", choices=("ordinary", "changes"))
    args = parser.parse_args()
    with (
        harness.generated(*SIZES[0], blocking=100) as usual,
        harness.generated(*SIZES[1], blocking=1000) as large,
    ):
        if args.layout == "files":
            spread(usual)
            spread(large)
        if args.only != "changes":
            print_ordinary(usual, large, args.client, args.rounds)
        if args.only != "ordinary":
            # Each round adds four decisions, and the project should stay near its size.
            print_changes(usual, large, args.client, min(args.rounds, 9))
        print(usual.errors + large.errors, end="")


if __name__ == "__main__":
    main()
