"""Fitting the brief's sections into its budget of bytes."""

from __future__ import annotations

from ..base.text import size
from ..project.section import Section

#: The line breaks around a section's title and its footer.
_BREAKS = 3


def shorten(sections: list[Section], room: int) -> None:
    """Until they fit, drop the last line of the section that is furthest past its share."""

    def used(section: Section) -> int:
        return size("\n".join([section.title, *section.lines])) if section.lines else 0

    while sum(map(used, sections)) > room and (long := [s for s in sections if len(s.lines) > 1]):
        fullest = max(long, key=lambda section: used(section) / section.share)
        fullest.lines.pop()
        fullest.total -= 1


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
