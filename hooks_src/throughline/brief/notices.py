"""One-line notices after the brief: a plan's model, an edited flow, the word "handoff"."""

from __future__ import annotations

import os

from ..base.text import words
from ..memory.derived import Derived, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..step import Hook

_MOST_EDITS = 50
_MOST_FLOWS = 4
_HANDOFF_WORDS = ("handoff", "handover")
#: A longer prompt says more than the word.
_LONGEST_HANDOFF = 40


def mind_model(hook: Hook) -> None:
    """Tell the agent, once, if the top plan pins another model than the session runs on."""
    event, project, session = hook.event, hook.project, hook.session
    if event.agent:
        return
    # A client may name its model only in some events. A new start may be on another one.
    restarted = event.kind == "start" and event.source != "compact"
    known = "" if restarted else session.model
    model = session.model = event.model or known
    # A model heard at Stop must wait for a prompt. At a tool, only a new one is worth a look.
    if not model or event.kind == "stop":
        return
    if event.kind not in ("start", "prompt") and model == known:
        return
    if not os.path.isdir(project.path("plans")):
        return
    version = stamp(project, ("plan",), ("BUILD_TRACKER.md",))
    table = Derived(project, "pin", version, "brief.sections:model_table")
    accepted = table.get("models")
    if not accepted or any(_is_model(model, wanted) for wanted in accepted):
        return
    notice = (
        f"Throughline: {table.get('pin')}. This session runs on {model[:80]}: ask the user "
        "whether to switch or go on."
    )
    if notice != session.model_notice and hook.reply.tell_agent(notice):
        session.model_notice = notice


def remind_of_flows(hook: Hook) -> None:
    """After an edit to a file that a flow names, once for each flow."""
    project, edits = hook.project, hook.event.edits
    if not edits:
        return
    flows = Derived(project, "flows", stamp(project, ("flow",)), "brief.sections:flow_table")
    told = hook.session.context.flows
    for path in dict.fromkeys(project.relative(edit.path) for edit in edits[:_MOST_EDITS]):
        if project.in_memory(path):
            continue
        titles = [
            title
            for named, title in flows.get(path.rpartition("/")[2], ())
            if f"/{path}".endswith(f"/{named}") and title not in told
        ]
        listed = ", ".join(f'"{title}"' for title in dict.fromkeys(titles[:_MOST_FLOWS]))
        if titles and hook.reply.tell_agent(
            f"Throughline, background only: {path} is in the flow {listed} "
            f"({project.memory_dir}/FLOW.md). If the path through the code has changed, rewrite "
            "that section in this pass, with `add flow` and the same title."
        ):
            told.extend(titles)


def nudge_handoff(hook: Hook) -> None:
    """When the user says only "handoff", tell the agent what that means here."""
    event = hook.event
    if not event.from_user or len(event.text) > _LONGEST_HANDOFF:
        return
    # These start the skill itself.
    if event.text.lstrip().startswith(("/", "$")):
        return
    letters = "".join(filter(str.isalpha, event.text.lower()))
    if letters.replace("please", "").removeprefix("ok").removesuffix("now") in _HANDOFF_WORDS:
        hook.reply.tell_agent(
            "Throughline: the user wants this work parked. Use the handoff skill, or run "
            f"`{hook.project.command} handoff --stopped WHERE --why REASON --next ONE_ACTION "
            "[--open QUESTION] [--runs JOBS]` and show the block that it prints."
        )


def _is_model(model: str, wanted: str) -> bool:
    """`opus` is any Opus. A name with a version may be followed only by a date or a size."""
    name = " ".join(words(wanted))
    _, found, rest = f" {' '.join(words(model))} ".partition(f" {name} ")
    if not found:
        return False
    if not any(character.isdigit() for character in name):
        return True
    return all(len(word) > 1 and word[0].isdigit() for word in rest.split())
