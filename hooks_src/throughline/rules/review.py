"""At Stop: the rules that the turn's commands broke."""

from __future__ import annotations

import os

from ..work import changes as tree
from ..work.changes import Changes
from . import index as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Reply
    from ..memory.derived import Derived
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


#: How many files are looked at for someone else's changes, in a turn whose commands made none.
_GLANCE = 200


def review_changes(hook: Hook) -> None:
    project, turn = hook.project, hook.session.turn
    if project.enforcement == "off":
        return
    rules = rulebook.current(project, hook.session, hook.reply)
    tops = rules.get("tops", [])
    if not tops:
        return
    changes = Changes(hook)
    if not turn.windows:
        glance = (path for path, _ in zip(tree.walk(project, tops), range(_GLANCE)))
        others = (path for path in glance if path not in turn.edited and changes.time(path))
        if not any(rulebook.blocking_for_path(rules, project, path) for path in others):
            return
    broken = _broken_rules(changes.paths(), changes, rules, project, hook.session, hook.reply)
    for fact, remedy in broken:
        hook.object(fact, remedy)


def _broken_rules(
    paths: list[str],
    changes: Changes,
    rules: Derived,
    project: Project,
    session: Session,
    reply: Reply,
) -> list[tuple[str, str]]:
    over = [
        (path, *rule)
        for path in paths[:2000]
        for rule in rulebook.blocking_for_path(rules, project, path)
    ]
    if not over:
        return []
    from .judge import content, forbids, reasons, way_out

    turn, shown = session.turn, session.shown
    ours: dict[str, str] = {}
    others: dict[str, str] = {}
    texts: dict[str, str] = {}
    for path, rule, text in over:
        if rulebook.is_lifted(session, rule):
            continue
        sure = True
        if text:
            now = texts[path] = texts.get(path) or content(f"{project.root}/{path}")
            count = now.count(text)
            held = _held(path, text, rule, rules, project, session) if count else 0
            if count <= (held or 0) or count <= changes.old_text(path).count(text):
                continue
            sure = held is not None or text in turn.spelled
        if sure and changes.is_ours(path):
            if changes.is_ours(path, since=turn.recorded.get(rule, 0)):
                ours.setdefault(rule, forbids(path, text))
        elif path not in turn.edited and f"{rule} {path}" not in shown:
            shown[:] = [*shown[-200:], f"{rule} {path}"]
            others.setdefault(rule, forbids(path, text))
    if others:
        lead = "Throughline: a change that cannot be tied to this session's tools breaks"
        reply.tell_user(f"{lead} {reasons(others, rules)}")
    if not ours:
        return []
    remedy = "Undo what your command changed there and keep the user's own edits, or tell the user."
    remedy += f" {way_out(ours, project)}"
    return [(f"A command in this turn broke {reasons(ours, rules)}", remedy)]


def _held(
    path: str, text: str, rule: str, rules: Derived, project: Project, session: Session
) -> int | None:
    """How often a file held the text before the turn's commands, if that is known."""
    counts = session.turn.texts_before
    moved = sum(
        counted.get(text, 0)
        for old, counted in counts.items()
        if not os.path.lexists(f"{project.root}/{old}")
        and (rule, text) in rulebook.blocking_for_path(rules, project, old)
    )
    return int(counts.get(path, {}).get(text, 0) + moved) if path in counts or moved else None
