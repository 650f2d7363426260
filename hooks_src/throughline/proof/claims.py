"""What an agent's last message claims: that the work is done, or that tests pass.

A wrong reading costs a whole turn, so only a plain statement is a claim. The patterns see a
sentence in lower case, without punctuation, and with a space after each word.
"""

from __future__ import annotations

import re

from ..base.words import own_words, sentences, words

#: The claims, weakest first.
NOTHING, DONE, CHECKS_PASS, TESTS_PASS, ALL_TESTS_PASS = range(5)

_DEED = "fixed|implemented|finished|completed|resolved|solved"
_STATE = f"{_DEED}|done|complete|working|ready|satisfied"
_WORK = "bug|task|feature|implementation|work|fix|refactor"
_TESTS = "tests?|suites?|specs"
_CHECKS = f"{_TESTS}|checks|everything|all|ci|build|lint"
_LINK = "is|are|s|re|m|ve|i|have|has|been|now|all|place"
_TRIED = "r[au]n|rerun|test(ed|ing)|verif(y|ied|ying|ication)|executed?|confirm(ed)?"
#: What an admission is about. In "the job was not run", it is the bug that is described.
_SUBJECT = f"{_CHECKS}|{_WORK}|i|we|it|this|these|changes?|anything|but|so"
_NEAR, _SOON = r"(\w+ ){0,3}", r"(\w+ ){0,4}"
_NOT_TRIED = f"((?<!does )(not|never|without) (?!need ){_SOON}({_TRIED}|test) |without running )"

_IS_DONE = (
    # "Fixed the total", but not "completed orders are hidden".
    rf"^({_DEED}) (?!\w+ (is|are) )|^({_STATE}) (i |the |$)|\ball set ",
    # "It is done", but not "validation is done by the server".
    rf"\b({_LINK}) ({_STATE}) (?!(on|by|at|in|with|through|via|using|from|against|to) )",
    rf"\b({_WORK}|i) ({_NEAR}({_LINK}) )?(?!working)({_STATE}) |\b({_LINK}) ready (?=to )",
    r"^(?!.*\bhow ).+ works (now |as |correctly |$)",
)
#: Neither "the test passes a list" nor "3 tests passed, 2 failed".
_PASSES = (
    rf"\b({_CHECKS}) {_NEAR}(?P<verb>pass(es|ed|ing)?|green) (?!(a|the|it|to|none) )"
    r"(?!.*(?<!\b0)(?<!\bno)(?<!\btest) fail)"
)
#: All of the tests, up to the verb. "12 tests" and "the new tests" may be only some of them.
_WHOLE_SUITE = (
    r"(^|\b(all|the|full|whole|entire|test|existing|now) |\ball \d+ (existing )?)"
    rf"(tests|suites?|specs) (({_LINK}|still|lint\w*|typecheck|build|checks) )*$"
)
#: From one of these on, a sentence asserts nothing.
_DOUBTS = (
    r"\b(not?|never|nothing|none|cannot|once|when|whether|until|before|after|yet|to|what) ",
    r"\b(should|would|might|may|could|will|ll|needs?|must|ensure|sure|get|getting|make|trying) ",
    r"\b(probably|hopefully|likely|maybe|think|believe|expect|seems|appears|said|says) ",
    r"\b(almost|nearly|partly|partially|half|mostly|only|some|step|part) ",
    r"\b(previously|earlier|todo|goal|remaining|next) ",
    r"\b\w+ (reading|reviewing|investigating|looking|exploring) ",
)
#: The work is owned to be untested or unfinished, which takes back any claim.
_ADMISSIONS = (
    r"\b(un(tested|verified|confirmed)|needs testing|skipped the tests|before my change) ",
    r"\b(in progress|not (done|finished|complete|yet)|still needs?|left to do|remains to) ",
    r"\b(next i (ll|will)|still fail\w*|(are|is) failing) |^(?!.*previously).*\b[1-9]\d* failed ",
    # "Couldn't run it", "I did not get to run the tests", "the migration has not been run".
    rf"^(({_STATE}|could|did|was|have|has|can?|though|and|still) )*{_NOT_TRIED}",
    rf"\b({_SUBJECT}) {_NEAR}{_NOT_TRIED}|\b(?=\w+ {_SOON}({_SUBJECT}|been) ){_NOT_TRIED}",
    rf"\b(cannot|unable|yet) {_SOON}({_TRIED}|test) ",
    # "No tests were run", but not "no need to run anything".
    rf"\b(no|nothing) (?!{_SOON}(need|required|necessary|else|further|longer)){_SOON}({_TRIED}) ",
)
#: The checking is left open, which is honest beside "done" and not beside "the tests pass".
_LEFT_OPEN = (
    r"\b(please (run|test|verify|check|try)|you should (run|test)|recommend running|left to you) ",
    r"\b(to (verify|test this|test it)|needs (verification|a test)|pending (verification|your|a)) ",
    r"\b(is pending|so far|still running|tests (are running|fail)|test fails|by reading) ",
    r"\b((tests|were) skipped|skipped (tests|testing|running)|only (checked|compiled)) ",
    r"\bnot (checked|check it|validated|tried|been able to|able to check|installed|available) ",
    r"\b(no (tests|test suite|way to)|could not check|unavailable) ",
)
_OWNED_FAILURES = (
    # "The one failure is unrelated", "all pass except one".
    r"^(?=.*\b(fail|error|issue)).*\b((pre)?existing|unrelated|flaky|already|remaining|known) ",
    r"^(?=.*\b(fail|error|issue)).*\b(except|expected) |^(?=.*\bpass).*\bexcept ",
    # "test_login fails here". But "it no longer fails" and "a bad id now fails" describe the fix.
    r"^(?!.*\b(not?|cannot|never|without|now|if|when) .*fails).*\b(test|build|lint).* fails ",
)

_QUOTED = r'`[^`]*`|["\u201c][^"\u201d]*["\u201d]'
#: Up to the next comma, this is a case that the code handles: "fixed the crash when git is not
#: installed" admits nothing. But "tell me if I should run the tests" is about the work.
_CASE = r" (when|whenever|where|if|that are|that were) (?![^,(]*\bi )((?! but )[^,(])*"
_FILLERS = ("successfully", "fully", "also", "just", "ok", "okay", "and", "finally")
#: Of a message its last characters are read, and of a clause its first.
_LONGEST_MESSAGE, _LONGEST_CLAUSE = 20_000, 600


def claim(message: str) -> int:
    """The strongest claim that the message makes and does not take back."""
    clauses = _clauses(message)
    strongest = max(map(_claim_of, clauses), default=NOTHING)
    statements = [_plain(re.sub(_CASE, "", clause)) for clause in clauses]
    if not strongest or any(_search(_ADMISSIONS, statement) for statement in statements):
        return NOTHING
    # Ending on a question hands the turn back, unless it only offers the next step.
    asks = clauses[-1].endswith("?") and not re.search(r"\b(else|commit|push) ", statements[-1])
    if strongest == DONE and (asks or any(_search(_LEFT_OPEN, each) for each in statements)):
        return NOTHING
    return strongest


def owns_a_failure(message: str) -> bool:
    """Whether the message tells the user that some tests, or a build, still fail."""
    return any(_search(_OWNED_FAILURES, _plain(clause)) for clause in _clauses(message))


def _claim_of(clause: str) -> int:
    # "No crash, it is fixed": the denial ends at its comma.
    stated = words(re.sub(r"^no [^,]*", "", clause))
    said = "".join(f"{word} " for word in stated if word.isalnum() and word not in _FILLERS)
    if clause.endswith("?") or "if" in stated or "unless" in stated:
        return NOTHING
    doubt = _search(_DOUBTS, said)
    asserted = doubt.start() if doubt else len(said)
    passes = re.search(_PASSES, said) if re.search("pass|green", said) else None
    if passes and passes.end() <= asserted:
        subject = said[: passes.start("verb")]
        if re.search(_WHOLE_SUITE, subject):
            return ALL_TESTS_PASS
        return TESTS_PASS if re.search(rf"\b({_TESTS}) {_NEAR}$", subject) else CHECKS_PASS
    done = _search(_IS_DONE, said)
    return DONE if done and done.end() <= asserted else NOTHING


def _clauses(message: str) -> list[str]:
    """In lower case, without code and quotations, and with "Tests:" joined to what it labels."""
    text = re.sub(_QUOTED, " _ ", own_words(message[-_LONGEST_MESSAGE:].lower()))
    text = re.sub(r"n['\u2019]t", " not", text).replace("[ ]", "todo").replace("fixed-", "fixed")
    text = re.sub(r"(tests|todo|goal|remaining|next): ", r"\1 ", text)
    text = re.sub(r"!|[;:] | [-\u2014] |let me know", "\n", text)
    clauses = sentences(text.replace("no tests fail", "tests pass").replace("?", "?\n"))
    return [clause[:_LONGEST_CLAUSE].strip("*_ ") for clause in clauses if words(clause)]


def _plain(clause: str) -> str:
    return "".join(f"{word} " for word in words(clause))


def _search(patterns: tuple[str, ...], text: str) -> re.Match[str] | None:
    return re.search("|".join(patterns), text)
