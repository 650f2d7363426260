"""The index of the rules in force, in which a hook looks them up without parsing any record.

A rule has two names here. Its digest, `DEC-004#9f2c`, changes when its content does, and tells
whether an agent has seen it. Its key names a blocking rule: that is its id or, where two branches
gave one id to two rules, `DEC-004#UID`.
"""

from __future__ import annotations

import os

from ..base import VENDORED, files
from ..project.derived import stamp
from ..project.kinds import RULE_KINDS
from ..project.table import Derived

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.searcher import Searcher
    from ..project.project import Project
    from ..records.record import Record
    from ..session.hook import Hook


class Rule:
    """One thing that a record forbids or requires. It has only the attributes of its field."""

    key: str
    field: str
    #: A forbidden text, a regular expression, or a command as it is shown.
    text: str
    #: For a regular expression: a text that holds none of these, in any case, cannot match.
    literals: list[str]
    #: A command's words. It passes with all the words of one exception, or of one form advised.
    words: list[str]
    unless: list[list[str]]
    advised: list[list[str]]
    #: The globs of the files or branches that it covers, and the file that it is written in.
    patterns: list[str]
    home: str
    #: When a required command is due, and the files of which one must change too.
    before: list[str]
    also: list[str]
    #: A change to prose alone neither calls for the command nor outdates its pass.
    is_for_code = False

    def __init__(self, row: dict[str, Any]) -> None:
        self.__dict__ = row

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other)


class RuleIndex:
    """The project's saved index or, given `records`, one of just what these block."""

    def __init__(self, project: Project, records: list[Record] | None = None) -> None:
        self.project = project
        self.stamp = stamp(project, RULE_KINDS) if records is None else ""
        self._table: Derived | dict[str, Any]
        if records is None:
            self._table = Derived(project, "rule_index", self.stamp, _build)
        else:
            from .compiler import blocking_rows

            self._table = blocking_rows(records)
        self._rows: dict[str, Any] = {}
        self._roots: list[str] = []
        #: Made at the first search by a regular expression.
        self.searcher: Searcher | None = None

    def row(self, name: str) -> Any:
        """What `compiler.py` has filed under a name; an empty list if nothing."""
        if name not in self._rows:
            self._rows[name] = self._table.get(name, [])
        return self._rows[name]

    # For reminders. These take and give digests.

    def prepare(self) -> None:
        """Build the rows for reminders too, while the records are parsed anyway."""
        self._reminder("pinned")

    def _reminder(self, name: str) -> Any:
        return Derived(self.project, "rule_reminders", self.stamp, _build_reminders).get(name, [])

    def line(self, digest: str) -> str:
        """The rule as it is quoted to the agent; "" if it has changed or ended."""
        from ..base.secrets import redact

        prose, blocked = self._reminder(f"line {digest}") or ("", "")
        return f"{redact(prose)}{blocked}"

    def most_important(self) -> list[str]:
        return list(self._reminder("important"))

    def pinned(self) -> list[str]:
        return list(self._reminder("pinned"))

    def with_id(self, name: str) -> list[str]:
        return list(self._reminder(f"id {name.lower()}"))

    def with_term(self, term: str) -> dict[str, float]:
        """How strongly a term points to each rule that has it."""
        return dict(self._reminder(f"term {term}"))

    def affecting(self, path: str) -> list[str]:
        """The rules whose `Affects` covers a path, those that name it most closely first."""
        from ..base import globs

        groups = [each for anchor in globs.anchors(path) for each in self.row(f"affects {anchor}")]
        covering = [digests for patterns, digests in groups if globs.covers(patterns, path)]
        return [digest for digests in covering for digest in digests]

    # For blocking

    def of(self, name: str) -> list[Rule]:
        """The rules of a field, such as "forbid read", or on a program, as in "program npm"."""
        return [Rule(row) for row in self.row(name)]

    def may_bear_on(self, line: str, cwd: str) -> bool:
        """Whether a shell line is worth reading. Most are nowhere near a rule."""
        return has_any(line, self.row("cues")) or self.may_touch_a_file(f"{cwd} {line}")

    def may_touch_a_file(self, line: str) -> bool:
        """`line` comes with its folder, as it may name a file from within one that a rule names."""
        return has_any(line, self.row("file cues"))

    def name_of(self, place: str) -> str:
        """An absolute path as rules name it, in whichever worktree of the clone it lies; or ""."""
        project = self.project
        self._roots = self._roots or sorted(map(os.path.realpath, project.roots()), key=len)
        # One worktree may lie inside another, so the innermost counts.
        holding = [root for root in self._roots if self._roots[1:] and files.within(root, place)]
        if not holding or holding[-1] == os.path.realpath(project.root):
            return project.relative(place)
        return os.path.realpath(place)[len(holding[-1]) + 1 :].replace(os.sep, "/")

    def on_file(self, path: str) -> list[Rule]:
        """The rules that forbid changing a file, and those that forbid a `text` in it."""
        from ..base import globs

        found: list[Rule] = []
        for anchor in globs.anchors(path) if path else ():
            filed = self.of(f"file {anchor}")
            found += [
                r for r in filed if r not in found and globs.covers(self._over(r, path), path)
            ]
        return found

    def _over(self, rule: Rule, path: str) -> list[str]:
        """A rule's patterns as they hold for this path. Recording a rule must stay possible.

        So our files, and git's, may have any text, and a path counts only if it names their folder.
        """
        is_ours = self.project.in_memory(path) or path.startswith((f"{VENDORED}/", ".git/"))
        if rule.text and (is_ours or path == rule.home):
            return []
        folder = path.partition("/")[0] if is_ours else ""
        return [each for each in rule.patterns if folder in each or each.startswith("!")]

    def search(self, rule: Rule, text: str, by_line: bool = False) -> list[tuple[int, int]]:
        """Where a rule's regular expression matches. Most texts are ruled out without it."""
        if not has_any(text, rule.literals):
            return []
        from ..base.searcher import Searcher

        self.searcher = self.searcher or Searcher()
        return self.searcher.find(rule.text, text, by_line)

    def too_slow(self) -> list[str]:
        """The regular expressions that were given up on."""
        return self.searcher.too_slow if self.searcher else []


def current(hook: Hook) -> RuleIndex:
    """The index, opened once for an event."""
    index: RuleIndex = hook.rule_index or RuleIndex(hook.project)
    hook.rule_index = index
    return index


def has_any(text: str, literals: list[str]) -> bool:
    """Whether a text, in any letter case, holds one of these lower-case words."""
    lowered = text.lower()
    return any(literal in lowered for literal in literals)


def id_of(name: str) -> str:
    """The id in a rule's digest or key."""
    return name.partition("#")[0]


def _build(project: Project) -> dict[str, Any]:
    from .compiler import build

    return build(project)


def _build_reminders(project: Project) -> dict[str, Any]:
    from .compiler import build_reminders

    return build_reminders(project)
