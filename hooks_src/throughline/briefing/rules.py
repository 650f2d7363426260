"""The active rules as a look-up table, and giving them to an agent that has not seen them."""

from __future__ import annotations

from ..base import globs
from ..memory.kinds import RULE_KINDS, stamp
from ..memory.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Reply
    from ..memory.project import Project
    from ..memory.session import Session

_FOOTER_ROOM = 90


def table(project: Project) -> Table:
    """See `index.build` for the keys. A rule is named by its digest, which changes when it does."""
    return Table(project, "rules", stamp(project, RULE_KINDS), _build)


def _build(project: Project) -> dict[str, Any]:
    from .index import build

    return build(project)


def for_path(rules: Table, path: str) -> list[str]:
    """The rules whose `Affects` covers a path, those that name it most closely first."""
    groups = (group for anchor in globs.anchors(path) for group in rules.get("path " + anchor, ()))
    return [d for patterns, digests in groups if globs.covers(patterns, path) for d in digests]


def unseen(session: Session, digests: list[str]) -> list[str]:
    seen = set(session.context.get("seen", ()))
    return [digest for digest in dict.fromkeys(digests) if digest not in seen]


def give(
    rules: Table, digests: list[str], heading: str, project: Project, session: Session, reply: Reply
) -> list[str]:
    """Add as many of these rules as fit, whole, count the rest, and return those given."""
    lines, given = [heading], []
    room = reply.room - len(heading.encode()) - _FOOTER_ROOM
    for digest in digests[:30]:
        line = rules.get("rule " + digest, "")
        cost = len(line.encode("utf-8", "replace")) + 1
        if line and cost <= room:
            room -= cost
            lines.append(line)
            given.append(digest)
    if left := len(digests) - len(given):
        reply.left_out += left
        lines.append(f"({left} more: `{project.command} list rules`)")
    if not given or not reply.tell_agent("\n".join(lines)):
        return []
    session.context["seen"] = session.context.get("seen", []) + unseen(session, given)
    return given
