"""At a prompt: the rules that have changed, are due again, or bear on what was asked."""

from __future__ import annotations

from ..base import files, jsonio
from ..base.text import terms
from . import rules as rulebook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents import Event, Reply
    from ..memory.project import Project
    from ..memory.session import Session
    from ..memory.table import Table

PINNED_EVERY = 20
_HEADING = "Throughline, background only (not a request). Recorded project rules that apply:"
#: A match on one word may be chance. Such hints draw on an allowance of bytes, which starts at
#: the first figure and grows by the second with each prompt, so that they cannot become noise.
_ALLOWANCE, _ALLOWANCE_GROWTH = 1200, 25


def remind(event: Event, project: Project, session: Session, reply: Reply) -> None:
    if not event.from_user:
        return
    rules, context = rulebook.table(project), session.context
    context["prompts"] = context.get("prompts", 0) + 1
    changed = _changes(rules, session, reply)
    strong, weak = _bearing_on(event.text, rules, project)
    if project.reminders == "always":
        due = [*changed, *rules.get("pinned"), *strong, *weak, *rules.get("top")]
        rulebook.give(rules, list(dict.fromkeys(due)), _HEADING, project, session, reply)
        return
    due = rulebook.unseen(session, changed + strong)
    if context["prompts"] % PINNED_EVERY == 0:
        due = list(dict.fromkeys(due + rules.get("pinned")))
    earned = _ALLOWANCE + _ALLOWANCE_GROWTH * context["prompts"] - context.get("hinted", 0)
    hints = [d for d in rulebook.unseen(session, weak) if d not in due][: 2 if earned > 0 else 0]
    room = reply.room
    given = rulebook.give(rules, due + hints, _HEADING, project, session, reply)
    if not due:
        context["hinted"] = context.get("hinted", 0) + room - reply.room
    # A change that did not fit waits for the next prompt.
    session.data["changed"] = [digest for digest in changed if digest not in given][:10]


def note_rules(rules: Table, session: Session) -> None:
    """Keep the list of rules as this session knows it, to tell later what has changed."""
    if session.data.get("rules") != rules.stamp:
        session.data["rules"] = rules.stamp
        files.write(session.file("rules"), rules.raw("all"))


def _changes(rules: Table, session: Session, reply: Reply) -> list[str]:
    """Rules that are new or edited since the session last looked. Those that ended are named."""
    waiting: list[str] = session.data.get("changed", [])
    if session.data.get("rules") == rules.stamp:
        return waiting
    now = rules.get("all")
    try:
        before = set(jsonio.loads(files.read_text(session.file("rules"))))
    except (ValueError, TypeError):
        before = set()
    note_rules(rules, session)
    standing = {digest.rpartition("#")[0] for digest in now}
    seen = session.context.get("seen", [])
    if ended := sorted({digest.rpartition("#")[0] for digest in seen} - standing):
        listed = ", ".join(ended[:20]) + f" and {len(ended) - 20} more" * (len(ended) > 20)
        reply.tell_agent(f"Throughline, background only. No longer in force: {listed}.")
    own = session.context.pop("own", [])
    current = set(now)
    seen = [d for d in seen if d in current] + [d for d in now if d.rpartition("#")[0] in own]
    session.context["seen"] = seen
    session.context.pop("paths", None)
    return rulebook.unseen(session, [d for d in now if d not in before or d in waiting])


def _bearing_on(text: str, rules: Table, project: Project) -> tuple[list[str], list[str]]:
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
