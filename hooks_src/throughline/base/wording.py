"""Looking for set phrases in a sentence, without the cost of compiling a pattern for each."""

from __future__ import annotations

from .words import words

#: Words that a clause may start with before it comes to the point.
_OPENERS = (
    "please pls and but so also just ok okay yes yeah oh btw hey now then well note important"
)


class Wording:
    """Phrases are joined by "|", and spelled as `words` gives them: "don't" is "don t"."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, words(text)
        self._spaced = f" {' '.join(self.words)} "

    def has(self, phrases: str) -> bool:
        return any(f" {phrase} " in self._spaced for phrase in phrases.split("|"))

    def opens_with(self, phrases: str) -> bool:
        """Whether one of its clauses does."""
        if not self.has(phrases):
            return False
        clauses = self.text.replace(" - ", ",").replace(";", ",").replace(":", ",").split(",")
        openings = tuple(f"{phrase} " for phrase in phrases.split("|"))
        return any(f"{' '.join(to_the_point(each))} ".startswith(openings) for each in clauses)


def to_the_point(clause: str) -> list[str]:
    """A clause's words, from the first that says something."""
    said, openers = words(clause), _OPENERS.split()
    while said and (said[0] in openers or said[0].isdigit()):
        del said[0]
    return said
