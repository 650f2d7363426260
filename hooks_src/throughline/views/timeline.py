"""`decision_tree_FULL.txt`: a line for each user message. It grows by appending."""

from __future__ import annotations

from ..base.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.transcript import Message

NAME = "decision_tree_FULL.txt"
TITLE = "Every user message in order, with its decisions. `show --msg N` prints one whole.\n\n"


def opening(number: int) -> str:
    return f"msg {number:<5} "


def line(message: Message, decisions: list[str]) -> str:
    tag = f"[{', '.join(decisions)}]" if decisions else "(no decision)"
    text = clip(one_line(message.text[:2000]), 400)
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return f"{opening(message.number)}{message.when[:16]}  {tag:13}  {text}\n"
