"""A claim that work is done, or that tests pass, needs a check since the last change."""

from __future__ import annotations

import os

from ..base.text import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from ..session.hook import Hook

#: A project is taken to have tests if none is found among this many files.
_MOST_FILES_SEARCHED = 20_000
_MOST_OTHER_SESSIONS = 8
#: Tests that no file's name shows: how a name ends, and what the file then holds.
_TESTS_WITHIN = {
    ".rs": "#[test]",
    "package.json": '"test"',
    "Makefile": "\ntest",
    "pyproject.toml": "pytest",
}
#: What `npm init` puts in place of a test script.
_NO_TEST_SCRIPT = "no test specified"

#: The claims, weakest first.
NOTHING, DONE, CHECKS_PASS, TESTS_PASS, ALL_TESTS_PASS = range(5)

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
#: After a negation, these say that nothing more is called for.
_NEEDLESS = ("need", "needed", "required", "necessary", "else", "further", "longer")
#: Up to the next comma, what follows these is a case that the code handles, and no admission.
_CASES = (" when ", " whenever ", " where ", " if ", " that are ", " that were ")
#: A closing question with one of these only offers the next step.
_OFFERS = ("else", "commit", "push")
_TRYING = """
run ran rerun tested testing verify verified verifying verification execute executed confirm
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
_AUXILIARIES = ("could", "did", "was", "have", "has", "ca", "can", "though", "and", "still")
_LINKS = ("is", "are", "s", "re", "m", "ve", "i", "have", "has", "been", "now", "all", "place")
#: After these, "is done" and "is resolved" describe how the code works.
_MEANS = ("on", "by", "at", "in", "with", "through", "via", "using", "from", "against", "to")
_STUDIES = ("reading", "reviewing", "investigating", "looking", "exploring")
_WORK = ("bug", "task", "feature", "implementation", "work", "fix", "refactor")
_FILLERS = ("successfully", "fully", "also", "just", "ok", "okay", "and", "finally")
_TESTS = ("test", "tests", "suite", "suites", "specs")
_CHECKS = (*_TESTS, "checks", "everything", "all", "ci", "build", "lint")
#: Before "tests", these leave it meaning all of them. Any other word picks some.
_WHOLE = ("all", "the", "full", "whole", "entire", "test", "existing", "now")
_BESIDE_TESTS = ("still", "lint", "linting", "linter", "typecheck", "build", "checks")
#: Who or what an admission is about. In "the job was not run", it is the bug that is described.
_ADMITTING = (*_CHECKS, *_WORK, *"i we it this these change changes anything but so".split())
#: How many words before a verb may be its subject.
_LONGEST_SUBJECT = 4
#: Beside a word for failing, these own that some tests still do.
_EXCUSES = "existing preexisting unrelated flaky except already remaining expected known"


def ask_for_tests(hook: Hook) -> None:
    project, turn = hook.project, hook.session.turn
    if project.enforcement == "off" or not hook.may_send_back:
        return
    if not (turn.edited or turn.windows):
        return
    claimed = claim(hook.event.text)
    if claimed == ALL_TESTS_PASS and _object_to_failure(hook, since=0):
        return
    changed = _changed_code(hook) if claimed else {}
    if not changed:
        return
    last = max(changed, key=lambda path: changed[path])
    since = changed[last]
    passed = max(turn.passed, _last_good_run(project))
    if _object_to_failure(hook, max(since, passed)) or passed >= since:
        return
    if claimed < TESTS_PASS:
        if turn.built >= since and turn.built >= turn.broke:
            return
        if turn.broke < since and not _has_tests(hook):
            return
        if turn.broke >= since and _owns_a_failure(hook.event.text):
            return
        fact, wanted = "The work is called done", "the tests, a build or a linter"
    else:
        fact, wanted = "The tests are said to pass", "the tests"
    example = f", such as `{hook.session.last_test}`" if hook.session.last_test else ""
    hook.object(
        f"{fact}, but no test has passed since {last[:120]} changed.",
        f"Run {wanted}{example}. Any other check counts through `{project.command} run -- "
        "COMMAND`. If you cannot, state that it is unverified.",
    )


def _object_to_failure(hook: Hook, since: float) -> bool:
    """Send the agent back if tests have failed since that time, and say whether any has."""
    session = hook.session
    failing = [run for run in session.failing if run["at"] >= since]
    if not failing:
        return False
    # Each failure is raised once. After that the user has heard of it, and may not care.
    session.failing = [run for run in session.failing if run not in failing]
    if not _owns_a_failure(hook.event.text):
        hook.object(
            f"`{failing[0]['command']}` failed, and has not passed since.",
            "Run it again, whole. If it still fails, fix it or say so.",
        )
    return True


def _last_good_run(project: Project) -> float:
    """`run` knows the true exit code of any check, even behind a pipe or in the background."""
    from . import runs

    good = [run["at"] for run in runs.logged(project) if run["exit"] == 0 and run["checks"]]
    return max(good, default=0)


def _has_tests(hook: Hook) -> bool:
    from ..session.changes import walk
    from ..session.state import recent

    project, session = hook.project, hook.session
    if session.last_test or any(_holds_tests(project, path) for path in session.turn.edited):
        return True
    for count, path in enumerate(walk(project, [""])):
        if count >= _MOST_FILES_SEARCHED or _holds_tests(project, path):
            return True
    return any(other.peek().last_test for other in recent(project)[:_MOST_OTHER_SESSIONS])


def _holds_tests(project: Project, path: str) -> bool:
    from ..base import files
    from ..session.changes import is_code
    from ..shell.effects import is_named_for_tests

    if not is_code(project, path):
        return False
    if is_named_for_tests(path) or "Test" in path:
        return True
    for ending, sign in _TESTS_WITHIN.items():
        if path.endswith(ending):
            try:
                text = files.read_text(f"{project.root}/{path}")
            except OSError:
                return False
            return sign in text and _NO_TEST_SCRIPT not in text
    return False


def _changed_code(hook: Hook) -> dict[str, float]:
    """When the agent last changed each file that needs a test."""
    from ..session.changes import Changes, needs_test

    project, turn = hook.project, hook.session.turn
    changed = {path: at for path, at in turn.edited.items() if needs_test(project, path)}
    # What a formatter or a build rewrites needs no test of its own.
    working = [window for window in turn.windows if window["targets"] or not window.get("tidies")]
    # A test that passed after the last command has covered whatever the commands changed.
    if working and turn.passed < working[-1]["end"]:
        changes = Changes(hook)
        for path in changes.paths():
            if needs_test(project, path) and changes.is_ours(path):
                # A save by the user after the last command is not the agent's to test.
                at = min(changes.changed_at(path), working[-1]["end"])
                changed[path] = max(changed.get(path, 0), at)
    # A scratch file that was written and then removed is no change.
    named = {path for window in turn.windows for path in window["targets"]}
    for path in named.difference(hook.changed_paths or ()):
        if not os.path.lexists(f"{project.root}/{path}"):
            changed.pop(path, None)
    return changed


# What the last message claims


def claim(message: str) -> int:
    """The strongest claim that the message makes and does not take back."""
    sentences = _sentences(message)
    statements = [words(_without_cases(line)) for line in sentences]
    if any(map(_admits, statements)):
        return NOTHING
    strongest = NOTHING
    for sentence in sentences:
        if not sentence.endswith("?"):
            # "No crash, it is fixed": the denial belongs to its own clause.
            stated = sentence.partition(", ")[2] if sentence.startswith("no ") else sentence
            strongest = max(strongest, _claim(words(stated)))
    if strongest == DONE:
        # Ending on a question hands the turn back.
        asks = sentences[-1].endswith("?") and not set(_OFFERS) & set(statements[-1])
        if asks or any(_says(statement, _OPEN) for statement in statements):
            return NOTHING
    return strongest


def claims_done(message: str) -> bool:
    return claim(message) != NOTHING


def _owns_a_failure(message: str) -> bool:
    """As in "the one failure is unrelated", "test_login fails here" and "all pass except one"."""
    for line in _sentences(message):
        said = set(words(line))
        if any(word.startswith(("fail", "error", "issue")) for word in said):
            if said.intersection(_EXCUSES.split()):
                return True
        # "It no longer fails" and "a bad id now fails" describe the fix.
        subject, fails, _ = line.partition(" fails")
        named = words(subject)
        if fails and any(word.startswith(("test", "build", "lint")) for word in named):
            if not any(word in (*_NEGATIONS, "now", "if", "when") for word in named):
                return True
        if "except" in said and any(word.startswith("pass") for word in said):
            return True
    return False


def _without_cases(sentence: str) -> str:
    """So that "fixed the crash when git is not installed" admits nothing."""
    clauses = sentence.replace(" but ", ", but ").replace("(", ", ").split(", ")
    for opening in _CASES:
        # "Tell me if I should run the tests" is about the work.
        clauses = [c if " i " in f" {c} " else c.partition(opening)[0] for c in clauses]
    return ", ".join(clauses)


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
        counts_failures = word.isdecimal() and sentence[at + 1 : at + 2] == ["failed"]
        if counts_failures and word != "0" and "previously" not in sentence:
            return True
        if word in _NEGATIONS and _denies_checking(sentence[:at], word, sentence[at + 1 : at + 6]):
            return True
    return _says(sentence, _HONEST)


def _denies_checking(before: list[str], negation: str, after: list[str]) -> bool:
    """Whether a negation says that the work went unchecked, and not how a program behaves."""
    is_needless = negation in ("no", "nothing") and any(word in _NEEDLESS for word in after)
    if is_needless or after[:1] == ["need"] or before[-1:] == ["does"]:
        return False
    trying = _TRYING.split()
    if negation == "without":
        trying.append("running")
    # "Could not test" admits it; "no test fails" does not.
    if negation != "no":
        trying.append("test")
    if not any(word in trying for word in after):
        return False
    is_unnamed = all(word in _DEEDS or word in _STATES or word in _AUXILIARIES for word in before)
    is_about_the_work = any(word in _ADMITTING for word in before[-_LONGEST_SUBJECT:] + after)
    may_describe = negation in ("not", "never", "without")
    return not may_describe or is_unnamed or is_about_the_work or "been" in after


def _says(sentence: list[str], phrases: str) -> bool:
    said = f" {' '.join(sentence)} "
    return any(f" {phrase.strip()} " in said for phrase in phrases.split(","))


def _claim(sentence: list[str]) -> int:
    """What a sentence asserts before its first doubt."""
    sentence = [word for word in sentence if word.isalnum() and word not in _FILLERS]
    doubts, found = _DOUBTS.split(), NOTHING
    if "if" in sentence or "unless" in sentence:
        return found
    for at, word in enumerate(sentence):
        if word in doubts:
            break
        before, after = (
            sentence[max(0, at - _LONGEST_SUBJECT) : at],
            "".join(sentence[at + 1 : at + 2]),
        )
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
                found = max(found, _what_passes(sentence[:at]))
        elif (word in _STATES and (opens or linked)) or (word, *before[-1:]) == ("set", "all"):
            found = max(found, DONE)
        elif word == "works" and before and "how" not in before:
            if after in ("", "now", "as", "correctly"):
                found = max(found, DONE)
    return found


def _what_passes(subject: list[str]) -> int:
    """A build is no test, and "the new tests" are not all of them."""
    named = [at for at, word in enumerate(subject) if word in _TESTS]
    if not named or named[-1] < len(subject) - _LONGEST_SUBJECT:
        return CHECKS_PASS
    at = named[-1]
    # A number is left out only after "all": "12 tests pass" may well be some of them.
    describing = [word for word in subject[:at] if not (word.isdecimal() and "all" in subject)]
    is_plain = not describing or describing[-1] in _WHOLE
    is_whole = is_plain and all(word in _LINKS + _BESIDE_TESTS for word in subject[at + 1 :])
    return ALL_TESTS_PASS if is_whole and subject[at] != "test" else TESTS_PASS
