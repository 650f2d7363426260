"""A start, a compaction and a Stop after many sessions, beside the bare interpreter.

python benchmarks/history.py [--sessions 2000] [--rounds 40]
"""

from __future__ import annotations

import argparse
import json
import shutil

import harness
from harness import Project, Session

_TURNS = 5
_EPISODES = "DOCS/_raw/episodes.jsonl"


def work(session: Session) -> None:
    session.prompt("Add VAT to the cart, and round it once.")
    session.edit("src/cart.py", "rate = 20\n")
    session.after_shell("python cart.py", 127, "bash: python: command not found")
    session.after_shell("python3 cart.py && pytest", 0, "3 passed")
    session.stop("VAT is in. " + "It is rounded once, at the end. " * 40 + "Refunds still lack it.")


def multiply(project: Project, sessions: int) -> None:
    """Copy one real turn, and its session's state, into a history of this many sessions."""
    first = project.session(name="first")
    work(first)
    first.end()
    episode = json.loads(project.read(_EPISODES))
    state = project.memory / "_raw/.state/sessions/first.state"
    episodes, messages = [], []
    for number in range(1, sessions * _TURNS + 1):
        name = f"old{number // _TURNS}"
        mistakes = episode["mistakes"] if number % _TURNS == 0 else []
        own = {"n": number, "session": name, "msgs": [number], "mistakes": mistakes}
        episodes.append(json.dumps({**episode, **own}))
        header = f"===== [{episode['when']}] session={name} msg={number} ====="
        messages.append(f"{header}\n{episode['request']}\n\n")
        shutil.copy(state, state.with_stem(name))
    project.write(_EPISODES, "\n".join(episodes))
    project.write("DOCS/_raw/user_messages.txt", "".join(messages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    with harness.generated() as project:
        multiply(project, options.sessions)
        project.commit()
        busy = project.session(name="busy")
        work(busy)
        cases = {
            "Stop": harness.last_sent(busy),
            "Compaction": harness.hook(busy, "SessionStart", source="compact"),
            "Start": harness.hook(project.session(name="new"), "SessionStart", source="startup"),
        }
        bare = harness.bare(project)
        harness.race([bare, *cases.values()], options.rounds)
        for name, case in cases.items():
            ratios = f"{case.median / bare.median:.2f}x, CPU {case.cpu / bare.cpu:.2f}x"
            print(f"{name:11} {ratios}, {case.megabytes():.0f} MB, {len(case.output)} bytes")


if __name__ == "__main__":
    main()
