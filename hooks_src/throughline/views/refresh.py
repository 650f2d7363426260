"""After a turn: redraw the views whose records have changed, and add the new messages."""

from __future__ import annotations

from ..base import files
from ..project import derived
from ..project.derived import Built, Derived, Table, stamp
from ..project.kinds import CATALOG, GRAPH, GRAPH_KINDS, NO_LINT, RULE_KINDS
from ..proof import goal
from .timeline import Timeline, locked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..project.project import Project
    from ..session.hook import Hook

#: What one Stop draws of a long history. Later turns go on from there, and `tree` draws it all.
_MESSAGES_A_TURN, _PICTURES_A_TURN = 25_000, 500


def refresh_views(hook: Hook) -> None:
    refresh(hook.project, hook.goal_status or goal.assess(hook.project)[0])


def refresh_graph(hook: Hook) -> None:
    keep_graph(hook.project, _redraw_graph)


def refresh(project: Project, status: str, force: bool = False) -> None:
    """Bring the tree's views up to date. `status` is the goal status, with which the tree ends."""

    def redraw_tree(project: Project) -> Built:
        from .redraw import redraw

        return redraw(project, status, timeline, None if force else _PICTURES_A_TURN)

    with locked(project):
        timeline = Timeline(project)
        if force or not timeline.is_intact():
            # The transcript may be another one, which changes the messages that decisions cite.
            timeline.discard()
            Table(project, "tree").discard()
        version = f"{status} {stamp(project, RULE_KINDS, ('CURRENT_STATE.md',))}"
        tree = Derived(project, "tree", version, redraw_tree)
        timeline.extend(tree, None if force else _MESSAGES_A_TURN)


def keep_graph(project: Project, draw: Callable[[Project], object]) -> None:
    """Call `draw`, unless the graph and the catalogue are there and follow from the records."""

    def build(project: Project) -> Built:
        draw(project)
        return Built({}, sought=[f"{project.memory_dir}/{name}" for name in (GRAPH, CATALOG)])

    Derived(project, "graph", stamp(project, GRAPH_KINDS), build)


def _redraw_graph(project: Project) -> None:
    if not derived.is_large(project):
        from .graph import draw

        draw(project)
        return
    # An old drawing would pass for a current one.
    note = (
        "The memory is too large for this page to be redrawn after each change. "
        f"Run `{project.command} graph` to draw it. {NO_LINT}\n"
    )
    files.write(project.path(GRAPH), f"# Graph\n\n{note}")
    files.write(project.path(CATALOG), f"# Catalogue\n\n{note}")
