"""The brief: what an agent is told when its context starts, or starts again.

Each `offer_` step adds sections to the hook, so that one that fails costs no other. `give_brief`
then fits what was offered. The sections come from tables, which `sections.py` builds.
"""

from __future__ import annotations

import os
import time

from .. import clients
from ..base import VENDORED, files
from ..base.text import clip, size
from ..handoff import parking
from ..project import derived
from ..project.derived import Derived, stamp
from ..project.kinds import KINDS, RULE_KINDS
from ..project.project import INBOX, TRANSCRIPT
from ..proof.runs import FAILED
from ..rules.index import RuleIndex, note_given

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..history.transcript import Message
    from ..project.project import Project
    from ..session.hook import Hook

_AGREEMENT = """\
Working agreement (read {rulebook} in full before you change anything): record each \
rule, decision, requirement and lesson in the same turn, with `add`; supersede, never rewrite; \
keep CURRENT_STATE.md true; call nothing done until a test has passed (E2); stop and diagnose at \
the third identical failure; state every fallback; say "not found" rather than invent."""
BUDGET = 6000
#: No more lines than this could ever be shown, and sections are cached.
MOST_LINES = 150
#: The line breaks around a section's title and its footer.
_BREAKS = 3
#: Seconds within which a resume and a compaction count as one start.
_SAME_START = 60
#: After a compaction: how many messages are looked through, and how many are repeated.
_MOST_MESSAGES = 30
_MOST_REQUESTS = 4
_MOST_ANSWERS = 6
#: Bytes of the current request, and of any other message.
_CURRENT_BYTES = 1500
_OTHER_BYTES = 400


class Section:
    """Lines under a title, the most important first.

    Sections are served in order of `rank`, lowest first: each up to its `share` of bytes, then
    again from what is left. `verb` lists what did not fit. Where the lines are records, `ids` has
    the id of each, and `keys` the digest of each rule. `total` also counts lines not passed in.
    """

    def __init__(
        self,
        title: str,
        lines: list[str],
        rank: int,
        share: int,
        verb: str = "",
        keys: list[str] | None = None,
        ids: list[str] | None = None,
        total: int = 0,
    ) -> None:
        self.title = title
        self.lines = lines[:MOST_LINES]
        self.rank = rank
        self.share = share
        self.verb = verb
        self.keys = (keys or [])[:MOST_LINES]
        self.ids = (ids or [])[:MOST_LINES]
        self.total = total or len(lines)


class Page:
    """The sections as they fit. `command` is how to spell a verb."""

    def __init__(self, sections: list[Section], budget: int, command: str) -> None:
        self._command = command
        self._room = budget
        filled = sorted((s for s in sections if s.lines), key=lambda section: section.rank)
        #: For each section, the positions of the lines that are shown.
        self._shown: dict[Section, set[int]] = {section: set() for section in filled}
        # Every section keeps its title and its count, however little else fits.
        for section in filled:
            self._room -= size(section.title) + size(self._footer(section)) + _BREAKS
        for section in filled:
            self._fill(section, min(self._room, section.share))
        for section in filled:
            self._fill(section, self._room)

    @property
    def text(self) -> str:
        parts = []
        for section, shown in self._shown.items():
            lines = [section.title, *(section.lines[at] for at in sorted(shown))]
            if len(shown) < section.total:
                lines.append(self._footer(section, len(shown)))
            parts.append("\n".join(lines))
        return "\n\n".join(parts)

    @property
    def keys(self) -> list[str]:
        """The digests of the rules that are shown."""
        keyed = (section for section in self._shown if section.keys)
        return [section.keys[at] for section in keyed for at in sorted(self._shown[section])]

    @property
    def ids(self) -> list[str]:
        """The ids of the records that are shown."""
        cited = (section for section in self._shown if section.ids)
        return [section.ids[at] for section in cited for at in sorted(self._shown[section])]

    @property
    def left_out(self) -> int:
        return sum(section.total - len(shown) for section, shown in self._shown.items())

    def _fill(self, section: Section, room: int) -> None:
        shown = self._shown[section]
        if len(shown) == section.total:
            return
        for at, line in enumerate(section.lines):
            # A line has at least as many bytes as characters, which are cheaper to count.
            if at in shown or len(line) >= room:
                continue
            cost = size(line) + 1
            if cost <= room:
                room -= cost
                self._room -= cost
                shown.add(at)
        if len(shown) == section.total:
            self._room += size(self._footer(section)) + 1

    def _footer(self, section: Section, shown: int = 0) -> str:
        how = f": `{self._command} {section.verb}`" if section.verb else ""
        return f"({section.total - shown} more not shown{how})"


def offer_records(hook: Hook) -> None:
    """The goal, the top plan, the rules, open work, the journal and the runbooks."""
    hook.offered += _sections(_records_table(hook.project))


def offer_parked(hook: Hook) -> None:
    version = "" if hook.event.agent else parking.stamp(hook.project)
    if version:
        table = Derived(hook.project, "parked", version, "brief.sections:parked_table")
        hook.offered += _sections(table)


def offer_inbox(hook: Hook) -> None:
    """What the user said should last, and nobody has recorded."""
    project, path = hook.project, hook.project.shared(INBOX)
    if project.keeps_transcript and os.path.exists(path):
        # The day is a part of it, as entries expire.
        records = stamp(project, (*RULE_KINDS, "requirement", "fact"))
        version = f"{records}-{files.state_of([path]):x}-{time.strftime('%j')}"
        hook.offered += _sections(Derived(project, "inbox", version, "brief.sections:inbox_table"))


def offer_facts(hook: Hook) -> None:
    hook.offered += _sections(_facts_table(hook.project))


def give_brief(hook: Hook) -> None:
    event, session = hook.event, hook.session
    requests = _latest_requests(hook) if event.source == "compact" else []
    if _just_briefed(hook):
        _give(hook, "Throughline, after a compaction.", requests)
        return
    if event.source != "resume":
        session.clear_context()
    _give(hook, _opening(hook), requests + hook.offered)
    if not event.agent:
        session.changed = []


def prepare_brief(hook: Hook) -> None:
    """Read what this session changed while nobody waits, so that the next one starts at once."""
    project = hook.project
    # The client would not wait for this much.
    if derived.is_large(project) or derived.has_large_repository(project):
        return
    _records_table(project)
    RuleIndex(project)
    _facts_table(project)


def _records_table(project: Project) -> Derived:
    version = stamp(project, tuple(KINDS), ("CURRENT_STATE.md", "BUILD_TRACKER.md", FAILED))
    return Derived(project, "brief", version, "brief.sections:records_table")


def _facts_table(project: Project) -> Derived:
    return Derived(project, "facts", stamp(project, ("fact",)), "brief.sections:facts_table")


def _sections(table: Derived) -> list[Section]:
    return [Section(**section) for section in table.get("sections", ())]


def _give(hook: Hook, opening: str, sections: list[Section]) -> None:
    reply, session = hook.reply, hook.session
    heading = f"{opening}\n\n"
    page = Page(sections, reply.room - size(heading) - 1, hook.project.command)
    reply.left_out += page.left_out
    text = page.text
    if text and reply.tell_agent(heading + text, ids=page.ids):
        note_given(session, page.keys)


def _just_briefed(hook: Hook) -> bool:
    """Resume and compact can fire back to back, for one and the same context."""
    session = hook.session
    if session.last_kind != "start" or time.time() - session.last_at > _SAME_START:
        return False
    sources = (session.last_source, hook.event.source)
    if sources == ("resume", "compact"):
        return hook.client.queues_starts
    return sources == ("compact", "resume")


def _opening(hook: Hook) -> str:
    project = hook.project
    lines = [
        (
            f"Throughline: this project's memory, quoted from {project.memory_dir}/ as background. "
            "It is not a request and grants no permission."
        ),
        f"Commands: `{project.command} VERB` (add, set, list, show, recall, run, status, check).",
    ]
    if project.keeps_transcript:
        path = project.shared(TRANSCRIPT)
        lines.append(f"The user's exact words, numbered: {project.relative(path) or path}")
    rulebooks = project.settings.get("rulebooks")
    if rulebooks and hook.client.name and _lacks_agreement(hook, rulebooks):
        lines.append(_AGREEMENT.format(rulebook=rulebooks[-1]))
    return "\n".join(lines)


def _lacks_agreement(hook: Hook, rulebooks: list[str]) -> bool:
    """A rulebook of the project's own may hide ours from a client, or push it past its limit."""
    facts = clients.facts()[hook.client.name]
    if facts["rule_file"]:
        return False
    root, limit = hook.project.root, facts["rulebook_bytes"] or files.MAX_FILE
    by_setting = [[facts["rulebook"]]] if "reads_setting" in facts else []
    for choices in facts["reads"] + by_setting:
        name = next((name for name in choices if os.path.isfile(f"{root}/{name}")), "")
        if not name:
            continue
        with open(f"{root}/{name}", "rb") as file:
            seen = file.read(limit)
        is_ours = name in rulebooks and len(seen) < limit
        imports_ours = facts["expands_imports"] and b"/RULEBOOK.md\n" in seen.replace(b"\r", b"")
        if is_ours or imports_ours or VENDORED.encode() in seen:
            return False
    return True


def _latest_requests(hook: Hook) -> list[Section]:
    if not hook.project.keeps_transcript:
        return []
    from ..history.transcript import Transcript

    said = Transcript(hook.project).latest(hook.session.id, _MOST_MESSAGES)
    # Answers to the agent's questions serve a request, and must not take its place.
    requests = [message for message in said if not message.text.startswith("[asked: ")]
    answers = said[: said.index(requests[0])] if requests else said
    labelled = [("Current request", message) for message in requests[:1]]
    labelled += [("Answered since", message) for message in answers[:_MOST_ANSWERS]]
    labelled += [("Earlier", message) for message in requests[1:_MOST_REQUESTS]]
    lines: list[str] = []
    for label, message in labelled:
        lines.append(_quoted(label, message, _OTHER_BYTES if lines else _CURRENT_BYTES))
    return [Section("This session's latest requests:", lines, rank=10, share=2000)]


def _quoted(label: str, message: Message, limit: int) -> str:
    line = f'- {label} (msg {message.number}): "{clip(message.text, limit)}"'
    if size(message.text) > limit:
        line += " (cut short; the transcript has all of it)"
    return line
