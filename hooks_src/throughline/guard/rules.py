"""The blocking rules in force for a session, and telling the user when one stops holding."""

from __future__ import annotations

import os

from ..base import files, globs
from ..memory.kinds import RULE_KINDS, stamp
from ..memory.table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session


def table(project: Project) -> Table:
    """See `index.build` for the keys."""
    return Table(project, "guard", stamp(project, RULE_KINDS), _build)


def _build(project: Project) -> dict[str, Any]:
    from .index import build

    return build(project)


def for_path(rules: Table, project: Project, path: str) -> list[tuple[str, str]]:
    """The rules over a file, each with its forbidden text, or "" if the file must not change."""
    found = []
    for anchor in globs.anchors(path) if path else ():
        for rule, patterns, text, home in rules.get("path " + anchor, ()):
            if project.in_memory(path) or path.startswith(".agents/throughline/"):
                # Recording a rule must stay possible, so a pattern must name the folder.
                folder = path.partition("/")[0]
                patterns = [p for p in patterns if not text and (folder in p or p[:1] == "!")]
            if not (text and path == home) and globs.covers(patterns, path):
                found.append((rule, text))
    return list(dict.fromkeys(found))


def is_lifted(session: Session, rule: str) -> bool:
    return rule.partition("#")[0] in session.data.get("lifted", ())


def watch(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if project.enforcement != "off":
        current(project, session, reply)


def current(project: Project, session: Session, reply: Reply) -> Table:
    """The rules as they stand, after telling the user of any that has ended or been lifted."""
    rules, data = table(project), session.data
    if data.get("blocking", [""])[0] != rules.stamp:
        ids, before = rules.get("ids", []), data.get("blocking", ["", ""])[1].split()
        ended = sorted(set(before).difference(ids))
        for rule in ended[:10]:
            how = rules.get("ended " + rule, f"{rule} or its `Forbid` lines were removed")
            reply.tell_user(f"Throughline: {how}, so it no longer blocks anything.")
        if ended[10:]:
            reply.tell_user(f"The same goes for {len(ended) - 10} more rules.")
        data["blocking"] = [rules.stamp, " ".join(ids)]
    path = project.path("ALLOWANCES.md")
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size != data.get("allowances", 0):
        from ..memory.allowances import read

        data["allowances"] = size
        for rule, session_id, why in read(files.read_text(path)):
            if session_id == session.id and not is_lifted(session, rule):
                data.setdefault("lifted", []).append(rule)
                reply.tell_user(f"Throughline: {rule} is lifted for this session: {why[:500]}")
    return rules
