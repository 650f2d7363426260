"""Telling a session, once, that the top plan pins another model."""

from __future__ import annotations

import os

from ..base.text import words
from ..memory.kinds import stamp
from ..memory.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def mind_model(event: Event, project: Project, session: Session, reply: Reply) -> None:
    """Claude names its model only in some events, and one heard at Stop must wait for a prompt."""
    if event.agent:
        return
    data = session.data
    known = "" if event.kind == "start" and event.source != "compact" else data.get("model", "")
    model = data["model"] = event.model or known
    # Between prompts, only a new model is worth a look at the plans.
    due = event.kind in ("start", "prompt") or (event.kind != "stop" and model != known)
    if not (model and due and os.path.isdir(project.path("plans"))):
        return
    version = stamp(project, ("plan",), ("BUILD_TRACKER.md",))
    accepted, pinned = Table(project, "model", version, _build).get("pin", ([], ""))
    ask = f"This session runs on {model[:80]}: ask the user whether to switch or go on."
    said = f"Throughline: {pinned}. {ask}"
    fits = not pinned or any(_is(model, wanted) for wanted in accepted)
    if not fits and said != data.get("model told") and reply.tell_agent(said):
        data["model told"] = said


def _is(model: str, wanted: str) -> bool:
    """`opus` is any Opus. A name with a version may be followed only by a date or a size."""
    name = " ".join(words(wanted))
    _, found, rest = f" {' '.join(words(model))} ".partition(f" {name} ")
    exact = all(len(word) > 1 and word[0].isdigit() for word in rest.split())
    return bool(found) and (exact or not any(map(str.isdigit, name)))


def _build(project: Project) -> dict[str, Any]:
    from .sections import model_table

    return model_table(project)
