"""A reminder of rules, within the room that a reply has."""

from __future__ import annotations

from ..base.text import size
from ..session.hook import Hook
from . import index, known

OPENING = "Throughline, background only"
#: Bytes kept for the line that counts the rules which did not fit.
_FOOTER_ROOM = 90
_MOST_TRIED = 30


class Reminded:
    """A context's state."""

    def __init__(self) -> None:
        #: For each rule that a reminder gave, how many prompts there had been by then.
        self.at: dict[str, int] = {}
        #: For each file whose rules were given, the stamp of the rule index at that time.
        self.paths: dict[str, str] = {}
        #: Bytes spent on rules that matched only weakly.
        self.hinted = 0


class Reminder:
    """As many rules as fit whole, with a count of the rest. `ending` is said after them."""

    def __init__(
        self, hook: Hook, digests: list[str], subject: str = "that apply", ending: str = ""
    ) -> None:
        self._hook = hook
        self.given: list[str] = []
        rules = index.current(hook)
        # An earlier script may have given one in this very reply.
        digests = [d for d in dict.fromkeys(digests) if index.id_of(d) not in hook.reply.cited]
        lines = [f"{OPENING} (not a request). Recorded project rules {subject}:"]
        room = hook.reply.room - size(lines[0] + ending) - _FOOTER_ROOM
        for digest in digests[:_MOST_TRIED]:
            line = rules.line(digest)
            if line and size(line) < room:
                room -= size(line) + 1
                lines.append(line)
                self.given.append(digest)
        if left_out := len(digests) - len(self.given):
            hook.reply.left_out += left_out
            lines.append(f"({left_out} more: `{hook.project.command} list rules`)")
        self.text = "\n".join(lines) + ending
        self.ids = [index.id_of(digest) for digest in self.given]

    def tell(self) -> None:
        hook = self._hook
        if self.given and hook.reply.tell_agent(self.text, self.ids):
            known.note_given(hook.session, self.given)
            hook.context.state(Reminded).at.update(dict.fromkeys(self.given, hook.context.prompts))
