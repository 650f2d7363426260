"""The decisions as a tree, which every view draws from."""

from __future__ import annotations

import functools
import re

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.project import Project
from ..memory.record import Finding, Record
from ..memory.state import State
from ..memory.transcript import Transcript

#: Deeper decisions are drawn at this depth, with their parent named, or a long chain would make
#: the drawing grow with the square of its length.
_DEEPEST = 10
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: str, limit: int = 300) -> str:
    """One line that any view can hold."""
    return clip(_UNPRINTABLE.sub("", one_line(redact(text[: 4 * limit]))), limit)


class Node:
    def __init__(self, record: Record, tag: str) -> None:
        self.record, self.id, self.title = record, plain(record.id), plain(record.title, 1200)
        #: None also where the number is from another clone's transcript.
        self.msg = record.msg if record.clone in ("", tag) else None
        self.chosen = plain(record.get("chosen"))
        self.rejected = [plain(option) for option in record.all("rejected")]
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.depth = 0
        #: Why it is not drawn directly below its parent.
        self.note = ""

    @property
    def state(self) -> str:
        """Nothing for a decision in force."""
        later = ", ".join(dict.fromkeys(plain(r.id) for r in self.record.successors[:3]))
        status = f"superseded by {later}" if later else plain(self.record.status)
        return "" if status == "active" else status

    @property
    def options(self) -> list[tuple[str, bool]]:
        """Each option, and whether it was chosen. With no `Chosen`, the title is the choice."""
        chosen = self.chosen or plain(self.title) * bool(self.rejected)
        return [(chosen, True)] * bool(chosen) + [(option, False) for option in self.rejected]


class Tree:
    def __init__(self, project: Project) -> None:
        self._project, tag = project, Transcript(project).tag()
        nodes = {record: Node(record, tag) for record in project.records.of("decision")}
        #: Oldest first.
        self.nodes = list(nodes.values())
        self.top: list[Node] = []
        self.cycles: list[Node] = []
        for record, node in nodes.items():
            parents = project.records.targets(record, "parent")
            node.parent = next((nodes[parent] for parent in parents if parent in nodes), None)
            if record.links("parent") and not node.parent:
                named = plain(record.get("parent"), 60)
                node.note = f"under {named}" if parents else f"parent {named} is missing"
        self._cut_cycles()
        self._hang()

    @functools.cached_property
    def goal(self) -> str:
        return plain(State(self._project).goal, 600) or "(not set)"

    def _cut_cycles(self) -> None:
        reached_from: dict[Node, Node] = {}
        for start in self.nodes:
            node: Node | None = start
            while node and node not in reached_from:
                reached_from[node] = start
                node = node.parent
            if node and node.parent and reached_from[node] is start:
                node.note, node.parent = f"parent cycle with {node.parent.id}", None
                self.cycles.append(node)

    def _hang(self) -> None:
        below: dict[Node | None, list[Node]] = {}
        for node in self.nodes:
            below.setdefault(node.parent, []).append(node)
        self.top = below.get(None, [])
        waiting = [(node, node) for node in reversed(self.top)]
        while waiting:
            node, holder = waiting.pop()
            if node.parent:
                node.depth = holder.depth + 1
                node.note = f"under {node.parent.id}" if holder is not node.parent else ""
                holder.children.append(node)
            holder = node if node.depth < _DEEPEST else holder
            waiting += [(child, holder) for child in reversed(below.get(node, []))]

    def by_message(self) -> dict[int, list[Node]]:
        found: dict[int, list[Node]] = {}
        for node in self.nodes:
            if node.msg is not None:
                found.setdefault(node.msg, []).append(node)
        return found


def findings(project: Project) -> list[Finding]:
    if not any(record.links("parent") for record in project.records.of("decision")):
        return []
    return [
        Finding(
            node.record.path,
            node.record.lines["parent"][0],
            f"{node.id} is its own ancestor ({node.note})",
            "Remove one `Parent` line",
        )
        for node in Tree(project).cycles
    ]
