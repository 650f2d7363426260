"""After a tool: a reminder, once for each flow, that an edited file is part of it."""

from __future__ import annotations

from ..memory.kinds import stamp
from ..memory.table import Table
from .model import mind_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def remind_of_flows(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if not event.edits:
        return
    flows = Table(project, "flows", stamp(project, ("flow",)), _build)
    told = session.context.get("flows", [])
    for path in dict.fromkeys(project.relative(edit.path) for edit in event.edits[:50]):
        naming = () if project.in_memory(path) else flows.get(path.rpartition("/")[2], ())
        titles = [t for named, t in naming if f"/{path}".endswith("/" + named) and t not in told]
        listed = ", ".join(f'"{title}"' for title in dict.fromkeys(titles[:4]))
        if titles and reply.tell_agent(
            f"Throughline, background only: {path} is in the flow {listed} "
            f"({project.memory_dir}/FLOW.md). If the path through the code has changed, rewrite "
            "that section in this pass, with `add flow` and the same title."
        ):
            told = session.context["flows"] = told + titles


def _build(project: Project) -> dict[str, Any]:
    from .sections import flow_table

    return flow_table(project)


STEPS = (mind_model, remind_of_flows)
