"""Is the memory still true of the code, and of itself?"""

from __future__ import annotations

import os
import re
from urllib.parse import quote, unquote

from ..base import files, globs
from ..base.secrets import redact
from ..base.text import clip
from ..memory import facts, writer
from ..memory import plans as tracker
from ..memory.codebase import Codebase, mentions
from ..memory.kinds import KINDS
from ..memory.markdown import split_date, visible
from ..memory.project import UNTRACKED, Project
from ..memory.record import Finding, Record
from . import records

_COMPARED = ("fact", "runbook", "decision", "lesson", "requirement")


def findings(project: Project) -> list[Finding]:
    code = Codebase(project)
    return findings_in(code, facts.stale(code))


def findings_in(code: Codebase, stale: dict[Record, list[str]]) -> list[Finding]:
    project = code.project
    found = _dead_references(code) + _document_findings(code) + records.rewritten(code)
    found += records.lost_in_merges(code)
    for fact, paths in stale.items():
        problem = f"is stale: {clip(' or '.join(paths), 150)} changed after it was written"
        remedy = f"Edit it, `forget` it or, if it still holds, `set {fact.id} --status active`"
        found.append(fact.finding(problem, remedy))
    for kind in _COMPARED:
        standing = [r for r in project.records.of(kind) if r.status == "active" and not r.foreign]
        for later, first in facts.twins(standing):
            remedy = f"Keep one or, if both are needed, `set {later.id} --relates-to {first.id}`"
            found.append(later.finding(f"is a near-duplicate of {first.id}", remedy))
    for entry in project.records.of("journal"):
        heading = entry.text.partition("\n")[0].strip("# ")
        # The reader has already named a date that is there but cannot be read.
        if not entry.date and entry.fields and split_date(heading)[0] == "":
            found.append(entry.finding("has no date", "Head it `## 2026-12-31 — Title`"))
    try:
        return found + _plans(project)
    except OSError:
        # `documents` has named the tracker.
        return found


def fix(project: Project) -> list[str]:
    """Mend what is mechanical, deleting nothing, and say what was done."""
    done = []
    for row in _overdue(tracker.rows(project)):
        if row.plan:
            status = "dropped" if row.plan.status == "dropped" else "done"
            tracker.note(project, writer.update(project, row.plan, {"status": [status]}))
            done.append(f"Marked {row.plan.id} as {status} in {tracker.TRACKER}.")
    for plan in _unlisted(project, tracker.rows(project)):
        tracker.note(project, plan)
        done.append(f"Listed {plan.id} in {tracker.TRACKER}.")
    return done + _fix_documents(project)


def _overdue(rows: list[tracker.Row]) -> list[tracker.Row]:
    listed = (row for row in rows if row.status == "active")
    return [
        r for r in listed if r.plan and (tracker.finished(r.plan) or r.plan.status == "dropped")
    ]


def _unlisted(project: Project, rows: list[tracker.Row]) -> list[Record]:
    """A plan that has ended may leave the board."""
    listed = {row.plan for row in rows}
    plans = (plan for plan in project.records.of("plan") if plan not in listed)
    return [plan for plan in plans if plan.status != "dropped" and not tracker.finished(plan)]


def _plans(project: Project) -> list[Finding]:
    board, mend = f"{project.memory_dir}/{tracker.TRACKER}", "Run `check --fix`"
    rows = tracker.rows(project)
    found = [
        Finding(board, row.line, f"{row.plan.id} is finished but listed as in progress", mend)
        for row in _overdue(rows)
        if row.plan
    ]
    found += [
        Finding(board, row.line, "this line names no plan's file", "Link it, or use `add plan`")
        for row in rows
        if not row.plan and row.status == "active" and not row.linked
    ]
    lines = enumerate(files.read_text(project.path(tracker.TRACKER)).split("\n"), 1)
    found += [
        Finding(board, number, "a merge conflict", "Keep both sides, unmarked")
        for number, line in lines
        if line.startswith("<<<<<<< ")
    ]
    found += [
        plan.finding(f"is not listed in {tracker.TRACKER}", mend)
        for plan in _unlisted(project, rows)
    ]
    for plan in project.records.of("plan"):
        if plan.status == "active" and not tracker.items(plan):
            found.append(plan.finding("has no checkable item", "Write each as `- [ ] …`"))
    return found


_LIVING = ("decision", "lesson", "requirement", "fact", "runbook", "flow")
_DESCRIPTIVE = ("fact", "runbook", "flow")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|cc|cpp|h|cs|php|sh|exs?|vue)$")


def _dead_references(code: Codebase) -> list[Finding]:
    found = []
    for record in code.project.records.of(*_LIVING):
        if record.status == "active" and not record.foreign:
            for name, line in _gone(code, record).items():
                problem = f"{record.id} names {name}, which no longer exists"
                remedy = "Correct the record, or retire it"
                found.append(Finding(record.path, line, problem, remedy))
    return found


def _gone(code: Codebase, record: Record) -> dict[str, int]:
    gone, root = {}, code.project.root
    for pattern in record.globs():
        if pattern[0] == "!" or ".." in pattern.split("/"):
            continue
        there = next(iter(code.present.covered(pattern)), "")
        was = "" if there else next(iter(code.former.covered(pattern)), "")
        code.sought.add(there or was)
        if was and not _meant_gone(code, record, was):
            gone[pattern] = record.lines["affects"][0]
    for path, function, line in mentions(record):
        if path in gone or ".." in path or not (function or record.kind in _DESCRIPTIVE):
            continue
        files = code.present.named(path)[:10]
        code.sought.update(files or [path])
        # With no function, only a folder of this project tells that the file is meant to be here.
        ours = function or os.path.isdir(os.path.join(root, path.partition("/")[0]))
        certain = record.kind in ("flow", "fact") and ours and _SOURCE.search(path)
        if not files and not os.path.exists(os.path.join(root, path)):
            if path in code.former.all:
                if record.kind == "flow" or not _meant_gone(code, record, path):
                    gone.setdefault(path, line)
            elif certain and not code.git("check-ignore", "--", path):
                gone.setdefault(path, line)
        elif files and function:
            name = re.split(r"\.|::", function)[-1]
            word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()))
            if not any(word.search(code.read(file)) for file in files) and (
                certain or code.git("log", "-1", "--format=%h", f"-S{name}", "--", *files)
            ):
                gone[f"{path}:{function}"] = line
    return gone


def _meant_gone(code: Codebase, record: Record, path: str) -> bool:
    """Whether the record forbids the file, or was written after it had gone."""
    if globs.covers(record.globs("forbid path"), path):
        return True
    if not record.commit:
        return False
    named = ("--", f":(literal){path}")
    untouched = code.git("rev-list", "--count", f"{record.commit}..HEAD", *named) == "0"
    return untouched and not code.git("ls-tree", "HEAD", *named)


_INDEX, _OTHERS = "INDEX.md", "## Other files"
_UNREACHED = "no index reaches it"
_ROOTS = (_INDEX, "README.md", "RULEBOOK.md", "CURRENT_STATE.md", "ALLOWANCES.md", tracker.TRACKER)
#: The template's guides, which an index that the project already had does not know.
_GUIDES = (
    *("ANTI_DRIFT_PROTOCOL.md", "BOOTSTRAP_PROMPT.md", "CHANGE_POLICY.md", "GIT_RUNBOOK.md"),
    *("CHANGE_RECORD_TEMPLATE.md", "HANDOVER_RUNBOOK.md", "STARTUP_MESSAGE.md"),
)
#: What was true on its day is not held to the present.
_HISTORY = ("PROJECT_LOG.md", "archive/", "handoffs/", "changes/", "runs/")
_LINK = re.compile(
    r"(?<![\w\\\]])\[(?:\\.|[^\]\\]){0,600}\]\((?:<([^>#\n]+)|([^\s)#]+))[^)]{0,99}\)"
)
#: `[[name]]`, but not an index or an attribute of C++.
_NAMED = re.compile(
    r"(?<![\w)\]])\[\[(?!\d+\]|(?:no(?:discard|return)|(?:un)?likely|deprecated|fallthrough"
    r"|maybe_unused)\])([\w-]+)\]\]"
)


def _document_findings(code: Codebase) -> list[Finding]:
    project = code.project
    texts, found = _read(code)
    loose = []
    for name, text in texts.items():
        path, clean = f"{project.memory_dir}/{name}", redact(text)
        if clean != text:
            kept = set(clean.split("\n"))
            lines = [n for n, line in enumerate(text.split("\n"), 1) if line not in kept] or [1]
            remedy = "Remove it and, if it was ever committed, replace the secret"
            starts = (n for n in lines if n - 1 not in lines)
            found += [Finding(path, n, "holds what looks like a secret", remedy) for n in starts]
        if name.endswith(".md") and not name.startswith(_HISTORY):
            for line, target in _dangling(code, path, text):
                problem = f"a dangling link to {redact(target)}"
                loose.append(Finding(path, line, problem, "Correct or remove it"))
    remedy = f"Link it from {_INDEX}, as `check --fix` does, or move it to its kind's home"
    for name in _unreached(project, texts):
        loose.append(Finding(f"{project.memory_dir}/{name}", 1, _UNREACHED, remedy))
    others = _not_memory(code) if loose else set()
    return found + [finding for finding in loose if finding.path not in others]


def _not_memory(code: Codebase) -> set[str]:
    """Documents that the folder held before it was the memory, and files that git ignores."""
    memory = f":(literal){code.project.memory_dir}"
    added = code.git("log", "--diff-filter=A", "--format=%H^", "--", f"{memory}/.gitignore").split()
    before = added[-1] if added else "HEAD"
    earlier = code.git("ls-tree", "-rz", "--name-only", before, "--", memory)
    ignored = code.git("ls-files", "-zoi", "--exclude-standard", "--", memory)
    # A project may keep its whole memory out of git.
    whole = f"{code.project.memory_dir}/{_INDEX}" in ignored.split("\0")
    return set(earlier.split("\0")) | set(() if whole else ignored.split("\0"))


def _fix_documents(project: Project) -> list[str]:
    found = (f.path for f in _document_findings(Codebase(project)) if f.problem == _UNREACHED)
    names = [path[len(project.memory_dir) + 1 :] for path in found]

    def change(text: str) -> str:
        heading = f"\n{_OTHERS}\n\n" * (_OTHERS not in text)
        links = "".join(f"- [{re.sub(r'[][<]', '', name)}]({quote(name)})\n" for name in names)
        return text.rstrip("\n") + "\n" + heading + links

    if names:
        writer.rewrite(project, _INDEX, change)
    return [f"Linked {name} from {_INDEX}." for name in names]


def _read(code: Codebase) -> tuple[dict[str, str], list[Finding]]:
    """The text of each file that is not derived or private, by its name in the memory."""
    project, texts, unread = code.project, {}, []
    homes = {home for kind in KINDS.values() for home in (kind.ledger, kind.folder)}
    for folder, below, names in os.walk(project.path()):
        inside = f"{folder}/"[len(project.path()) + 1 :].replace(os.sep, "/")
        below[:] = sorted(name for name in below if name[0] != "." and name != "_raw")
        for name in (inside + name for name in sorted(names) if name[0] != "."):
            if globs.covers(list(UNTRACKED), name) or name.endswith(("Thumbs.db", "~")):
                continue
            path = f"{project.memory_dir}/{name}"
            watched = name.endswith(".md") and (inside.rstrip("/") or name) in homes
            code.opened.update([path] * (not watched))
            try:
                text = files.read_text(project.path(name))
                texts[name] = "" if "\0" in text else text
            except OSError as error:
                # The reader names a record's file that it cannot read.
                if name.endswith(".md") and not watched:
                    unread.append(Finding(path, 1, f"cannot be read ({error})", "Mend it"))
    return texts, unread


def _dangling(code: Codebase, path: str, text: str) -> list[tuple[int, str]]:
    found = []
    for number, line in enumerate(visible(text) if "](" in text or "[[" in text else (), 1):
        line = "" if line.startswith((">", "- Quote:", "- Forbid")) else line[:4000]
        line = re.sub("`[^`]*`", "", line)
        found += [(number, n) for n in _NAMED.findall(line) if not code.project.records.named(n)]
        for target in (unquote(a or b).replace("\\", "/") for a, b in _LINK.findall(line)):
            if re.search("[./]", target) and not re.search(r"[:?\0]|^/|^www\.", target):
                places = [f"{os.path.dirname(path)}/{target}", target]
                code.sought.update(places[:1])
                if not any(os.path.exists(f"{code.project.root}/{place}") for place in places):
                    found.append((number, target))
    return found


def _unreached(project: Project, texts: dict[str, str]) -> list[str]:
    """A record is reached by its kind's index, and any file by a reached one that names it."""
    homes = {writer.home_of(project, record) for record in project.records.of()}
    homes.update(_ROOTS, _GUIDES, (kind.ledger for kind in KINDS.values()))
    # A folder's README describes the folder, and the legacy archive is only kept.
    homes.update(n for n in texts if n.endswith("/README.md") or n.startswith("archive/legacy/"))
    left, reached = [name for name in texts if name not in homes], list(homes & texts.keys())
    while left and reached:
        text = unquote("\n".join(texts[name] for name in reached))
        linked = (target.removeprefix("./").rstrip("/") + "/" for _, target in _LINK.findall(text))
        folders = tuple(linked)
        reached = [
            name
            for name in left
            if name.startswith(folders)
            or re.search(rf"(?<![\w-]){re.escape(name.rpartition('/')[2])}(?!\w)", text)
        ]
        left = [name for name in left if name not in reached]
    return left
