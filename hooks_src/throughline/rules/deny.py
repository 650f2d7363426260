"""Holding the agent to the rules. `judge.py` says what breaks one, and these steps act on it.

Before a tool     deny it, ask the user, or warn
Notes for later   the user's answer, the required commands that passed, the forbidden texts seen
At Stop           send the agent back for what its commands broke, or what it has left undone
"""

from __future__ import annotations

import os

from ..base import files
from . import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Edit
    from ..project.project import Project
    from ..session.changes import Changes
    from ..session.hook import Hook
    from .index import RuleIndex
    from .judge import Change, Verdict


#: Programs that change no file, unless the line redirects their output or goes on to another.
_ONLY_LOOKING = ("cat", "grep", "rg", "head", "tail", "ls", "wc", "pytest")
#: What one of these files spells out may end up in the files that it changes.
_SCRIPTS = (".py", ".sh", ".patch", ".diff")
_LONGEST_SCANNED_LINE = 2000
_MOST_COUNTED_FILES = 12
_LARGEST_COUNTED_FILE = 200_000
_ASK_FIRST = "Ask the user, and end your turn. Once they have answered, it can run."
#: How many files are looked at for someone else's changes, in a turn whose commands made none.
_MOST_GLANCED_AT = 200
_MOST_REVIEWED = 2000
#: How many of someone else's breaches are remembered, so as not to show them again.
_MOST_REMEMBERED = 200
_UNDO = "Undo what your command changed there and keep the user's own edits, or tell the user."


# Before a tool


def hold_to_rules(hook: Hook) -> None:
    event, session = hook.event, hook.session
    if not (event.command or event.edits or event.read):
        return
    rules = index.current(hook)
    if hook.project.enforcement == "off":
        return
    verdicts = [each for each in _verdicts(hook, rules) if each.rule_id not in session.lifted]
    if breaches := [each for each in verdicts if not each.asks]:
        _refuse(hook, rules, breaches)
    elif questions := [each for each in verdicts if each.key not in session.answered]:
        _ask(hook, rules, questions)
    if event.command and not hook.reply.block:
        _count_texts(hook, rules)
    index.tell_of_slow_patterns(hook)


def _verdicts(hook: Hook, rules: RuleIndex) -> list[Verdict]:
    # Most tools are nowhere near a rule, and for them the judge is not even loaded.
    event, project = hook.event, hook.project
    if event.edits and (rules.guarded() or rules.generated()):
        from .judge import broken_by_edits

        return broken_by_edits(as_changes(event.edits, project, rules), rules)
    if event.read and rules.unreadable():
        from .judge import broken_by_read

        return broken_by_read(project, rules, event.read)
    if event.command and rules.may_bear_on(event.command, event.cwd):
        from .judge import broken_by_calls

        return broken_by_calls(project, rules, hook.calls, event.cwd)
    return []


def _refuse(hook: Hook, rules: RuleIndex, verdicts: list[Verdict]) -> None:
    from .judge import cited, explain

    reply, reasons, ids = hook.reply, explain(verdicts, rules), cited(verdicts)
    if hook.project.enforcement == "block":
        remedy = verdicts[0].remedy or "Keep to the rule, or ask."
        reply.deny(f"Blocked by {reasons}\n{remedy} {verdicts[0].way_forward(hook.project)}", ids)
    else:
        advice = "Undo it if you can, or tell the user."
        reply.tell_agent(f"Warning: this breaks {reasons}\n{advice}", ids)
        reply.tell_user(f"Throughline warning: this breaks {reasons}")


def _ask(hook: Hook, rules: RuleIndex, verdicts: list[Verdict]) -> None:
    from .judge import cited, explain

    reasons, session = explain(verdicts, rules), hook.session
    if hook.project.enforcement != "block":
        _refuse(hook, rules, verdicts)
    elif hook.client.can_ask:
        hook.reply.ask(f"Throughline asks because of {reasons}", cited(verdicts))
    else:
        session.asked = sorted({*session.asked, *(verdict.key for verdict in verdicts)})
        hook.reply.deny(f"Blocked by {reasons}\n{_ASK_FIRST}", cited(verdicts))


def as_changes(edits: list[Edit], project: Project, rules: RuleIndex) -> list[Change]:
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


# Notes for later


def hear_user(hook: Hook) -> None:
    """Once the user has spoken, what was denied for them to decide can run, until they next do."""
    session = hook.session
    if hook.event.from_user:
        session.answered, session.asked = session.asked, []


def note_passes(hook: Hook) -> None:
    """After a command, or word of one in the background: whether a required one has passed."""
    event, project = hook.event, hook.project
    for name, mark in hook.session.awaited.pop(event.call, {}).items():
        if event.exit_code == 0:
            files.write(project.path(name), mark)
    if not (event.command and hook.started):
        return
    rules = index.current(hook)
    if not rules.may_be_required(event.command):
        return
    from .steps import note_outcomes

    requirements, line, cwd = rules.requirements(), hook.calls, hook.started["cwd"]
    awaited = note_outcomes(project, requirements, line, cwd, event.exit_code, event.output)
    if awaited and event.call:
        hook.session.awaited[event.call] = awaited


def note_spelled(hook: Hook) -> None:
    """After a tool that names no file: for Stop, the forbidden texts that it was given."""
    if hook.event.given and hook.project.enforcement != "off":
        turn, texts = hook.session.turn, index.current(hook).texts()
        turn.spelled = sorted({*turn.spelled, *_spelled_in(hook.event.given, texts)})


def _count_texts(hook: Hook, rules: RuleIndex) -> None:
    """For Stop: count the forbidden texts in a command, and in the files that it names.

    git cannot say what an uncommitted file held before the turn, and that is not the agent's doing.
    """
    event, turn, texts = hook.event, hook.session.turn, rules.texts()
    if not texts or _only_looks(event.command):
        return
    spelled = _spelled_in(event.command, texts)
    for name in _file_names(event.command):
        place = event.absolute(name)
        path = hook.project.relative(place)
        if not path or path in turn.texts_before:
            continue
        from .judge import content, places_of

        before = content(place, _LARGEST_COUNTED_FILE)
        if not before and os.path.exists(place):
            continue
        # A regular expression is costly, so it is tried only on a file that its rule covers.
        covering = {rule["text"] for rule in rules.on_file(path)}
        tried = [text for text, needles in texts.items() if not needles or text in covering]
        counts = {text: len(places_of(text, texts[text], before, rules)) for text in tried}
        turn.texts_before[path] = {text: count for text, count in counts.items() if count}
        if path.endswith(_SCRIPTS):
            spelled += _spelled_in(before, texts)
    turn.spelled = sorted({*turn.spelled, *spelled})


def _spelled_in(script: str, texts: dict[str, list[str]]) -> list[str]:
    """The forbidden texts in a script, and the patterns of which it has a telling word."""
    # An empty needle stands for a pattern that has no such word.
    return [
        text for text, needles in texts.items() if all(needles) and _may_hold(script, text, needles)
    ]


def _may_hold(content: str, text: str, needles: list[str]) -> bool:
    """With needles, the forbidden `text` is a regular expression, which is not tried here."""
    return index.has_needle(content, needles) if needles else text in content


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


# At Stop


def review_changes(hook: Hook) -> None:
    if hook.project.enforcement == "off":
        return
    rules = index.current(hook)
    if not (rules.guarded() or rules.companions() or rules.requirements()):
        return
    from ..session.changes import Changes

    turn, changes = hook.session.turn, Changes(hook)
    if rules.guarded() and (turn.windows or _someone_else_wrote(hook, rules, changes)):
        paths = [path for path in changes.paths()[:_MOST_REVIEWED] if rules.on_file(path)]
        if paths:
            _review(hook, rules, changes, paths)
    if turn.edited or turn.windows:
        _ask_for_the_rest(hook, rules, changes)
    index.tell_of_slow_patterns(hook)


def _ask_for_the_rest(hook: Hook, rules: RuleIndex, changes: Changes) -> None:
    """Send the agent back for a change or a command that its own changes call for."""
    required = [each for each in rules.requirements() if "done" in each["before"]]
    if required:
        from ..proof.done import claims_done

        required = required if claims_done(hook.event.text) else []
    if not (required or rules.companions()):
        return
    from ..session.changes import is_in_scope
    from .judge import broken_by_omission, cited, explain, unmet

    project, session, changed = hook.project, hook.session, changes.made_by_agent()
    verdicts = broken_by_omission(project, rules, changed, changes.paths())
    if verdicts:
        # An entry in the changelog that an earlier turn wrote still goes with this work.
        earlier = changes.uncommitted_since(session.began)
        verdicts = broken_by_omission(project, rules, changed, changes.paths() + earlier)
    for requirement in required:
        from .steps import has_passed

        is_due = any(is_in_scope(project, requirement["patterns"], path) for path in changed)
        if is_due and not has_passed(project, requirement):
            verdicts.append(unmet(requirement, "the work is called done"))
    if verdicts := [each for each in verdicts if each.rule_id not in session.lifted]:
        remedy = f"{verdicts[0].remedy} If that cannot be done, tell the user why."
        hook.object(f"This turn falls short of {explain(verdicts, rules)}", remedy, cited(verdicts))


def _someone_else_wrote(hook: Hook, rules: RuleIndex, changes: Changes) -> bool:
    """A glance at the files' times, which spares most turns the cost of asking git."""
    from ..session.changes import walk

    edited = hook.session.turn.edited
    for looked_at, path in enumerate(walk(hook.project, rules.guarded())):
        if looked_at == _MOST_GLANCED_AT:
            break
        if path not in edited and changes.changed_at(path) and rules.on_file(path):
            return True
    return False


def _review(hook: Hook, rules: RuleIndex, changes: Changes, paths: list[str]) -> None:
    """Send the agent back for its own breaches, and tell the user once of any others."""
    from .judge import cited, explain

    session, turn = hook.session, hook.session.turn
    moved = _copies_moved(hook, rules)
    ours, others = [], []
    for verdict in _broken_in_turn(hook, rules, changes, paths, moved):
        if verdict.rule_id in session.lifted:
            continue
        if _is_surely_new(hook, verdict, moved) and changes.is_ours(verdict.path):
            recorded_at = turn.recorded.get(verdict.rule_id)
            if recorded_at is None or changes.is_ours(verdict.path, since=recorded_at):
                ours.append(verdict)
        elif verdict.path not in turn.edited and _breach_name(verdict) not in session.shown:
            others.append(verdict)

    if others:
        session.shown = [*session.shown, *map(_breach_name, others)][-_MOST_REMEMBERED:]
        opening = "Throughline: a change that cannot be tied to this session's tools breaks"
        hook.reply.tell_user(f"{opening} {explain(others, rules)}")
    if ours:
        fact = f"A command in this turn broke {explain(ours, rules)}"
        hook.object(fact, f"{_UNDO} {ours[0].way_forward(hook.project)}", cited(ours))


def _broken_in_turn(
    hook: Hook, rules: RuleIndex, changes: Changes, paths: list[str], moved: dict[str, int]
) -> list[Verdict]:
    from .judge import Change, broken_by_changes, content, needs_text

    texts = rules.texts()
    judged, doubtful = [], {}
    for path in paths:
        place = os.path.join(hook.project.root, path)
        change = Change(old_path=path, path=path if os.path.lexists(place) else "")
        judged.append(change)
        if not needs_text(rules, path):
            continue
        after = content(place)
        on_text = [rule for rule in rules.on_file(path) if rule["text"]]
        if any(_may_hold(after, rule["text"], rule["needles"]) for rule in on_text):
            counts = hook.session.turn.texts_before.get(path, {})
            change.after = after
            change.counted = {text: counts.get(text, 0) + moved.get(text, 0) for text in texts}
            doubtful[path] = change

    # Only where a forbidden text is there now does it matter what was there before.
    if doubtful:
        deleted = {change.old_path: change for change in judged if not change.path}
        old_texts = changes.old_texts([*doubtful, *deleted])
        for path, change in {**doubtful, **deleted}.items():
            change.before = old_texts.get(path, "")
            if change.path and path not in old_texts:
                change.old_path = ""
    return broken_by_changes(judged, rules)


def _copies_moved(hook: Hook, rules: RuleIndex) -> dict[str, int]:
    """The copies of each forbidden text in files that a command named, and that are now gone."""
    moved: dict[str, int] = {}
    for path, counts in hook.session.turn.texts_before.items():
        if os.path.lexists(os.path.join(hook.project.root, path)):
            continue
        for text in {rule["text"] for rule in rules.on_file(path)}.intersection(counts):
            moved[text] = moved.get(text, 0) + counts[text]
    return moved


def _is_surely_new(hook: Hook, verdict: Verdict, moved: dict[str, int]) -> bool:
    """Text that is not in the last commit may still be older than the turn."""
    turn = hook.session.turn
    if not verdict.text_rule:
        return True
    text = verdict.text_rule["text"]
    return text in turn.spelled or verdict.path in turn.texts_before or text in moved


def _breach_name(verdict: Verdict) -> str:
    return f"{verdict.key} {verdict.path}"
