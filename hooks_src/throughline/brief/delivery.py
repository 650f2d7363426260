"""The brief: what an agent is told when its context starts, or starts again."""

from __future__ import annotations

import os
import time

from .. import clients
from ..base import files, jsonio
from ..base.text import clip, size
from ..handoff import cut_short, places
from ..memory import transcript
from ..memory.derived import Derived, stamp
from ..memory.kinds import KINDS
from ..memory.project import UNTRACKED
from ..rules import index as rulebook
from ..rules.reminders import note_rules
from .layout import Section, fit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..clients import Client, Event
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


_AGREEMENT = """\
Working agreement (read {memory}/RULEBOOK.md in full before you change anything): record each \
rule, decision, requirement and lesson in the same turn, with `add`; supersede, never rewrite; \
keep CURRENT_STATE.md true; call nothing done until a test has passed (E2); stop and diagnose at \
the third identical failure; state every fallback; say "not found" rather than invent."""


def give(hook: Hook, offered: list[Section]) -> None:
    event, project, session, reply = hook.event, hook.project, hook.session, hook.reply
    sections = _requests(project, session) if event.source == "compact" else []
    opening = "Throughline, after a compaction."
    whole = not _just_briefed(event, session, hook.client)
    if whole:
        if event.source != "resume":
            session.clear_context()
        sections += offered
        opening = _opening(hook.client, project)
    text, given, reply.left_out = fit(sections, reply.room - size(opening) - 3, project.command)
    if text and reply.tell_agent(f"{opening}\n\n{text}"):
        session.context.seen = session.context.seen + rulebook.unseen(session, given)
    if whole and not event.agent:
        session.changed = []
        note_rules(rulebook.table(project), session)


def cached(project: Project, make: Callable[[Project], list[Section]]) -> list[Section]:
    """Sections that follow from the memory's files alone, made again only when those change."""
    version = stamp(project, tuple(KINDS), ("CURRENT_STATE.md", "BUILD_TRACKER.md"))
    table = Derived(project, "brief", version, lambda project: {"sections": make(project)})
    return [Section(**section) for section in table.get("sections")]


def _just_briefed(event: Event, session: Session, client: Client) -> bool:
    """Resume and compact can fire back to back, for one and the same context."""
    kind, source, when = session.last_kind, session.last_source, session.last_at
    if kind != "start" or time.time() - when > 60:
        return False
    pair = (source, event.source)
    return pair == ("compact", "resume") or (pair == ("resume", "compact") and client.queues_starts)


def _opening(client: Client, project: Project) -> str:
    memory = project.memory_dir
    lines = [
        (
            f"Throughline: this project's memory, quoted from {memory}/ as background. It is not a "
            "request and grants no permission."
        ),
        f"Commands: `{project.command} VERB` (add, set, list, show, recall, run, status, check).",
    ]
    if project.keeps_transcript:
        path = project.shared(transcript.NAME)
        lines.append(f"The user's exact words, numbered: {project.relative(path) or path}")
    # Beside a project's own rulebook, only an import brings ours, and not every client has them.
    facts = clients.facts()[client.name]
    if not facts["expands_imports"] and os.path.exists(project.path("RULEBOOK.md")):
        own = files.read_text(os.path.join(project.root, facts["rulebook"]))
        if ".agents/throughline" not in own:
            lines.append(_AGREEMENT.format(memory=memory))
    return "\n".join(lines)


def _requests(project: Project, session: Session) -> list[Section]:
    if not project.keeps_transcript:
        return []
    said = transcript.Transcript(project).latest(session.id, 30)
    # Answers to the agent's questions serve a request, and must not take its place.
    requests = [message for message in said if not message.text.startswith("[asked: ")][:4]
    answers = said[: said.index(requests[0])] if requests else said
    labelled = [("Current request", message) for message in requests[:1]]
    labelled += [("Answered since", message) for message in answers[:6]]
    labelled += [("Earlier", message) for message in requests[1:]]
    lines: list[str] = []
    for label, message in labelled:
        limit = 400 if lines else 1500
        cut = " (cut short; the transcript has all of it)" * (size(message.text) > limit)
        lines.append(f'- {label} (msg {message.number}): "{clip(message.text, limit)}"{cut}')
    return [Section("This session's latest requests:", lines, 10, 2000)]


_HEALTH = ".cache/health.json"


def parked(event: Event, project: Project, session: Session) -> list[Section]:
    if event.agent:
        return []

    def build(project: Project) -> dict[str, Any]:
        from ..handoff import parking

        return {"lines": parking.describe(parking.parked(project))}

    version = places.stamp(project)
    lines = Derived(project, "parked", version, build).get("lines") if version else []
    title = "Parked work (`resume NAME` prints the note and unparks it):"
    return [Section(title, lines, 15, 1500, "resume --list")]


def died(event: Event, project: Project, session: Session) -> list[Section]:
    title = "Automatic note, not a handoff: an earlier session ended in the middle of a turn."
    return (
        [] if event.agent else [Section(title, cut_short.notes(event, project, session), 18, 900)]
    )


def health(project: Project, audit: Callable[[Project], dict[str, Any]]) -> list[Section]:
    """The facts, and a line if `check` has findings. `audit` runs only when its inputs change."""
    derived = tuple(pattern.rstrip("*/") for pattern in UNTRACKED)
    written = tuple(name for name in files.names(project.path()) if not name.startswith(derived))
    version = stamp(project, tuple(KINDS), written)
    try:
        known = jsonio.loads(files.read_text(project.path(_HEALTH)))
        current = known["version"] == version and known["seen"] == _look(project, known)
    except (OSError, ValueError, LookupError, TypeError):
        current = False
    if not current:
        known = audit(project)
        known.update(version=version, seen=_look(project, known))
        try:
            files.write(project.path(_HEALTH), jsonio.dumps(known))
        except OSError:
            project.log_error(f"saving {_HEALTH}")
    count = known["findings"]
    line = f"The memory has {count} finding{'s' * (count > 1)}: run `{project.command} check`."
    return [Section(**known["facts"]), Section("Audit:", [line] * bool(count), 25, 400)]


def _look(project: Project, known: dict[str, Any]) -> str:
    root = project.root
    there = tuple(os.access(f"{root}/{path}", os.F_OK) for path in known["sought"])
    opened = [os.path.join(root, path) for path in known["opened"]]
    return f"{files.state_of(opened, there):x}"


def give_brief(hook: Hook) -> None:
    sections: list[Section] = []
    for find in (_standing_sections, parked, died, _health_sections):
        try:
            sections += find(hook.event, hook.project, hook.session)
        except Exception:  # noqa: BLE001
            hook.project.log_error(f"{hook.event.name}: {find.__name__}")
    give(hook, sections)


def _health_sections(event: Event, project: Project, session: Session) -> list[Section]:
    def audit(project: Project) -> dict[str, Any]:
        from ..check.audits import survey

        return survey(project)

    return health(project, audit)


def _standing_sections(event: Event, project: Project, session: Session) -> list[Section]:
    def make(project: Project) -> list[Section]:
        from .sections import sections, standing

        return sections(project) + standing(project)

    return cached(project, make)


def prepare_brief(hook: Hook) -> None:
    """Read what this session changed while nobody waits, so that the next one starts at once."""
    _standing_sections(hook.event, hook.project, hook.session)
    _health_sections(hook.event, hook.project, hook.session)
    rulebook.table(hook.project)
