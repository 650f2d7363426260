"""The judge of a shell line. Each part of it is loaded only for a line that has need of it."""

from __future__ import annotations

import os

from ..base import globs
from ..base.text import clip
from ..shell.programs import Call, launched, locate, path_from
from . import matching
from .index import Rule, RuleIndex
from .verdict import Verdict

#: With these, a shell line edits a file by hand.
_EDITING = ("sed", "perl", "echo", "printf", "cat", "tee", "set-content", "add-content")

#: Programs whose arguments are only text to print or to look for, and options that take prose.
_CARRYING_TEXT = ("echo", "printf", "grep", "egrep", "rg", "write-host", "write-output")
_PROSE_OPTIONS = ("--message", "-m", "--grep", "-S", "-G", "--title", "--body", "--notes")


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
    for rule in _forbidding(rules, call):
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


def _forbidding(rules: RuleIndex, call: Call) -> list[Rule]:
    """The rules on commands that a call breaks."""
    forms = launched(call, in_container=False)
    names = dict.fromkeys(form.main for form in forms)
    named = [rule for name in names for rule in rules.of(f"program {name}")]
    found = [
        rule
        for rule in named
        if matching.matches(rule.words, call) and not _only_goes_on(rule, call)
    ]
    if not call.verb:
        found += [r for r in rules.of("forbid command pattern") if _is_found(rules, r, forms)]
    return [rule for rule in found if not _is_excepted(rule.unless + rule.advised, call)]


def _only_goes_on(rule: Rule, call: Call) -> bool:
    """Nobody wants to be asked again at each conflict of a rebase that they have approved."""
    return rule.field == "ask command" and "--continue" in set(call.args).difference(rule.words)


def _is_excepted(exceptions: list[list[str]], call: Call) -> bool:
    """Whether a call, with its wrappers and assignments, has all the words of one exception."""
    has = {call.main, *call.surroundings, *matching.options_and_operands(call, set())[0]}
    has.update(part for word in call.args for part in word.split("=", 1))
    # `/home/me/shop/.venv/bin/pytest` has `.venv/bin/pytest`.
    folders = "".join(call.words[:1]).split("/")
    has.update("/".join(folders[at:]) for at in range(len(folders)))
    return any(
        all(word in has or has.issuperset(word.split("=", 1)) for word in words)
        for words in exceptions
    )


def _is_found(rules: RuleIndex, rule: Rule, forms: list[Call]) -> bool:
    """Whether a rule's regular expression is in a call, as typed or under its main name."""
    call = forms[0]
    main = forms[-1] if call.main == "python" and forms[-1].main == "pip" else call
    spellings = (call.assigned + call.words, call.words, [main.main, *main.main_args])
    lines = dict.fromkeys(map(" ".join, spellings))
    found = [(line, line[start:end]) for line in lines for start, end in rules.search(rule, line)]
    if not found or call.given.has(
        *(each for each in matching.LOOKING_OPTIONS if each not in rule.text)
    ):
        return False
    # What is merely printed, looked for or passed on does not count.
    texts = call.given.values(*_PROSE_OPTIONS) if call.name in ("git", "gh") else []
    if call.name in _CARRYING_TEXT or call.words[:2] == ["git", "grep"] or call.wraps:
        texts = [word for word in call.args if " " in word] if call.wraps else [" ".join(call.args)]
    return any(line.count(match) > "\0".join(texts).count(match) for line, match in found)
