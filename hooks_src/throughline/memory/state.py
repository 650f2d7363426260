"""`CURRENT_STATE.md`: the ROOT goal, the focus and what is verified now."""

from __future__ import annotations

import re

from ..base import files
from .markdown import sections, visible
from .project import Project

NAME = "CURRENT_STATE.md"


class State:
    def __init__(self, project: Project) -> None:
        text = files.read_text(project.path(NAME))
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
