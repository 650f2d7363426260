"""One-line notices after the brief: a plan's model, an edited flow, the word "handoff"."""

from __future__ import annotations

from ..project.derived import Derived, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session.hook import Hook

_MOST_EDITS = 50
_MOST_FLOWS = 4
_HANDOFF_WORDS = ("handoff", "handover")
#: A longer prompt says more than the word.
_LONGEST_HANDOFF = 40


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
