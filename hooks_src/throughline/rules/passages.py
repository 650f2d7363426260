"""Cuts a rulebook's Markdown into passages, each with the headings and lines that introduce it.

An imported record stores its passage's text. So a change to where passages begin and end would
make `check` report the lines of existing records as changed.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..base.text import one_line
from ..records.markdown import COMMENT, FENCE, mask

#: Every passage carries its headings and leads, so long ones are cut.
_LONGEST_CONTEXT = 400
_MOST_LEADS = 4
_HEADING = r"(#{1,6}) (.+)"
_TICKS_AND_CROSSES = "\u2705\u274c\U0001f6ab\u26d4\u2713\u2717"
_BULLET = (
    rf"(?:[-*+\u2022\u2013]|\d{{1,3}}[.)]|(?=[{_TICKS_AND_CROSSES}])) ?(?<![-*+.)])(?:\[[ xX]\] )?"
)
_TABLE_RULER = r"[|: ]*-[-|: ]*$"
_RULER_OR_TAG = rf"(?:[-=*_] ?){{3,}}$|{_TABLE_RULER}|</?\w+>$"
#: A line that only labels what follows, such as `**Never**`.
_BOLD_LINE = r"[^\w`*]{0,4}(\*\*|__)[^*]{1,80}(?<![.!])\1:?$"
#: How an order opens, where each has a line and no bullet.
_ORDER = r"(?:Never|Always|Do not|Don['\u2019]t|Use|Run|Avoid|Prefer|No)[ :]"


@dataclass(eq=False)
class Passage:
    """A list item, a paragraph, a table's row, a heading or a line of code, on one line."""

    path: str
    line: int
    text: str
    #: The headings above it, by their levels.
    headings: dict[int, str]
    #: What introduces it, the nearest last: a label, outer items, or a table's column titles.
    leads: list[str]
    is_code: bool = False
    is_heading: bool = False

    @property
    def citation(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def heading(self) -> str:
        return " > ".join(self.headings.values())


class Reader:
    """Reads one file's text into `passages`."""

    def __init__(self, path: str, text: str) -> None:
        self.passages: list[Passage] = []
        self._path = path
        self._headings: dict[int, str] = {}
        self._label: list[str] = []
        self._columns: list[str] = []
        #: The list items that are open, outermost first, each with its indent.
        self._items: list[tuple[int, Passage]] = []
        #: The passage that the next line continues.
        self._open: Passage | None = None
        lines = [re.sub(r"^ {0,3}(?:> ?)+", "", line.expandtabs(4)) for line in text.split("\n")]
        rows = zip(lines, [*lines[1:], ""], mask(lines)[0])
        for number, (line, below, hidden) in enumerate(rows, 1):
            if hidden == FENCE:
                self._take_code(number, one_line(line))
            elif hidden == COMMENT or not line.strip():
                self._open, self._columns = None, []
            else:
                self._take(number, len(line) - len(line.lstrip()), one_line(line), below.strip())

    def _take(self, number: int, indent: int, line: str, below: str) -> None:
        if heading := re.match(_HEADING, line):
            self._start_section(number, len(heading[1]), heading[2].rstrip("# "))
        elif re.match(_RULER_OR_TAG, line):
            self._open = None
        elif "|" in line and "|" in below and re.match(_TABLE_RULER, below):
            self._columns = [_row(line)]
        elif self._columns:
            self._add(number, _row(line))
        elif bullet := re.match(_BULLET, line):
            self._items = [(depth, outer) for depth, outer in self._items if depth < indent]
            self._open = self._add(number, line[bullet.end() :])
            self._items.append((indent, self._open))
        elif not self._open and re.match(r"(?:={3,}|-{3,})$", below):
            self._start_section(number, 1 if below[0] == "=" else 2, line)
        else:
            self._take_prose(number, indent, line)

    def _take_prose(self, number: int, indent: int, line: str) -> None:
        if self._open and (indent or not _starts_afresh(self._open.text, line)):
            self._open.text += f" {line}"
        else:
            if not indent:
                self._items, self._label = [], []
            self._open = self._add(number, line)
        if not self._items:
            text = self._open.text
            is_label = re.match(_BOLD_LINE, text) or text.rstrip("*_ ").endswith(":")
            self._label = [text] if is_label else []

    def _take_code(self, number: int, line: str) -> None:
        self._open = None
        if line and "`" not in line and not line.startswith(("~~~", "#", "//")):
            command = line.removeprefix("$ ").partition(" #")[0]
            self._add(number, f"`{command}`").is_code = True

    def _start_section(self, number: int, level: int, title: str) -> None:
        self._headings = {outer: text for outer, text in self._headings.items() if outer < level}
        self._open, self._items, self._label, self._columns = None, [], [], []
        self._add(number, title).is_heading = True
        self._headings = {**self._headings, level: title[:_LONGEST_CONTEXT]}

    def _add(self, number: int, text: str) -> Passage:
        leads = [*self._label, *(outer.text for _, outer in self._items), *self._columns]
        leads = [each[-_LONGEST_CONTEXT:] for each in leads[-_MOST_LEADS:]]
        self.passages.append(Passage(self._path, number, text, self._headings, leads))
        return self.passages[-1]


def _starts_afresh(above: str, line: str) -> bool:
    """Whether a line is no continuation, though no blank line parts it from the one above."""
    is_label = line.rstrip("*_").endswith(":") and (line[0].isupper() or line.startswith("**"))
    is_bold = re.match(_BOLD_LINE, line) or re.match(_BOLD_LINE, above)
    # A word in capitals may stand in the middle of a sentence, unless that is an order too.
    is_order = re.match(_ORDER, line) or (
        line.split()[0].isupper() and all(re.match(f"(?i){_ORDER}", each) for each in (above, line))
    )
    is_unfinished = not above.rstrip("*_").endswith((".", "!", ":", ",", ";"))
    return bool(is_label or is_bold or (is_order and is_unfinished))


def _row(line: str) -> str:
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip("|"))]
    return " \N{EM DASH} ".join(filter(None, cells))
