"""The decisions as a tree, which every view draws from."""

from __future__ import annotations

import functools
import json
import re
import unicodedata

from ..base.secrets import redact
from ..base.text import clip, one_line
from ..history.transcript import Transcript
from ..records import store
from ..records.plans import State
from ..records.record import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..project.project import Project
    from ..records.record import Record

#: Deeper decisions are drawn at this depth, with their parent named, or a long chain would make
#: the drawing grow with the square of its length.
_DEEPEST = 10
_MOST_SUCCESSORS = 3
#: The columns inside the boxes at the top and the bottom of the drawing.
_BOX = 76
#: Control characters, marks that turn the direction of text, and what XML cannot hold.
_UNPRINTABLE = "[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


@functools.lru_cache(maxsize=1024)
def plain(text: str, limit: int = 300) -> str:
    """One line that any view can hold."""
    # Read well past the limit, so that a secret which straddles it is still recognised.
    line = one_line(redact(text[: 4 * limit]))
    if not line.isprintable():
        line = re.sub(_UNPRINTABLE, "", line)
    return clip(line, limit)


class Node:
    """A decision, with its texts made plain. `tag` names this clone's transcript."""

    def __init__(self, record: Record, tag: str) -> None:
        self.record = record
        self.id = record.id if record.number else plain(record.id)
        self.title = plain(record.title, 1200)
        #: None also where the number is from another clone's transcript.
        self.msg = record.msg if record.clone in ("", tag) else None
        self.chosen = plain(record.get("chosen"))
        self.rejected = [plain(option) for option in record.all("rejected")]
        #: Each option, and whether it was chosen.
        self.options = self._options()
        #: Why it is not in force; "" if it is.
        self.state = self._state()
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.depth = 0
        #: Why it is not drawn directly below its parent.
        self.note = ""

    def _options(self) -> list[tuple[str, bool]]:
        rejected = [(option, False) for option in self.rejected]
        if not (self.chosen or rejected):
            return []
        # With no `Chosen`, the title is the choice.
        return [(self.chosen or plain(self.title), True), *rejected]

    def _state(self) -> str:
        if successors := self.record.successors[:_MOST_SUCCESSORS]:
            return "superseded by " + ", ".join(dict.fromkeys(plain(r.id) for r in successors))
        status = self.record.status
        return "" if status == "active" else plain(status)


class Tree:
    def __init__(self, project: Project) -> None:
        self._project = project
        tag = Transcript(project).tag()
        nodes = {record: Node(record, tag) for record in store.load(project).own("decision")}
        #: Oldest first.
        self.nodes = list(nodes.values())
        self.top: list[Node] = []
        self.cycles: list[Node] = []
        for record, node in nodes.items():
            if "parent" not in record.fields:
                continue
            parents = store.load(project).targets(record, "parent")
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
        """Follow each node's parents. A walk that meets its own trail has found a cycle."""
        reached_from: dict[Node, Node] = {}
        for start in self.nodes:
            node: Node | None = start
            while node and node not in reached_from:
                reached_from[node] = start
                node = node.parent
            if node and node.parent and reached_from[node] is start:
                node.note = f"parent cycle with {node.parent.id}"
                node.parent = None
                self.cycles.append(node)

    def _hang(self) -> None:
        """Give each node to its holder: its parent or, too deep, the last ancestor drawn."""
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
            if node.depth < _DEEPEST:
                holder = node
            waiting += [(child, holder) for child in reversed(below.get(node, []))]

    def by_message(self) -> dict[int, list[Node]]:
        found: dict[int, list[Node]] = {}
        for node in self.nodes:
            if node.msg is not None:
                found.setdefault(node.msg, []).append(node)
        return found


def findings(project: Project) -> list[Finding]:
    """Decisions that are their own ancestors."""
    if not any(record.links("parent") for record in store.load(project).of("decision")):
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


def width(text: str) -> int:
    """The columns that a terminal gives it."""
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in shown)


def wrap(text: str, columns: int) -> list[str]:
    """Break at spaces or, in a word or an unspaced script that is too long, anywhere."""
    if width(text) <= columns:
        return [text]
    lines = [""]
    for word in text.split(" "):
        pieces = [word] if width(word) <= columns else list(word)
        for at, piece in enumerate(pieces):
            space = " " if lines[-1] and at == 0 else ""
            joined = lines[-1] + space + piece
            if width(joined) <= columns:
                lines[-1] = joined
            else:
                lines.append(piece)
    return lines


def drawing(tree: Tree, status: str) -> str:
    standing = len([node for node in tree.nodes if not node.state])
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
        style = ":::ended" if node.state else ""
        lines.append(f"  {parent} {link} {name}{shown}{style}")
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
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return "".join(f"{encode(row)}\n" for row in rows(tree))
