"""Reminding the agent of rules: those that bear on a prompt, and those over a file that it uses."""

from __future__ import annotations

import os

from ..base.text import both_ends, size
from . import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..clients import Event
    from ..session.hook import Hook
    from .index import RuleIndex


_OPENING = "Throughline, background only"
_PROMPT_HEADING = _OPENING + " (not a request). Recorded project rules that apply:"
_FILE_HEADING = _OPENING + " (not a request). Recorded project rules for {}:"
_HELD = (
    "Held once, so that you see these rules first. Nothing was changed. "
    "If the edit keeps to them, make it again and it will pass."
)
#: Bytes kept for the line that counts the rules which did not fit.
_FOOTER_ROOM = 90
_MOST_TRIED = 30
_MOST_ENDED_NAMED = 20
#: How many changed rules that did not fit wait for the next prompt.
_MOST_WAITING = 10
#: Pinned rules are repeated after this many prompts.
_PINNED_EVERY = 20
#: A rule that was given so many prompts ago has faded, and is given again when it is the topic.
_FADED_AFTER = 8

#: Of a long paste only the start and the end are read, since that is where the request is.
_PASTE_START, _PASTE_END = 1200, 800
_MOST_TERMS = 80
_MOST_NAMES = 12
_MOST_BY_PATH, _MOST_BY_TERMS = 5, 4
#: The total weight of terms that makes a rule a hint and, if there are several, a sure match.
_HINT_SCORE, _SURE_SCORE = 1.0, 1.5
#: A sentence has a rule as its topic if they share so many terms, and the telling ones weigh this
#: much together. Everyday words, and those of a rule's reason, weigh too little to be telling.
_TOPIC_TERMS, _TOPIC_SCORE, _TELLING = 3, 1.75, 0.5
_MOST_HINTS = 2
#: A hint may be chance. Hints draw on a budget of bytes that grows with each prompt, so that
#: they cannot become noise.
_HINT_BUDGET, _HINT_BUDGET_PER_PROMPT = 1200, 25

#: A held edit must be written again, which is not worth it for one of more bytes than this.
_LARGEST_HELD = 2000
_MOST_EDITS = 50
_LONGEST_SCANNED_LINE = 2000


class _Reminder:
    """As many rules as fit whole in `room` bytes, under a heading, with a count of the rest."""

    def __init__(self, hook: Hook, heading: str, digests: list[str], room: int) -> None:
        self._hook = hook
        self.given: list[str] = []
        rules, digests = index.current(hook), list(dict.fromkeys(digests))
        lines = [heading]
        room -= size(heading) + _FOOTER_ROOM
        for digest in digests[:_MOST_TRIED]:
            line = rules.line(digest)
            if line and size(line) < room:
                room -= size(line) + 1
                lines.append(line)
                self.given.append(digest)
        if left_out := len(digests) - len(self.given):
            hook.reply.left_out += left_out
            lines.append(f"({left_out} more: `{hook.project.command} list rules`)")
        self.text = "\n".join(lines)
        self._ids = [index.id_of(digest) for digest in self.given]

    def tell(self) -> None:
        if self.given and self._hook.reply.tell_agent(self.text, self._ids):
            index.note_given(self._hook.session, self.given)
            context = self._hook.session.context
            context.reminded.update(dict.fromkeys(self.given, context.prompts))

    def hold_edit(self) -> None:
        """Context reaches the agent only after its edit is made. A denial reaches it before."""
        self._hook.reply.deny(f"{self.text}\n{_HELD}", self._ids)
        self._hook.session.turn.held = True
        index.note_given(self._hook.session, self.given)


class _Bearing:
    """The rules that surely bear on a prompt, that it hints at, and that it is about."""

    def __init__(self, hook: Hook, rules: RuleIndex) -> None:
        text = both_ends(hook.event.text, _PASTE_START, _PASTE_END)
        self.sure = _named_in(text, hook, rules)
        self.hints: list[str] = []
        self.topics: list[str] = []
        for digest, weights in _matching(text, rules):
            if len(weights) > 1 and sum(weights) >= _SURE_SCORE:
                self.sure.append(digest)
            elif sum(weights) >= _HINT_SCORE:
                self.hints.append(digest)
            telling = sum(weight for weight in weights if weight >= _TELLING)
            if len(weights) >= _TOPIC_TERMS and telling >= _TOPIC_SCORE:
                self.topics.append(digest)


def announce(hook: Hook) -> None:
    """At a prompt: the rules that have changed or are due again, whatever was asked."""
    if not hook.event.from_user:
        return
    rules = index.current(hook)
    session, context = hook.session, hook.session.context
    context.prompts += 1
    _name_ended(hook)
    changed = index.unseen(session, session.changed)
    if hook.project.reminders == "always":
        session.changed = []
        bearing = _Bearing(hook, rules)
        due = [*changed, *rules.pinned(), *bearing.sure, *bearing.hints, *rules.most_important()]
        _Reminder(hook, _PROMPT_HEADING, due, hook.reply.room).tell()
        return
    pinned = rules.pinned() if context.prompts % _PINNED_EVERY == 0 else []
    _Reminder(hook, _PROMPT_HEADING, changed + pinned, hook.reply.room).tell()
    session.changed = index.unseen(session, changed)[:_MOST_WAITING]


def remind(hook: Hook) -> None:
    """At a prompt: the rules that bear on what was asked."""
    if not hook.event.from_user or hook.project.reminders == "always":
        return
    session, context = hook.session, hook.session.context
    bearing = _Bearing(hook, index.current(hook))
    due = index.unseen(session, bearing.sure)
    due += [digest for digest in bearing.topics if _has_faded(hook, digest)]
    hints = [digest for digest in index.unseen(session, bearing.hints) if digest not in due]
    if context.hinted >= _HINT_BUDGET + _HINT_BUDGET_PER_PROMPT * context.prompts:
        hints = []
    reminder = _Reminder(hook, _PROMPT_HEADING, due + hints[:_MOST_HINTS], hook.reply.room)
    reminder.tell()
    if reminder.given and not due:
        context.hinted += size(reminder.text)


def remind_of_files(hook: Hook) -> None:
    """Before a tool: the rules whose `Affects` covers a file that it reads, edits or names."""
    project, context = hook.project, hook.session.context
    if hook.reply.block:
        return
    paths = [path for path in map(project.relative, _files_used(hook.event)) if path]
    if not paths:
        return
    rules = index.current(hook)
    covering = {path: rules.affecting(path) for path in paths}
    fresh_paths, due = [], []
    for path, digests in covering.items():
        unseen = index.unseen(hook.session, digests)
        if unseen and context.paths.get(path) != rules.stamp:
            fresh_paths.append(path)
            due += unseen
    if hook.event.edits and project.reminders == "always":
        for digests in covering.values():
            due += digests
        due += rules.most_important()

    hold = bool(fresh_paths) and _may_hold(hook)
    room = hook.reply.room - size(_HELD) - 1 if hold else hook.reply.room
    heading = _FILE_HEADING.format(", ".join(fresh_paths or covering)[:120])
    reminder = _Reminder(hook, heading, due, room)
    if not reminder.given:
        return
    if hold:
        reminder.hold_edit()
    else:
        reminder.tell()
    if len(fresh_paths) == 1:
        # Its rules that did not fit have been counted, and are not dealt out on each later use.
        context.paths[fresh_paths[0]] = rules.stamp


def _name_ended(hook: Hook) -> None:
    context = hook.session.context
    ended, context.ended = context.ended, []
    if not ended:
        return
    named = ended[:_MOST_ENDED_NAMED]
    listed = ", ".join(named)
    if len(ended) > len(named):
        listed += f" and {len(ended) - len(named)} more"
    hook.reply.tell_agent(f"{_OPENING}. No longer in force: {listed}.", named)


def _has_faded(hook: Hook, digest: str) -> bool:
    """Whether a rule was last given long ago, by the brief or a reminder, and not just recalled."""
    context = hook.session.context
    is_old = context.prompts - context.reminded.get(digest, 0) >= _FADED_AFTER
    return is_old and index.id_of(digest) not in hook.reply.cited


def _matching(text: str, rules: RuleIndex) -> list[tuple[str, list[float]]]:
    """The rules that share most with a sentence of the text, with the weights of the shared terms.

    Words are counted sentence by sentence, as a long prompt has a few of any rule's by chance.
    """
    # Loaded here, since the step before each tool has no use for them.
    from ..base.words import distinct_terms
    from ..recall.gate import sentences

    by_term: dict[str, dict[str, float]] = {}
    best: dict[str, list[float]] = {}
    for sentence in sentences(text):
        matched: dict[str, list[float]] = {}
        for term in distinct_terms(sentence):
            if term not in by_term and len(by_term) < _MOST_TERMS:
                by_term[term] = rules.with_term(term)
            for digest, weight in by_term.get(term, {}).items():
                matched.setdefault(digest, []).append(weight)
        for digest, weights in matched.items():
            best[digest] = max(weights, best.get(digest, []), key=sum)
    return sorted(best.items(), key=lambda match: -sum(match[1]))[:_MOST_BY_TERMS]


def _named_in(text: str, hook: Hook, rules: RuleIndex) -> list[str]:
    """The rules that a text names by their id, or by a path that they affect."""
    project = hook.project
    words = [word.strip("`'\"()[],:;?!@").rstrip(".") for word in text.split()]
    names = [word for word in words if "/" in word or "." in word or "-" in word]
    found = []
    for name in names[:_MOST_NAMES]:
        found += rules.with_id(name)
        if "/" in name or "." in name:
            path = project.relative(name) if name.startswith(project.root) else name
            found += rules.affecting(path.removeprefix("./"))[:_MOST_BY_PATH]
    return found


def _files_used(event: Event) -> list[str]:
    if event.edits:
        edits = event.edits[:_MOST_EDITS]
        return [path for edit in edits for path in (edit.path, edit.moved_to) if path]
    if event.read:
        return [event.read]
    # Splitting at spaces is enough here, and spares most commands the shell reader's import.
    arguments = event.command[:_LONGEST_SCANNED_LINE].split()[1:]
    words = dict.fromkeys(word.strip("'\"`();|&<>,") for word in arguments)
    names = [word for word in words if word and word[0] not in "-$" and "://" not in word]
    paths = [event.absolute(name) for name in names[:_MOST_TRIED]]
    return [path for path in paths if os.path.lexists(path)][:_MOST_NAMES]


def _may_hold(hook: Hook) -> bool:
    edits = hook.event.edits
    if not edits or hook.project.enforcement != "block" or hook.session.turn.held:
        return False
    return sum(size(edit.added) + size(edit.removed) for edit in edits) <= _LARGEST_HELD
