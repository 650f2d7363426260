"""`decision_tree_FULL.txt`: every message in order, added to after each turn."""

from __future__ import annotations

import os

from ..base import files, jsonio
from ..base.text import clip, one_line
from ..history.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..history.transcript import Message
    from ..project.derived import Derived
    from ..project.project import Project

TIMELINE = "decision_tree_FULL.txt"
_TIMELINE_TITLE = (
    "Every user message in order, with its decisions. `show --msg N` prints one whole.\n\n"
)
_TIMELINE_END = ".cache/timeline.json"
#: Lines that are written at once, which bounds the memory that a long timeline takes.
_BATCH = 5000
#: To retag a message further back than this, the whole timeline is drawn again.
_MOST_REWOUND = 2000


def locked(project: Project) -> files.Locked:
    """The lock on the timeline, and on the views of the tree that are drawn with it."""
    return files.Locked(project.path(".cache/views.lock"), wait=5)


def timeline_opening(number: int) -> str:
    return f"msg {number:<5} "


def timeline_line(message: Message, decisions: str = "") -> str:
    tag = f"[{decisions}]" if decisions else "(no decision)"
    text = clip(one_line(message.text[:2000]), 400)
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return f"{timeline_opening(message.number)}{message.when[:16]}  {tag:13}  {text}\n"


class Timeline:
    """`decision_tree_FULL.txt`, which is only ever cut short or added to."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = project.path(TIMELINE)
        self._transcript = Transcript(project)
        #: The file's size, which is 0 if it must be drawn from the start.
        self._size = 0
        #: The number of the last message in it, and where that ends in the transcript.
        self._number = 0
        self._offset = 0
        try:
            end = jsonio.loads(files.read_text(project.path(_TIMELINE_END)))
            self._number, self._offset = int(end["number"]), int(end["offset"])
            self._size = int(end["size"])
        except (OSError, ValueError, TypeError, LookupError):
            pass

    def is_intact(self) -> bool:
        """Whether the file is as it was left, and the transcript has only grown since."""
        if not self._size or not os.path.isfile(self._path):
            return False
        if os.path.getsize(self._path) != self._size:
            return False
        following = next(self._transcript.messages(self._offset), None)
        if following is None:
            return self._offset == self._transcript.size()
        return following.start == self._offset and following.number > self._number

    def discard(self) -> None:
        """Have the next `extend` draw it from the start."""
        self._size = self._number = self._offset = 0
        files.remove(self._project.path(_TIMELINE_END))

    def rewind(self, number: int, tags: dict[str, str]) -> None:
        """Cut off the lines from this message on. `tags` are those that they were drawn with."""
        if not self._size or number > self._number:
            return
        for back, message in enumerate(self._transcript.backwards()):
            if message.number < number:
                self._number = message.number
                os.truncate(self._path, self._size)
                self._save()
                return
            if back == _MOST_REWOUND:
                break
            if message.start < self._offset:
                self._size -= len(_encoded(message, tags))
                self._offset = message.start
        self.discard()

    def extend(self, tree: Derived, most: int | None) -> None:
        """Add a line for each new message, or for the `most` oldest of them."""
        if self._size and self._offset == self._transcript.size():
            return
        if not self._size:
            files.write(self._path, _TIMELINE_TITLE)
        # Most new messages come after the last that a decision cites, and need no look at the tags.
        cited = tree.get("last cited", 0) > self._number
        tags = tree.get("tags", {}) if cited else {}
        lines = []
        for count, message in enumerate(self._transcript.messages(self._offset)):
            if count == most:
                break
            lines.append(_encoded(message, tags))
            self._number, self._offset = message.number, message.end
            if len(lines) == _BATCH:
                files.append(self._path, b"".join(lines))
                lines.clear()
        files.append(self._path, b"".join(lines))
        self._size = os.path.getsize(self._path)
        self._save()

    def _save(self) -> None:
        end = {"size": self._size, "number": self._number, "offset": self._offset}
        files.overwrite(self._project.path(_TIMELINE_END), jsonio.dumps(end))


def _encoded(message: Message, tags: dict[str, str]) -> bytes:
    return timeline_line(message, tags.get(str(message.number), "")).encode("utf-8", "replace")
