"""What recall did in a turn, which the note of that turn must know."""

from __future__ import annotations


class Recalled:
    def __init__(self) -> None:
        #: The messages that were quoted to the agent. Its closing words may repeat them.
        self.messages: list[int] = []
        #: The prompt only asked about the past, so the answer is nothing new to remember.
        self.looked_back = False
