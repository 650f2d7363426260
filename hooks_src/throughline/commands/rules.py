"""The verbs for blocking rules."""

from __future__ import annotations

import argparse
import os
import shlex
import time

from ..base import Refusal, UsageError, files
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..project.project import Project
from ..records import store
from ..records.writer import rewrite
from ..rules import language
from ..rules.allowances import ALLOWANCES, PRIVATE_ALLOWANCES, SEPARATOR
from ..rules.examples import broken_by
from ..rules.index import RuleIndex
from ..rules.known import KnownRules
from ..session import state
from ..session.current import current_id
from . import Result, Verb

_ALLOWANCES_HEAD = "# Allowances\n\nRules lifted with `allow`, each for one session only.\n\n"
_MOST_SESSIONS, _IDLE_SECONDS = 50, 12 * 3600


class TryVerb(Verb):
    """Say which rule would deny a command, an edit or a read, and why. Nothing is run or changed.

    The exit code is 1 if a rule would deny it, or ask first.

    A rule's command matches one that has the same program, the same subcommands and all of the
    rule's options, in any position and any usual spelling (`npm i`, `-f`). Further arguments make
    no difference, and there are no wildcards. It is seen behind wrappers such as `sudo` or `env`.
    Unless it is a bare name, it is also seen behind `npx`, `uv run`, `bundle exec` and the like.

    Paths are gitignore patterns from the project's root. Patterns are Python 3.9 regular
    expressions, searched for anywhere; in a file or a message, `^` and `$` hold for each line.
    """

    example = "try -- npm install"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--path", metavar="PATH", help="a file to edit")
        parser.add_argument("--text", metavar="TEXT", help="what the edit adds to it")
        parser.add_argument("--read", metavar="PATH", help="a file to read")
        parser.add_argument(
            "--before", choices=language.MOMENTS, help="the steps due then, if --path has changed"
        )
        parser.add_argument("command", nargs="*", metavar="-- COMMAND", help="words, or one line")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if [bool(args.command), bool(args.path or args.before), bool(args.read)].count(True) != 1:
            raise UsageError(
                "Give one of `-- COMMAND`, `--path PATH`, `--read PATH` and `--before`."
            )
        if args.text is not None and not args.path:
            raise UsageError("--text needs --path, as rules on text depend on the file.")
        rules = RuleIndex(project)
        # As with `run`, a single argument is a whole line.
        line = args.command[0] if len(args.command) == 1 else shlex.join(args.command)
        broken = broken_by(
            rules, line, args.path, args.text or "", args.read, os.getcwd(), args.before
        )
        verdicts = {(each.key, each.what): each for each in broken}.values()
        lifted = state.Session(project, current_id()).peek().state(KnownRules).lifted
        found = [
            {
                "id": verdict.rule_id,
                "asks": verdict.asks,
                "lifted": verdict.rule_id in lifted,
                "reason": verdict.reason(rules),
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
        parser.add_argument("--session", metavar="ID", help="which session, if several are open")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        if not args.why.strip():
            raise UsageError("--why is empty. Say why the user lifts the rule.")
        rule = store.load(project).get(args.id)
        if not (rule.is_rule and language.blocks(rule)):
            cause = "is only advice" if rule.is_rule else f"is a {rule.kind}, {rule.status}"
            raise Refusal(f"{rule.id} {cause}, so it blocks nothing and there is nothing to lift.")
        session_id = _session(project, args.session)
        when, why = time.strftime("%Y-%m-%d %H:%M:%S"), clip(one_line(redact(args.why)), 500)
        line = SEPARATOR.join([f"- {when}", rule.id, f"session {session_id}", f"{why}\n"])
        if rule.personal:
            files.append(project.shared(PRIVATE_ALLOWANCES), line.encode())
        else:
            rewrite(project, ALLOWANCES, lambda old: _with_line(old, line))
        path = f"{project.memory_dir}/{PRIVATE_ALLOWANCES if rule.personal else ALLOWANCES}"
        text = f"Lifted {rule.id} ({rule.title}) for session {session_id} only. Recorded in {path}."
        return Result(text, {"id": rule.id, "session": session_id, "path": path})


def _outcome(rule: dict[str, object]) -> str:
    if rule["lifted"]:
        return "Lifted for this session:"
    return "Asked first by" if rule["asks"] else "Denied by"


def _with_line(text: str, line: str) -> str:
    return (text.rstrip("\n") + "\n" if text else _ALLOWANCES_HEAD) + line


def _session(project: Project, named: str | None) -> str:
    """The agent's own session or, for a person at a terminal, the one open in this checkout."""
    if not named and (own := current_id()):
        return own
    sessions = [each.peek() for each in state.recent(project)[:_MOST_SESSIONS]]
    sessions = [each for each in sessions if each.root == project.root and not each.ended]
    if not sessions:
        raise Refusal(
            "No session is running here. Start one first, or supersede the rule for good."
        )
    # One whose client was killed never ends.
    live = [each for each in sessions if each.last_at > sessions[0].last_at - _IDLE_SECONDS]
    chosen = [each for each in sessions if each.id.startswith(named)] if named else live
    if len(chosen) != 1:
        listed = [f"{s.id} ({s.client}, last active {time.ctime(s.last_at)})" for s in live]
        raise Refusal(f"Say which session you mean, with --session: {'; '.join(listed)}.")
    return chosen[0].id
