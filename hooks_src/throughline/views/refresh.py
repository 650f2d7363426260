"""Bringing the views up to date. The code that draws is loaded only if a record has changed."""

from __future__ import annotations

from ..history.transcript import Transcript
from ..project.derived import is_large, stamp
from ..project.kinds import CATALOG, GRAPH, GRAPH_KINDS, NO_LINT, RULE_KINDS
from ..project.project import Project
from ..project.table import Built, Derived, Table
from . import output, timeline


def refresh(project: Project, status: str, force: bool = False) -> None:
    """The views of the tree, which ends with the goal's `status`. `force` draws all afresh."""

    def build(project: Project) -> Built:
        from .redraw import redraw

        return redraw(project, status)

    # Which messages the decisions cite depends on whose transcript this is.
    sources = stamp(project, RULE_KINDS, ("CURRENT_STATE.md",))
    version = f"{status} {Transcript(project).tag()} {sources}"
    with output.locked(project):
        if force:
            Table(project, "tree").discard()
        timeline.update(project, Derived(project, "tree", version, build).get)


def refresh_graph(project: Project, force: bool = False) -> None:
    """`GRAPH.md` and `CATALOG.md`. Only with `force` are they drawn for a large memory."""

    def build(project: Project) -> Built:
        if force or not is_large(project):
            from .graph import draw

            draw(project)
        else:
            # An old drawing would pass for a current one.
            note = "The memory is too large for this page to be redrawn after each change."
            note += f" Run `{project.command} graph` to draw it. {NO_LINT}\n"
            output.write(project, GRAPH, f"# Graph\n\n{note}")
            output.write(project, CATALOG, f"# Catalogue\n\n{note}")
        return Built({}, sought=[f"{project.memory_dir}/{name}" for name in (GRAPH, CATALOG)])

    if force:
        Table(project, "graph").discard()
    Derived(project, "graph", stamp(project, GRAPH_KINDS), build)
