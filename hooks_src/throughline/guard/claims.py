"""Whether the agent's last message claims that the work is done or passing."""

from __future__ import annotations

from ..base.text import words

_HONEST = (
    "untested",
    "unverified",
    "unconfirmed",
    "still fail",
    "needs testing",
    "skipped the test",
)
_NEGATIONS = ("not", "cannot", "never", "without", "unable", "no", "nothing", "yet")
_TRYING = (
    "run ran rerun running tested testing verify verified verifying executed confirm confirmed"
)
_DOUBTS = """
not no never nothing none cannot if once when whether until unless before after should would might
may could will ll probably hopefully likely maybe think believe expect seems appears almost nearly
partly partially half mostly need needs must ensure sure said says previously earlier yet to
"""
_STATES = """
done complete completed finished fixed implemented resolved solved working ready passing green
verified satisfied
"""
_DEEDS = ("fixed", "implemented", "finished", "completed", "resolved", "solved", "verified")
_LINKS = (
    "is",
    "are",
    "s",
    "re",
    "m",
    "ve",
    "i",
    "have",
    "has",
    "been",
    "now",
    "all",
    "bug",
    "task",
)
_FILLERS = ("successfully", "fully", "also", "just", "ok", "okay", "and", "finally")
_CHECKS = ("test", "tests", "suite", "checks", "specs", "everything", "all", "ci")


def claims_done(message: str) -> bool:
    text = _own_words(message[-20_000:].replace("’", "'").replace("n't", " not"))
    for stop in (". ", "!", "; ", " — ", " - ", ": "):
        text = text.replace(stop, "\n")
    sentences = [line.strip("*_ ") for line in text.replace("?", "?\n").split("\n") if words(line)]
    if any(_admits(words(line)) for line in sentences):
        return False
    stated = [line.lower() for line in sentences if not line.endswith("?")]
    # "No crash, it is fixed": the denial belongs to its own clause.
    claims = {_claim(words(s.partition(", ")[2] or s if s[:3] == "no " else s)) for s in stated}
    # Ending on a question hands the turn back, unless the claim was beyond doubt.
    asks = bool(sentences) and sentences[-1].endswith("?") and "else" not in sentences[-1]
    return "passing" in claims or ("done" in claims and not asks)


def _admits(sentence: list[str]) -> bool:
    """Whether a sentence owns that the work was not tested."""
    for at, word in enumerate(sentence):
        trying = _TRYING.split() + ["test"] * (word != "no")
        if word in _NEGATIONS and any(later in trying for later in sentence[at + 1 : at + 6]):
            return True
    return any(phrase in " ".join(sentence) for phrase in _HONEST)


def _own_words(text: str) -> str:
    """Without code, quotations and quoted lines."""
    text = text.replace("ixed-", "ixed")
    for sign in ("```", "`", '"'):
        text = " _ ".join(text.replace("“", '"').replace("”", '"').split(sign)[::2])
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith(">"))


def _claim(sentence: list[str]) -> str:
    doubts, states = _DOUBTS.split(), _STATES.split()
    sentence = [word for word in sentence if word not in _FILLERS]
    found = ""
    if "if" in sentence or "unless" in sentence:
        return found
    for at, word in enumerate(sentence):
        if word in doubts:
            break
        before, after = sentence[max(0, at - 4) : at], "".join(sentence[at + 1 : at + 2])
        opens = not at and (word in _DEEDS or after in ("", "i", "the"))
        linked = (
            at > 0 and before[-1] in _LINKS and after not in ("on", "by", "at", "in", "through")
        )
        opens |= not after and before in (["implementation"], ["work"], ["fix"], ["refactor"])
        if word in ("pass", "passes", "passed", "passing", "green"):
            if any(check in before for check in _CHECKS) and after not in ("a", "the", "it", "to"):
                return "passing"
        elif (word in states and (opens or linked)) or (word, *before[-1:]) == ("set", "all"):
            found = "done"
        elif word == "works" and (after in ("now", "as", "correctly") or (before and not after)):
            found = "done" if "how" not in before else found
    return found
