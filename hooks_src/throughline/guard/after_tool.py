"""After a tool: note what it did, and count strikes."""

from __future__ import annotations

import time

from .marks import head_log, mark, note_change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def note_outcome(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if project.enforcement == "off":
        return
    paths = [project.relative(edit.moved_to or edit.path) for edit in event.edits]
    if "throughline" in event.command or any(map(project.in_memory, paths)):
        from .rules import current

        known = session.data.get("blocking")
        ids = current(project, session, reply).get("ids", [])
        # A rule that the agent records now cannot have been broken earlier in the turn.
        for rule in set(ids).difference(known[1].split()) if known else ():
            session.turn.setdefault("recorded", {})[rule] = time.time()
    if event.command:
        _note_command(event, project, session, reply)
    else:
        session.turn.setdefault("edited", {}).update(
            dict.fromkeys(filter(None, paths), time.time())
        )
        note_change(session)


def _note_command(event: Event, project: Project, session: Session, reply: Reply) -> None:
    from .effects import Effects

    turn, now = session.turn, time.time()
    began = turn.get("running", {}).pop(mark(event.agent, event.command), {})
    # After a `cd`, the event names the folder in which the command ended.
    cwd = began.get("cwd", event.cwd)
    effects = Effects(event.command, event.dialect == "powershell", cwd)
    start = max(began.get("at", now), 0 if event.duration is None else now - event.duration - 2)
    if effects.touches:
        targets = [path for path in map(project.relative, effects.targets[:50]) if path]
        window = {"start": start, "end": now, "writes": effects.writes, "targets": targets}
        size = head_log(project)[1]
        window["log"] = (began.get("log", size), size)
        turn["windows"] = [*turn.get("windows", [])[-99:], window]
    if effects.tests and event.exit_code == 0:
        turn["passed"] = now
    elif effects.tests and event.exit_code is None:
        turn.setdefault("testing", {})[event.call] = start
    if effects.mends:
        note_change(session)
    if event.exit_code or session.context.get("strikes"):
        from .strikes import count

        count(event, cwd, effects, project, session, reply)


STEPS = (note_outcome,)
