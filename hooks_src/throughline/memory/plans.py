"""What the project works toward: `CURRENT_STATE.md`, `BUILD_TRACKER.md` and a plan's items."""

from __future__ import annotations

import re

from ..base import files
from ..base.text import slug
from . import writer
from .kinds import KINDS
from .markdown import HEADING, sections, visible
from .project import Project
from .record import PLAN_WORDS, Record, status_word

STATE = "CURRENT_STATE.md"


class State:
    def __init__(self, project: Project) -> None:
        text = files.read_text(project.path(STATE))
        self._sections, self._lines = sections(text), visible(text)
        self.goal = self._part("(?:root |project |primary |the )?(?:goal|objective)(?! status)")
        self.focus = self._part("(?:current )?focus")
        self.verified = self._part("(?:what is )?verified(?: now)?")

    def _part(self, name: str) -> str:
        """A section with this name, or else a line such as `**ROOT goal:** …`."""
        for title, text in self._sections.items():
            if text and re.match(rf"\W*{name}\b", title):
                return text
        labelled = re.compile(rf"(?i)[-*_#\s]*{name}[*_]*\s*:[*_]*\s*(?!`?<)(\S.*)")
        return next((match[1] for match in map(labelled.match, self._lines) if match), "")


TRACKER = "BUILD_TRACKER.md"
BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,4}[.)])\s+")
BOX = re.compile(r"\s*(?:(?:[-*+•]|\d{1,4}[.)])\s*)?\[\s?([xX✓✔~-]?)\s?\](?!\()\s*(\S.*)")
_FILE = re.compile(r"(?i)plans[/\\]([^/\\()<>|`\]]+?)\.md")
_LINK = re.compile(r"\[(?:\\.|[^\]\\]){0,600}\]\([^)]{0,300}\)|plans[/\\]\S+")
_WORDS = "|".join([*KINDS["plan"].statuses, *PLAN_WORDS])
_STATE = re.compile(rf"(?i)(?<!not )\b({_WORDS})\b")
#: A status that opens a cell or a clause, and one that is all of it. Elsewhere the word is prose.
_OPENING = re.compile(rf"(?i)(?:^(?:\s*\d+)?|[|—–:;,(\[]| - )[^\w|—–:;,(\[]*({_WORDS})\b")
_ALONE = re.compile(_OPENING.pattern + r"(?=[^\w|]*?(?:$|[|—–:;,()\]]| - ))")
_CELL = re.compile(r"(?i)\|[^\w|]*(?:in.progress|doing|wip|active)[^\w|]*(?:\||$)")


class Row:
    """`status` is what the tracker says of the plan, on its line or in the heading above."""

    def __init__(self, line: int, plan: Record | None, status: str, linked: bool) -> None:
        self.line, self.plan, self.status, self.linked = line, plan, status, linked


def items(plan: Record) -> list[tuple[bool, str]]:
    """Whether each item is ticked, and its text."""
    return [(bool(box[1]), box[2].strip()) for box in map(BOX.match, visible(plan.text)) if box]


def finished(plan: Record) -> bool:
    return plan.status == "done" or {ticked for ticked, _ in items(plan)} == {True}


def rows(project: Project) -> list[Row]:
    """The lines of a list or a table. Each names its plan by its file, its name or its title."""
    plans = {slug(name): p for p in project.records.of("plan") for name in (p.title, p.id)}
    found, group = [], ""
    for number, line in enumerate(visible(files.read_text(project.path(TRACKER))), 1):
        bullet, box, file = BULLET.match(line), BOX.match(line), _FILE.search(line)
        if HEADING.match(line) and not file:
            group = line
            continue
        text = box[2] if box else line[bullet.end() :] if bullet else line
        names = [file[1].replace("%20", " ")] if file else [text, *re.split(r"[|—–:(]| - ", text)]
        plan = next((plans[slug(name)] for name in names if slug(name) in plans), None)
        # A table's row is told from its header, and from a blank example, by its status.
        row = "|" in line and (plan or ("<" not in line and _CELL.search(line)))
        if file or row or (bullet and (plan or line[0] != " ")):
            state = _state(line, plan) or _state(line, plan, _OPENING) or _STATE.search(group)
            word = "done" if box and box[1] else state[1].lower() if state else ""
            found.append(Row(number, plan, status_word("plan", word), "](" in line))
    return found


def _state(line: str, plan: Record | None, form: re.Pattern[str] = _ALONE) -> re.Match[str] | None:
    line = _LINK.sub(lambda link: "|" * len(link[0]), line[:2000])
    return form.search(line.replace(plan.title, "|" * len(plan.title), 1) if plan else line)


def top(project: Project) -> Record | None:
    """The first plan with work left: one in progress or, failing that, one that is planned."""
    listed = {row.plan: row.status for row in rows(project) if row.plan}
    plans = [p for p in dict.fromkeys([*listed, *project.records.of("plan")]) if not finished(p)]
    for wanted in ({"active"}, {"active", "planned"}):
        for plan in plans:
            if {plan.status, listed.get(plan, "active")} <= wanted:
                return plan
    return None


def note(project: Project, plan: Record) -> None:
    """Give the plan's line the plan's status. A plan with no line goes last."""
    word = "in progress" if plan.status == "active" else plan.status

    def change(text: str) -> str:
        listed = rows(project)
        lines = (text.rstrip("\n") or "# Build tracker").split("\n")
        own = [row.line - 1 for row in listed if row.plan and row.plan.path == plan.path]
        for at in own:
            line = lines[at].rstrip()
            if state := _state(line, plan):
                line = line[: state.start(1)] + word + line[state.end(1) :]
            else:
                line = f"{line[:-1]}— {word} |" if line.endswith("|") else f"{line} — {word}"
            tick = "[x] " if word == "done" else "[ ] "
            lines[at] = re.sub(r"\[[ xX]\] ", tick, line, count=1)
        if not own:
            title = re.sub(r"([\[\]\\<])", r"\\\1", plan.title)
            link = f"[{title}]({KINDS['plan'].folder}/{plan.id.replace(' ', '%20')}.md)"
            lines += [""] * (not BULLET.match(lines[-1]))
            lines.append(f"{len(listed) + 1}. {link} — {word}")
        return "\n".join([*lines, ""])

    writer.rewrite(project, TRACKER, change)
