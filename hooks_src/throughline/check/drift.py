"""Is the memory still true of the code, and of itself?"""

from __future__ import annotations

import os
import re

from ..base import VENDORED, files, globs
from ..base.secrets import redact, redact_record
from ..base.text import clip
from ..project.kinds import GUIDES, KINDS, PACKS
from ..project.project import UNTRACKED
from ..records import facts, store
from ..records import plans as tracker
from ..records.codebase import Codebase, mentions
from ..records.markdown import split_date, visible
from ..records.record import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..project.project import Project
    from ..records.record import Record

#: The kinds that are held to the code as it is now, and those in which any path is a claim.
_LIVING = ("decision", "lesson", "requirement", "fact", "runbook", "flow")
_DESCRIPTIVE = ("fact", "runbook", "flow")
#: The kinds in which two records should not say the same.
_COMPARED = ("fact", "runbook", "decision", "lesson", "requirement")
_MOST_NAMESAKES = 10
_LONGEST_LINE = 4000

_INDEX = "INDEX.md"
_OTHERS = "## Other files"
#: The pages that need no link: the entry points, and the template's guides, which an index that
#: the project already had does not know.
_ROOTS = (_INDEX, "README.md", "CURRENT_STATE.md", "ALLOWANCES.md", tracker.TRACKER, *GUIDES)
#: What was true on its day is not held to the present.
_HISTORY = ("PROJECT_LOG.md", "archive/", "handoffs/", "changes/", "runs/")

# These patterns are compiled on first use, as most runs for the brief need none.
_SOURCE = r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|c|cc|cpp|h|cs|php|sh|exs?|vue)$"
#: `[text](<target>)` or `[text](target)`, with a group for each form.
_LINK = r"(?<![\w\\\]])\[(?:\\.|[^\]\\]){0,600}\]\((?:<([^>#\n]+)|([^\s)#]+))[^)]{0,99}\)"
#: `[[name]]`, but not an index or an attribute of C++.
_NAMED = (
    r"(?<![\w)\]])\[\[(?!\d+\]|(?:no(?:discard|return)|(?:un)?likely|deprecated|fallthrough"
    r"|maybe_unused)\])([\w-]+)\]\]"
)
#: Front matter that mdformat has taken for a horizontal rule and a heading.
_FLATTENED = r"\A_{3,}\n\n## name: (\S+) description: (.*)\n"
_NOT_A_FILE = r"[:?\0]|^/|^www\."


# Records against the code, and against each other


def dead_references(code: Codebase, records: list[Record]) -> list[Finding]:
    """Paths and functions that a record in force names, and that no longer exist."""
    found = []
    for record in _in_force(records, _LIVING):
        gone = _gone_patterns(code, record)
        for path, function, line in mentions(record):
            if path not in gone and (name := _gone_mention(code, record, path, function)):
                gone[name] = line
        for name, line in gone.items():
            problem = f"{record.id} names {name}, which no longer exists"
            found.append(Finding(record.path, line, problem, "Correct the record, or retire it"))
    return found


def stale_facts(code: Codebase, _: list[Record]) -> list[Finding]:
    found = []
    for fact, paths in facts.stale(code).items():
        problem = f"is stale: {clip(' or '.join(paths), 150)} changed after it was written"
        remedy = f"Edit it, `forget` it or, if it still holds, `set {fact.id} --status active`"
        found.append(fact.finding(problem, remedy))
    return found


def near_duplicates(code: Codebase, records: list[Record]) -> list[Finding]:
    """Each of these records that nearly repeats another of its kind."""
    found, audited = [], set(records)
    kinds = {record.kind for record in records}
    for kind in _COMPARED:
        if kind not in kinds:
            continue
        for later, first in facts.twins(_in_force(store.load(code.project).of(kind), (kind,))):
            # Two people may well want the same, and a link between the two would be a leak.
            if later.personal == first.personal and (later in audited or first in audited):
                remedy = (
                    f"Keep one or, if both are needed, `set {later.id} --relates-to {first.id}`"
                )
                found.append(later.finding(f"is a near-duplicate of {first.id}", remedy))
    return found


def undated_entries(_: Codebase, records: list[Record]) -> list[Finding]:
    found = []
    for entry in records:
        if entry.kind != "journal" or entry.date or not entry.fields:
            continue
        date, _title = split_date(entry.text.partition("\n")[0].strip("# "))
        # The reader has already named a date that is there but cannot be read.
        if date == "":
            found.append(entry.finding("has no date", "Head it `## 2026-12-31 — Title`"))
    return found


def _in_force(records: list[Record], kinds: tuple[str, ...]) -> list[Record]:
    """Only those that were written here: an ADR, a pack and a rulebook are mended elsewhere."""
    own = [r for r in records if not (r.foreign or r.pack or "imported from" in r.fields)]
    return [record for record in own if record.kind in kinds and record.status == "active"]


def _gone_patterns(code: Codebase, record: Record) -> dict[str, int]:
    """Each pattern in `Affects` that once covered a file and now covers none, with its line."""
    gone = {}
    for pattern in record.globs():
        if pattern.startswith("!") or ".." in pattern.split("/"):
            continue
        if present := next(iter(code.present.covered(pattern)), ""):
            code.sought.add(present)
        elif former := next(iter(code.former.covered(pattern)), ""):
            code.sought.add(former)
            if not _meant_gone(code, record, former):
                gone[pattern] = record.lines["affects"][0]
    return gone


def _gone_mention(code: Codebase, record: Record, path: str, function: str) -> str:
    """The path, or `path:function`, if that is gone; otherwise ""."""
    if ".." in path or not (function or record.kind in _DESCRIPTIVE):
        return ""
    namesakes = code.present.named(path)[:_MOST_NAMESAKES]
    code.sought.update(namesakes or [path])
    must_exist = _must_exist(code.project, record, path, function)
    if namesakes:
        if function and _function_is_gone(code, namesakes, function, must_exist):
            return f"{path}:{function}"
        return ""
    if os.path.exists(os.path.join(code.project.root, path)):
        return ""
    if path in code.former.all:
        gone = record.kind == "flow" or not _meant_gone(code, record, path)
    else:
        gone = must_exist and not code.git("check-ignore", "--", path)
    return path if gone else ""


def _must_exist(project: Project, record: Record, path: str, function: str) -> bool:
    """A flow or a fact describes this project's source as it is, whatever git's history says."""
    if record.kind not in ("flow", "fact") or not re.search(_SOURCE, path):
        return False
    # With no function, only a folder of this project tells that the file is meant to be here.
    return bool(function) or os.path.isdir(os.path.join(project.root, path.partition("/")[0]))


def _function_is_gone(code: Codebase, paths: list[str], function: str, must_exist: bool) -> bool:
    name = re.split(r"\.|::", function)[-1]
    word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()))
    if any(word.search(code.read(path)) for path in paths):
        return False
    return must_exist or bool(code.git("log", "-1", "--format=%h", f"-S{name}", "--", *paths))


def _meant_gone(code: Codebase, record: Record, path: str) -> bool:
    """Whether the record forbids the file, or was written after it had gone."""
    if globs.covers(record.globs("forbid path"), path):
        return True
    if not record.commit:
        return False
    named = ("--", f":(literal){path}")
    untouched = code.git("rev-list", "--count", f"{record.commit}..HEAD", *named) == "0"
    return untouched and not code.git("ls-tree", "HEAD", *named)


# Plans against the tracker


def plans(code: Codebase, _: list[Record]) -> list[Finding]:
    project = code.project
    board, run_fix = f"{project.memory_dir}/{tracker.TRACKER}", "Run `check --fix`"
    try:
        rows = tracker.rows(project)
        lines = files.read_text(project.path(tracker.TRACKER)).split("\n")
    except OSError:
        # `documents` names a tracker that cannot be read.
        return []
    found = []
    for line, plan in _overdue(rows).items():
        problem = f"{plan.id} is finished but listed as in progress"
        found.append(Finding(board, line, problem, run_fix))
    for row in rows:
        if row.status == "active" and not (row.plan or row.linked):
            remedy = "Link it, or use `add plan`"
            found.append(Finding(board, row.line, "this line names no plan's file", remedy))
    for line, text in enumerate(lines, 1):
        if text.startswith("<<<<<<< "):
            found.append(Finding(board, line, "a merge conflict", "Keep both sides, unmarked"))
    for plan in _unlisted(project, rows):
        found.append(plan.finding(f"is not listed in {tracker.TRACKER}", run_fix))
    for plan in store.load(project).of("plan"):
        if plan.status == "active" and not tracker.items(plan):
            found.append(plan.finding("has no checkable item", "Write each as `- [ ] …`"))
    return found


def fix_plans(project: Project) -> list[str]:
    from ..records import writer

    done = []
    for plan in _overdue(tracker.rows(project)).values():
        status = "dropped" if plan.status == "dropped" else "done"
        tracker.note(project, writer.update(project, plan, {"status": [status]}))
        done.append(f"Marked {plan.id} as {status} in {tracker.TRACKER}.")
    for plan in _unlisted(project, tracker.rows(project)):
        tracker.note(project, plan)
        done.append(f"Listed {plan.id} in {tracker.TRACKER}.")
    return done


def _has_ended(plan: Record) -> bool:
    return plan.status == "dropped" or tracker.finished(plan)


def _overdue(rows: list[tracker.Row]) -> dict[int, Record]:
    """By line, the plans that have ended and are listed as in progress."""
    listed = {row.line: row.plan for row in rows if row.plan and row.status == "active"}
    return {line: plan for line, plan in listed.items() if _has_ended(plan)}


def _unlisted(project: Project, rows: list[tracker.Row]) -> list[Record]:
    """A plan that has ended may leave the board."""
    listed = {row.plan for row in rows}
    return [p for p in store.load(project).of("plan") if p not in listed and not _has_ended(p)]


# The memory's files as documents


def documents(code: Codebase, _: list[Record]) -> list[Finding]:
    """Files that cannot be read, hold a secret, link to nothing, or that nothing links to."""
    project = code.project
    texts, found = _read_documents(code)
    for path in _flattened_skills(code):
        remedy = "Run `check --fix`, and give mdformat its plugin mdformat-frontmatter"
        found.append(Finding(path, 1, "a formatter has ruined this skill's front matter", remedy))
    loose = []
    for name, text in texts.items():
        path = f"{project.memory_dir}/{name}"
        found += _secrets(path, text)
        if name.endswith(".md") and not name.startswith((*_HISTORY, f"{PACKS}/")):
            loose += _dangling_links(code, path, text)
    remedy = f"Link it from {_INDEX}, as `check --fix` does, or move it to its kind's home"
    for name in _unreached(project, texts):
        loose.append(Finding(f"{project.memory_dir}/{name}", 1, "no index reaches it", remedy))
    if loose:
        others = _not_memory(code)
        found += [finding for finding in loose if finding.path not in others]
    return found


def fix_documents(project: Project) -> list[str]:
    return _link_unreached(project) + _restore_skills(project)


def _flattened_skills(code: Codebase) -> dict[str, str]:
    """The text of each skill of ours that has lost its name and description, by its path."""
    from glob import escape, glob

    root, found = code.project.root, {}
    for place in sorted(glob(f"{escape(root)}/.*/skills/*/SKILL.md")):
        path = os.path.relpath(place, root).replace(os.sep, "/")
        code.opened.add(path)
        text = code.read(path).decode("utf-8", "replace").replace("\r\n", "\n")
        if VENDORED in text and re.match(_FLATTENED, text):
            found[path] = text
    return found


def _restore_skills(project: Project) -> list[str]:
    done = []
    for path, text in _flattened_skills(Codebase(project)).items():
        restored = re.sub(_FLATTENED, r"---\nname: \1\ndescription: \2\n---\n", text)
        files.write(f"{project.root}/{path}", restored)
        done.append(f"Restored the front matter of {path}.")
    return done


def _link_unreached(project: Project) -> list[str]:
    """Link from the index each file that nothing links to."""
    from urllib.parse import quote

    from ..records import writer

    code = Codebase(project)
    texts, _ = _read_documents(code)
    others = _not_memory(code)
    names = [n for n in _unreached(project, texts) if f"{project.memory_dir}/{n}" not in others]

    def with_links(text: str) -> str:
        heading = "" if _OTHERS in text else f"\n{_OTHERS}\n\n"
        links = "".join(f"- [{re.sub(r'[][<]', '', name)}]({quote(name)})\n" for name in names)
        return text.rstrip("\n") + "\n" + heading + links

    if names:
        writer.rewrite(project, _INDEX, with_links)
    return [f"Linked {name} from {_INDEX}." for name in names]


def _read_documents(code: Codebase) -> tuple[dict[str, str], list[Finding]]:
    """The text of each document by its name in the memory, and a finding for each unreadable."""
    project = code.project
    homes = {home for kind in KINDS.values() for home in (kind.ledger, kind.folder)}
    texts, unread = {}, []
    for name in _document_names(project):
        path = f"{project.memory_dir}/{name}"
        is_markdown = name.endswith(".md")
        # A record's file is in every stamp, and the reader names one that it cannot read.
        holds_records = is_markdown and (name.rpartition("/")[0] or name) in homes
        if not holds_records:
            code.opened.add(path)
        try:
            text = files.read_text(project.path(name))
            texts[name] = "" if "\0" in text else text
        except OSError as error:
            if is_markdown and not holds_records:
                unread.append(Finding(path, 1, f"cannot be read ({error})", "Mend it"))
    return texts, unread


def _document_names(project: Project) -> list[str]:
    """The files in the memory that are not hidden, derived, private or a program's leftovers."""
    found = []
    for folder, below, names in os.walk(project.path()):
        inside = f"{folder}/"[len(project.path()) + 1 :].replace(os.sep, "/")
        below[:] = sorted(
            name
            for name in below
            if not name.startswith(".") and name != "_raw" and not _is_untracked(inside + name)
        )
        for name in sorted(names):
            is_leftover = name.startswith(".") or name.endswith(("Thumbs.db", "~"))
            if not is_leftover and not _is_untracked(inside + name):
                found.append(inside + name)
    return found


def _is_untracked(name: str) -> bool:
    return globs.covers(list(UNTRACKED), name)


def _secrets(path: str, text: str) -> list[Finding]:
    """A finding at the first line of each run of lines that `redact` would change."""
    clean = redact_record(text)
    if clean == text:
        return []
    kept = set(clean.split("\n"))
    changed = [number for number, line in enumerate(text.split("\n"), 1) if line not in kept]
    starts = [number for number in changed if number - 1 not in changed] or [1]
    remedy = "Remove it and, if it was ever committed, replace the secret"
    return [Finding(path, number, "holds what looks like a secret", remedy) for number in starts]


def _dangling_links(code: Codebase, path: str, text: str) -> list[Finding]:
    if "](" not in text and "[[" not in text:
        return []
    found = []
    for number, line in enumerate(visible(text), 1):
        if line.startswith((">", "- Quote:", "- Forbid", "- Require")):
            continue
        prose = re.sub("`[^`]*`", "", line[:_LONGEST_LINE])
        dangling = [n for n in re.findall(_NAMED, prose) if not store.load(code.project).named(n)]
        dangling += [target for target in _targets(prose) if _is_missing(code, path, target)]
        for target in dangling:
            problem = f"a dangling link to {redact(target)}"
            found.append(Finding(path, number, problem, "Correct or remove it"))
    return found


def _targets(text: str) -> list[str]:
    links = re.findall(_LINK, text)
    return [_unquoted(bracketed or bare).replace("\\", "/") for bracketed, bare in links]


def _unquoted(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text)


def _is_missing(code: Codebase, source: str, target: str) -> bool:
    """Whether a link's target is a file that is not beside `source`, nor in the memory or root."""
    if not re.search("[./]", target) or re.search(_NOT_A_FILE, target):
        return False
    beside = f"{os.path.dirname(source)}/{target}"
    code.sought.add(beside)
    # A record that was moved out of its ledger keeps the links that it had there.
    places = (beside, target, f"{code.project.memory_dir}/{target}")
    return not any(os.path.exists(f"{code.project.root}/{place}") for place in places)


def _unreached(project: Project, texts: dict[str, str]) -> list[str]:
    """A record is reached by its kind's index, and any file by a reached one that names it."""
    roots = {
        record.path.removeprefix(f"{project.memory_dir}/") for record in store.load(project).of()
    }
    roots.update(_ROOTS, (kind.ledger for kind in KINDS.values()))
    # A folder's README describes the folder, and the legacy archive is only kept.
    roots.update(n for n in texts if n.endswith("/README.md") or n.startswith("archive/legacy/"))
    left = [name for name in texts if name not in roots]
    reached = [name for name in texts if name in roots]
    while left and reached:
        text = _unquoted("\n".join(texts[name] for name in reached))
        folders = tuple(target.removeprefix("./").rstrip("/") + "/" for target in _targets(text))
        reached = [name for name in left if name.startswith(folders) or _names_file(text, name)]
        left = [name for name in left if name not in reached]
    return left


def _names_file(text: str, name: str) -> bool:
    file_name = re.escape(name.rpartition("/")[2])
    return bool(re.search(rf"(?<![\w-]){file_name}(?!\w)", text))


def _not_memory(code: Codebase) -> set[str]:
    """Documents that the folder held before it was the memory, and files that git ignores."""
    memory = f":(literal){code.project.memory_dir}"
    added = code.git("log", "--diff-filter=A", "--format=%H^", "--", f"{memory}/.gitignore").split()
    before = added[-1] if added else "HEAD"
    earlier = set(code.git("ls-tree", "-rz", "--name-only", before, "--", memory).split("\0"))
    ignored = set(code.git("ls-files", "-zoi", "--exclude-standard", "--", memory).split("\0"))
    # A project may keep its whole memory out of git.
    if f"{code.project.memory_dir}/{_INDEX}" in ignored:
        return earlier
    return earlier | ignored
