"""Before a tool reads, edits or names a file, gives the agent the rules whose `Affects` covers it.

Context reaches the agent only after its edit is made, so a small edit is held back, once in a
turn, until the agent has seen them. It has nothing to do when the tool is denied anyway, or when
this context has had the file's rules.
"""

from __future__ import annotations

import os

from ..base.text import size
from ..clients import Event
from ..rules import index, known
from ..session.hook import Hook

_HELD = (
    "\nHeld once, so that you see these rules first. Nothing was changed. "
    "If the edit keeps to them, make it again and it will pass."
)
#: A held edit must be written again, which is not worth it for one of more bytes than this.
_LARGEST_HELD = 2000
#: How much of a tool call is looked at: edits, characters of a command, its words, and files.
_MOST_EDITS, _LONGEST_LINE, _MOST_WORDS, _MOST_FILES = 50, 2000, 30, 12


class HeldEdit:
    """A turn's state."""

    def __init__(self) -> None:
        self.held = False


def before_tool(hook: Hook) -> None:
    paths = [path for path in map(hook.project.relative, _files_used(hook.event)) if path]
    if hook.reply.block or not paths:
        return
    rules = index.current(hook)
    covering = {path: rules.affecting(path) for path in paths}
    is_always = bool(hook.event.edits) and hook.project.reminders == "always"
    if not (is_always or any(covering.values())):
        return
    from ..rules.reminders import Reminded, Reminder

    told = hook.context.state(Reminded).paths
    unseen = {path: known.unseen(hook.session, digests) for path, digests in covering.items()}
    fresh = [path for path in covering if unseen[path] and told.get(path) != rules.stamp]
    due = [digest for path in fresh for digest in unseen[path]]
    if is_always:
        due += [*(digest for path in paths for digest in covering[path]), *rules.most_important()]
    hold = bool(fresh) and _may_hold(hook)
    reminder = Reminder(
        hook, due, f"for {', '.join(fresh or covering)[:120]}", _HELD if hold else ""
    )
    if reminder.given and hold:
        hook.reply.deny(reminder.text, reminder.ids)
        hook.turn.state(HeldEdit).held = True
        known.note_given(hook.session, reminder.given)
    else:
        reminder.tell()
    if reminder.given and len(fresh) == 1:
        # Its rules that did not fit have been counted, and are not dealt out on each later use.
        told[fresh[0]] = rules.stamp


def _files_used(event: Event) -> list[str]:
    edited = [path for edit in event.edits[:_MOST_EDITS] for path in (edit.path, edit.moved_to)]
    if edited or event.read:
        return [path for path in edited or [event.read] if path]
    # Splitting at spaces is enough here, and spares most commands the shell reader's import.
    words = (word.strip("'\"`();|&<>,") for word in event.command[:_LONGEST_LINE].split()[1:])
    names = [word for word in dict.fromkeys(words) if word and word[0] not in "-$"]
    return list(filter(os.path.lexists, map(event.absolute, names[:_MOST_WORDS])))[:_MOST_FILES]


def _may_hold(hook: Hook) -> bool:
    edits = hook.event.edits
    if not edits or hook.project.enforcement != "block" or hook.turn.state(HeldEdit).held:
        return False
    return sum(size(edit.added) + size(edit.removed) for edit in edits) <= _LARGEST_HELD
