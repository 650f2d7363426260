"""Saying that a rule is broken: its id, its reason and the way forward."""

from __future__ import annotations

from ..base.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Reply
    from ..memory.project import Project
    from ..memory.table import Table


def forbids(path: str, text: str) -> str:
    return (
        f"adding `{clip(text, 80)}` to {clip(path, 120)}" if text else f"changing {clip(path, 120)}"
    )


def reasons(broken: dict[str, str], rules: Table) -> str:
    """As many rules as a hook's budget holds, and the ids of the rest."""
    lines = [f"{rules.get('about ' + rule)} It forbids {what}." for rule, what in broken.items()]
    shown = 2 if len("".join(lines[:2]).encode("utf-8", "replace")) < 550 else 1
    rest = [clip(f"Also: {', '.join(list(broken)[shown:])}.", 80)] * (len(lines) > shown)
    return "\n".join([*(clip(line, 620) for line in lines[:shown]), *rest])


def way_out(broken: dict[str, str], project: Project) -> str:
    rule = next(iter(broken)).partition("#")[0]
    return (
        f"If the user has changed their mind, record a decision that supersedes {rule}; for an "
        f"exception that they agree to, run `{project.command} allow {rule} --why REASON`."
    )


def refuse(broken: dict[str, str], rules: Table, project: Project, reply: Reply) -> None:
    said = reasons(broken, rules)
    if project.enforcement == "block":
        reply.block = f"Blocked by {said}\nKeep to the rule, or ask. {way_out(broken, project)}"
    else:
        reply.tell_agent(f"Warning: this breaks {said}\nUndo it if you can, or tell the user.")
        reply.tell_user(f"Throughline warning: this breaks {said}")
