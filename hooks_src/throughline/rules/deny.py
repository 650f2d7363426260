"""Before a tool runs: deny what a rule forbids."""

from __future__ import annotations

import os

from . import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Edit
    from ..memory.project import Project
    from ..step import Hook
    from .index import RuleIndex
    from .judge import Change, Verdict


#: Programs that change no file, unless the line redirects their output or goes on to another.
_ONLY_LOOKING = ("cat", "grep", "rg", "head", "tail", "ls", "wc", "pytest")
#: What one of these files spells out may end up in the files that it changes.
_SCRIPTS = (".py", ".sh", ".patch", ".diff")
_LONGEST_SCANNED_LINE = 2000
_MOST_COUNTED_FILES = 12
_LARGEST_COUNTED_FILE = 200_000


def hold_to_rules(hook: Hook) -> None:
    event = hook.event
    if not (event.command or event.edits):
        return
    rules = index.current(hook)
    if hook.project.enforcement == "off":
        return
    verdicts = [each for each in _verdicts(hook, rules) if each.rule_id not in hook.session.lifted]
    if verdicts:
        _refuse(hook, rules, verdicts)
    if event.command and not hook.reply.block:
        _count_texts(hook, rules.texts())


def _verdicts(hook: Hook, rules: RuleIndex) -> list[Verdict]:
    # Most tools are nowhere near a rule, and for them the judge is not even loaded.
    if hook.event.edits and rules.guarded():
        from .judge import broken_by_changes

        return broken_by_changes(_as_changes(hook.event.edits, hook.project, rules), rules)
    line = hook.event.command.lower()
    if any(name in line for name in rules.programs()):
        from .judge import broken_by_calls

        return broken_by_calls(hook.calls, rules)
    return []


def _refuse(hook: Hook, rules: RuleIndex, verdicts: list[Verdict]) -> None:
    from .judge import cited, explain

    reply, reasons, ids = hook.reply, explain(verdicts, rules), cited(verdicts)
    if hook.project.enforcement == "block":
        way_forward = verdicts[0].way_forward(hook.project)
        reply.deny(f"Blocked by {reasons}\nKeep to the rule, or ask. {way_forward}", ids)
    else:
        advice = "Undo it if you can, or tell the user."
        reply.tell_agent(f"Warning: this breaks {reasons}\n{advice}", ids)
        reply.tell_user(f"Throughline warning: this breaks {reasons}")


def _as_changes(edits: list[Edit], project: Project, rules: RuleIndex) -> list[Change]:
    """What each file would undergo, with all of the tool's edits to it taken together."""
    from .judge import Change, content, needs_text

    by_file: dict[str, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(edit.path, []).append(edit)
    changes = []
    for source, own_edits in by_file.items():
        last = own_edits[-1]
        target = last.moved_to or source
        is_new = own_edits[0].whole and not last.deleted and not os.path.lexists(source)
        # A rule holds for a file by its own name, and by the name that a link leads to.
        names = [(source, target), (os.path.realpath(source), os.path.realpath(target))]
        for old_name, new_name in dict.fromkeys(names):
            change = Change(
                old_path="" if is_new else project.relative(old_name),
                path="" if last.deleted else project.relative(new_name),
            )
            if needs_text(rules, change.old_path, change.path):
                change.before = change.after = content(source)
                for edit in own_edits:
                    _apply(edit, change)
            changes.append(change)
    return changes


def _apply(edit: Edit, change: Change) -> None:
    if edit.whole:
        change.after = edit.added
    elif edit.removed and edit.removed in change.after:
        # In place, since what stands round the edit may complete a forbidden text.
        change.after = change.after.replace(edit.removed, edit.added, 1)
    else:
        # A patch's lines are scattered over the file. Their order does not matter to the judge.
        lines = change.after.split("\n")
        not_found = []
        for removed in edit.removed.split("\n"):
            if removed in lines:
                lines.remove(removed)
            else:
                not_found.append(removed)
        change.after = "\n".join([*lines, edit.added])
        # The file holds these in another form, as a notebook does. They still count as removed.
        change.before = "\n".join([change.before, *not_found])


def _count_texts(hook: Hook, texts: list[str]) -> None:
    """For Stop: count the forbidden texts in a command, and in the files that it names.

    git cannot say what an uncommitted file held before the turn, and that is not the agent's doing.
    """
    event, turn = hook.event, hook.session.turn
    if not texts or _only_looks(event.command):
        return
    from .judge import content

    spelled = [text for text in texts if text in event.command]
    for name in _file_names(event.command):
        place = event.absolute(name)
        path = hook.project.relative(place)
        if not path or path in turn.texts_before:
            continue
        before = content(place, _LARGEST_COUNTED_FILE)
        if not before and os.path.exists(place):
            continue
        counts = {text: before.count(text) for text in texts if text in before}
        turn.texts_before[path] = counts
        if path.endswith(_SCRIPTS):
            spelled += counts
    turn.spelled = sorted({*turn.spelled, *spelled})


def _only_looks(line: str) -> bool:
    program = line.lstrip().partition(" ")[0]
    return program in _ONLY_LOOKING and not any(sign in line for sign in ">|&;\n")


def _file_names(line: str) -> list[str]:
    """The words that look like a file's name, those inside a quoted script included."""
    names = []
    for word in line[:_LONGEST_SCANNED_LINE].replace(">", " > ").split():
        name = word.strip("'\"();|&<")
        if ("." in name or "/" in name) and not any(sign in name for sign in "$*\0"):
            names.append(name)
    return names[:_MOST_COUNTED_FILES]
