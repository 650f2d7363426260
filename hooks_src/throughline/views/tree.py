"""The decisions as a tree, and that tree as text, as a Mermaid chart and as JSON rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..history.transcript import Transcript
from ..project.project import Project
from ..records import store
from ..records.plans import State
from ..records.record import Record
from .text import plain, plain_by_text, width, wrap

#: Deeper decisions are drawn at this depth, with their parent named, or a long chain would make
#: the drawing grow with the square of its length.
_DEEPEST = 10
#: The columns inside the boxes at the top and the bottom of the drawing.
_BOX = 76
#: The characters that draw lines, each in the place of the one of ASCII that stands for it here.
_LINES = str.maketrans("|-+`/\\'v^", "\u2502\u2500\u251c\u2514\u250c\u2510\u2518\u252c\u2534")
_BAR, _FORK, _LAST = (each.translate(_LINES) for each in ("|", "+--", "`--"))


class Node:
    """A decision. `shown` has its texts made plain, and `tag` names this clone's transcript."""

    def __init__(self, record: Record, shown: dict[str, str], tag: str) -> None:
        self.record, self.id, self.title = record, shown[record.id], shown[record.title]
        #: None also where the number is from another clone's transcript.
        self.msg = record.msg if record.clone in ("", tag) else None
        self.rejected = [shown[option] for option in record.all("rejected")]
        #: With options that were rejected and no `Chosen`, the title is the choice.
        self.chosen = shown[record.get("chosen")] or (self.title if self.rejected else "")
        #: Why it is not in force; "" if it is.
        self.state = "" if record.status == "active" else plain(record.status)
        if record.successors:
            self.state += " by " + plain(", ".join(later.id for later in record.successors), 60)
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.depth = 0
        #: Why it is not drawn directly below its parent.
        self.note = ""


class Tree:
    """`nodes` are oldest first. `top` hang under the goal, and with them the `cycles`, cut open."""

    def __init__(self, project: Project) -> None:
        records, tag = store.load(project), Transcript(project).tag()
        own = records.own("decision")
        texts = (text for r in own for text in (r.id, r.title, r.get("chosen"), *r.all("rejected")))
        shown = plain_by_text(texts, 1200)
        nodes = {record: Node(record, shown, tag) for record in own}
        for record, node in nodes.items():
            if record.links("parent"):
                parents = records.targets(record, "parent")
                node.parent = next((nodes[parent] for parent in parents if parent in nodes), None)
                if not node.parent:
                    named = plain(record.get("parent"), 60)
                    node.note = f"under {named}" if parents else f"parent {named} is missing"
        self.goal = plain(State(project).goal, 600) or "(not set)"
        self.nodes = list(nodes.values())
        self.cycles = list(self._cut_cycles())
        self.top = [node for node in self.nodes if not node.parent]
        self._hang()

    def _cut_cycles(self) -> Iterator[Node]:
        """Follow each node's parents. A walk that meets its own trail has found a cycle."""
        reached_from: dict[Node, Node] = {}
        for start in self.nodes:
            node = start
            while node.parent and node not in reached_from:
                reached_from[node], node = start, node.parent
            if node.parent and reached_from[node] is start:
                node.note, node.parent = f"parent cycle with {node.parent.id}", None
                yield node

    def _hang(self) -> None:
        """Give each node to its holder: its parent or, too deep, the last ancestor drawn."""
        below: dict[Node | None, list[Node]] = {}
        for node in reversed(self.nodes):
            below.setdefault(node.parent, []).append(node)
        waiting = [(node, node) for node in self.top]
        while waiting:
            node, holder = waiting.pop()
            if node.parent:
                node.depth = holder.depth + 1
                node.note = f"under {node.parent.id}" if holder is not node.parent else ""
                holder.children.append(node)
            holder = node if node.depth < _DEEPEST else holder
            waiting += [(child, holder) for child in below.get(node, ())]


def drawing(tree: Tree, status: str) -> str:
    standing = sum(not node.state for node in tree.nodes)
    tally = f"{standing} of {len(tree.nodes)} decisions in force. Do they still serve the goal?"
    lines = [*_box("ROOT goal", tree.goal, "/--", "`-v"), f"  {_BAR}"]
    for node in tree.top:
        lines += [*_branch(node, "  ", last=False), f"  {_BAR}"]
    return "\n".join([*lines, *_box(f"Goal check: {status}", tally, "/-^", "`--"), ""])


def _box(title: str, text: str, top: str, bottom: str) -> list[str]:
    rows = [f"{_BAR} {row}{' ' * (_BOX - width(row))} {_BAR}" for row in (title, *wrap(text, _BOX))]
    edge = "-" * _BOX
    return [f"{top}{edge}\\".translate(_LINES), *rows, f"{bottom}{edge}'".translate(_LINES)]


def _branch(node: Node, indent: str, last: bool) -> Iterator[str]:
    message = "" if node.msg is None else f" (msg {node.msg})"
    notes = "".join(f"  [{note}]" for note in (node.state, node.note) if note)
    yield f"{indent}{_LAST if last else _FORK} {node.id}{message} {node.title}{notes}"
    indent += "    " if last else f"{_BAR}   "
    margin = f"{indent}{_BAR if node.children else ' '}   "
    if node.chosen:
        yield f"{margin}[x] {node.chosen} (chosen)"
    yield from (f"{margin}[ ] {option}" for option in node.rejected)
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
        chosen = plain(node.record.get("chosen"), 60)
        shown = label(f"{node.id} {plain(node.title, 80)}", chosen, node.state)
        link = "-->" if node.msg is None else f"-->|msg {node.msg}|"
        parent = names[node.parent] if node.parent else "root"
        lines.append(f"  {parent} {link} {name}{shown}{':::ended' if node.state else ''}")
    return "\n".join([*lines, "  classDef ended stroke-dasharray:4 4,opacity:0.6", "```"])


def row(node: Node) -> dict[str, Any]:
    """`drawn_by` tells this view from a legacy project's log of the same name."""
    rejected = [option.partition(" \N{EM DASH} ")[0] for option in node.rejected]
    return {
        "id": node.id,
        "msg": node.msg,
        "title": node.title,
        "options": [node.chosen, *rejected] if node.chosen else [],
        "chosen": node.chosen or None,
        "parent": node.parent.id if node.parent else "ROOT",
        "status": node.record.status,
        "commit": node.record.commit or None,
        "ts": node.record.date or None,
        "drawn_by": "throughline",
    }
