"""Tool events under 100 rules of every kind, and Stop in a repository of 5,000 files.

Run `python benchmarks/guard.py`. Each figure is a median, as a multiple of the bare interpreter's
in the same run. The last cases have a pack of 200 more rules.
"""

from __future__ import annotations

import time

import harness
from harness import Case, Project

FILES, RULES, PACKED = 5000, 100, 200
#: A rule of each kind. The number keeps it apart from the others of its kind.
_KINDS = (
    "Forbid command: tool{n} install",
    "Forbid path: vendor{n}/**",
    "Forbid text: legacy{n}(",
    "Forbid pattern: `\\bold{n}\\w+\\(`\n- Affects: src/**",
    "Forbid command pattern: `@nightly{n}\\b`",
    "Ask command: deploy{n} now",
    "Forbid command: runner{n} run\n- Unless: --frozen",
    "Require: make check{n}\n- Before: push\n- Affects: api{n}/**",
    "Also change: docs/page{n}.md\n- Affects: api{n}/**",
    "Protect branch: release{n}",
    "Forbid read: keys{n}/**",
    "Forbid edit: generated{n}/**",
    "Forbid message: `^WIP{n}`",
)
_ORDINARY = ("before an ordinary command", "before an edit", "after a command")
_SED = "sed -i s/1/2/ src/cart/part2/file2.py"
_FAILURE = "".join(f"tests/test_{n}.py:{n}: in test_total\nE   assert 3 == 4\n" for n in range(40))


def ledger(numbers: range) -> str:
    rules = [
        f"## DEC-{n:03} — Rule {n}\n\n- Why: agreed\n- {_KINDS[n % len(_KINDS)].format(n=n)}\n"
        for n in numbers
    ]
    return "\n".join(["# Decisions\n", *rules])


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
        "before a command with a wildcard": shell("PreToolUse", "cat src/*.py | head"),
        "before a line that names a rule's program": shell("PreToolUse", "cd web && tool13 list"),
        "before a denied command": shell("PreToolUse", "cd web && tool13 install"),
        "before a commit": shell("PreToolUse", "git commit -m 'Tidy the cart'"),
        "before a command that a pattern denies": shell("PreToolUse", "npx a@nightly4"),
        "before an edit": harness.hook(session, "PreToolUse", tool_name="Edit", tool_input=edit),
        "before an edit that a pattern denies": harness.hook(
            session, "PreToolUse", tool_name="Edit", tool_input={**edit, "new_string": "old3x()"}
        ),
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
    with harness.generated() as project, harness.generated() as packed:
        for n in range(FILES):
            project.write(f"src/cart/part{n % 50}/file{n}.py", "x = 1\n")
        packed.write("DOCS/packs/acme.md", ledger(range(1001, 1001 + PACKED)))
        # git reads a file again for as long as it is no older than the index.
        time.sleep(1.1)
        for each in (project, packed):
            each.write("DOCS/DECISIONS.md", ledger(range(1, 1 + RULES)))
            each.commit()
        cases = {
            **tool_cases(project),
            "Stop, no command": stop_case(project, "talk", "", "It sums the lines."),
            "Stop, a command changed code": stop_case(project, "work", _SED, "I changed it."),
            "Stop, sent back": stop_case(project, "claim", _SED, "The tests pass."),
        }
        with_pack = tool_cases(packed)
        cases.update({f"{name}, with a pack": with_pack[name] for name in _ORDINARY})
        bare = harness.bare(project)
        harness.race([bare, *cases.values()], rounds=30)
        for name, case in cases.items():
            must_block = "denie" in name or "sent back" in name
            if project.errors or must_block != (b"deny" in case.output or b"block" in case.output):
                raise SystemExit(f"The hooks did not do their work: {name}.\n{project.errors}")
        print(f"bare interpreter: {bare.median * 1000:.1f} ms")
        for name, case in cases.items():
            print(f"{name:44}{case.median / bare.median:5.2f}x  (CPU {case.cpu / bare.cpu:.2f}x)")


if __name__ == "__main__":
    main()
