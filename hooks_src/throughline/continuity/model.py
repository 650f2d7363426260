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
    model = session.data["model"] = event.model or session.data.get("model", "")
    if model == session.data.get("model minded", "") or event.kind == "stop":
        return
    pin = None
    if os.path.isdir(project.path("plans")):
        version = stamp(project, ("plan",), ("BUILD_TRACKER.md",))
        pin = Table(project, "model", version, _build).get("pin")
    if pin and not any(_is(model, wanted) for wanted in pin[0]):
        ask = f"This session runs on {model[:80]}: ask the user whether to switch or go on."
        if not reply.tell_agent(f"Throughline: {pin[1]}. {ask}"):
            return
    session.data["model minded"] = model


def _is(model: str, wanted: str) -> bool:
    """`opus` is any Opus. A name with a version may be followed only by a date or a size."""
    name = " ".join(words(wanted))
    _, found, rest = f" {' '.join(words(model))} ".partition(f" {name} ")
    exact = all(len(word) > 1 and word[0].isdigit() for word in rest.split())
    return bool(found) and (exact or not any(map(str.isdigit, name)))


def _build(project: Project) -> dict[str, Any]:
    from .sections import model_table

    return model_table(project)
