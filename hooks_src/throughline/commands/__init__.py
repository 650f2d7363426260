"""The error boundary for commands.

A verb's module has a docstring, which is its help, an `EXAMPLE`, `configure(parser)` and
`run(args, project)`. Exit 0 is success, 1 a finding or a refusal, 2 wrong usage.
"""

from __future__ import annotations

import argparse
import contextlib
import errno
import importlib
import io
import json
import os
import sys
from typing import NoReturn

from ..base import Refusal, UsageError
from ..memory.project import VENDORED, Project, vendored_root

VERBS = {
    "add": "record a decision, requirement, failure, lesson, fact, runbook, plan, flow or change",
    "set": "change a record's status, tags or links",
    "list": "list records",
    "show": "print one record",
    "forget": "erase a message, or delete a wrong fact",
    "run": "run a command and keep its result as evidence",
    "allow": "lift one rule for this session",
    "recall": "search the memory",
    "semantic": "turn search by meaning on or off",
    "import": "bring in past sessions, or a legacy project",
    "tree": "draw the decision tree",
    "report": "write report.html",
    "status": "the goal status, and the requirements with their evidence",
    "graph": "a record's links",
    "gotcha": "add a dated gotcha to a runbook",
    "archive": "move past years out of the journal",
    "rollback": "return the code to before a decision",
    "handoff": "park the work for another session",
    "resume": "pick up parked work",
    "check": "verify the set-up and the memory",
    "doctor": "is it working here?",
}
_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)


class Result:
    """`text` is printed for people, `data` under `--json`."""

    def __init__(self, text: str, data: object, code: int = 0) -> None:
        self.text, self.data, self.code = text, data, code


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise UsageError(message)


def main(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    verb = arguments[0] if arguments else ""
    if verb not in VERBS:
        asked = verb in ("-h", "--help", "help")
        print(_overview("" if asked else verb), file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    module = importlib.import_module(
        f".{verb}" + "_" * (verb in ("import", "list", "set")), __name__
    )
    parser = _Parser(
        prog=f"throughline {verb}",
        description=module.__doc__,
        epilog=f"example:\n  python3 {VENDORED} {module.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    module.configure(parser)
    args = argparse.Namespace(json="--json" in arguments)
    try:
        args = parser.parse_args(arguments[1:])
        result: Result = module.run(args, _project())
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001
        message = _explain(error, verb)
        print(f"throughline {verb}: {message}", file=sys.stderr)
        result = Result("", {"error": message}, 2 if isinstance(error, UsageError) else 1)
    output = json.dumps(result.data, ensure_ascii=False, default=vars) if args.json else result.text
    # `list | head` closes the pipe early.
    with contextlib.suppress(BrokenPipeError):
        print(output, end="\n" if output else "", flush=True)
    return result.code


def _project() -> Project:
    try:
        project = Project(vendored_root(), os.getcwd())
    except ValueError:
        raise Refusal(f"{VENDORED}/settings.json is not valid JSON. Restore it from git.") from None
    # A sandbox keeps `.git` read-only; the hooks see to it there.
    with contextlib.suppress(OSError):
        project.keep_untracked()
    return project


def _explain(error: Exception, verb: str) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError):
        advice = " In a sandbox, run it again with approval." if error.errno in _DENIED else ""
        return f"{error}. Nothing was lost.{advice}"
    Project(vendored_root()).log_error(verb)
    return f"unexpected {type(error).__name__}: {error}. `doctor` shows the details."


def _overview(unknown: str) -> str:
    lines = [f'"{unknown}" is not a verb.\n'] if unknown else []
    lines.append(f"usage: python3 {VENDORED} VERB [--json] [--help]\n")
    return "\n".join(lines + [f"  {verb:9} {purpose}" for verb, purpose in VERBS.items()])
