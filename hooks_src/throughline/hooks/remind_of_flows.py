"""After an edit to a file that a flow in FLOW.md names, asks the agent to keep that flow true.

It speaks once for each flow, and has nothing to do for a file that no flow names.
"""

from __future__ import annotations

from ..base.text import clip
from ..project.derived import stamp
from ..project.project import Project
from ..project.table import Derived
from ..session.hook import Hook

_MOST_EDITS = 50
_MOST_FLOWS = 4


class FlowsNamed:
    def __init__(self) -> None:
        self.titles: list[str] = []


def after_tool(hook: Hook) -> None:
    project, edits = hook.project, hook.event.edits
    flows = Derived(project, "flows", stamp(project, ("flow",)), _flows_by_file_name)
    told = hook.context.state(FlowsNamed).titles
    for path in dict.fromkeys(project.relative(edit.path) for edit in edits[:_MOST_EDITS]):
        titles = [
            title
            for named, title in flows.get(path.rpartition("/")[2], ())
            if f"/{path}".endswith(f"/{named}") and title not in told
        ]
        if not titles or project.in_memory(path):
            continue
        listed = ", ".join(f'"{title}"' for title in dict.fromkeys(titles[:_MOST_FLOWS]))
        if hook.reply.tell_agent(
            f"Throughline, background only: {path} is in the flow {listed} "
            f"({project.memory_dir}/FLOW.md). If the path through the code has changed, rewrite "
            "that section in this pass, with `add flow` and the same title."
        ):
            told.extend(titles)


def _flows_by_file_name(project: Project) -> dict[str, list[tuple[str, str]]]:
    """For a file's name: each path with that name in a flow, and the flow's title."""
    from ..records import store
    from ..records.codebase import mentions

    rows: dict[str, list[tuple[str, str]]] = {}
    for flow in store.load(project).of("flow"):
        for path in dict.fromkeys(path for path, _, _ in mentions(flow)):
            rows.setdefault(path.rpartition("/")[2], []).append((path, clip(flow.title, 120)))
    return rows
