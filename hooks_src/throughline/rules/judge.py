"""The judge of a shell line. Each part of it is loaded only for a line that has need of it."""

from __future__ import annotations

import os

from ..base import globs
from ..base.text import clip
from ..shell.programs import Call, locate, path_from
from . import matching
from .index import RuleIndex
from .verdict import Verdict

#: With these, a shell line edits a file by hand.
_EDITING = ("sed", "perl", "echo", "printf", "cat", "tee", "set-content", "add-content")


def broken_by_calls(
    rules: RuleIndex, line: list[Call], cwd: str, branch: str = ""
) -> list[Verdict]:
    verdicts = []
    for at, call in enumerate(locate(line, cwd)):
        if broken := _broken_by_command(rules, call):
            from .repositories import is_in_throwaway

            verdicts += [] if is_in_throwaway(rules.project, call, line[:at]) else broken
    if rules.row("file cues"):
        verdicts += _broken_by_file_use(rules, line)
    subcommands = {call.given.subcommand for call in line if call.name == "git"}
    if subcommands.intersection(rules.row("git cues")):
        from .commits import broken_by_git

        verdicts += broken_by_git(rules, line, branch)
    return verdicts


def _broken_by_command(rules: RuleIndex, call: Call) -> list[Verdict]:
    verdicts = []
    for rule in matching.forbidding(rules, call):
        verb = "needs the user's approval for" if rule.field == "ask command" else "forbids"
        kind = "a command that matches " if rule.field.endswith("pattern") else ""
        exceptions = " or ".join(f"`{' '.join(words)}`" for words in rule.unless)
        without = exceptions and f" without {clip(exceptions, 100)}"
        verdicts.append(Verdict(rule, f"{verb} {kind}`{clip(rule.text, 120)}`{without}"))
    return verdicts


def _broken_by_file_use(rules: RuleIndex, line: list[Call]) -> list[Verdict]:
    from ..shell.file_use import printed, written

    # `export $(cat .env)` prints no more than `source .env` does.
    loads_settings = any(call.words == ["export", "$"] for call in line)
    read, edited = [], []
    for call in line:
        if rules.row("forbid read") and not (loads_settings and call.subshells):
            # In `cat $ROOT/.env`, the file's own name is known.
            read += _places(call, [str(word) for word in printed(call)])
        # What comes down a pipe may be the generator's output.
        if call.main in _EDITING and (call.stdin or not call.piped):
            edited += _places(call, written(call) + call.writes)
    if not (read or edited):
        return []
    from .on_files import broken_by_read, edited_by_hand

    verdicts = [verdict for place in read for verdict in broken_by_read(rules, place)]
    return verdicts + edited_by_hand(rules, list(map(rules.project.relative, edited)))


def _places(call: Call, words: list[str]) -> list[str]:
    """The absolute paths that words name, with a wildcard in a file's own name expanded."""
    found = []
    for path in filter(None, (path_from(call.folder, word) for word in words)):
        parent, pattern = os.path.split(path)
        if "*" in pattern and os.path.isdir(parent):
            names = [name for name in os.listdir(parent) if name[0] != "." or pattern[0] == "."]
            found += [f"{parent}{os.sep}{name}" for name in names if globs.covers([pattern], name)]
        else:
            found.append(path)
    return found
