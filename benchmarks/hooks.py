"""Every hook event beside the bare interpreter, at the usual size and at ten times it.

Its tables: one client's ordinary events at two sizes, the same events on every client, and the
first event after a record has changed. With --against, it compares ordinary events and a whole
turn with those of another commit instead.

python benchmarks/hooks.py [--client codex] [--layout files] [--rounds 60] [--only changes]
python benchmarks/hooks.py --against c0b3e2b
"""

from __future__ import annotations

import argparse
import itertools
import platform
from collections.abc import Callable

import harness
from harness import Case, Project, Session

CLIENTS = [*harness.support.CLIENTS, *harness.support.OTHER_CLIENTS]
_EVENTS = {
    "Session start": "SessionStart",
    "Prompt": "UserPromptSubmit",
    "After a command": "PostToolUse",
    "After an edit": "PostToolUse",
    "Stop": "Stop",
    "Session end": "SessionEnd",
}
#: The events of the median turn that uses a tool, in the sessions that `replay.py` plays.
MEDIAN_TURN = {
    "Prompt": 1,
    "Before a command": 3,
    "After a command": 3,
    "Before an edit": 1,
    "After an edit": 1,
    "Stop": 1,
}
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


def case(session: Session, send: Callable[[], object]) -> Case:
    """Send an event in the session's own terms, and keep it to be timed."""
    send()
    return harness.last_sent(session)


def start_case(session: Session) -> Case:
    """The event that carries the brief. For Gemini CLI that is the first prompt."""
    if session.client != "gemini":
        return case(session, session.start)
    first_prompt = case(session, lambda: session.prompt("Hello."))
    first_prompt.prepare = session.start
    return first_prompt


def cases(project: Project, client: str) -> dict[str, Case]:
    session, starting = project.session(client, client), project.session(client, f"new-{client}")
    editing = project.session(client, f"editing-{client}")
    command = "git status && pytest -q tests/"
    session.start()
    editing.start()
    found = {
        "Session start": start_case(starting),
        "Prompt": case(session, lambda: session.prompt("Make this button blue.")),
        "Before a command": case(session, lambda: session.before_shell(command)),
        "Before an edit": case(session, lambda: session.before_edit("src/view.py", "2", "1")),
        "After an edit": case(editing, lambda: editing.edit("src/view.py", "1")),
        "After a command": case(session, lambda: session.after_shell(command, 0, "3 passed")),
        "Stop": case(session, lambda: session.stop("Here it is.")),
        "Session end": case(starting, starting.end),
    }
    found["After a command"].prepare = lambda: session.before_shell(command)
    found["Stop"].prepare = lambda: session.prompt("Make the header blue.")
    return found


def after_change(project: Project, client: str) -> dict[str, Case]:
    """Each event is the first after its change, so it finds no table made ready by another."""
    session = project.session(client, f"changing-{client}")
    starting = project.session(client, f"next-{client}")
    numbers = itertools.count(1)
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

        tool = case(session, lambda: session.before_shell("git status"))
        stop = case(session, lambda: session.stop("Recorded."))
        start = start_case(starting)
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


def injected(case: Case, session: Session, name: str) -> int:
    answer = session.heard(_EVENTS.get(name, "PreToolUse"), case.once())
    return len((answer.context + answer.denial + answer.block).encode())


def noise(project: Project, client: str) -> int:
    """Bytes injected over a hundred prompts that have nothing to do with any rule."""
    session = project.session(client, f"unrelated-{client}")
    session.start()
    session.prompt("Hello.")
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
        cells += [f"{injected(case, usual.session(client), name):,}" for case in pair]
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"\n100 unrelated prompts: {noise(usual, client):,} bytes injected\n")


def print_clients(usual: Project, rounds: int) -> None:
    floor = harness.bare(usual)
    by_client = [cases(usual, client) for client in CLIENTS]
    harness.race([turn for each in by_client for turn in (floor, *each.values())], rounds)
    print(f"Time (CPU time), Python {platform.python_version()}\n")
    print(f"| Event | {' | '.join(CLIENTS)} |")
    print("|---" * (len(CLIENTS) + 1) + "|")
    for name in by_client[0]:
        row = [each[name] for each in by_client]
        cells = [f"{c.median / floor.median:.2f}× ({c.cpu / floor.cpu:.2f}×)" for c in row]
        print(f"| {name} | {' | '.join(cells)} |")


def print_changes(projects: dict[str, Project], client: str, rounds: int) -> None:
    floor = harness.bare(next(iter(projects.values())))
    by_project = [after_change(project, client) for project in projects.values()]
    cases = [case for each in by_project for case in each.values()]
    # There are few rounds, so the yardstick is taken before every case.
    harness.race([turn for case in cases for turn in (floor, case)], rounds, warm_up=0)
    print(f"| First event | {' | '.join(projects)} |")
    print("|---" * (len(projects) + 1) + "|")
    for name in by_project[0]:
        row = [each[name] for each in by_project]
        cells = [f"{c.median / floor.median:.1f}× ({c.cpu / floor.cpu:.1f}×)" for c in row]
        print(f"| {name} | {' | '.join(cells)} |")


def print_comparison(commit: str, client: str, rounds: int) -> None:
    with (
        harness.generated(*SIZES[0], blocking=100, commit=commit, clients=CLIENTS) as earlier,
        harness.generated(*SIZES[0], blocking=100, clients=CLIENTS) as current,
    ):
        floor = harness.bare(current)
        both = [cases(earlier, client), cases(current, client)]
        harness.race([floor, *(each[name] for name in both[0] for each in both)], rounds)
        print(f"Time (CPU time)\n\n| Event | {commit} | Now |\n|---|---|---|")
        rows = {name: {name: 1} for name in both[0]} | {"A median turn": MEDIAN_TURN}
        for name, counts in rows.items():
            cells = []
            for each in both:
                time = sum(each[event].median * count for event, count in counts.items())
                cpu = sum(each[event].cpu * count for event, count in counts.items())
                cells.append(f"{time / floor.median:.2f}× ({cpu / floor.cpu:.2f}×)")
            print(f"| {name} | {' | '.join(cells)} |")
        print(current.errors, end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--client", choices=CLIENTS, default="claude")
    parser.add_argument("--layout", choices=("ledger", "files"), default="ledger")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--only", choices=("ordinary", "clients", "changes"))
    parser.add_argument("--against", metavar="COMMIT")
    args = parser.parse_args()
    if args.against:
        print_comparison(args.against, args.client, args.rounds)
        return
    with (
        harness.generated(*SIZES[0], blocking=100, clients=CLIENTS) as usual,
        harness.generated(*SIZES[1], blocking=1000, clients=CLIENTS) as large,
    ):
        if args.layout == "files":
            spread(usual)
            spread(large)
        if args.only in (None, "ordinary"):
            print_ordinary(usual, large, args.client, args.rounds)
        if args.only in (None, "clients"):
            print_clients(usual, args.rounds)
            print()
        if args.only in (None, "changes"):
            # Each round adds four decisions, and the project should stay near its size.
            with harness.generated(messages=SIZES[0][1], clients=CLIENTS) as typed:
                typed.write("DOCS/DECISIONS.md", harness.typed_decisions_text(SIZES[1][0]))
                typed.commit()
                projects = {"Usual": usual, "At 10×": large, "2,000 typed": typed}
                print_changes(projects, args.client, min(args.rounds, 9))
        print(usual.errors + large.errors, end="")


if __name__ == "__main__":
    main()
