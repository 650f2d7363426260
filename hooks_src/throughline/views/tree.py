"""The decisions as a tree, which every view draws from."""

from __future__ import annotations

import functools
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..memory.plans import State
from ..memory.project import Project
from ..memory.record import Finding, Record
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


_BOX = 76


def width(text: str) -> int:
    """The columns that a terminal gives it."""
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in shown)


def wrap(text: str, columns: int) -> list[str]:
    """Break at spaces or, in a word or an unspaced script that is too long, anywhere."""
    if width(text) <= columns:
        return [text]
    lines = [""]
    for word in text.split(" "):
        pieces = [word] if width(word) <= columns else list(word)
        for at, piece in enumerate(pieces):
            joined = lines[-1] + " " * bool(lines[-1] and not at) + piece
            lines[-1:] = [joined] if width(joined) <= columns else [lines[-1], piece]
    return lines


def drawing(tree: Tree, status: str) -> str:
    standing = sum(node.record.is_rule for node in tree.nodes)
    tally = f"{standing} of {len(tree.nodes)} decisions in force. Do they still serve the goal?"
    lines = _box("ROOT goal", tree.goal, "┌──", "└─┬")
    for node in tree.top:
        lines += ["  │", *_branch(node, "  ", last=False)]
    return "\n".join([*lines, "  │", *_box(f"Goal check: {status}", tally, "┌─┴", "└──"), ""])


def _box(title: str, text: str, top: str, bottom: str) -> list[str]:
    rows = [f"│ {row}{' ' * (_BOX - width(row))} │" for row in (title, *wrap(text, _BOX))]
    return [f"{top}{'─' * _BOX}┐", *rows, f"{bottom}{'─' * _BOX}┘"]


def _branch(node: Node, indent: str, last: bool) -> Iterator[str]:
    message = "" if node.msg is None else f" (msg {node.msg})"
    notes = "".join(f"  [{note}]" for note in (node.state, node.note) if note)
    yield f"{indent}{'└' if last else '├'}── {node.id}{message} {node.title}{notes}"
    indent += "    " if last else "│   "
    for option, chosen in node.options:
        marked = f"[x] {option} (chosen)" if chosen else f"[ ] {option}"
        yield f"{indent}{'│' if node.children else ' '}   {marked}"
    for child in node.children:
        yield from _branch(child, indent, last=child is node.children[-1])


def mermaid(tree: Tree) -> str:
    def label(*rows: str) -> str:
        # As entity codes, no character is markup to Mermaid, to HTML or to the fence around it.
        coded = (re.sub(r"[^\w ,.()-]|_", lambda m: f"#{ord(m[0])};", row) for row in rows if row)
        return '["' + "<br>".join(coded) + '"]'

    names = {node: f"d{number}" for number, node in enumerate(tree.nodes, 1)}
    lines = ["```mermaid", "flowchart LR", "  root" + label("ROOT goal", plain(tree.goal, 120))]
    for node, name in names.items():
        shown = label(f"{node.id} {plain(node.title, 80)}", plain(node.chosen, 60), node.state)
        link = "-->" if node.msg is None else f"-->|msg {node.msg}|"
        parent = names[node.parent] if node.parent else "root"
        lines.append(f"  {parent} {link} {name}{shown}" + ":::ended" * bool(node.state))
    return "\n".join([*lines, "  classDef ended stroke-dasharray:4 4,opacity:0.6", "```"])


def rows(tree: Tree) -> list[dict[str, Any]]:
    """`drawn_by` tells this view from a legacy project's log of the same name."""
    return [
        {
            "id": node.id,
            "msg": node.msg,
            "title": node.title,
            "options": [
                text if chosen else text.partition(" — ")[0] for text, chosen in node.options
            ],
            "chosen": next((text for text, chosen in node.options if chosen), None),
            "parent": node.parent.id if node.parent else "ROOT",
            "status": node.record.status,
            "commit": node.record.commit or None,
            "ts": node.record.date or None,
            "drawn_by": "throughline",
        }
        for node in tree.nodes
    ]


def json_lines(tree: Tree) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(tree))
