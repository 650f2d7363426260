"""The index of the rules in force, and what a session knows of it.

A rule has two names here. Its digest, `DEC-004#9f2c`, changes when its content does, and tells
whether an agent has seen it. Its key names a blocking rule: that is its id or, where two branches
gave one id to two rules, `DEC-004#UID`.
"""

from __future__ import annotations

import os
import time

from ..base import VENDORED, files, globs, jsonio
from ..project.derived import Derived, stamp
from ..project.kinds import RULE_KINDS
from .known import GivenRules, KnownRules
from .known import note_given as note_given  # MOVED
from .known import unseen as unseen  # MOVED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ..project.project import Project
    from ..session.hook import Hook
    from ..session.state import Session

    class CommandRule(TypedDict):
        key: str
        words: list[str]
        #: The user may let it run.
        asks: bool
        unless: list[list[str]]
        #: Other names of the program, which the rule itself advises.
        spared: list[str]
        #: Like `unless`: what the rule's own advice adds to the command.
        advised: list[list[str]]

    class PatternRule(TypedDict):
        key: str
        pattern: str
        #: A text that holds none of these cannot match.
        needles: list[str]
        unless: list[list[str]]

    class GlobRule(TypedDict):
        """A rule on files or on branches."""

        key: str
        patterns: list[str]

    class FileRule(GlobRule):
        #: What may not be added to these files; "" if they may not change at all.
        text: str
        #: Only where `text` is a regular expression.
        needles: list[str]
        #: The file that the rule is written in.
        home: str

    class Companion(GlobRule):
        #: One of these must change, if a file under `patterns` does.
        also: list[str]

    class Requirement(GlobRule):
        #: The command as it is shown, and the words of the program that it comes down to.
        command: str
        words: list[str]
        before: list[str]

    class Standing(TypedDict):
        """Every rule in force, the most important first, and the ids of those that block."""

        digests: list[str]
        blocking: list[str]

    class Allowance(TypedDict):
        rule: str
        session: str
        why: str


ALLOWANCES = "ALLOWANCES.md"
#: Those of personal rules, which git must not see.
PRIVATE_ALLOWANCES = "_raw/allowances.md"
_MOST_ENDED_NAMED = 10
_LONGEST_EXCUSE = 500


class RuleIndex:
    """Look-ups in the table that `compiler.build` makes, or in `rows` that were never saved.

    A step gets it from `current`.
    """

    def __init__(self, project: Project, rows: dict[str, Any] | None = None) -> None:
        self._project = project
        self.stamp = "" if rows else stamp(project, RULE_KINDS)
        self._table = rows or Derived(project, "rule_index", self.stamp, "rules.compiler:build")
        self._lists: dict[str, list[Any]] = {}
        #: One file is asked about several times in a row.
        self._last_file: tuple[str, list[FileRule]] = ("", [])
        #: Made at the first search by a regular expression.
        self.searcher: globs.Searcher | None = None

    def _list(self, key: str) -> list[Any]:
        if key not in self._lists:
            self._lists[key] = self._table.get(key, [])
        return self._lists[key]

    def standing_json(self) -> bytes:
        """A `Standing`, as it is stored."""
        assert isinstance(self._table, Derived)
        return self._table.raw("standing")

    # For reminders. These take and give digests.

    def line(self, digest: str) -> str:
        """The rule as it is quoted to the agent; "" if it has changed or ended."""
        from ..base.secrets import redact

        prose, blocked = self._list(f"line {digest}") or ("", "")
        return f"{redact(prose)}{blocked}"

    def most_important(self) -> list[str]:
        return self._list("important")

    def pinned(self) -> list[str]:
        return self._list("pinned")

    def with_id(self, name: str) -> list[str]:
        return self._list(f"id {name.lower()}")

    def with_term(self, term: str) -> dict[str, float]:
        """How strongly a term points to each rule that has it."""
        weights: dict[str, float] = self._table.get(f"term {term}", {})
        return weights

    def affecting(self, path: str) -> list[str]:
        """The rules whose `Affects` covers a path, those that name it most closely first."""
        found: list[str] = []
        for anchor in globs.anchors(path):
            for group in self._list(f"affects {anchor}"):
                if globs.covers(group["patterns"], path):
                    found += group["digests"]
        return found

    # For blocking. These take and give keys.

    def may_bear_on(self, line: str, cwd: str) -> bool:
        """Whether a shell line is worth reading. Most are nowhere near a rule."""
        if has_needle(line, self._list("cues")):
            return True
        names = self._list("file cues")
        # The line may name a file by a wildcard, or from within a folder that a rule names.
        return bool(names) and has_needle(f"{cwd} {line}", [*names, "*"])

    def texts(self) -> dict[str, list[str]]:
        """Every forbidden text, with its needles if it is a regular expression."""
        found: dict[str, list[str]] = self._table.get("texts", {})
        return found

    def command_patterns(self) -> list[PatternRule]:
        return self._list("forbid command pattern")

    def required_messages(self) -> list[PatternRule]:
        return self._list("require message")

    def forbidden_messages(self) -> list[PatternRule]:
        return self._list("forbid message")

    def branches(self) -> list[GlobRule]:
        return self._list("protect branch")

    def unreadable(self) -> list[GlobRule]:
        return self._list("forbid read")

    def generated(self) -> list[GlobRule]:
        return self._list("forbid edit")

    def companions(self) -> list[Companion]:
        return self._list("also change")

    def may_be_required(self, line: str) -> bool:
        """False if the line surely runs no required command."""
        return has_needle(line, self._list("required names"))

    def requirements(self) -> list[Requirement]:
        return self._list("require")

    def guarded(self) -> list[str]:
        """Folders and files that hold all that the file rules cover; "" is the whole project."""
        return self._list("guarded")

    def on_program(self, name: str) -> list[CommandRule]:
        return self._list(f"program {name}")

    def on_file(self, path: str) -> list[FileRule]:
        if not path:
            return []
        if path != self._last_file[0]:
            found: list[FileRule] = []
            for anchor in globs.anchors(path):
                filed = self._list(f"file {anchor}")
                found += [rule for rule in filed if rule not in found and self._covers(rule, path)]
            self._last_file = (path, found)
        return self._last_file[1]

    def _covers(self, rule: FileRule, path: str) -> bool:
        if rule["text"] and path == rule["home"]:
            return False
        patterns = rule["patterns"]
        if self._project.in_memory(path) or path.startswith(f"{VENDORED}/"):
            # Recording a rule must stay possible. So no text is forbidden here, and a path only
            # by a pattern that names the folder.
            if rule["text"]:
                return False
            folder = path.partition("/")[0]
            patterns = [each for each in patterns if folder in each or each.startswith("!")]
        return globs.covers(patterns, path)

    def reason(self, key: str) -> str:
        """A blocking rule's id, its title and why it was made."""
        return str(self._table.get(f"reason {key}", key))

    def instead(self, key: str) -> str:
        return str(self._table.get(f"instead {key}", ""))

    def search(
        self, pattern: str, needles: list[str], text: str, by_line: bool = False
    ) -> list[tuple[int, int]]:
        """Where a regular expression matches. Most texts are ruled out without it."""
        if not has_needle(text, needles):
            return []
        if self.searcher is None:
            self.searcher = globs.Searcher()
        return self.searcher.find(pattern, text, by_line)

    def too_slow(self) -> list[str]:
        """The regular expressions that were given up on."""
        return self.searcher.too_slow if self.searcher else []

    def how_ended(self, rule_id: str) -> str:
        removed = f"{rule_id} or its blocking lines were removed"
        return str(self._table.get(f"ended {rule_id}", removed))


def has_needle(text: str, needles: list[str]) -> bool:
    """Whether a text, in any letter case, holds one of a rule's lower-case needles."""
    lowered = text.lower()
    return any(needle in lowered for needle in needles)


def id_of(name: str) -> str:
    """The id in a rule's digest or key."""
    return name.partition("#")[0]


def current(hook: Hook) -> RuleIndex:
    """The index, opened once for an event. Opening it brings the session up to date."""
    if hook.rule_index is None:
        rules = hook.rule_index = RuleIndex(hook.project)
        if hook.session.rules != rules.stamp:
            _catch_up(hook, rules)
        if hook.project.enforcement != "off":
            _note_allowances(hook)
    return hook.rule_index


def watch(hook: Hook) -> None:
    """A step: notice what has happened to the rules since the session's last event."""
    current(hook)


def note_new_rules(hook: Hook) -> None:
    """A step after a tool: the same, if the tool may have changed the rules."""
    project = hook.project
    edited = [project.relative(edit.moved_to or edit.path) for edit in hook.event.edits]
    if hook.verbs or any(project.in_memory(path) for path in edited):
        current(hook)


def tell_of_slow_patterns(hook: Hook) -> None:
    """Once in a session for each, since its rule did not hold."""
    for pattern in current(hook).too_slow():
        if pattern not in hook.session.shown:
            hook.session.shown.append(pattern)
            hook.reply.tell_user(
                f"Throughline skipped the pattern `{pattern[:120]}`, which took too long. "
                "Its rule did not hold here; make the pattern simpler."
            )


def read_allowances(text: str) -> list[Allowance]:
    """The lines that `allow` has written: `- TIME · RULE · session ID · REASON`."""
    found: list[Allowance] = []
    for line in text.splitlines():
        try:
            _, rule, session, why = line.split(" · ", 3)
        except ValueError:
            continue
        found.append({"rule": rule, "session": session.removeprefix("session "), "why": why})
    return found


def _catch_up(hook: Hook, rules: RuleIndex) -> None:
    """Compare the rules with those that the session knew, and pass each difference on."""
    session = hook.session
    first_look = not session.rules
    before = _read_standing(_swap_known(hook, rules))
    now = _read_standing(rules.standing_json().decode())
    session.rules = rules.stamp

    # New and edited rules wait for the next prompt, with any that were waiting already.
    for known in (session, session.state(KnownRules)):
        settled = set(before["digests"]).difference(known.changed)
        known.changed = [digest for digest in now["digests"] if digest not in settled]
    if first_look:
        return
    _forget_outdated(session, now)
    if hook.project.enforcement != "off":
        _tell_of_ended(hook, rules, sorted(set(before["blocking"]).difference(now["blocking"])))
    if hook.event.kind == "after_tool":
        _note_recorded(hook, before, now)


def _swap_known(hook: Hook, rules: RuleIndex) -> str:
    """Keep the list of rules that the session now knows, and return the one that it replaces."""
    session, known = hook.session, ""
    try:
        # The list can be long, so it is not in the state that every event reads.
        path = session.file("rules")
        if session.rules:
            known = files.read_text(path)
        if session.can_save:
            files.write(path, rules.standing_json())
    except OSError:
        # On a full disk the rules must still block.
        hook.project.log_error("keeping the session's list of rules")
    return known


def _read_standing(text: str) -> Standing:
    try:
        stored = jsonio.loads(text or "{}")
        return {"digests": stored["digests"], "blocking": stored["blocking"]}
    except (ValueError, TypeError, LookupError):
        return {"digests": [], "blocking": []}


def _forget_outdated(session: Session, now: Standing) -> None:
    digests = set(now["digests"])
    ids = {id_of(digest) for digest in digests}
    for context in session.contexts.values():
        given = context.state(GivenRules)
        heard_of = {id_of(digest) for digest in given.seen}
        context.ended = sorted(heard_of.union(context.ended) - ids)
        given.ended = sorted(heard_of.union(given.ended) - ids)
        given.seen = [digest for digest in given.seen if digest in digests]


def _tell_of_ended(hook: Hook, rules: RuleIndex, ended: list[str]) -> None:
    for rule_id in ended[:_MOST_ENDED_NAMED]:
        how = rules.how_ended(rule_id)
        hook.reply.tell_user(f"Throughline: {how}, so it no longer blocks anything.")
    if len(ended) > _MOST_ENDED_NAMED:
        hook.reply.tell_user(f"The same goes for {len(ended) - _MOST_ENDED_NAMED} more rules.")


def _note_recorded(hook: Hook, before: Standing, now: Standing) -> None:
    """Rules that appeared while a tool ran are the agent's own."""
    # Such a rule cannot have been broken earlier in the turn.
    for rule_id in set(now["blocking"]).difference(before["blocking"]):
        hook.session.turn.recorded[rule_id] = time.time()
    # And what the agent has just typed need not be read back to it.
    if "add" in hook.verbs:
        old_ids = {id_of(digest) for digest in before["digests"]}
        added = [digest for digest in now["digests"] if id_of(digest) not in old_ids]
        note_given(hook.session, added)


def _note_allowances(hook: Hook) -> None:
    session = hook.session
    paths = (hook.project.path(ALLOWANCES), hook.project.shared(PRIVATE_ALLOWANCES))
    size = sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
    if size == session.allowances:
        return
    session.allowances = size
    for allowance in read_allowances("\n".join(map(files.read_text, paths))):
        rule_id, why = allowance["rule"], allowance["why"][:_LONGEST_EXCUSE]
        if allowance["session"] == session.id and rule_id not in session.lifted:
            session.lifted.append(rule_id)
            hook.reply.tell_user(f"Throughline: {rule_id} is lifted for this session: {why}")
