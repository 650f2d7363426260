"""Messages, episodes, records and other prose in the one form that is searched."""

from __future__ import annotations

from collections.abc import Sequence

from ..base.text import both_ends
from ..base.words import sentences, terms, words
from ..history.transcript import FORGOTTEN, Message
from . import gate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..history.episodes import Episode

#: A key is the start of its source's range plus a number, so messages in a row have keys in a row.
SPAN = 1 << 48
#: Prose is what is written in the memory and is in no record.
SOURCES = MESSAGES, EPISODES, RECORDS, PROSE = 0, SPAN, 2 * SPAN, 3 * SPAN
#: Of a longer text, so many characters at each end are searched.
READ_AT_EACH_END = 50_000
#: A longer message is a paste, whose questions are not the user's own.
_LONGEST_TYPED = 2000


class Doc:
    """The defaults are on the class, so that the index stores only what a document sets."""

    kind = "message"
    id = title = text = path = when = session = status = ""
    #: More words that count as its title: a record's id, and what its file's name adds.
    alias = ""
    msg: int | None = None
    #: The transcript that `msg` counts in, where a record names one.
    clone = ""
    #: What a pointer quotes after the title, where that is not the passage that matched.
    gist = ""
    #: The paths and patterns that it lists apart from its text.
    files: Sequence[str] = ()
    #: The keys of the records that replace it, and of those that are one link away.
    successors: Sequence[int] = ()
    links: Sequence[int] = ()
    #: Three lines: the terms of the title, of what is stated, and of what is only asked.
    terms = ""

    def __init__(self, key: int, **facts: Any) -> None:
        self.key = key
        vars(self).update(facts)

    @property
    def source(self) -> int:
        return self.key - self.key % SPAN

    @property
    def is_talk(self) -> bool:
        """Whether it is from a conversation, and not from the memory's files."""
        return self.key < RECORDS

    def analysed(self) -> str:
        """The value for `terms`."""
        said = sentences(self.text)
        if self.source == MESSAGES and len(self.text) < _LONGEST_TYPED:
            said = _without_look_backs(self.text.removeprefix(self.title))
        # A handoff's "Open" field holds what is not settled, with or without a question mark.
        asked = {part for part in said if part[-1] in "?\uff1f" or part.startswith("Open: ")}
        lines = (
            [self.title, self.alias],
            [part for part in said if part not in asked],
            sorted(asked),
        )
        return "\n".join(" ".join(terms(" ".join(texts))) for texts in lines)


def of_message(message: Message) -> Doc:
    text = "" if message.text == FORGOTTEN else message.text
    # A leading label, such as a speaker's name or "Billing:", serves as a title.
    label, colon, _ = text[:24].partition(": ")
    return Doc(
        MESSAGES + message.number % SPAN,
        title=label if colon and len(label.split()) < 3 else "",
        text=both_ends(text, READ_AT_EACH_END, READ_AT_EACH_END),
        msg=message.number,
        when=message.when,
        session=message.session,
    )


def of_episode(episode: Episode, messages: list[Doc]) -> Doc:
    """`messages` are those of its messages that the transcript still has.

    It is empty if it only gave an answer out of the memory, or if the user has since taken its
    request out of the transcript.
    """
    doc = Doc(EPISODES + episode["n"] % SPAN, kind="episode", id=f"episode {episode['n']}")
    doc.when, doc.session, doc.files = episode["when"], episode["session"], episode["files"]
    doc.msg = next(iter(episode["msgs"]), None)
    request = episode["request"]
    whole_words = words(request)[: -1 if request.endswith("\u2026") else None]
    logged = {word for message in messages for word in words(message.text[:_LONGEST_TYPED])}
    if logged.issuperset(whole_words) and not episode["looked_back"]:
        lines = [episode["closing"], " ".join(episode["files"]), *episode["commands"]]
        doc.text = "\n".join(filter(None, lines))
    if doc.text:
        doc.title = " ".join(_without_look_backs(request))
    return doc


def _without_look_backs(text: str) -> list[str]:
    """A text's sentences. An earlier asking of a question is no answer to it, and is left out."""
    return [sentence for sentence in sentences(text) if not gate.only_asks(sentence)]
