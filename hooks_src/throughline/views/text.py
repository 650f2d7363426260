"""The tree as text, as Mermaid and as JSON lines."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from .tree import Node, Tree, plain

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
