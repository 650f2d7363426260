"""The judge of a shell line. Each part of it is loaded only for a line that has need of it."""

from __future__ import annotations

from ..base.text import clip
from ..shell.programs import CONTAINS, Call, launched, locate
from . import matching
from .index import Rule, RuleIndex
from .verdict import Verdict

#: Programs whose arguments are only text to print or to look for, and options that take prose.
_CARRYING_TEXT = ("echo", "printf", "grep", "egrep", "rg", "write-host", "write-output")
_PROSE_OPTIONS = ("--message", "-m", "--grep", "-S", "-G", "--title", "--body", "--notes")


def broken_by_calls(
    rules: RuleIndex, line: list[Call], cwd: str, branch: str = ""
) -> list[Verdict]:
    verdicts = []
    for at, call in enumerate(locate(line, cwd)):
        if broken := _broken_by_command(rules, call):
            from .repositories import is_elsewhere

            verdicts += [] if is_elsewhere(rules.project, call, line[:at]) else broken
    said = " ".join(word for c in line for word in (c.folder, *c.words, *c.writes, *c.reads, ""))
    if rules.may_touch_a_file(said):
        from .named_files import broken_by_file_use

        verdicts += broken_by_file_use(rules, line)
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


def _forbidding(rules: RuleIndex, call: Call) -> list[Rule]:
    """The rules on commands that a call breaks."""
    forms = launched(call, but=CONTAINS)
    names = dict.fromkeys(form.main for form in forms)
    named = [rule for name in names for rule in rules.of(f"program {name}")]
    found = [
        rule
        for rule in named
        if matching.matches(rule.words, call) and not _only_goes_on(rule, call)
    ]
    if not call.verb:
        found += [r for r in rules.of("forbid command pattern") if _is_found(rules, r, forms)]
    return [r for r in found if not any(matching.has_all(w, call) for w in r.unless + r.advised)]


def _only_goes_on(rule: Rule, call: Call) -> bool:
    """Nobody wants to be asked again at each conflict of a rebase that they have approved."""
    return rule.field == "ask command" and "--continue" in set(call.args).difference(rule.words)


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
