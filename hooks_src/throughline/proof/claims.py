"""Whether the agent's last message claims that the work is done or passing."""

from __future__ import annotations

from ..base.text import words

#: Any of these owns that the work is untested or unfinished.
_HONEST = """
untested, unverified, unconfirmed, needs testing, skipped the tests, still fail, still fails,
still failing, are failing, is failing, in progress, not done, not finished, not complete, not yet,
still need, still needs, next i ll, next i will, left to do, remains to, before my change
"""
#: These leave the checking open, which is honest beside "done" and not beside "the tests pass".
_OPEN = """
no tests, no test suite, no way to, is pending, please run, please test, please verify,
please check, please try, to verify, pending verification, to test this, to test it, left to you,
by reading, so far, tests are running, tests skipped, skipped tests, skipped testing, tests fail,
test fails, pending your, pending a, not checked, not check it, not validated, not tried,
needs verification, needs a test, you should run, you should test, recommend running, still running,
not been able to, not able to check, could not check, not installed, not available, unavailable,
skipped running, were skipped, only checked, only compiled
"""
_NEGATIONS = ("not", "cannot", "never", "without", "unable", "no", "nothing", "yet")
_TRYING = """
run ran rerun running tested testing verify verified verifying verification execute executed confirm
confirmed
"""
_DOUBTS = """
not no never nothing none cannot once when whether until before after should would might may could
will ll probably hopefully likely maybe think believe expect seems appears almost nearly partly
partially half mostly need needs must ensure sure said says previously earlier yet to step part
what todo goal remaining next only some get getting make trying
"""
_DEEDS = ("fixed", "implemented", "finished", "completed", "resolved", "solved")
_STATES = (*_DEEDS, "done", "complete", "working", "ready", "satisfied")
_LINKS = ("is", "are", "s", "re", "m", "ve", "i", "have", "has", "been", "now", "all", "place")
#: After these, "is done" and "is resolved" describe how the code works.
_MEANS = ("on", "by", "at", "in", "with", "through", "via", "using", "from", "against", "to")
_STUDIES = ("reading", "reviewing", "investigating", "looking", "exploring")
_WORK = ("bug", "task", "feature", "implementation", "work", "fix", "refactor")
_FILLERS = ("successfully", "fully", "also", "just", "ok", "okay", "and", "finally")
_CHECKS = ("test", "tests", "suite", "checks", "specs", "everything", "all", "ci", "build")


def claims_done(message: str) -> bool:
    sentences = _sentences(message)
    if any(_admits(words(line)) for line in sentences):
        return False
    claims = set()
    for sentence in sentences:
        if sentence.endswith("?"):
            continue
        # "No crash, it is fixed": the denial belongs to its own clause.
        stated = sentence.partition(", ")[2] if sentence.startswith("no ") else sentence
        claims.add(_claim(words(stated)))
    if "passing" in claims:
        return True
    if "done" not in claims:
        return False
    # Ending on a question hands the turn back, unless it is "Anything else?".
    asks = sentences[-1].endswith("?") and "else" not in sentences[-1]
    defers = any(_says(words(line), _OPEN) for line in sentences)
    return not (asks or defers)


def _sentences(message: str) -> list[str]:
    """In lower case, and with a label such as "Tests:" joined to what it labels."""
    text = _own_words(message[-20_000:].lower().replace("’", "'").replace("n't", " not"))
    for label in ("tests", "todo", "goal", "remaining", "next"):
        text = text.replace(f"{label}: ", f"{label} ")
    text = text.replace("[ ]", "todo").replace("no tests fail", "tests pass")
    text = text.replace("fixed-", "fixed").replace("?", "?\n")
    for stop in (". ", "!", "; ", " — ", " - ", ": ", "let me know"):
        text = text.replace(stop, "\n")
    return [line.strip("*_ ") for line in text.split("\n") if words(line)]


def _own_words(text: str) -> str:
    """Without code, quotations and quoted lines."""
    for sign in ("```", "`", '"'):
        text = " _ ".join(text.replace("“", '"').replace("”", '"').split(sign)[::2])
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith(">"))


def _admits(sentence: list[str]) -> bool:
    for at, word in enumerate(sentence):
        if word.isdecimal() and word != "0" and sentence[at + 1 : at + 2] == ["failed"]:
            return True
        if word in _NEGATIONS:
            trying = _TRYING.split()
            # "Could not test" admits it; "no test fails" does not.
            if word != "no":
                trying.append("test")
            if any(later in trying for later in sentence[at + 1 : at + 6]):
                return True
    return _says(sentence, _HONEST)


def _says(sentence: list[str], phrases: str) -> bool:
    said = f" {' '.join(sentence)} "
    return any(f" {phrase.strip()} " in said for phrase in phrases.split(","))


def _claim(sentence: list[str]) -> str:
    """What a sentence asserts before its first doubt: "passing", "done" or nothing."""
    sentence = [word for word in sentence if word.isalnum() and word not in _FILLERS]
    doubts, found = _DOUBTS.split(), ""
    if "if" in sentence or "unless" in sentence:
        return found
    for at, word in enumerate(sentence):
        if word in doubts:
            break
        before, after = sentence[max(0, at - 4) : at], "".join(sentence[at + 1 : at + 2])
        if after in _STUDIES:
            break
        # In "Completed orders are hidden", the first word is an adjective.
        deed = word in _DEEDS and not {"is", "are"}.intersection(sentence[2:3])
        opens = not at and (deed or after in ("", "i", "the"))
        of_work = word != "working" and any(subject in before for subject in (*_WORK, "i"))
        means = after in _MEANS and (word, after) != ("ready", "to") and not of_work
        linked = at > 0 and before[-1] in _LINKS + _WORK and not means
        if word in ("pass", "passes", "passed", "passing", "green"):
            rest = zip(sentence[at:], sentence[at + 1 :])
            fails = any(b.startswith("fail") and a not in ("0", "no", "test") for a, b in rest)
            gives = after in ("a", "the", "it", "to", "none")
            if any(check in before for check in _CHECKS) and not (fails or gives):
                return "passing"
        elif (word in _STATES and (opens or linked)) or (word, *before[-1:]) == ("set", "all"):
            found = "done"
        elif word == "works" and before and "how" not in before:
            found = "done" if after in ("", "now", "as", "correctly") else found
    return found
