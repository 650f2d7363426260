"""At a prompt: the rules that have changed, are due again, or bear on what was asked."""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..base.text import terms
from . import index as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event, Reply
    from ..memory.derived import Derived
    from ..memory.project import Project
    from ..memory.session import Session
    from ..step import Hook


PINNED_EVERY = 20
_HEADING = "Throughline, background only (not a request). Recorded project rules that apply:"
#: A match on one word may be chance. Such hints draw on an allowance of bytes, which starts at
#: the first figure and grows by the second with each prompt, so that they cannot become noise.
_ALLOWANCE, _ALLOWANCE_GROWTH = 1200, 25


def remind(hook: Hook) -> None:
    project, session, reply = hook.project, hook.session, hook.reply
    if not hook.event.from_user:
        return
    rules, context = rulebook.table(project), session.context
    context.prompts = context.prompts + 1
    changed = _changes(rules, session, reply)
    strong, weak = _bearing_on(hook.event.text, rules, project)
    if project.reminders == "always":
        due = [*changed, *rules.get("pinned"), *strong, *weak, *rules.get("top")]
        rulebook.give(rules, list(dict.fromkeys(due)), _HEADING, project, session, reply)
        return
    due = rulebook.unseen(session, changed + strong)
    if context.prompts % PINNED_EVERY == 0:
        due = list(dict.fromkeys(due + rules.get("pinned")))
    earned = _ALLOWANCE + _ALLOWANCE_GROWTH * context.prompts - context.hinted
    hints = [d for d in rulebook.unseen(session, weak) if d not in due][: 2 if earned > 0 else 0]
    room = reply.room
    given = rulebook.give(rules, due + hints, _HEADING, project, session, reply)
    if not due:
        context.hinted = context.hinted + room - reply.room
    # A change that did not fit waits for the next prompt.
    session.changed = [digest for digest in changed if digest not in given][:10]


def note_rules(rules: Derived, session: Session) -> None:
    """Keep the list of rules as this session knows it, to tell later what has changed."""
    if session.rules != rules.stamp:
        session.rules = rules.stamp
        files.write(session.file("rules"), rules.raw("all"))


def _changes(rules: Derived, session: Session, reply: Reply) -> list[str]:
    """Rules that are new or edited since the session last looked. Those that ended are named."""
    waiting: list[str] = session.changed
    if session.rules == rules.stamp:
        return waiting
    now = rules.get("all")
    try:
        before = set(jsonio.loads(files.read_text(session.file("rules"))))
    except (ValueError, TypeError):
        before = set()
    note_rules(rules, session)
    standing = {digest.rpartition("#")[0] for digest in now}
    seen = session.context.seen
    if ended := sorted({digest.rpartition("#")[0] for digest in seen} - standing):
        listed = ", ".join(ended[:20]) + f" and {len(ended) - 20} more" * (len(ended) > 20)
        reply.tell_agent(f"Throughline, background only. No longer in force: {listed}.")
    own, session.context.own = session.context.own, []
    current = set(now)
    seen = [d for d in seen if d in current] + [d for d in now if d.rpartition("#")[0] in own]
    session.context.seen = seen
    session.context.paths.clear()
    return rulebook.unseen(session, [d for d in now if d not in before or d in waiting])


def _bearing_on(text: str, rules: Derived, project: Project) -> tuple[list[str], list[str]]:
    """Rules that the text names, by id, path or several words; and those it names by one word."""
    # A request is at the start or the end of a long paste.
    text = text if len(text) <= 2000 else f"{text[:1200]} {text[-800:]}"
    named: list[str] = []
    marked = (word.strip("`'\"()[],:;?!@").rstrip(".") for word in text.split())
    for word in [word for word in marked if "/" in word or "." in word or "-" in word][:12]:
        named += rules.get("id " + word.lower(), [])
        if "/" in word or "." in word:
            path = project.relative(word) if word.startswith(project.root) else word
            named += rulebook.for_path(rules, path.removeprefix("./"))[:5]
    scores: dict[str, list[float]] = {}
    for term in terms(text)[:80]:
        for digest, weight in rules.get("word " + term, ()):
            scores.setdefault(digest, []).append(weight)
    best = sorted((d for d in scores if sum(scores[d]) >= 1), key=lambda d: -sum(scores[d]))[:4]
    strong = [d for d in best if sum(scores[d]) >= 1.5 and len(scores[d]) > 1]
    return named + strong, [digest for digest in best if digest not in strong]


#: A held edit must be written again, which is not worth it for a large one.
_LARGEST_HELD = 2000
_FILE_HEADING = "Throughline, background only (not a request). Recorded project rules for {}:"
_HELD = (
    "Held once, so that you see these rules first. Nothing was changed. "
    "If the edit keeps to them, make it again and it will pass."
)


def remind_of_files(hook: Hook) -> None:
    event, project, session, reply = hook.event, hook.project, hook.session, hook.reply
    if reply.block:
        return
    repeat = bool(event.edits) and project.reminders == "always"
    told = session.context.paths
    paths = [path for path in map(project.relative, _named(event)) if path]
    if not paths:
        return
    rules = rulebook.table(project)
    covering = {path: rulebook.for_path(rules, path) for path in paths}
    # More rules than fit are counted once for a file, and not dealt out on every later use.
    fresh = {
        path: new
        for path, digests in covering.items()
        if told.get(path) != rules.stamp and (new := rulebook.unseen(session, digests))
    }
    due = [digest for new in fresh.values() for digest in new]
    if repeat:
        due += [digest for digests in covering.values() for digest in digests] + rules.get("top")
    hold = bool(fresh) and _may_hold(event, project, session)
    reply.room -= (len(_HELD) + 1) * hold
    heading = _FILE_HEADING.format(", ".join(fresh or covering)[:120])
    if rulebook.give(rules, list(dict.fromkeys(due)), heading, project, session, reply):
        if len(fresh) == 1:
            told.update(dict.fromkeys(fresh, rules.stamp))
        if hold:
            session.turn.held = True
            reply.block = f"{reply.context.pop()}\n{_HELD}"


def _named(event: Event) -> list[str]:
    if event.edits:
        return [path for edit in event.edits[:50] for path in (edit.path, edit.moved_to) if path]
    if event.read:
        return [event.read]
    words = (word.strip("'\"`();|&<>,") for word in event.command[:2000].split()[1:])
    named = [word for word in words if word and word[0] not in "-$" and "://" not in word]
    paths = [event.absolute(word) for word in dict.fromkeys(named)][:30]
    return [path for path in paths if os.path.lexists(path)][:12]


def _may_hold(event: Event, project: Project, session: Session) -> bool:
    written = "".join(edit.added + edit.removed for edit in event.edits)
    small = len(written[:3000].encode("utf-8", "replace")) <= _LARGEST_HELD
    return bool(event.edits) and small and project.enforcement == "block" and not session.turn.held
