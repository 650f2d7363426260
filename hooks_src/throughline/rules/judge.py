"""The one judge of what breaks a rule: for a tool about to run, at Stop and in `check --diff`."""

from __future__ import annotations

import os

from ..base import files, globs
from ..base.text import clip, size
from .index import id_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from ..shell.programs import Call
    from .index import FileRule, GlobRule, PatternRule, Requirement, RuleIndex
    from .steps import Step


#: git takes a file for binary if there is a NUL this near its start.
_BINARY_PROBE = 8000
#: Bytes for one rule's explanation, and for two together, so that a reply keeps to its budget.
_ROOM_FOR_ONE, _ROOM_FOR_TWO = 620, 550
#: Messages that git writes itself, and that no format can be asked of.
_MADE_BY_GIT = ("fixup! ", "squash! ", "amend! ", "Merge ", 'Revert "', 'Reapply "')
#: With these, a shell line edits a file by hand.
_EDITING = ("sed", "gsed", "perl", "echo", "printf", "cat", "tee", "set-content", "add-content")
_STEP_WORDS = ["commit", "push", "merge", "cherry-pick", "revert", "am"]


class Change:
    """What happens to one file. A new file has no `old_path`, and a deleted one no `path`.

    `before` and `after` are its text, and need filling in only where `needs_text` says so.
    """

    def __init__(self, old_path: str, path: str, before: str = "", after: str = "") -> None:
        self.old_path = old_path
        self.path = path
        self.before = before
        self.after = after
        #: Copies of each forbidden text that it is known to have had, where `before` has fewer.
        self.counted: dict[str, int] = {}


class Verdict:
    """A rule that is broken, and how: "It {verb} {what}"."""

    def __init__(self, key: str, what: str, verb: str = "forbids", path: str = "") -> None:
        self.key = key
        self.rule_id = id_of(key)
        self.verb, self.what = verb, what
        #: For a rule on files: the file, and the rule on text if that is what it broke.
        self.path = path
        self.text_rule: FileRule | None = None
        #: It is no breach if the user agrees.
        self.asks = False
        #: What to do, where that is more than to leave it.
        self.remedy = ""

    def way_forward(self, project: Project) -> str:
        return (
            f"If the user has changed their mind, record a decision that supersedes {self.rule_id};"
            " for an exception that they agree to, run "
            f"`{project.command} allow {self.rule_id} --why REASON`."
        )


def broken_by_line(
    project: Project, rules: RuleIndex, line: str, branch: str = ""
) -> list[Verdict]:
    """A line of sh, run in the project's root. `branch` stands in for the one checked out."""
    from ..shell.programs import calls

    if not rules.may_bear_on(line, project.root):
        return []
    return broken_by_calls(project, rules, calls(line), project.root, branch)


def broken_by_write(rules: RuleIndex, path: str, text: str) -> list[Verdict]:
    """An edit tool that makes a new file. `path` is from the project's root."""
    return broken_by_edits([Change("", path, after=text)], rules)


def broken_by_calls(
    project: Project, rules: RuleIndex, calls: list[Call], cwd: str, branch: str = ""
) -> list[Verdict]:
    verdicts = _broken_commands(rules, calls)
    if verdicts and any(call.name == "git" for call in calls):
        from .steps import in_throwaways

        if spared := in_throwaways(project, calls, cwd):
            verdicts = _broken_commands(rules, [call for call in calls if call not in spared])
    if rules.unreadable() or rules.generated():
        verdicts += _broken_by_file_use(project, rules, calls, cwd)
    on_messages = rules.required_messages() or rules.forbidden_messages()
    guards_steps = on_messages or rules.branches() or rules.requirements()
    if guards_steps and any(call.name == "git" and {*call.args} & {*_STEP_WORDS} for call in calls):
        from .steps import steps_in

        for step in steps_in(project, calls, cwd, branch):
            verdicts += _broken_by_step(project, rules, step)
    return verdicts


def broken_by_read(project: Project, rules: RuleIndex, place: str) -> list[Verdict]:
    """`place` is an absolute path. A folder counts as read where all that it holds is covered."""
    verdicts = []
    for name in dict.fromkeys([place, os.path.realpath(place)]):
        path = project.relative(name) or _from_home(name)
        probe = f"{path}/\0" if os.path.isdir(name) else path
        for rule in rules.unreadable():
            patterns = rule["patterns"]
            if path.startswith("~/"):
                patterns = [each for each in patterns if each.lstrip("!").startswith("~/")]
            if path and globs.covers(patterns, probe):
                verdicts.append(Verdict(rule["key"], f"reading {clip(path, 120)}"))
    return verdicts


def broken_by_edits(changes: list[Change], rules: RuleIndex) -> list[Verdict]:
    """Changes that are made by hand, and not by a program that may be the files' generator."""
    paths = [change.path for change in changes]
    return broken_by_changes(changes, rules) + _edited_by_hand(rules.generated(), paths)


def broken_by_message(message: str, rules: RuleIndex, is_whole: bool = True) -> list[Verdict]:
    """A commit's message. Of a part of one, nothing can be required."""
    verdicts = []
    for rule in rules.forbidden_messages():
        spans = rules.search(rule["pattern"], rule["needles"], message, by_line=True)
        # A match of no text, as that of `^(?!feat)`, is meant for the subject alone.
        if any(start < end or (start == 0 and is_whole) for start, end in spans):
            what = f"a commit message that matches `{clip(rule['pattern'], 120)}`"
            verdicts.append(Verdict(rule["key"], what))
    if is_whole and not message.startswith(_MADE_BY_GIT):
        for rule in rules.required_messages():
            if not _has_format(message, rule, rules):
                what = f"a commit message that matches `{clip(rule['pattern'], 200)}`"
                verdicts.append(Verdict(rule["key"], what, "requires"))
    for verdict in verdicts:
        verdict.remedy = "Reword the message."
    return verdicts


def broken_by_omission(
    project: Project, rules: RuleIndex, changed: list[str], with_others: list[str]
) -> list[Verdict]:
    """`Also change`, for the `changed` files. A change among `with_others` meets it too."""
    from ..session.changes import is_in_scope

    verdicts = []
    for rule in rules.companions():
        causes = [path for path in changed if is_in_scope(project, rule["patterns"], path)]
        if causes and not any(globs.covers(rule["also"], path) for path in changed + with_others):
            also = clip(" or ".join(rule["also"]), 120)
            what = f"a change to {also}, as {clip(causes[0], 120)} changed"
            verdicts.append(Verdict(rule["key"], what, "requires", causes[0]))
            verdicts[-1].remedy = "Make that change too."
    return verdicts


def unmet(requirement: Requirement, moment: str) -> Verdict:
    command = clip(requirement["command"], 120)
    what = f"`{command}` to pass before {moment}, on the files as they now are"
    verdict = Verdict(requirement["key"], what, "requires")
    verdict.remedy = "Run it first, in a call of its own, and mend what it finds."
    return verdict


def broken_by_changes(changes: list[Change], rules: RuleIndex) -> list[Verdict]:
    """The changes are judged together, since a deletion and a new file may be one move."""
    freed = _held_by_deleted(changes, rules)
    verdicts = []
    for change in changes:
        old_rules = rules.on_file(change.old_path)
        new_rules = old_rules if change.path == change.old_path else rules.on_file(change.path)
        for rule in old_rules:
            if not rule["text"]:
                verdicts.append(_file_verdict(rule, change.old_path))
        for rule in new_rules:
            was_covered = rule in old_rules
            if rule["text"]:
                is_broken = _gains_text(change, rule, was_covered, freed, rules)
            else:
                is_broken = not was_covered
            if is_broken:
                verdicts.append(_file_verdict(rule, change.path))
    return verdicts


def needs_text(rules: RuleIndex, *paths: str) -> bool:
    """Whether any text is forbidden in any of these files."""
    return any(rule["text"] for path in set(paths) for rule in rules.on_file(path))


def places_of(text: str, needles: list[str], within: str, rules: RuleIndex) -> list[int]:
    """Where each copy of a forbidden text starts. With `needles`, it is a regular expression."""
    if needles:
        spans = rules.search(text, needles, within.replace("\r\n", "\n"), by_line=True)
        return [start for start, _ in spans]
    found, at = [], within.find(text)
    while at >= 0:
        found.append(at)
        at = within.find(text, at + len(text))
    return found


def content(path: str, limit: int = files.MAX_FILE) -> str:
    """What a regular file holds; nothing for any other."""
    try:
        return files.read_text(path, limit) if os.path.isfile(path) else ""
    except OSError:
        return ""


def explain(verdicts: list[Verdict], rules: RuleIndex) -> str:
    """The reasons of as many rules as a reply has room for, and the ids of the rest."""
    first_of_rule: dict[str, Verdict] = {}
    for verdict in verdicts:
        first_of_rule.setdefault(verdict.key, verdict)
    keys = list(first_of_rule)
    lines = [explain_one(first_of_rule[key], rules) for key in keys[:2]]
    if size("".join(lines)) >= _ROOM_FOR_TWO:
        lines = lines[:1]
    if others := keys[len(lines) :]:
        lines.append(clip(f"Also: {', '.join(others)}.", 80))
    return "\n".join(lines)


def explain_one(verdict: Verdict, rules: RuleIndex) -> str:
    """Where room is short, the reason gives way to what is broken and what to do instead."""
    ending = f" It {verdict.verb} {verdict.what}."
    if instead := rules.instead(verdict.key):
        ending += f" Instead: {instead}."
    return clip(rules.reason(verdict.key), _ROOM_FOR_ONE - size(ending)) + ending


def cited(verdicts: list[Verdict]) -> list[str]:
    return list(dict.fromkeys(verdict.rule_id for verdict in verdicts))


def _broken_commands(rules: RuleIndex, calls: list[Call]) -> list[Verdict]:
    from .matching import fitting_patterns, forbidden

    verdicts = []
    for rule in forbidden(calls, rules):
        what = f"`{clip(' '.join(rule['words']), 120)}`{_without(rule['unless'])}"
        verb = "needs the user's approval for" if rule["asks"] else "forbids"
        verdicts.append(Verdict(rule["key"], what, verb))
        verdicts[-1].asks = rule["asks"]
    for call in calls if rules.command_patterns() else ():
        for found in fitting_patterns(call, rules):
            what = f"a command that matches `{clip(found['pattern'], 120)}`"
            verdicts.append(Verdict(found["key"], what + _without(found["unless"])))
    return verdicts


def _without(exceptions: list[list[str]]) -> str:
    listed = " or ".join(f"`{' '.join(words)}`" for words in exceptions)
    return f" without {clip(listed, 100)}" if listed else ""


def _broken_by_file_use(
    project: Project, rules: RuleIndex, calls: list[Call], cwd: str
) -> list[Verdict]:
    from ..shell.programs import located, paths_from
    from .matching import files_printed

    verdicts = []
    # `export $(cat .env)` prints no more than `source .env` does.
    loads_settings = any(call.words == ["export", "$"] for call in calls)
    for call, folder in located(calls, cwd):
        may_print = rules.unreadable() and not (loads_settings and call.subshells)
        for word in files_printed(call) if may_print else ():
            for place in paths_from(folder, word):
                verdicts += broken_by_read(project, rules, place)
        if folder and call.name in _EDITING and rules.generated():
            from ..shell.effects import Effects

            # What comes down a pipe may be the generator's output.
            targets = [] if call.piped and not call.stdin else Effects([call], folder).targets
            verdicts += _edited_by_hand(rules.generated(), [*map(project.relative, targets)])
    return verdicts


def _edited_by_hand(generated: list[GlobRule], paths: list[str]) -> list[Verdict]:
    return [
        Verdict(rule["key"], f"editing {clip(path, 120)} by hand", path=path)
        for rule in generated
        for path in paths
        if path and globs.covers(rule["patterns"], path)
    ]


def _from_home(place: str) -> str:
    home = os.path.expanduser("~") + os.sep
    return "~/" + place[len(home) :].replace(os.sep, "/") if place.startswith(home) else ""


def _broken_by_step(project: Project, rules: RuleIndex, step: Step) -> list[Verdict]:
    from ..shell.syntax import Vague
    from .steps import EVERY_BRANCH, is_unmet

    verdicts = []
    doing = "pushing to" if step.name == "push" else "committing on"
    for rule in rules.branches():
        for name in filter(None, step.branches):
            if name == EVERY_BRANCH or _is_protected(name, rule["patterns"]):
                shown = "every branch at once" if name == EVERY_BRANCH else clip(name, 120)
                verdicts.append(Verdict(rule["key"], f"{doing} {shown}"))
                verdicts[-1].remedy = "Work on another branch: `git switch -c NAME`."
    if message := step.message:
        verdicts += broken_by_message(message, rules, is_whole=not isinstance(message, Vague))
    for requirement in rules.requirements():
        if is_unmet(project, requirement, step):
            verdicts.append(unmet(requirement, f"a {step.name}"))
    return verdicts


def _is_protected(branch: str, patterns: list[str]) -> bool:
    # As a path, `main` would cover `main/fix` too.
    return any(
        globs.covers([pattern], branch) if "*" in pattern else pattern == f"/{branch}"
        for pattern in patterns
    )


def _has_format(message: str, rule: PatternRule, rules: RuleIndex) -> bool:
    """`^` and `$` hold for the message, for its subject, and for a trailer that the rule names."""
    pattern = rule["pattern"]
    subject, *body = message.split("\n")
    keys = {line: line.replace(":", " ").partition(" ")[0] for line in body}
    trailers = [
        line for line, key in keys.items() if key[:1].isupper() and key.lower() in pattern.lower()
    ]
    texts = dict.fromkeys([subject, message, *trailers])
    if any(rules.search(pattern, rule["needles"], text) for text in texts):
        return True
    return pattern in rules.too_slow()


def _held_by_deleted(changes: list[Change], rules: RuleIndex) -> dict[tuple[str, str], int]:
    """By a rule's key and text, how many copies were in the files that are deleted."""
    freed: dict[tuple[str, str], int] = {}
    for change in changes:
        if change.path:
            continue
        for rule in rules.on_file(change.old_path):
            if text := rule["text"]:
                name = (rule["key"], text)
                copies = places_of(text, rule["needles"], change.before, rules)
                freed[name] = freed.get(name, 0) + len(copies)
    return freed


def _gains_text(
    change: Change,
    rule: FileRule,
    was_covered: bool,
    freed: dict[tuple[str, str], int],
    rules: RuleIndex,
) -> bool:
    """Whether a file has more copies of the text than it had. It may use up some of `freed`."""
    text = rule["text"]
    if "\0" in change.after[:_BINARY_PROBE]:
        return False
    copies = len(places_of(text, rule["needles"], change.after, rules))
    if copies <= change.counted.get(text, 0):
        return False
    # A move brings all that the file holds under a rule that did not cover it before.
    had = len(places_of(text, rule["needles"], change.before, rules)) if was_covered else 0
    if copies <= had or text in rules.too_slow():
        return False
    name = (rule["key"], text)
    if not change.old_path and copies <= freed.get(name, 0):
        freed[name] -= copies
        return False
    return True


def _file_verdict(rule: FileRule, path: str) -> Verdict:
    if not rule["text"]:
        return Verdict(rule["key"], f"changing {clip(path, 120)}", path=path)
    kind = "text that matches " if rule["needles"] else ""
    what = f"adding {kind}`{clip(rule['text'], 80)}` to {clip(path, 120)}"
    verdict = Verdict(rule["key"], what, path=path)
    verdict.text_rule = rule
    return verdict
