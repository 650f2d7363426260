"""From a command line to its output, inside one error boundary.

Exit 0 is success, 1 a finding or a refusal, 2 wrong usage.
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

from ..base import RESTORE, VENDORED, Refusal, UsageError
from ..history import backup
from ..history.transcript import Transcript
from ..project.project import Project, vendored_root
from ..session import state
from ..session.current import current_id

#: Each verb's module, in which the class for `add` is `AddVerb`, and its line in the overview.
VERBS = {
    "add": (
        "add",
        "record a decision, requirement, failure, lesson, fact, runbook, plan, flow or change",
    ),
    "set": ("set", "change a record's status, tags or links"),
    "list": ("listing", "list records"),
    "show": ("listing", "print one record"),
    "forget": ("forget", "erase a message, or delete a wrong fact"),
    "dismiss": ("upkeep", "take a one-off request out of the inbox of unrecorded rules"),
    "brief": ("health", "print what an agent is told at the start of a session"),
    "run": ("proof", "run a command and keep its result as evidence"),
    "try": ("rules", "say which rule would deny a command or an edit"),
    "allow": ("rules", "lift one rule for this session"),
    "recall": ("recall", "search the memory"),
    "semantic": ("recall", "turn search by meaning on or off"),
    "import": ("imports", "bring in a rulebook's rules, a pack, past sessions or a legacy project"),
    "tree": ("views", "draw the decision tree"),
    "report": ("views", "write report.html"),
    "status": ("proof", "the goal status, and the requirements with their evidence"),
    "graph": ("views", "a record's links"),
    "gotcha": ("upkeep", "add a dated gotcha to a runbook"),
    "archive": ("upkeep", "move past years out of the journal"),
    "layout": ("upkeep", "move the records between ledgers and a file for each"),
    "rollback": ("rollback", "return the code to before a decision"),
    "handoff": ("handoff", "park the work for another session"),
    "resume": ("handoff", "pick up parked work"),
    "check": ("health", "verify the set-up and the memory"),
    "review": ("review", "what a branch did to the memory, for its pull request"),
    "stats": ("health", "what the hooks did, by rule"),
    "doctor": ("health", "is it working here?"),
}
#: These first ask git whether decision records have appeared in a new place.
_NEED_EVERY_ADR = ("check", "list", "show", "recall", "report", "rollback")
_CHANGE_RULES = ("add", "set")
_BAR_WIDTH = 24
_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)


class Result:
    """`text` is printed for people, `data` under `--json`."""

    def __init__(self, text: str, data: object, code: int = 0) -> None:
        self.text, self.data, self.code = text, data, code


class Verb:
    """A verb's docstring is its help."""

    example = ""

    def configure(self, parser: argparse.ArgumentParser) -> None:
        """Add the verb's arguments."""

    def parse(self, parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
        return parser.parse_args(arguments)

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        raise NotImplementedError


class ProgressBar:
    def __init__(self, label: str) -> None:
        self._label = label
        self._step_drawn = -1

    def __call__(self, done: int, total: int) -> None:
        redraws = sys.stderr.isatty()
        # Where it cannot be redrawn, as in an agent's shell, five lines are enough.
        steps = 100 if redraws else 4
        step = done * steps // total
        if step == self._step_drawn:
            return
        self._step_drawn = step
        bar = ("#" * (done * _BAR_WIDTH // total)).ljust(_BAR_WIDTH, "-")
        line = f"{self._label} [{bar}] {done * 100 // total}% {done:,}/{total:,}"
        print(line, end="\r" if redraws and done < total else "\n", file=sys.stderr, flush=True)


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
    args = argparse.Namespace(json="--json" in arguments)
    try:
        module = importlib.import_module(f".{VERBS[verb][0]}", __name__)
        command: Verb = getattr(module, f"{verb.title()}Verb")()
        args = command.parse(_parser(verb, command), arguments[1:])
        project = _project(verb)
        _sync_private_backup(project)
        result = command.run(args, project)
        _sync_private_backup(project)
        if verb in _CHANGE_RULES:
            _prepare_rule_index(project)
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


def _parser(verb: str, command: Verb) -> _Parser:
    parser = _Parser(
        prog=f"throughline {verb}",
        description=(command.__doc__ or "").replace("\n    ", "\n"),
        epilog=f"example:\n  python3 {VENDORED} {command.example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    command.configure(parser)
    return parser


def _project(verb: str) -> Project:
    project = Project(vendored_root(), os.getcwd())
    project.cite_message = lambda: _latest_message(project)
    # A sandbox keeps `.git` read-only; the hooks see to it there.
    with contextlib.suppress(OSError):
        project.keep_untracked()
    if verb in _NEED_EVERY_ADR:
        from ..records import adr

        adr.look_around(project)
    return project


def _latest_message(project: Project) -> str:
    transcript = Transcript(project)
    # Where the client does not name the session, it is the one that has just started a command.
    running = (each.id for each in state.recent(project)[:1] if each.peek().turn.running)
    latest = (
        transcript.latest(current_id() or next(running, "")) if project.keeps_transcript else []
    )
    return f"{latest[0].number}@{transcript.tag()}" if latest else ""


def _sync_private_backup(project: Project) -> None:
    # In a sandbox, the hook that follows the command sees to the copy in `.git`.
    with contextlib.suppress(OSError):
        if news := backup.sync(project):
            print(news, file=sys.stderr)


def _prepare_rule_index(project: Project) -> None:
    """The records are parsed already, and the next hook would have to parse them again."""
    from ..rules.index import RuleIndex

    try:
        RuleIndex(project).prepare()
    except Exception:  # noqa: BLE001
        # The record is written, so this must not make the verb fail.
        project.log_error("preparing the rule index")


def _explain(error: Exception, verb: str) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError):
        advice = " In a sandbox, run it again with approval." if error.errno in _DENIED else ""
        return f"{error}. Nothing was lost.{advice}"
    if isinstance(error, (ImportError, SyntaxError)):
        return f"the code is damaged ({error}). {RESTORE}."
    Project(vendored_root()).log_error(verb)
    return f"unexpected {type(error).__name__}: {error}. `doctor` shows the details."


def _overview(unknown: str) -> str:
    lines = [f'"{unknown}" is not a verb.\n'] if unknown else []
    lines.append(f"usage: python3 {VENDORED} VERB [--json] [--help]\n")
    return "\n".join(lines + [f"  {verb:9} {purpose}" for verb, (_, purpose) in VERBS.items()])
