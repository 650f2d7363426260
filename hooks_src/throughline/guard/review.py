"""The review at the end of a turn: rules that a command broke, and a claim with no test."""

from __future__ import annotations

import os

from . import rules as rulebook
from . import tree
from .changes import Changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session
    from ..memory.table import Table

#: How many files are looked at for someone else's changes, in a turn whose commands made none.
_GLANCE = 200


def review(event: Event, project: Project, session: Session, reply: Reply, rules: Table) -> None:
    turn, changes = session.turn, Changes(project, session)
    may_object = not (event.continued or turn.get("sent back"))
    edited = {p: at for p, at in turn.get("edited", {}).items() if tree.needs_test(project, p)}
    claimed = may_object and bool(edited or turn.get("windows")) and _claims_done(event)
    tops = rules.get("tops", [])
    if turn.get("windows"):
        # A test that passed after the last command has covered whatever the commands changed.
        look = tops or (claimed and turn.get("passed", 0) < turn["windows"][-1]["end"])
    else:
        glance = (path for path, _ in zip(tree.walk(project, tops), range(_GLANCE)))
        others = (path for path in glance if path not in turn["edits"] and changes.time(path))
        look = any(rulebook.for_path(rules, project, path) for path in others)
    paths = changes.paths() if look else []
    objections = _broken_rules(paths, changes, rules, project, session, reply)
    if claimed:
        ours = (p for p in paths if tree.needs_test(project, p) and changes.is_ours(p))
        # A save by the user after the last command is not the agent's to test.
        edited.update(
            {
                path: max(edited.get(path, 0), min(changes.time(path), turn["windows"][-1]["end"]))
                for path in ours
            }
        )
        # A scratch file that was written and then removed is no change.
        removed = {path for window in turn.get("windows", ()) for path in window["targets"]}
        for path in removed.difference(paths):
            if not os.path.lexists(f"{project.root}/{path}"):
                edited.pop(path, None)
        objections += _untested(edited, project, session)
    if objections and may_object and project.enforcement == "block":
        turn["sent back"] = True
        reply.block = "\n".join(f"{fact}\n{remedy}" for fact, remedy in objections)
    else:
        for fact, _ in objections:
            reply.tell_user(f"Throughline warning: {fact}")


def _claims_done(event: Event) -> bool:
    from .claims import claims_done

    return claims_done(event.text)


def _broken_rules(
    paths: list[str],
    changes: Changes,
    rules: Table,
    project: Project,
    session: Session,
    reply: Reply,
) -> list[tuple[str, str]]:
    over = [
        (path, *rule) for path in paths[:2000] for rule in rulebook.for_path(rules, project, path)
    ]
    if not over:
        return []
    from .edits import content
    from .wording import forbids, reasons, way_out

    turn, shown = session.turn, session.data.setdefault("shown", [])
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
            sure = held is not None or text in turn.get("spelled", ())
        if sure and changes.is_ours(path):
            if changes.is_ours(path, since=turn.get("recorded", {}).get(rule, 0)):
                ours.setdefault(rule, forbids(path, text))
        elif path not in turn["edits"] and f"{rule} {path}" not in shown:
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
    path: str, text: str, rule: str, rules: Table, project: Project, session: Session
) -> int | None:
    """How often a file held the text before the turn's commands, if that is known."""
    counts = session.turn.get("held texts", {})
    moved = sum(
        counted.get(text, 0)
        for old, counted in counts.items()
        if not os.path.lexists(f"{project.root}/{old}")
        and (rule, text) in rulebook.for_path(rules, project, old)
    )
    return int(counts.get(path, {}).get(text, 0) + moved) if path in counts or moved else None


def _untested(
    edited: dict[str, float], project: Project, session: Session
) -> list[tuple[str, str]]:
    if not edited or session.turn.get("passed", 0) >= max(edited.values()):
        return []
    from ..memory import runs

    # `run` knows the true exit code, even behind a pipe or in the background.
    passed = [run for run in runs.logged(project) if run["exit"] == 0 and run["checks"]]
    if any(run["at"] >= max(edited.values()) for run in passed):
        return []
    last = max(edited, key=edited.__getitem__)[:120]
    example = f", such as `{passed[-1]['command'][:100]}`" if passed else ""
    return [
        (
            f"The work is called done, but no test has passed since {last} changed.",
            (
                f"Run the tests{example}, with no pipe to hide the exit code, or through "
                f"`{project.command} run -- COMMAND`. If you cannot, state that it is unverified."
            ),
        )
    ]
