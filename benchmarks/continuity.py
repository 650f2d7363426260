"""Session start with 100 facts, 35 runbooks, 200 decisions and three years of journal.

python benchmarks/continuity.py [--client codex] [--rounds 60]
"""

from __future__ import annotations

import argparse
import datetime

import harness
from harness import Project

NEXT = "write the test for VAT on gift cards"


def fill(project: Project) -> None:
    """Each fact is about a file of its own, which session start must watch."""
    for n in range(100):
        project.write(f"src/service{n}/main.py", "def start():\n    pass\n" * 50)
        line = f"Service {n} listens on port {8000 + n} behind the gateway"
        project.write(f"DOCS/facts/service-{n}.md", f"# {line}\n\nSee src/service{n}/main.py.\n")
    for n in range(35):
        project.write(f"DOCS/runbooks/restart-{n}.md", f"# Restart {n}\n\n1. Drain\n2. Restart\n")
    days = (datetime.date.today() - datetime.timedelta(n) for n in range(1, 3 * 365))
    fields = "- Moved: the cart\n- Runs: none\n- Next: the checkout\n- Open: none\n"
    project.append("DOCS/PROJECT_LOG.md", "".join(f"\n## {d} — Work\n\n{fields}" for d in days))
    project.run("add", "plan", "Checkout", "--body", "Sum the cart\nTake payment")
    project.run("add", "flow", "Start-up", "--body", "src/service1/main.py:start")
    project.commit()
    project.worktree("other")
    project.run("handoff", "--stopped", "totals pass", "--next", NEXT)
    for n in range(20):
        past = project.session(name=f"past{n}")
        past.prompt("Make the header blue.")
        past.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--client", choices=harness.support.CLIENTS, default="claude")
    parser.add_argument("--rounds", type=int, default=60)
    args = parser.parse_args()
    with harness.generated(decisions=200) as project:
        fill(project)
        session, floor = project.session(args.client), harness.bare(project)
        start, edited, recorded = (
            harness.hook(session, "SessionStart", source="startup") for _ in range(3)
        )
        edited.prepare = lambda: project.append("src/service1/main.py", "\n")
        recorded.prepare = lambda: project.append("DOCS/CURRENT_STATE.md", "\n")
        check = harness.verb(project, "check")
        harness.race([floor, start], args.rounds)
        harness.race([edited, recorded, check], 5, warm_up=1)
        print(f"{args.client}, bare {floor.median * 1e3:.1f} ms\n\n| Case | Time |\n|---|---|")
        for name, case in (
            ("Session start", start),
            ("The first start after a fact's file changed", edited),
            ("The first start after the memory changed", recorded),
            ("`check`", check),
        ):
            print(f"| {name} | {case.median / floor.median:.2f}× |")
        brief = harness.support.Answer.parse(start.once()).context
        print(f"\nBrief: {len(brief.encode()):,} bytes; has the next action: {NEXT in brief}")
        print(project.errors, end="")


if __name__ == "__main__":
    main()
