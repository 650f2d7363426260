"""The brief: what an agent is told when its context starts, or starts again."""

from __future__ import annotations

import os
import time

from ..base import files
from ..base.layout import Section, fit
from ..base.text import clip, size
from ..memory import transcript
from ..memory.kinds import KINDS, stamp
from ..memory.table import Table
from . import rules as rulebook
from .reminders import note_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session

_AGREEMENT = """\
Working agreement (read {memory}/RULEBOOK.md in full before you change anything): record each \
rule, decision, requirement and lesson in the same turn, with `add`; supersede, never rewrite; \
keep CURRENT_STATE.md true; call nothing done until a test has passed (E2); stop and diagnose at \
the third identical failure; state every fallback; say "not found" rather than invent."""


def give(
    event: Event, project: Project, session: Session, reply: Reply, offered: list[Section]
) -> None:
    sections = _requests(project, session) if event.source == "compact" else []
    opening = "Throughline, after a compaction."
    whole = not _just_briefed(event, session)
    if whole:
        if event.source != "resume":
            session.context.clear()
        sections += offered
        opening = _opening(event, project)
    text, given, reply.left_out = fit(sections, reply.room - size(opening) - 3, project.command)
    if text and reply.tell_agent(f"{opening}\n\n{text}"):
        session.context["seen"] = session.context.get("seen", []) + rulebook.unseen(session, given)
    if whole and not event.agent:
        session.data["changed"] = []
        note_rules(rulebook.table(project), session)


def cached(project: Project, make: Callable[[Project], list[Section]]) -> list[Section]:
    """Sections that follow from the memory's files alone, made again only when those change."""
    version = stamp(project, tuple(KINDS), ("CURRENT_STATE.md", "BUILD_TRACKER.md"))
    table = Table(project, "brief", version, lambda project: {"sections": make(project)})
    return [Section(**section) for section in table.get("sections")]


def _just_briefed(event: Event, session: Session) -> bool:
    """Resume and compact can fire back to back, for one and the same context."""
    kind, source, when = session.data.get("last", ("", "", 0))
    if kind != "start" or time.time() - when > 60:
        return False
    pair = (source, event.source)
    return pair == ("compact", "resume") or (pair == ("resume", "compact") and event.queues_starts)


def _opening(event: Event, project: Project) -> str:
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
    # Codex expands no imports, so beside a project's own AGENTS.md nothing else brings ours.
    if event.client == "codex" and os.path.exists(project.path("RULEBOOK.md")):
        own = files.read_text(os.path.join(project.root, "AGENTS.md"))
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
