"""The blocking rules in force for a session, and telling the user when one stops holding."""

from __future__ import annotations

import os
import time

from ..base import files, globs
from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.derived import Derived, stamp
from ..memory.kinds import RULE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..clients import Reply
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


def blocking_table(project: Project) -> Derived:
    """See `index.build` for the keys."""
    return Derived(project, "guard", stamp(project, RULE_KINDS), _build_blocking)


def _build_blocking(project: Project) -> dict[str, Any]:
    from .compiler import build_blocking

    return build_blocking(project)


def blocking_for_path(rules: Derived, project: Project, path: str) -> list[tuple[str, str]]:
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
    return rule.partition("#")[0] in session.lifted


def watch(hook: Hook) -> None:
    if hook.project.enforcement != "off":
        current(hook.project, hook.session, hook.reply)


def current(project: Project, session: Session, reply: Reply) -> Derived:
    """The rules as they stand, after telling the user of any that has ended or been lifted."""
    rules = blocking_table(project)
    if session.blocking[0] != rules.stamp:
        ids, before = rules.get("ids", []), session.blocking[1].split()
        ended = sorted(set(before).difference(ids))
        for rule in ended[:10]:
            how = rules.get("ended " + rule, f"{rule} or its `Forbid` lines were removed")
            reply.tell_user(f"Throughline: {how}, so it no longer blocks anything.")
        if ended[10:]:
            reply.tell_user(f"The same goes for {len(ended) - 10} more rules.")
        session.blocking = [rules.stamp, " ".join(ids)]
    path = project.path("ALLOWANCES.md")
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size != session.allowances:
        session.allowances = size
        for rule, session_id, why in read_allowances(files.read_text(path)):
            if session_id == session.id and not is_lifted(session, rule):
                session.lifted.append(rule)
                reply.tell_user(f"Throughline: {rule} is lifted for this session: {why[:500]}")
    return rules


_FOOTER_ROOM = 90


def table(project: Project) -> Derived:
    """See `index.build` for the keys. A rule is named by its digest, which changes when it does."""
    return Derived(project, "rules", stamp(project, RULE_KINDS), _build)


def _build(project: Project) -> dict[str, Any]:
    from .compiler import build

    return build(project)


def for_path(rules: Derived, path: str) -> list[str]:
    """The rules whose `Affects` covers a path, those that name it most closely first."""
    groups = (group for anchor in globs.anchors(path) for group in rules.get("path " + anchor, ()))
    return [d for patterns, digests in groups if globs.covers(patterns, path) for d in digests]


def unseen(session: Session, digests: list[str]) -> list[str]:
    seen = set(session.context.seen)
    return [digest for digest in dict.fromkeys(digests) if digest not in seen]


def give(
    rules: Derived,
    digests: list[str],
    heading: str,
    project: Project,
    session: Session,
    reply: Reply,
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
    session.context.seen = session.context.seen + unseen(session, given)
    return given


ALLOWANCES = "ALLOWANCES.md"
_ALLOWANCES_HEAD = "# Allowances\n\nRules lifted with `allow`, each for one session only.\n\n"


def add_allowance(project: Project, rule_id: str, session_id: str, why: str) -> None:
    from ..memory.writer import rewrite

    when, why = time.strftime("%Y-%m-%d %H:%M:%S"), clip(one_line(redact(why)), 500)
    line = f"- {when} · {rule_id} · session {session_id} · {why}\n"
    rewrite(
        project,
        ALLOWANCES,
        lambda text: (text.rstrip("\n") + "\n" if text else _ALLOWANCES_HEAD) + line,
    )


def read_allowances(text: str) -> list[tuple[str, str, str]]:
    """The rule, the session and the reason of each line."""
    rows = (line.split(" · ", 3) for line in text.splitlines())
    return [(row[1], row[2].removeprefix("session "), row[3]) for row in rows if len(row) == 4]
