"""Where the work stands: `CURRENT_STATE.md`, `BUILD_TRACKER.md`, plans, and what is next."""

from __future__ import annotations

import re

from ..base import files
from ..base.secrets import redact
from ..base.text import one_line, slug
from ..project.kinds import KINDS
from ..project.project import Project
from . import store
from .checklist import CHECKBOX, finished
from .markdown import BULLET, HEADING, sections, visible
from .record import Record
from .status import PLAN_WORDS, status_word

STATE, TRACKER = store.STATE, store.TRACKER

_PLAN_FILE = r"(?i)plans[/\\]([^/\\()<>|`\]]+?)\.md"
_LINK_OR_PATH = r"\[(?:\\.|[^\]\\]){0,600}\]\([^)]{0,300}\)|plans[/\\]\S+"
_STATUS_WORDS = "|".join([*KINDS["plan"].statuses, *PLAN_WORDS])
_STATUS_IN_HEADING = rf"(?i)(?<!not )\b({_STATUS_WORDS})\b"
#: A status that opens a cell or a clause, and one that is all of it. Elsewhere the word is prose.
_STATUS_OPENING = (
    rf"(?i)(?:^(?:\s*\d+)?|[|\u2014\u2013:;,(\[]| - )[^\w|\u2014\u2013:;,(\[]*({_STATUS_WORDS})\b"
)
_STATUS_ALONE = _STATUS_OPENING + r"(?=[^\w|]*?(?:$|[|\u2014\u2013:;,()\]]| - ))"
_LONGEST_ROW = 2000


class State:
    """What `CURRENT_STATE.md` says."""

    def __init__(self, project: Project) -> None:
        text = files.read_text(project.path(STATE))
        self._sections = sections(text)
        self._lines = visible(text)
        self.goal = self._part("(?:root |project |primary |the )?(?:goal|objective)(?! status)")
        self.focus = self._part("(?:current )?focus")
        self.verified = self._part("(?:what is )?verified(?: now)?")

    def _part(self, name: str) -> str:
        """A section whose title matches `name`, or else a line such as `**ROOT goal:** ...`."""
        for title, text in self._sections.items():
            if text and re.match(rf"\W*{name}\b", title):
                return text
        # A value in angle brackets is a blank that nobody has filled in.
        labelled = rf"(?i)[-*_#\s]*{name}[*_]*\s*:[*_]*\s*(?!`?<)(\S.*)"
        for line in self._lines:
            if ":" in line and (match := re.match(labelled, line)):
                return match[1]
        return ""


def entry_part(record: Record, name: str) -> str:
    """A part such as `Next` of a journal entry or a handoff: a field, or text under a heading."""
    text = record.get(name)
    if not text:
        by_label = sections(record.text)
        by_label.update({label: record.get(label) for label in record.fields})
        labels = [label for label in by_label if label.partition(" ")[0] == name]
        text = by_label[labels[0]] if labels else ""
    return redact(one_line(text))


def rows(project: Project) -> dict[int, tuple[Record, str]]:
    """By line number, each plan that the tracker lists, and what it says of its status.

    A line of a list or a table names its plan by its file, its name or its title.
    """
    plans = {slug(name): p for p in store.load(project).of("plan") for name in (p.title, p.id)}
    found, heading = {}, ""
    for number, line in enumerate(visible(files.read_text(project.path(TRACKER))), 1):
        if _plan_file(line) or re.match(BULLET, line) or "|" in line:
            for name in [name for name in _possible_names(line) if name in plans][:1]:
                found[number] = plans[name], _row_status(line, plans[name], heading)
        elif HEADING.match(line):
            heading = line
    return found


def top(project: Project) -> Record | None:
    """The first plan with work left: one in progress or, failing that, one that is planned."""
    tracked = dict(rows(project).values())
    in_order = dict.fromkeys([*tracked, *store.load(project).of("plan")])
    unfinished = [plan for plan in in_order if not finished(plan)]
    for wanted in (("active",), ("active", "planned")):
        for plan in unfinished:
            if plan.status in wanted and tracked.get(plan, "active") in wanted:
                return plan
    return None


def note(project: Project, plan: Record) -> None:
    """Give the plan's line in the tracker the plan's status. A plan with no line goes last."""
    # Imported here, as the brief reads the plans and has no need of the writer.
    from . import writer

    word = "in progress" if plan.status == "active" else plan.status

    def change(text: str) -> str:
        listed = rows(project)
        lines = (text.rstrip("\n") or "# Build tracker").split("\n")
        own = [number - 1 for number, (named, _) in listed.items() if named.path == plan.path]
        for at in own:
            lines[at] = _with_status(lines[at].rstrip(), plan, word)
        if not own:
            if not re.match(BULLET, lines[-1]):
                lines.append("")
            title = re.sub(r"([\[\]\\<])", r"\\\1", plan.title)
            link = f"[{title}](plans/{plan.id.replace(' ', '%20')}.md)"
            lines.append(f"{len(listed) + 1}. {link} \u2014 {word}")
        return "\n".join(lines) + "\n"

    writer.rewrite(project, TRACKER, change)


def _plan_file(line: str) -> str:
    """The name of the file in `plans/` that a line mentions, or ""."""
    match = re.search(_PLAN_FILE, line)
    return match[1].replace("%20", " ") if match else ""


def _possible_names(line: str) -> list[str]:
    """The slugs by which a line may name its plan: its file, its whole text, or a part of that."""
    if file := _plan_file(line):
        return [slug(file)]
    box = re.match(CHECKBOX, line)
    text = box["text"] if box else re.sub(f"^{BULLET}", "", line)
    return [slug(name) for name in (text, *re.split(r"[|\u2014\u2013:(]| - ", text))]


def _row_status(line: str, plan: Record, heading: str) -> str:
    box = re.match(CHECKBOX, line)
    if box and box["tick"]:
        return "done"
    match = (
        _find_status(_STATUS_ALONE, line, plan)
        or _find_status(_STATUS_OPENING, line, plan)
        or re.search(_STATUS_IN_HEADING, heading)
    )
    return status_word("plan", match[1] if match else "")


def _find_status(pattern: str, line: str, plan: Record) -> re.Match[str] | None:
    """Search outside links and the plan's title. Both are overwritten, so that offsets hold."""
    line = re.sub(_LINK_OR_PATH, lambda link: "|" * len(link[0]), line[:_LONGEST_ROW])
    return re.search(pattern, line.replace(plan.title, "|" * len(plan.title), 1))


def _with_status(line: str, plan: Record, word: str) -> str:
    if old := _find_status(_STATUS_ALONE, line, plan):
        line = line[: old.start(1)] + word + line[old.end(1) :]
    elif line.endswith("|"):
        line = f"{line[:-1]}\u2014 {word} |"
    else:
        line = f"{line} \u2014 {word}"
    box = "[x] " if word == "done" else "[ ] "
    return re.sub(r"\[[ xX]\] ", box, line, count=1)
