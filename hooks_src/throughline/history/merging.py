"""Joining two versions of the transcript: no message is lost, and no forgotten one returns."""

from __future__ import annotations

from .transcript import FORGOTTEN, Message, blanked, line_end, parse


def merged(trusted: bytes, other: bytes) -> bytes:
    """What only `other` has goes last, with its number if that is free."""
    by_moment: dict[tuple[str, str], list[Message]] = {}
    number = 0
    for message in parse(trusted):
        by_moment.setdefault((message.when, message.session), []).append(message)
        number = message.number
    parts = [without_forgotten(trusted, other), line_end(trusted)]
    for message in parse(other):
        alike = by_moment.get((message.when, message.session), [])
        twins = [m for m in alike if m.text == message.text or FORGOTTEN in (m.text, message.text)]
        if twins:
            alike.remove(twins[0])
        else:
            number = message.number = max(number + 1, message.number)
            parts.append(message.as_entry())
    return b"".join(parts)


def without_forgotten(data: bytes, other: bytes) -> bytes:
    """A transcript in which each message is blank that is blank in another copy of it."""
    blank = {(m.number, m.when, m.session) for m in parse(other) if m.text == FORGOTTEN}
    return blanked(data, [m for m in parse(data) if (m.number, m.when, m.session) in blank])
