"""Fitting sections of whole lines into a budget of bytes."""

from __future__ import annotations

from ..base.text import size

BUDGET = 6000


class Section:
    """Lines under a title, the most important first.

    Sections are served in order of `rank`, lowest first: each up to its `share` of bytes, then
    again from what is left. `verb` lists what did not fit. `keys` name the rules among the lines.
    """

    def __init__(
        self,
        title: str,
        lines: list[str],
        rank: int,
        share: int,
        verb: str = "",
        keys: list[str] | None = None,
        total: int = 0,
    ) -> None:
        self.title, self.rank, self.share, self.verb = title, rank, share, verb
        self.total = total or len(lines)
        # No more than this could ever be shown, and sections are cached.
        self.lines, self.keys = lines[:150], (keys or [])[:150]


def fit(sections: list[Section], budget: int, command: str) -> tuple[str, list[str], int]:
    """The text, the keys of the lines in it, and the number of lines left out."""
    sections = sorted((s for s in sections if s.lines), key=lambda section: section.rank)
    chosen: list[set[int]] = [set() for _ in sections]

    def footer(section: Section, left: int) -> str:
        how = f": `{command} {section.verb}`" if section.verb else ""
        return f"({left} more not shown{how})"

    # Every section keeps its title and its count, however little else fits.
    budget -= sum(size(s.title) + size(footer(s, s.total)) + 3 for s in sections)
    for shared in (True, False):
        for section, taken in zip(sections, chosen):
            room = min(budget, section.share) if shared else budget
            if len(taken) == section.total:
                continue
            for at, line in enumerate(section.lines):
                if at not in taken and len(line) < room and (cost := size(line) + 1) <= room:
                    room, budget = room - cost, budget - cost
                    taken.add(at)
            if len(taken) == section.total:
                budget += size(footer(section, section.total)) + 1
    parts, keys, left_out = [], [], 0
    for section, taken in zip(sections, chosen):
        left = section.total - len(taken)
        lines = [section.title, *(section.lines[at] for at in sorted(taken))]
        parts.append("\n".join(lines + [footer(section, left)] * bool(left)))
        keys += [section.keys[at] for at in taken if section.keys]
        left_out += left
    return "\n\n".join(parts), keys, left_out
