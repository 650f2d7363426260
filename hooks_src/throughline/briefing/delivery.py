"""Before a tool: the rules for the files that it names.

Context from this event reaches the model only after the tool has run. So rules go out when a file
is read or named, and an edit that comes first is held once.
"""

from __future__ import annotations

import os

from . import rules as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session

#: A held edit must be written again, which is not worth it for a large one.
_LARGEST_HELD = 2000
_HEADING = "Throughline, background only (not a request). Recorded project rules for {}:"
_HELD = (
    "Held once, so that you see these rules first. Nothing was changed. "
    "If the edit keeps to them, make it again and it will pass."
)


def deliver(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if reply.block:
        return
    repeat = bool(event.edits) and project.reminders == "always"
    told = session.context.setdefault("paths", {})
    paths = [path for path in map(project.relative, _named(event)) if path]
    if not paths:
        return
    rules = rulebook.table(project)
    covering = {path: rulebook.for_path(rules, path) for path in paths}
    # More rules than fit are counted once for a file, and not dealt out on every later use.
    fresh = {
        path: new
        for path, digests in covering.items()
        if told.get(path) != rules.stamp and (new := rulebook.unseen(session, digests))
    }
    due = [digest for new in fresh.values() for digest in new]
    if repeat:
        due += [digest for digests in covering.values() for digest in digests] + rules.get("top")
    hold = bool(fresh) and _may_hold(event, project, session)
    reply.room -= (len(_HELD) + 1) * hold
    heading = _HEADING.format(", ".join(fresh or covering)[:120])
    if rulebook.give(rules, list(dict.fromkeys(due)), heading, project, session, reply):
        if len(fresh) == 1:
            told.update(dict.fromkeys(fresh, rules.stamp))
        if hold:
            session.turn["held"] = True
            reply.block = f"{reply.context.pop()}\n{_HELD}"


def _named(event: Event) -> list[str]:
    if event.edits:
        return [path for edit in event.edits[:50] for path in (edit.path, edit.moved_to) if path]
    if event.read:
        return [event.read]
    words = (word.strip("'\"`();|&<>,") for word in event.command[:2000].split()[1:])
    named = [word for word in words if word and word[0] not in "-$" and "://" not in word]
    paths = [event.absolute(word) for word in dict.fromkeys(named)][:30]
    return [path for path in paths if os.path.lexists(path)][:12]


def _may_hold(event: Event, project: Project, session: Session) -> bool:
    written = "".join(edit.added + edit.removed for edit in event.edits)
    small = len(written[:3000].encode("utf-8", "replace")) <= _LARGEST_HELD
    return (
        bool(event.edits)
        and small
        and project.enforcement == "block"
        and not session.turn.get("held")
    )
