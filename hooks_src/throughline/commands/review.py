"""`review`: what a branch did to the memory, for whoever reads its pull request."""

from __future__ import annotations

import argparse
import re
from typing import Any

from ..base import git, jsonio
from ..check import audits
from ..project import derived
from ..project.kinds import KINDS, RULE_KINDS
from ..project.project import SETTINGS, Project
from ..proof import evidence
from ..records import store
from ..records.record import Record
from ..rules import diff, language
from ..views.tree import Node, Tree, plain
from . import Result, Verb

Row = dict[str, Any]

#: What a reviewer must not miss comes first.
_RULE_ORDER = ("ended", "weakened", "lifted", "added")
_MOST_LISTED = 100
#: Code with none of these signs in it can stay code. Anything else is escaped.
_SAFE_CODE = r"(`[^`<>&]+`)"
#: GitHub also makes a link of a bare address.
_MARKUP = r"[\\`*_\[\]|~#$!]|:(?=//)|(?<=[Ww]{3})\."
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class ReviewVerb(Verb):
    """What has happened to the memory since the working tree left REF, as Markdown for a pull
    request. Personal records are left out.
    """

    example = "review origin/main"

    def configure(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("ref", metavar="REF", help="the branch that this one will go into")

    def run(self, args: argparse.Namespace, project: Project) -> Result:
        branch = _Branch(project, diff.fork_point(project, args.ref))
        data = {
            "ref": args.ref,
            "base": branch.base,
            "notices": branch.notices(),
            "rules": branch.rules(),
            "warnings": branch.warnings(),
            "decisions": branch.decisions(),
            "requirements": branch.claims(),
            "tree": branch.tree(),
        }
        return Result(_markdown(data), data)


class _Branch:
    def __init__(self, project: Project, base: str) -> None:
        self._project, self.base = project, base
        self._changes = diff.rule_changes(project, base)
        versions = diff.versions(project, base)
        self._earlier = {new: old for old, new in versions.items() if new}
        self._deleted = [old for old, new in versions.items() if not new]
        self._changed = self._changed_records()
        self._has_commits = bool(git.commit(project.root, base))
        self._is_joined = bool(git.ask(project.root, "merge-base", base, "HEAD"))
        self._commits = self._commits_by_line() if self._is_joined else {}

    def notices(self) -> list[str]:
        """What bears on every rule, or on the whole review."""
        project, found = self._project, []
        if self._has_commits and not self._is_joined:
            found.append(
                "This clone does not show where the branch began, so the other branch's later work "
                "may look deleted here, and no author is named. `git fetch --unshallow` mends that."
            )
        try:
            settings = jsonio.loads(git.texts_at(project.root, self.base, [SETTINGS])[SETTINGS])
            was, now = (each.get("enforcement", "block") for each in (settings, project.settings))
        except (KeyError, ValueError, AttributeError):
            return found
        if was != now:
            found.append(plain(f"Enforcement of all rules has gone from {was} to {now}."))
        return found

    def rules(self) -> list[Row]:
        """A new rule that blocks nothing is only listed among the decisions."""
        changes = [c for c in self._changes if c.how != "added" or language.blocks(c.rule)]
        changes.sort(key=lambda change: _RULE_ORDER.index(change.how))
        return [
            {
                **_named(change.rule),
                "change": change.how,
                "detail": plain(change.detail, 600),
                "blocks": language.blocks(change.earlier or change.rule),
                "superseded_by": [later.id for later in change.successors],
            }
            for change in changes
        ]

    def warnings(self) -> list[str]:
        personal = [record.id for record in store.load(self._project).rules() if record.personal]
        found = map(str, audits.warnings(self._project))
        return [warning for warning in found if not any(name in warning for name in personal)]

    def decisions(self) -> list[Row]:
        return [
            {
                **_named(record),
                "change": how,
                "edits": self._edits(record),
                "status": record.status,
                "why": plain(record.get("why")),
                "user_said": record.is_quoted_from_user,
                "quote": plain(record.get("quote")) or None,
                "pack": record.pack or None,
                **self._commit_of(record, how),
            }
            for record, how in self._changed.items()
            if record.kind in RULE_KINDS
        ]

    def claims(self) -> list[Row]:
        """The requirements and failures that changed, or that gained a run."""
        project, rows = self._project, []
        new_runs = self._new_runs()
        for record in store.load(project).own("requirement", "failure"):
            runs = evidence.for_record(project, record) if new_runs else []
            if record not in self._changed and not any(run["path"] in new_runs for run in runs):
                continue
            lack = evidence.lack(project, record)
            rows.append(
                {
                    **_named(record),
                    "change": self._changed.get(record, "run"),
                    "edits": self._edits(record),
                    "status": record.status,
                    "evidence": runs or evidence.for_record(project, record),
                    "lacks": lack.missing if lack else None,
                    "failing": evidence.failing(project, record) or None,
                }
            )
        nothing: Row = {"edits": [], "evidence": [], "lacks": None, "failing": None}
        for record in self._deleted:
            if record.kind not in RULE_KINDS:
                rows.append({**_named(record), "change": "deleted", "status": "deleted", **nothing})
        return rows

    def tree(self) -> list[Row]:
        """The decisions that changed, below their ancestors, from the top down."""
        marks = {change.rule: change.how for change in self._changes if change.how != "lifted"}
        marks = {**self._changed, **marks}
        tree = Tree(self._project)
        shown: set[Node] = set()
        for changed in (node for node in tree.nodes if node.record in marks):
            node: Node | None = changed
            while node and node not in shown:
                shown.add(node)
                node = node.parent
        rows, waiting = [], list(reversed(tree.top))
        while waiting:
            below = waiting.pop()
            if below in shown:
                change = marks.get(below.record)
                row = {"depth": below.depth, "state": below.state or None, "change": change}
                rows.append({**_named(below.record), **row})
                waiting += reversed(below.children)
        return rows

    def _new_runs(self) -> set[str]:
        root, folder = self._project.root, f"{self._project.memory_dir}/{KINDS['run'].folder}"
        listing = ("-z", "--name-only", "--relative", "--no-renames")
        tracked = git.rows(root, "diff", *listing, self.base, "--", folder)
        return {*tracked, *git.rows(root, "ls-files", "-oz", "--exclude-standard", "--", folder)}

    def _changed_records(self) -> dict[Record, str]:
        """Each as "added", "edited" or "deleted"."""
        changed = {}
        for record in store.load(self._project).of(*diff.COMPARED):
            if record not in self._earlier and not record.personal:
                changed[record] = "added"
            elif self._edits(record):
                changed[record] = "edited"
        return {**changed, **dict.fromkeys(self._deleted, "deleted")}

    def _edits(self, record: Record) -> list[Row]:
        old = self._earlier.get(record)
        if not old or old.text == record.text:
            return []
        before, after = _content(old), _content(record)
        return [
            {"field": plain(name), "before": plain(was), "after": plain(now)}
            for name in {**before, **after}
            if (was := before.get(name, "")) != (now := after.get(name, ""))
        ]

    def _commits_by_line(self) -> dict[str, Row]:
        """The first of the branch's commits that added each line."""
        root = self._project.root
        homes = derived.homes(self._project, RULE_KINDS)
        files = sorted({*homes, *(record.path for record in self._changed)})
        inside = [path for path in files if not path.startswith("..")]
        listing = ("--reverse", "--no-show-signature", "--format=%x00%h %aN", "--relative")
        patch = ("-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
        log = git.git(root, "log", *listing, *patch, f"{self.base}..HEAD", "--", *inside)
        found: dict[str, Row] = {}
        for entry in log.split("\0")[1:]:
            header, *lines = entry.split("\n")
            commit, _, author = header.partition(" ")
            for line in lines:
                if line.startswith("+"):
                    found.setdefault(line[1:].strip(), {"commit": commit, "author": plain(author)})
        return found

    def _commit_of(self, record: Record, how: str) -> Row:
        """By a new record's line with its uid, or its heading; by the lines that an edit added."""
        lines = _lines(record)
        if how == "added":
            lines = [line for line in lines if record.uid and record.uid in line] + lines[:1]
        elif how == "edited":
            unchanged = _lines(self._earlier[record])
            lines = [line for line in lines if line not in unchanged]
        else:
            lines = []
        known = (self._commits[line] for line in lines if line in self._commits)
        return next(known, {"commit": None, "author": None})


def _content(record: Record) -> dict[str, str]:
    """What it says, whatever its form."""
    fields = {name: record.get(name) for name in record.fields}
    parts = {"id": record.id, "title": record.title, **fields, "text": record.body}
    return {name: " ".join(value.split()) for name, value in parts.items()}


def _lines(record: Record) -> list[str]:
    return [line.strip() for line in record.text.split("\n") if line.strip()]


def _named(record: Record) -> Row:
    return {"id": plain(record.id), "kind": record.kind, "title": plain(record.title)}


def _markdown(data: Row) -> str:
    sections = {
        "Rules": list(map(_rule_line, data["rules"])),
        "Warnings": [f"- {_text(plain(warning, 600))}" for warning in data["warnings"]],
        "Decisions": list(map(_decision_line, data["decisions"])),
        "Requirements and failures": list(map(_claim_line, data["requirements"])),
        "The changed part of the tree": list(map(_tree_line, data["tree"])),
    }
    parts = [f"## The project's memory since {_text(data['ref'])}"]
    parts += [f"**{_text(notice)}**" for notice in data["notices"]]
    for title, lines in sections.items():
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"- {len(lines) - _MOST_LISTED:,} more, which --json lists"]
        if lines:
            parts += [f"### {title}", "\n".join(lines)]
    return "\n\n".join(parts if len(parts) > 1 else [*parts, "Nothing in it has changed."])


def _rule_line(row: Row) -> str:
    line = f"- **{row['change'].capitalize()}:** {_title(row)}"
    if row["detail"]:
        line += f": {_text(row['detail'].removesuffix('.'))}"
    if row["change"] in ("ended", "weakened") and row["blocks"] and not row["superseded_by"]:
        line += ". **It blocked, and no decision supersedes it**"
    return f"{line}."


def _decision_line(row: Row) -> str:
    who = f" by {_text(row['author'])} in {row['commit']}" if row["commit"] else ""
    facts = [row["change"].capitalize() + who, *map(_edit_line, row["edits"])]
    if row["status"] != "active":
        facts.append(f"It is {_text(row['status'])}")
    if row["pack"]:
        facts.append(f"It is from the pack {_text(row['pack'])}")
    elif row["user_said"]:
        facts.append(f"The user said so: {_text(row['quote'] or 'no quote')}")
    else:
        facts.append("It does not quote the user")
    if row["why"]:
        facts.append(f"Why: {_text(row['why'].removesuffix('.'))}")
    return "\n".join([f"- {_title(row)}", *(f"  - {fact}" for fact in facts)])


def _edit_line(edit: Row) -> str:
    if edit["field"] == "text":
        return "Its text has changed"
    before, after = (_text(edit[side]) or "(nothing)" for side in ("before", "after"))
    return f"{_text(edit['field'].capitalize())}: {before} → {after}"


def _claim_line(row: Row) -> str:
    lines = [f"- {_title(row)}: {_text(row['status'])}"]
    lines += [f"  - {_edit_line(edit)}" for edit in row["edits"]]
    if row["failing"]:
        lines.append(f"  - **Failing:** {_text(plain(row['failing']))}")
    elif row["lacks"]:
        lines.append(f"  - **It has {_text(row['lacks'])}**")
    for run in row["evidence"][:1]:
        outcome = "passed" if run["exit"] == 0 else "failed"
        stale = ", and its files have changed since" if run["stale"] else ""
        command = _text(plain(run["command"]))
        lines.append(f"  - The latest run {outcome} at {_text(run['level'])}{stale}: {command}")
    return "\n".join(lines)


def _tree_line(row: Row) -> str:
    notes = ", ".join(filter(None, (row["change"], row["state"])))
    return f"{'  ' * row['depth']}- {_title(row)}" + (f" (**{_text(notes)}**)" if notes else "")


def _title(row: Row) -> str:
    return _text(f"{row['id']} {row['title']}")


def _text(text: str) -> str:
    """One line of a record, in which nothing is a link, an image or HTML."""
    parts = re.split(_SAFE_CODE, text)
    for at in range(0, len(parts), 2):
        parts[at] = re.sub(_MARKUP, r"\\\g<0>", parts[at]).translate(_ENTITIES)
    return "".join(parts)
