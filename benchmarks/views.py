"""The decision tree and the report, beside the bare interpreter; `review`, beside `check`.

python benchmarks/views.py
"""

from __future__ import annotations

import shutil

import harness
from harness import Case, Project

SIZES = ((1_000, 25_000), (2_000, 50_000), (4_000, 100_000))
REVIEWED_DECISIONS = (20, 300, 2_000)
COMMITS = 50


def stop(project: Project) -> Case:
    session = project.session()
    case = harness.hook(session, "Stop", last_assistant_message="Here it is.")
    case.prepare = lambda: session.prompt("Make the header blue.")
    return case


def quiet_turn(project: Project) -> tuple[Case, Case]:
    """Stop after a turn with no decision, with the views and in a copy that leaves them out."""
    root = shutil.copytree(project.root, project.root.with_name("without"))
    without = harness.support.Project(root, project.scratch, project.python)
    events = ".agents/throughline/hooks/__init__.py"
    without.write(events, without.read(events).replace('"render_decision_tree",', ""))
    return stop(project), stop(without)


def erase(project: Project) -> None:
    shutil.rmtree(project.memory / "decision_tree", ignore_errors=True)
    for path in project.memory.glob("decision_tree*.txt"):
        path.unlink()


def measure(decisions: int, messages: int) -> str:
    with harness.generated(decisions, messages) as project:
        floor, (drawn, undrawn) = harness.bare(project), quiet_turn(project)
        harness.race([floor, drawn, undrawn], rounds=40)
        added = (drawn.median - undrawn.median) / floor.median
        floor, tree, report = (
            harness.bare(project),
            harness.verb(project, "tree"),
            harness.verb(project, "report"),
        )
        whole = harness.verb(project, "report", "--with-transcript")
        tree.prepare = lambda: erase(project)
        harness.race([floor, tree, report, whole], rounds=5, warm_up=1)
        cells = [
            f"{c.median / floor.median:.0f}×, {c.megabytes():.0f} MB" for c in (tree, report, whole)
        ]
        return (
            f"| {decisions:,} / {messages:,} | {added:.2f}× | {' | '.join(cells)} |{project.errors}"
        )


def measure_review(decisions: int) -> str:
    """A branch in which each commit changes code and adds a decision, and one ends a rule."""
    with harness.generated(decisions, blocking=decisions // 10) as project:
        project.git("checkout", "-qb", "work")
        project.run("set", "DEC-001", "--status", "rejected")
        for number in range(decisions + 1, decisions + COMMITS + 1):
            project.write(f"src/part{number}.py", f"size = {number}\n")
            entry = f"\n## DEC-{number:03} — Split part {number}\n\n- Why: it grew\n"
            project.append("DOCS/DECISIONS.md", entry)
            project.commit()
        check, review = harness.verb(project, "check"), harness.verb(project, "review", "main")
        harness.race([check, review], rounds=5, warm_up=1)
        assert b"**Ended:** DEC-001" in review.output
        by_clock, by_cpu = review.median / check.median, review.cpu / check.cpu
        return f"| {decisions:,} | {by_clock:.1f}× | {by_cpu:.1f}× |"


if __name__ == "__main__":
    print(f"| Decisions | `review` of {COMMITS} commits, against `check` | In CPU time |")
    print("|---" * 3 + "|")
    for count in REVIEWED_DECISIONS:
        print(measure_review(count), flush=True)
    print()
    print("| Decisions / messages | Added to Stop | Full redraw | Report | With transcript |")
    print("|---" * 5 + "|")
    for size in SIZES:
        print(measure(*size), flush=True)
