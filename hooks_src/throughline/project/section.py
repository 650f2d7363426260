"""A part of the brief. Any job may make one; `hooks/inject_context.py` lists them."""

from __future__ import annotations

#: No more lines than this could ever be shown, and sections are cached.
MOST_LINES = 150


class Section:
    """Lines under a title, the most important first. One with no lines is not shown.

    Sections are served in order of `rank`, lowest first: each up to its `share` of bytes, then
    again from what is left. `verb` lists what did not fit. Where the lines are records, `ids` has
    the id of each, and `keys` the digest of each rule. `total` also counts lines not passed in.

    A derived table stores it as its attributes, which `Section(**row)` reads back.
    """

    def __init__(
        self,
        title: str,
        lines: list[str],
        rank: int,
        share: int,
        verb: str = "",
        keys: list[str] | None = None,
        ids: list[str] | None = None,
        total: int = 0,
    ) -> None:
        self.title = title
        self.lines = lines[:MOST_LINES]
        self.rank = rank
        self.share = share
        self.verb = verb
        self.keys = (keys or [])[:MOST_LINES]
        self.ids = (ids or [])[:MOST_LINES]
        self.total = total or len(lines)
