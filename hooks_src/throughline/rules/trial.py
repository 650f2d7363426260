"""Tries rules that are not yet recorded on the repository: its files, its log, the commands seen.

A rule that the project breaks all the time, or that can match nothing, was most likely misread.
The work is bounded, so in a large repository a rule on text is tried on an even sample of files.
"""

from __future__ import annotations

import contextlib
import functools
import os
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from ..base import VENDORED, files, git, globs
from ..base.text import clip, one_line
from ..project.project import Project
from ..records.codebase import Codebase, Paths, tooling
from ..records.record import Record, unsaved
from ..session import state
from . import language
from .commits import broken_by_message
from .examples import broken_by_line
from .index import RuleIndex
from .texts import content, places_of

#: How much is looked at: files for one rule and for all together, and the bytes of one; the
#: latest commits, and the files of one; the latest commands.
_FILES, _FILES_IN_ALL, _FILE_BYTES = 2000, 20_000, 200_000
_COMMITS, _FILES_OF_COMMIT = 200, 30
_COMMANDS = 1000
#: A rule is broken widely by so many of a kind, or by a few that are this share of their kind.
_MANY = {"file": 10, "command": 5, "commit": _COMMITS}
_FEW, _WIDE_SHARE = 3, 0.2
_MOST_SHOWN = 3
#: What these say of a command does not depend on the state that the checkout was then in.
_ON_COMMANDS = ("forbid command", "forbid command pattern", "forbid read", "forbid edit")


@dataclass
class Outcome:
    """What one rule would have hit, in words and as data, and why it may be wrong."""

    hits: list[str] = field(default_factory=list)
    data: dict[str, object] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    def note(self, kind: str, hit: list[str], total: int, sampled_from: int = 0) -> None:
        shown = [clip(one_line(each), 50) for each in dict.fromkeys(hit)][:_MOST_SHOWN]
        self.data |= {f"{kind}s": len(hit), f"{kind}s_looked_at": total, f"{kind}_examples": shown}
        if hit:
            self.hits.append(f"{len(hit):,} of {total:,} {kind}s ({', '.join(shown)})")
        is_many = len(hit) > 1 and len(hit) * max(sampled_from, total) >= _MANY[kind] * total
        if is_many or len(hit) >= max(_FEW, total * _WIDE_SHARE):
            self.doubts.append(f"the project's own {kind}s break it widely")

    def lines(self, record_id: str) -> list[str]:
        lines = [f"It would have hit {' and '.join(self.hits)}."] if self.hits else []
        if self.doubts:
            lines.append(
                f"Only proposed, as {' and '.join(self.doubts)}. It blocks nothing until the user "
                f"says that it is meant: then `set {record_id} --status active`."
            )
        return lines


def run(project: Project, rules: list[Record]) -> list[Outcome]:
    """The outcome of each. Without git, only as much is tried as can be."""
    if not any(map(language.blocks, rules)):
        return [Outcome() for _ in rules]
    trial = _Trial(project, rules)
    for step in (trial.on_commands, trial.on_files, trial.on_log, trial.on_branches):
        with contextlib.suppress(git.GitError):
            step()
    return list(trial.outcomes.values())


class _Trial:
    def __init__(self, project: Project, rules: list[Record]) -> None:
        self._project, self._code = project, Codebase(project)
        #: By the key that an index gives a rule with no id.
        self._rules = {f"NEW-{number}": rule for number, rule in enumerate(rules, 1)}
        self.outcomes = {key: Outcome() for key in self._rules}
        self._index = RuleIndex(project, rules)

    def _having(self, *names: str) -> dict[str, Record]:
        return {key: rule for key, rule in self._rules.items() if any(map(rule.all, names))}

    def on_commands(self) -> None:
        tried = self._having(*_ON_COMMANDS)
        lines = _recent_commands(self._project) if tried else []
        kept = (*_ON_COMMANDS, "unless", "instead")
        parts = [{name: rule.all(name) for name in kept} for rule in self._rules.values()]
        index = RuleIndex(self._project, [unsaved("decision", part) for part in parts])
        broken = {line: {each.key for each in broken_by_line(index, line)} for line in set(lines)}
        for key in tried:
            self.outcomes[key].note("command", [c for c in lines if key in broken[c]], len(lines))

    def on_files(self) -> None:
        # What must not be read is often not there yet, and its rule costs nothing meanwhile.
        for name in ("forbid path", "forbid edit", "affects"):
            for key, rule in self._having(name).items():
                patterns = language.scope(rule) if name == "affects" else language.paths(rule, name)
                if not self._can_match(patterns):
                    self.outcomes[key].doubts.append(f"no file matches `{rule.get(name)}`")
        read = functools.cache(lambda path: content(f"{self._project.root}/{path}", _FILE_BYTES))
        on_text = self._having("forbid text", "forbid pattern")
        for key, rule in on_text.items():
            scope, texts = (
                language.scope(rule),
                [t for t in self._index.of("texts") if t.key == key],
            )
            near = self._near(scope)
            step = len(near) // min(_FILES, _FILES_IN_ALL // len(on_text) + 1) + 1
            sample = [path for path in near[::step] if globs.covers(scope, path)]
            hit = [p for p in sample if any(places_of(t, read(p), self._index) for t in texts)]
            # A rulebook names the very text that it forbids.
            hit = [p for p in hit if "\0" not in read(p) and not globs.covers(self._ours, p)]
            self.outcomes[key].note("file", hit, len(sample), len(sample) * step)

    @functools.cached_property
    def _ours(self) -> list[str]:
        return tooling()

    @functools.cached_property
    def _files(self) -> list[str]:
        listed = self._code.git("ls-files", "-zco", "--exclude-standard").split("\0")
        paths = filter(None, listed) if self._project.checkout else self._code.present.all
        # Our own files may have any text.
        ours = (f"{self._project.memory_dir}/", f"{VENDORED}/")
        return sorted(path for path in paths if not path.startswith(ours))

    def _near(self, patterns: list[str]) -> list[str]:
        """The files that the patterns may cover. Matching every file would take too long."""
        found, paths = [], self._files
        for pattern in (each for each in patterns if not each.startswith("!")):
            if top := globs.top(pattern):
                # In sorted order, all that is in a folder comes before the folder's name and a 0.
                found += paths[bisect_left(paths, top) : bisect_left(paths, f"{top}0")]
            else:
                part = globs.anchor(pattern).removeprefix("*")
                found += [path for path in paths if part in path] if part else paths
        return found

    def _can_match(self, patterns: list[str]) -> bool:
        """What git ignores, such as a build's output, may be yet to come."""
        wanted = [each for each in patterns if not each.startswith("!")]
        if "*" in wanted or any(globs.covers(wanted, path) for path in self._near(wanted)):
            return True
        names = [each.strip("/").removesuffix("/**") for each in wanted]
        if any(os.path.lexists(f"{self._project.root}/{name}") for name in names):
            return True
        inside = "".join(f"{name}\n{name}/x\n" for name in names)
        return bool(self._code.git("check-ignore", "--stdin", stdin=inside))

    def on_log(self) -> None:
        tried = self._having("require message", "forbid message", "forbid path", "also change")
        commits = _recent_commits(self._code) if tried else []
        changed = Paths(path for _, paths in commits for path in paths)
        hit = defaultdict(set)
        for at, (message, _) in enumerate(commits):
            for verdict in broken_by_message(self._index, message):
                hit[verdict.key].add(at)

        def touching(patterns: list[str]) -> set[int]:
            covered = set(changed.covered(*patterns))
            return {at for at, (_, paths) in enumerate(commits) if covered.intersection(paths)}

        for key, rule in tried.items():
            hit[key] |= touching(language.paths(rule, "forbid path"))
            if also := language.paths(rule, "also change"):
                hit[key] |= touching(language.scope(rule)) - touching(also)
            subjects = [commits[at][0].partition("\n")[0] for at in sorted(hit[key])]
            self.outcomes[key].note("commit", subjects, len(commits))

    def on_branches(self) -> None:
        tried = self._having("protect branch")
        refs = self._code.git("for-each-ref", "--format=%(refname)").split() if tried else []
        for key, rule in tried.items():
            patterns = [f"refs/**/{name}" for name in language.branches(rule)]
            if refs and not any(globs.covers(patterns, ref) for ref in refs):
                self.outcomes[key].doubts.append(
                    f"there is no branch `{rule.get('protect branch')}`"
                )


def _recent_commits(code: Codebase) -> list[tuple[str, list[str]]]:
    """Each message, and the files changed. The first commit and merges show nobody's habits."""
    which = (f"-{_COMMITS}", "--min-parents=1", "--no-merges", "--no-show-signature")
    log = code.git(
        "log", *which, "--name-only", "--no-renames", "--relative", "--format=%x00%B%x00"
    )
    parts = log.split("\0")
    return [
        (message.strip(), names.strip().splitlines()[:_FILES_OF_COMMIT])
        for message, names in zip(parts[1::2], parts[2::2])
    ]


def _recent_commands(project: Project) -> list[str]:
    """The newest first, as `session/activity.py` left them."""
    found: list[str] = []
    for each in state.recent(project):
        found += reversed(files.read_text(each.file("commands")).split("\0")[:-1])
        if len(found) >= _COMMANDS:
            break
    return found[:_COMMANDS]
