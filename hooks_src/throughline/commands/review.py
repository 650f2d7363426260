"""`review`: what a branch did to the memory, for whoever reads its pull request."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from ..base import git, jsonio
from ..check import audits
from ..project import derived
from ..project.kinds import RULE_KINDS
from ..project.project import SETTINGS, Project
from ..proof import evidence
from ..records import store
from ..records.record import Record
from ..rules import language, versions
from ..views.review import Row, markdown
from ..views.text import plain
from ..views.tree import Node, Tree
from . import Result, Verb

#: What a reviewer must not miss comes first.
_RULE_ORDER = ("ended", "weakened", "lifted", "added")
_SHALLOW = (
    "This clone does not show where the branch began, so the other branch's later work may look "
    "deleted here, and no author is named. `git fetch --unshallow` mends that."
)


class ReviewVerb(Verb):
    """What has happened to the memory since the working tree left REF, as Markdown for a pull
    request. Personal records are left out.
    """

    example = "review origin/main"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("ref", metavar="REF", help="the branch that this one will go into")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        branch = _Branch(project, versions.fork_point(project, args.ref))
        personal = [rule.id for rule in store.load(project).rules() if rule.personal]
        warnings = map(str, audits.warnings(project))
        data = {
            "ref": args.ref,
            "base": branch.base,
            "notices": list(branch.notices()),
            "rules": list(branch.rules()),
            "warnings": [text for text in warnings if not any(name in text for name in personal)],
            "decisions": list(branch.decisions()),
            "requirements": list(branch.claims()),
            "tree": [row for node in Tree(project).top for row in branch.changed_below(node)],
        }
        return Result(markdown(data), data)


class _Branch:
    def __init__(self, project: Project, base: str) -> None:
        self._project, self.base = project, base
        self._is_joined = bool(git.ask(project.root, "merge-base", base, "HEAD"))
        self._rules = versions.rule_changes(project, base)
        self._rules.sort(key=lambda change: _RULE_ORDER.index(change.how))
        pairs = versions.versions(project, base)
        self._earlier = {new: old for old, new in pairs.items() if new}
        #: Each record that was "added", "edited" or "deleted".
        self._changed = {old: "deleted" for old, new in pairs.items() if not new}
        for record in store.load(project).of(*versions.COMPARED):
            old = self._earlier.get(record)
            if not (record.personal or old and _content(old) == _content(record)):
                self._changed[record] = "edited" if old else "added"
        self._marks = self._changed | {c.rule: c.how for c in self._rules if c.how != "lifted"}

    def notices(self) -> Iterator[str]:
        """What bears on every rule, or on the whole review."""
        root, settings = self._project.root, self._project.settings
        if not self._is_joined and git.commit(root, self.base):
            yield _SHALLOW
        before = jsonio.loads_object(git.texts_at(root, self.base, [SETTINGS]).get(SETTINGS, ""))
        was, now = (each.get("enforcement", "block") for each in (before or settings, settings))
        if was != now:
            yield plain(f"Enforcement of all rules has gone from {was} to {now}.")

    def rules(self) -> Iterator[Row]:
        """A new rule that blocks nothing is only listed among the decisions."""
        for change in self._rules:
            if change.how != "added" or language.blocks(change.rule):
                yield _named(change.rule, change.how) | {
                    "detail": plain(change.detail, 600),
                    "blocks": language.blocks(change.earlier or change.rule),
                    "superseded_by": [later.id for later in change.successors],
                }

    def decisions(self) -> Iterator[Row]:
        commits = self._commits_by_line() if self._is_joined else {}
        for record, how in self._changed.items():
            if record.kind not in RULE_KINDS:
                continue
            # A new record is known by the line with its uid, and an edit by a line that it added.
            old = _lines(self._earlier[record]) if how == "edited" else []
            lines = sorted(_lines(record), key=lambda line: record.uid not in line)
            telling = [line for line in lines if line not in old] if old else lines[:1]
            made = (commits[line] for line in telling if line in commits)
            commit, author = next(made, (None, None))
            yield _named(record, how) | {
                "status": record.status,
                "why": plain(record.get("why")),
                "user_said": record.is_quoted_from_user,
                "quote": plain(record.get("quote")) or None,
                "pack": record.pack or None,
                "commit": commit,
                "author": author,
            }

    def claims(self) -> Iterator[Row]:
        """The requirements and failures that changed, or that gained a run."""
        project, folder = self._project, derived.homes(self._project, ("run",))
        old_runs = set(git.rows(project.root, "ls-tree", "-rz", "--name-only", self.base, *folder))
        changed = [record for record in self._changed if record.kind not in RULE_KINDS]
        for record in dict.fromkeys(store.load(project).own("requirement", "failure") + changed):
            how = self._changed.get(record, "run")
            is_there = how != "deleted"
            runs = evidence.for_record(project, record) if is_there else []
            if how != "run" or any(run["path"] not in old_runs for run in runs):
                lack = evidence.lack(project, record) if is_there else None
                yield _named(record, how) | {
                    "status": record.status if is_there else how,
                    "evidence": runs,
                    "lacks": lack and lack.missing,
                    "failing": (is_there and evidence.failing(project, record)) or None,
                }

    def changed_below(self, node: Node) -> list[Row]:
        """The decisions that changed in this part of the tree, below their ancestors."""
        below = [row for child in node.children for row in self.changed_below(child)]
        if not below and node.record not in self._marks:
            return []
        row = _named(node.record, self._marks.get(node.record))
        return [row | {"depth": node.depth, "state": node.state or None}, *below]

    def _commits_by_line(self) -> dict[str, tuple[str, str]]:
        """The first of the branch's commits that added each line, and its author."""
        paths = {*derived.homes(self._project, RULE_KINDS), *(r.path for r in self._changed)}
        listing = ("--reverse", "--no-show-signature", "--format=%x00%h %aN", f"{self.base}..HEAD")
        patch = ("-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
        found: dict[str, tuple[str, str]] = {}
        for entry in git.rows(self._project.root, "log", *listing, *patch, "--", *paths):
            header, *lines = entry.split("\n")
            commit, _, author = plain(header).partition(" ")
            found = {
                line[1:].strip(): (commit, author) for line in lines if line[:1] == "+"
            } | found
        return found


def _content(record: Record) -> list[str]:
    """What it says, whatever its form."""
    fields = (f"{name} {record.get(name)}" for name in sorted(record.fields))
    return " ".join([record.id, record.title, *fields, record.body]).split()


def _lines(record: Record) -> list[str]:
    return [line.strip() for line in record.text.split("\n") if line.strip()]


def _named(record: Record, how: str | None) -> Row:
    title = plain(record.title)
    return {"id": plain(record.id), "kind": record.kind, "title": title, "change": how}
