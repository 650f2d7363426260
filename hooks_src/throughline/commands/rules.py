"""The verbs for blocking rules."""

from __future__ import annotations

import argparse
import os
import shlex
import time

from ..base import Refusal, UsageError, files, git, globs
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..clients import Edit
from ..project.project import Project
from ..records import store
from ..records.record import Record
from ..records.writer import rewrite
from ..rules import compiler, deny, judge, language
from ..rules.index import ALLOWANCES, PRIVATE_ALLOWANCES, RuleIndex
from ..session import state
from ..session.changes import is_in_scope
from ..shell import programs
from . import Result, Verb

_ALLOWANCES_HEAD = "# Allowances\n\nRules lifted with `allow`, each for one session only.\n\n"
#: How much `reach` looks at, so that `add` stays quick.
_MOST_FILES_READ, _LARGEST_FILE_READ, _MOST_COMMANDS = 2000, 200_000, 500
_MOST_EXAMPLES = 3
_ON_FILES = ("forbid path", "forbid edit", "forbid read", "forbid text", "forbid pattern")


class TryVerb(Verb):
    """Say which rule would deny a command, an edit or a read, and why. Nothing is run or changed.

    The exit code is 1 if a rule would deny it, or ask first.
    """

    example = "try -- npm install"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--path", metavar="PATH", help="a file to edit")
        parser.add_argument("--text", metavar="TEXT", help="what the edit adds to it")
        parser.add_argument("--read", metavar="PATH", help="a file to read")
        parser.add_argument("command", nargs="*", metavar="-- COMMAND", help="words, or one line")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if [bool(args.command), bool(args.path), bool(args.read)].count(True) != 1:
            raise UsageError("Give one of `-- COMMAND`, `--path PATH` and `--read PATH`.")
        if args.text is not None and not args.path:
            raise UsageError("--text needs --path, as rules on text depend on the file.")
        rules = RuleIndex(project)
        verdicts = {(each.key, each.what): each for each in _tried(args, project, rules)}.values()
        lifted = state.Session(project, state.current_id()).peek().lifted
        found = [
            {
                "id": verdict.rule_id,
                "asks": verdict.asks,
                "lifted": verdict.rule_id in lifted,
                "reason": judge.explain_one(verdict, rules),
            }
            for verdict in verdicts
        ]
        lines = [f"{_outcome(rule)} {rule['reason']}" for rule in found] or ["No rule denies it."]
        lines += [f"The pattern `{each}` took too long." for each in rules.too_slow()]
        denied = any(not rule["lifted"] for rule in found)
        if denied and project.enforcement != "block":
            lines.append(f"As `enforcement` is {project.enforcement}, it would run all the same.")
        data = {"denied": denied, "enforcement": project.enforcement, "rules": found}
        return Result("\n".join(lines), data, 1 if denied else 0)


class AllowVerb(Verb):
    """Lift one blocking rule for this session. It goes on the record, and the user is told."""

    example = 'allow DEC-004 --why "the user wants one npm install, to reproduce a bug"'

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID")
        parser.add_argument("--why", required=True, metavar="TEXT", help="the user's reason")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not args.why.strip():
            raise UsageError("--why is empty. Say why the user lifts the rule.")
        rule = store.load(project).get(args.id)
        if not (rule.is_rule and language.blocks(rule)):
            cause = "is only advice" if rule.is_rule else f"is a {rule.kind}, {rule.status}"
            raise Refusal(f"{rule.id} {cause}, so it blocks nothing and there is nothing to lift.")
        session_id = state.current_id() or _latest_session(project)
        _add_allowance(project, rule, session_id, args.why)
        path = f"{project.memory_dir}/{PRIVATE_ALLOWANCES if rule.personal else ALLOWANCES}"
        text = f"Lifted {rule.id} ({rule.title}) for session {session_id} only. Recorded in {path}."
        return Result(text, {"id": rule.id, "session": session_id, "path": path})


def reach(project: Project, record: Record) -> tuple[str, dict[str, object]]:
    """What a rule would have hit, so that one that is too wide shows at once."""
    if not (record.is_rule and language.blocks(record)):
        return "", {}
    rules = compiler.index_of(project, [record])
    parts = []
    data: dict[str, object] = {}
    fields = {name for name in language.FIELDS if record.all(name)}
    if project.checkout and not fields.isdisjoint((*_ON_FILES, "also change")):
        hit, looked_at = _files_hit(project, rules)
        parts.append(_count(hit, f"{looked_at:,} tracked files"))
        data.update(files=len(hit), files_looked_at=looked_at, file_examples=hit[:_MOST_EXAMPLES])
    if not fields.issubset((*_ON_FILES, "also change")) or "forbid read" in fields:
        recent = _recent_commands(project)
        hit = [line for line in recent if judge.broken_by_line(project, rules, line)]
        if recent:
            parts.append(_count(hit, f"{len(recent):,} recent commands"))
        data.update(commands=len(hit), commands_looked_at=len(recent))
        data.update(command_examples=hit[:_MOST_EXAMPLES])
    return (f"It would have hit {' and '.join(parts)}." if parts else ""), data


def _files_hit(project: Project, rules: RuleIndex) -> tuple[list[str], int]:
    """The tracked files that a rule guards or that hold its text, and how many were looked at."""
    tracked = [path for path in git.ask(project.root, "ls-files", "-z").split("\0") if path]
    guarded = [rule["patterns"] for rule in rules.unreadable() + rules.generated()]
    hit, read, unread = [], 0, 0
    for path in tracked:
        on_file = rules.on_file(path)
        if (
            any(not rule["text"] for rule in on_file)
            or any(globs.covers(patterns, path) for patterns in guarded)
            or any(is_in_scope(project, rule["patterns"], path) for rule in rules.companions())
        ):
            hit.append(path)
        elif on_file and read == _MOST_FILES_READ:
            unread += 1
        elif on_file:
            read += 1
            text = judge.content(os.path.join(project.root, path), _LARGEST_FILE_READ)
            if judge.broken_by_write(rules, path, text):
                hit.append(path)
    return hit, len(tracked) - unread


def _recent_commands(project: Project) -> list[str]:
    """The newest first, as `activity.note_work` left them."""
    found: list[str] = []
    for each in state.recent(project):
        found += reversed(files.read_text(each.file("commands")).split("\0")[:-1])
        if len(found) >= _MOST_COMMANDS:
            break
    return found[:_MOST_COMMANDS]


def _count(hit: list[str], total: str) -> str:
    examples = [clip(one_line(each), 50) for each in dict.fromkeys(hit)][:_MOST_EXAMPLES]
    return f"{len(hit):,} of {total}" + (f" ({', '.join(examples)})" if examples else "")


def _tried(args: argparse.Namespace, project: Project, rules: RuleIndex) -> list[judge.Verdict]:
    if args.command:
        # As with `run`, a single argument is a whole line.
        line = args.command[0] if len(args.command) == 1 else shlex.join(args.command)
        calls = programs.calls(line)
        if not calls:
            raise UsageError(
                "That line cannot be read as a shell's, so the hooks would let it pass."
            )
        return judge.broken_by_calls(project, rules, calls, os.getcwd())
    if args.read:
        return judge.broken_by_read(project, rules, os.path.abspath(os.path.expanduser(args.read)))
    edit = Edit(os.path.abspath(args.path), args.text or "")
    return judge.broken_by_edits(deny.as_changes([edit], project, rules), rules)


def _outcome(rule: dict[str, object]) -> str:
    if rule["lifted"]:
        return "Lifted for this session:"
    return "Asked first by" if rule["asks"] else "Denied by"


def _add_allowance(project: Project, rule: Record, session_id: str, why: str) -> None:
    """Add a line for `index.read_allowances` to read."""
    when = time.strftime("%Y-%m-%d %H:%M:%S")
    line = f"- {when} · {rule.id} · session {session_id} · {clip(one_line(redact(why)), 500)}\n"

    def with_line(text: str) -> str:
        if not text:
            return _ALLOWANCES_HEAD + line
        return text.rstrip("\n") + "\n" + line

    if rule.personal:
        files.append(project.shared(PRIVATE_ALLOWANCES), line.encode())
    else:
        rewrite(project, ALLOWANCES, with_line)


def _latest_session(project: Project) -> str:
    """The session that a person at a terminal means: the last one active in this checkout."""
    for found in state.recent(project):
        if found.peek().root == project.root and not found.ended:
            return found.id
    raise Refusal("No session is running here. Start one first, or supersede the rule for good.")
