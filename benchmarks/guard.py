"""Tool events under 100 blocking rules, and Stop in a repository of 5,000 files.

Run `python benchmarks/guard.py`. Each figure is a median, as a multiple of the bare interpreter's
in the same run.
"""

from __future__ import annotations

import time

import harness
from harness import Case, Project

FILES, RULES = 5000, 100
_SED = "sed -i s/1/2/ src/cart/part2/file2.py"
_FAILURE = "".join(f"tests/test_{n}.py:{n}: in test_total\nE   assert 3 == 4\n" for n in range(40))


def tool_cases(project: Project) -> dict[str, Case]:
    session = project.session(name="tools")
    session.start()
    session.prompt("Tidy the cart.")

    def shell(event: str, command: str, **fields: object) -> Case:
        given = {"command": command}
        return harness.hook(session, event, tool_name="Bash", tool_input=given, **fields)

    path = str(project.root / "src/cart/part2/file2.py")
    edit = {"file_path": path, "old_string": "x = 1", "new_string": "x = 2"}
    failed = shell("PostToolUseFailure", "pytest -q", error=f"Exit code 1\n{_FAILURE}")
    failed.prepare = lambda: session.after_shell("pytest -q")
    return {
        "before an ordinary command": shell("PreToolUse", "git status && pytest -q"),
        "before a line that names a rule's program": shell("PreToolUse", "cd web && tool3 list"),
        "before a denied command": shell("PreToolUse", "cd web && tool3 install"),
        "before an edit": harness.hook(session, "PreToolUse", tool_name="Edit", tool_input=edit),
        "after a command": shell("PostToolUse", "git status && pytest -q", tool_response={}),
        "after a failed command": failed,
        "after an edit": harness.hook(session, "PostToolUse", tool_name="Edit", tool_input=edit),
    }


def stop_case(project: Project, name: str, command: str, message: str) -> Case:
    session = project.session(name=name)

    def turn() -> None:
        session.prompt("Tidy the checkout.")
        if command:
            session.before_shell(command)
            project.write("src/cart/part2/file2.py", "x = 2\n")
            session.after_shell(command)

    case = harness.hook(session, "Stop", last_assistant_message=message, stop_hook_active=False)
    case.prepare = turn
    return case


def main() -> None:
    with harness.generated(decisions=RULES, blocking=RULES) as project:
        for n in range(FILES):
            project.write(f"src/cart/part{n % 50}/file{n}.py", "x = 1\n")
        # git reads a file again for as long as it is no older than the index.
        time.sleep(1.1)
        project.commit()
        cases = {
            **tool_cases(project),
            "Stop, no command": stop_case(project, "talk", "", "It sums the lines."),
            "Stop, a command changed code": stop_case(project, "work", _SED, "I changed it."),
            "Stop, sent back": stop_case(project, "claim", _SED, "Done."),
        }
        bare = harness.bare(project)
        harness.race([bare, *cases.values()], rounds=30)
        if project.errors or b"block" not in cases["Stop, sent back"].output:
            raise SystemExit(f"The hooks did not do their work.\n{project.errors}")
        print(f"bare interpreter: {bare.median * 1000:.1f} ms")
        for name, case in cases.items():
            least = min(case.seconds) / min(bare.seconds)
            print(f"{name:44}{case.median / bare.median:5.2f}x  (fastest rounds {least:.2f}x)")


if __name__ == "__main__":
    main()
