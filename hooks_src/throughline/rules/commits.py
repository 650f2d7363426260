"""The judge of commits and pushes: their branch, their message, and the steps due before them."""

from __future__ import annotations

import os

from ..base import globs
from ..base.checkout import Checkout
from ..base.text import clip
from ..shell.programs import Call
from ..shell.syntax import Vague
from .index import Rule, RuleIndex
from .repositories import is_elsewhere, top_of, work_folder
from .verdict import Verdict

#: A push with `--all` goes to this.
_EVERY_BRANCH = "every branch at once"
#: These make commits out of other commits, which matters only to a protected branch.
_REPLAYING = ("merge", "cherry-pick", "revert", "am")
_NOT_HAPPENING = ("--help", "-h", "--dry-run", "--abort", "--quit", "--no-commit", "--ff-only")
#: Messages that git writes itself, and that no format can be asked of.
_MADE_BY_GIT = ("fixup! ", "squash! ", "amend! ", "Merge ", 'Revert "', 'Reapply "')


def broken_by_git(rules: RuleIndex, line: list[Call], branch: str = "") -> list[Verdict]:
    """The line's calls of git in this clone, in order. `branch` stands in for the current one."""
    project, verdicts = rules.project, []
    #: By working tree, the branch that the line has switched to; "" if that is not known.
    switched: dict[str, str] = {}
    for at, call in enumerate(line):
        top = call.name in ("git", "gh") and top_of(project, work_folder(call))
        if not top or call.given.has(*_NOT_HAPPENING):
            continue
        if is_elsewhere(project, call, line[:at]):
            continue
        if (new_branch := _switches_to(call)) is not None:
            switched[top] = new_branch
        elif call.name == "git":
            current = branch or (Checkout(top).branch() if project.checkout else "")
            verdicts += _broken_by_branches(rules, call, switched.get(top, current))
            verdicts += _broken_before(rules, call, line[:at])
    return verdicts


def broken_by_message(rules: RuleIndex, message: str) -> list[Verdict]:
    """A commit's message. Of a `Vague` one, which is only a part, nothing can be required."""
    is_whole, broken = not isinstance(message, Vague), []
    for rule in rules.of("forbid message"):
        spans = rules.search(rule, message, by_line=True)
        # A match of no text, as that of `^(?!feat)`, is meant for the subject alone.
        if any(start < end or (start == 0 and is_whole) for start, end in spans):
            broken.append(("forbids", rule))
    if is_whole and not message.startswith(_MADE_BY_GIT):
        formats = rules.of("require message")
        broken += [("requires", rule) for rule in formats if not _has_format(rules, rule, message)]
    what = "{} a commit message that matches `{}`"
    remedy = "Reword the message."
    return [Verdict(r, what.format(verb, clip(r.text, 200)), remedy=remedy) for verb, r in broken]


def _broken_before(rules: RuleIndex, call: Call, earlier: list[Call]) -> list[Verdict]:
    name = call.given.subcommand
    message = _message(call, earlier) if name == "commit" else ""
    verdicts = broken_by_message(rules, message) if message else []
    if due := [rule for rule in rules.of("require") if name in rule.before]:
        from .required import unmet_before

        verdicts += unmet_before(rules.project, due, call, earlier)
    return verdicts


def _broken_by_branches(rules: RuleIndex, call: Call, current: str) -> list[Verdict]:
    doing = "pushing to" if call.given.subcommand == "push" else "committing on"
    remedy = "Work on another branch: `git switch -c NAME`."
    return [
        Verdict(rule, f"forbids {doing} {clip(name, 120)}", remedy=remedy)
        for rule in rules.of("protect branch")
        for name in filter(None, _destinations(call, current))
        if name in (_EVERY_BRANCH, *rule.patterns)
        # As a path, `main` would cover `main/fix` too.
        or globs.covers([f"/{each}" for each in rule.patterns if "*" in each], name)
    ]


def _switches_to(call: Call) -> str | None:
    """The branch that is checked out afterwards, "" if it is not known, and None if it stays."""
    given = call.given
    name, *operands = given.operands or [""]
    if (call.name == "gh" and "checkout" in operands) or given.has("--detach"):
        return ""
    if name == "branch" and given.has("--move", "-M") and operands:
        # With two names, the one that is renamed may or may not be checked out.
        return operands[0] if len(operands) == 1 else ""
    if name == "stash" and operands[:1] == ["branch"]:
        return "".join(operands[1:2])
    if name not in ("checkout", "switch"):
        return None
    if created := given.values("-b", "-B", "--orphan", "--create", "--force-create"):
        return created[-1]
    if len(operands) != 1 or "--" in call.args[:-1]:
        return None
    is_file = "." in operands[0] and os.path.lexists(os.path.join(work_folder(call), operands[0]))
    return None if is_file and name == "checkout" else operands[0]


def _destinations(call: Call, current: str) -> list[str]:
    """The branches that a call of git commits on or pushes to."""
    given = call.given
    name, *operands = given.operands or [""]
    if name in _REPLAYING:
        upstreams = (f"/{current}", "@{u}", "@{upstream}", "FETCH_HEAD")
        only_catches_up = name == "merge" and all(each.endswith(upstreams) for each in operands)
        return [] if only_catches_up or given.has("-n", "--squash") else [current]
    if name != "push":
        return [current] if name == "commit" else []
    if given.has("--all", "--branches", "--mirror"):
        return [_EVERY_BRANCH]
    refspecs = operands[1:] or ([] if given.has("--tags") else ["HEAD"])
    names = [refspec.lstrip("+").rpartition(":")[2] for refspec in refspecs]
    names = [each.removeprefix("refs/").removeprefix("heads/") for each in names]
    return [current if each in ("HEAD", "@") else each for each in names]


def _message(call: Call, earlier: list[Call]) -> str:
    """A commit's message, as far as the line shows it."""
    given = call.given
    parts = given.values("--message")
    for name in given.values("--file"):
        writers = [each for each in earlier if name in each.writes]
        is_shown = len(writers) == 1 and writers[0].words == ["cat"]
        is_piped = name in ("-", "/dev/stdin")
        parts.append(call.stdin if is_piped else writers[0].stdin if is_shown else "")
    is_whole = any(parts) and Vague not in map(type, parts) and not given.has("--fixup", "--squash")
    parts += given.values("--trailer")
    if given.has("--signoff"):
        parts.append("Signed-off-by: Name <name@example.com>")
    text = "\n\n".join(part.strip() for part in parts if part)
    return text if is_whole else Vague(text)


def _has_format(rules: RuleIndex, rule: Rule, message: str) -> bool:
    """`^` and `$` hold for the message, for its subject, and for a trailer that the rule names."""
    subject, *body = message.split("\n")
    keys = {line: line.replace(":", " ").partition(" ")[0] for line in body if line[:1].isupper()}
    trailers = [line for line, key in keys.items() if key.lower() in rule.text.lower()]
    texts = dict.fromkeys([subject, message, *trailers])
    return any(rules.search(rule, text) for text in texts) or rule.text in rules.too_slow()
