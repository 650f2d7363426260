"""One-line notices after the brief: a plan's model, an edited flow, the word "handoff"."""

from __future__ import annotations

import os

from ..base.text import words
from ..memory.derived import Derived, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..memory.project import Project
    from ..step import Hook


def mind_model(hook: Hook) -> None:
    """Claude names its model only in some events, and one heard at Stop must wait for a prompt."""
    event, project, session = hook.event, hook.project, hook.session
    if event.agent:
        return
    known = "" if event.kind == "start" and event.source != "compact" else session.model
    model = session.model = event.model or known
    # Between prompts, only a new model is worth a look at the plans.
    due = event.kind in ("start", "prompt") or (event.kind != "stop" and model != known)
    if not (model and due and os.path.isdir(project.path("plans"))):
        return
    version = stamp(project, ("plan",), ("BUILD_TRACKER.md",))
    accepted, pinned = Derived(project, "model", version, _build_model).get("pin", ([], ""))
    ask = f"This session runs on {model[:80]}: ask the user whether to switch or go on."
    said = f"Throughline: {pinned}. {ask}"
    fits = not pinned or any(_is(model, wanted) for wanted in accepted)
    if not fits and said != session.model_notice and hook.reply.tell_agent(said):
        session.model_notice = said


def _is(model: str, wanted: str) -> bool:
    """`opus` is any Opus. A name with a version may be followed only by a date or a size."""
    name = " ".join(words(wanted))
    _, found, rest = f" {' '.join(words(model))} ".partition(f" {name} ")
    exact = all(len(word) > 1 and word[0].isdigit() for word in rest.split())
    return bool(found) and (exact or not any(map(str.isdigit, name)))


def _build_model(project: Project) -> dict[str, Any]:
    from .sections import model_table

    return model_table(project)


def remind_of_flows(hook: Hook) -> None:
    project = hook.project
    if not hook.event.edits:
        return
    flows = Derived(project, "flows", stamp(project, ("flow",)), _build_flows)
    told = hook.session.context.flows
    for path in dict.fromkeys(project.relative(edit.path) for edit in hook.event.edits[:50]):
        naming = () if project.in_memory(path) else flows.get(path.rpartition("/")[2], ())
        titles = [t for named, t in naming if f"/{path}".endswith("/" + named) and t not in told]
        listed = ", ".join(f'"{title}"' for title in dict.fromkeys(titles[:4]))
        if titles and hook.reply.tell_agent(
            f"Throughline, background only: {path} is in the flow {listed} "
            f"({project.memory_dir}/FLOW.md). If the path through the code has changed, rewrite "
            "that section in this pass, with `add flow` and the same title."
        ):
            told = hook.session.context.flows = told + titles


def _build_flows(project: Project) -> dict[str, Any]:
    from .sections import flow_table

    return flow_table(project)


_WORDS = ("handoff", "handover")


def nudge_handoff(hook: Hook) -> None:
    event = hook.event
    if not event.from_user or len(event.text) > 40 or event.text.lstrip()[:1] in "/$":
        return
    said = "".join(filter(str.isalpha, event.text.lower())).replace("please", "")
    if said.removeprefix("ok").removesuffix("now") in _WORDS:
        hook.reply.tell_agent(
            "Throughline: the user wants this work parked. Use the handoff skill, or run "
            f"`{hook.project.command} handoff --stopped WHERE --why REASON --next ONE_ACTION "
            "[--open QUESTION] [--runs JOBS]` and show the block that it prints."
        )
