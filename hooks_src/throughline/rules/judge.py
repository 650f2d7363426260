"""`Forbid path` and `Forbid text`, applied to a change before it is made."""

from __future__ import annotations

import os

from ..base import files
from ..base.text import clip
from . import index as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Edit, Event, Reply
    from ..memory.derived import Derived
    from ..memory.project import Project
    from ..memory.session import Session


_LOOKING = ("cat", "grep", "rg", "head", "tail", "ls", "wc", "pytest")


def broken_by(edit: Edit, rules: Derived, project: Project) -> list[tuple[str, str]]:
    """Each rule that an edit would break, with what the rule forbids."""
    source = _over(edit.path, rules, project)
    target = _over(edit.moved_to, rules, project) if edit.moved_to else source
    broken = [(rule, path, "") for (rule, text), path in {**source, **target}.items() if not text]
    if any(text for _, text in target) and not edit.deleted:
        before = content(edit.path)
        for (rule, text), path in target.items():
            # A move brings all that the file holds under a rule that did not cover it.
            carried = 0 if (rule, text) in source else before.count(text)
            if text and carried + _gain(edit, before, text) > 0:
                broken.append((rule, path, text))
    if not broken:
        return []

    return [(rule, forbids(path, text)) for rule, path, text in broken]


def _over(path: str, rules: Derived, project: Project) -> dict[tuple[str, str], str]:
    """The rules over a file, by its own name and by the one that a link leads to."""
    names = dict.fromkeys(map(project.relative, (path, os.path.realpath(path))))
    return {
        rule: name for name in names for rule in rulebook.blocking_for_path(rules, project, name)
    }


def _gain(edit: Edit, before: str, text: str) -> int:
    if edit.whole:
        return edit.added.count(text) - before.count(text)
    gain = edit.added.count(text) - edit.removed.count(text)
    if gain or not edit.removed or not edit.added:
        return gain
    # The text may be completed by what stands round the edit.
    return before.replace(edit.removed, edit.added, 1).count(text) - before.count(text)


def content(path: str, limit: int = files.MAX_FILE) -> str:
    """What a regular file holds; nothing for any other."""
    try:
        return files.read_text(path, limit) if os.path.isfile(path) else ""
    except OSError:
        return ""


def note_texts(event: Event, project: Project, session: Session, texts: list[str]) -> None:
    """Count forbidden text in a command and the files that it names, before it runs.

    Git cannot say what an uncommitted file held before the turn, and that is not the agent's doing.
    """
    turn, words = session.turn, event.command[:2000].replace(">", " > ").split()
    if not words or (words[0] in _LOOKING and not any(sign in event.command for sign in ">|&;\n")):
        return
    spelled = [text for text in texts if text in event.command]
    named = [word.strip("'\"();|&<") for word in words if "." in word or "/" in word]
    for word in [word for word in named if word and not any(c in word for c in "$*\0")][:12]:
        path = project.relative(event.absolute(word))
        if path and path not in turn.texts_before:
            before = content(event.absolute(word), 200_000)
            if before or not os.path.exists(event.absolute(word)):
                counts = {text: before.count(text) for text in texts if text in before}
                turn.texts_before[path] = counts
                spelled += counts if path.endswith((".py", ".sh", ".patch", ".diff")) else ()
    turn.spelled = list({*turn.spelled, *spelled})


def forbids(path: str, text: str) -> str:
    return (
        f"adding `{clip(text, 80)}` to {clip(path, 120)}" if text else f"changing {clip(path, 120)}"
    )


def reasons(broken: dict[str, str], rules: Derived) -> str:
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


def refuse(broken: dict[str, str], rules: Derived, project: Project, reply: Reply) -> None:
    said = reasons(broken, rules)
    if project.enforcement == "block":
        reply.block = f"Blocked by {said}\nKeep to the rule, or ask. {way_out(broken, project)}"
    else:
        reply.tell_agent(f"Warning: this breaks {said}\nUndo it if you can, or tell the user.")
        reply.tell_user(f"Throughline warning: this breaks {said}")
