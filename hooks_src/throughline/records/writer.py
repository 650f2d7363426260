"""The one writer. Every write is locked, atomic and cleared of secrets."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from ..base import Refusal, files, git, globs
from ..base.secrets import redact
from ..base.text import one_line, size, slug
from ..project.kinds import KINDS, PERSONAL, RULE_KINDS, Kind
from ..project.project import Project
from . import doubts, numbering, reader, render, store
from .codebase import tooling
from .markdown import LINT_OFF, conflict_line, paragraphs
from .record import LINKS, PERSONAL_OWNER, Fields, Record, unsaved
from .status import IN_FORCE

MAX_TITLE = 300
MAX_RECORD = 64_000
#: Lower-case field names, each with one value or several.
Given = Mapping[str, Sequence[str]]

_PERSONAL_INTRODUCTION = """# Personal rules

Yours alone: git ignores this file, and all the worktrees of this clone use it.
"""


class _Batch:
    """Several writes that stand or fall together, and ask git each thing once."""

    def __init__(self) -> None:
        #: What each file held before the first of them; None if it did not exist.
        self.originals: dict[str, bytes | None] = {}
        self.highest_elsewhere: dict[str, int] = {}
        self.commit: dict[bool, list[str]] = {}


_batches: dict[Project, _Batch] = {}


@contextmanager
def all_or_none(project: Project) -> Iterator[None]:
    """If the block fails, every file that the writer changed in it is put back."""
    with project.writing():
        batch = _batches[project] = _Batch()
        try:
            yield
        except BaseException:
            for path, content in batch.originals.items():
                _put(path, content)
            project.reload()
            raise
        finally:
            del _batches[project]


def add(
    project: Project,
    kind_name: str,
    title: str,
    fields: Given,
    body: str = "",
    name: str = "",
    personal: bool = False,
) -> Record:
    """Write a new record.

    `name` is its file's name or, for a numbered kind, an id that it already has elsewhere. A
    `recorded` field stands in for today's date, message and commit.
    """
    kind, uid, given = KINDS[kind_name], new_uid(), _as_lists(fields)
    title, lines, body = prepared(kind_name, title, given, body)
    stamp = recorded_line(project, given, uid, kind_name == "decision" and not personal)
    if kind_name in RULE_KINDS:
        stamp = stamp.replace(f"uid {uid}", f"format 2 \xb7 uid {uid}")
    if not kind.ledger:
        text = paragraphs([f"# {title}"], [*lines, stamp], [body] if body else [])
        return _add_file(project, kind, slug(name or title), text)
    # Asking git is slow, so that comes before the lock.
    elsewhere = _batches.get(project, _Batch()).highest_elsewhere
    if kind.prefix and not (name or personal) and kind_name not in elsewhere:
        elsewhere[kind_name] = numbering.highest_elsewhere(project, kind)
    home = PERSONAL if personal else kind.ledger
    with project.writing(), _lock_across_worktrees(project, home):
        if personal:
            number = numbering.highest_in(kind, [files.read_text(project.shared(home))]) + 1
            name = f"{PERSONAL_OWNER}{kind.prefix}-{number:03}"
        elif kind.prefix and not name:
            number = max(elsewhere[kind_name], numbering.highest_here(project, kind)) + 1
            name = f"{kind.prefix}-{number:03}"
        as_text = render.flow if kind_name == "flow" else render.entry
        block = as_text(f"{name} \u2014 {title}" if kind.prefix else title, lines, body, stamp)
        if kind.prefix and not personal and project.settings.get("record_layout") == "files":
            home = f"{kind.folder}/{name}-{uid}.md"
            text = create(project, home, block)
        else:
            empty = _PERSONAL_INTRODUCTION if personal else ""
            text = _save(project, home, lambda old: render.on_top(old or empty, kind, block))
    # Only the new record is parsed, at its place in the file.
    above = "\n" * text.count("\n", 0, text.index(block))
    record = reader.read_ledger(above + block, kind, f"{project.memory_dir}/{home}")[0][0]
    record.personal = personal
    return record


def prepared(kind: str, title: str, fields: Fields, body: str) -> tuple[str, list[str], str]:
    """The title, the fields' lines and the prose as they are written, or a refusal."""
    title, body = one_line(redact(title)), redact(body).replace("\r\n", "\n").strip("\n")
    is_active = kind in RULE_KINDS and fields.get("status", []) in ([], ["active"])
    if is_active and reader.reads_as_ended(title):
        fields = {**fields, "status": [IN_FORCE]}
    lines = render.field_lines({name: fields[name] for name in fields if name != "recorded"})
    if not title:
        raise Refusal("The title is empty. Give the record a short one.")
    if len(title) > MAX_TITLE or size(body + "".join(lines)) > MAX_RECORD:
        limits = f"{MAX_TITLE} characters for a title and {MAX_RECORD:,} bytes for a record"
        raise Refusal(f"Too long: the limits are {limits}. Put the detail in a file, and name it.")
    return title, lines, body


def entry(record_id: str, title: str, fields: Given, body: str, stamp: str) -> str:
    """A rule's text, for a file that is written whole. `stamp` is its `Recorded`."""
    title, lines, body = prepared("decision", title, _as_lists(fields), body)
    return render.entry(f"{record_id} \u2014 {title}", lines, body, f"- Recorded: {stamp}")


def update(project: Project, record: Record, fields: Given) -> Record:
    """Replace these fields of a record, and leave every other line as it is."""
    if record.foreign:
        raise Refusal(f"{record.id} is an ADR, which is only read. Edit {record.path} yourself.")
    if record.pack:
        raise Refusal(
            f"{record.id} belongs to the pack {record.pack}, and a refresh would undo the change. "
            f"Use `add decision \u2026 --supersedes {record.id}`."
        )
    given = _as_lists(fields)
    if given.get("status") == ["active"] and record.kind in RULE_KINDS:
        if (
            record.is_marked_as_ended
            or record.get("status") == IN_FORCE
            or doubts.perhaps_ended(record)
        ):
            given["status"] = [IN_FORCE]
    new_lines = render.field_lines(given)

    def change(text: str) -> str:
        if conflict_line(text):
            raise Refusal(f"{record.path} has a merge conflict. Run `check --fix` first.")
        # Another writer may have moved its lines since they were read.
        if store.load(project).texts.get(record.path) != text:
            project.reload()
        current = _find_again(project, record)
        if size(current.text + "".join(new_lines)) > MAX_RECORD:
            raise Refusal(f"Too long: the limit for a record is {MAX_RECORD:,} bytes.")
        return _with_fields_replaced(text.split("\n"), current, list(given), new_lines)

    with project.writing():
        rewrite(project, home_of(project, record), change)
        return _find_again(project, record)


def rewrite(project: Project, name: str, change: Callable[[str], str]) -> str:
    """Change or create a file in the memory, and return its new text.

    It keeps its line endings. The caller redacts what it adds.
    """
    with project.writing(), _lock_across_worktrees(project, name):
        return _save(project, name, change)


def create(project: Project, name: str, text: str) -> str:
    """Write a file that the memory does not have yet, and return its text."""
    with project.writing():
        if os.path.lexists(project.path(name)):
            raise Refusal(f"{project.memory_dir}/{name} exists. Edit it, or choose another name.")
        return rewrite(project, name, lambda _: f"{text}\n")


def remove(project: Project, name: str) -> None:
    """Delete a file of the memory."""
    with project.writing():
        _replace(project, project.path(name), None)


def home_of(project: Project, record: Record) -> str:
    """A record's file, relative to the memory folder."""
    return record.path.removeprefix(f"{project.memory_dir}/")


def new_uid() -> str:
    return os.urandom(3).hex()


def recorded_line(project: Project, fields: Fields, uid: str, for_rollback: bool = False) -> str:
    """The `Recorded` field of a record with these fields, written now."""
    if "recorded" in fields:
        return f"- Recorded: {one_line(''.join(fields['recorded']))} \xb7 uid {uid}"
    commit = _batches.get(project, _Batch()).commit
    if for_rollback not in commit:
        commit[for_rollback] = _where_the_work_stands(project, for_rollback)
    linked = [r for name in LINKS for r in store.load(project).targets(unsaved("", fields), name)]
    refs = " ".join(dict.fromkeys(record.uid for record in linked if record.uid and record.number))
    message = project.cite_message()
    parts = [message and f"msg {message}", *commit[for_rollback], refs and f"refs {refs}"]
    day = time.strftime("%Y-%m-%d")
    return "- Recorded: " + " \xb7 ".join([day, *filter(None, parts), f"uid {uid}"])


def _where_the_work_stands(project: Project, for_rollback: bool) -> list[str]:
    """The commit, and how many files of code differ from it: a rollback takes their changes too."""
    try:
        head = git.head(project.root) if project.checkout else ""
        paths = git.uncommitted(project.root, project.prefix) if head and for_rollback else []
    except git.GitError as error:
        print(f"Warning: the record names no commit, as {error}", file=sys.stderr)
        return []
    anchored = [f"/{pattern}" for pattern in tooling()]
    count = sum(not (project.in_memory(path) or globs.covers(anchored, path)) for path in paths)
    return [head and f"commit {head}", f"uncommitted {count}" if count else ""]


def _add_file(project: Project, kind: Kind, name: str, text: str) -> Record:
    if not name:
        raise Refusal("The name has no letter or digit to make a file name from. Choose another.")
    home = f"{kind.folder}/{name}.md"
    return reader.read_file(create(project, home, text), kind, f"{project.memory_dir}/{home}")[0][0]


def _with_fields_replaced(
    lines: list[str], record: Record, names: list[str], new: list[str]
) -> str:
    """The file's text, with the lines of the fields `names` giving way to the lines `new`."""
    replaced = {number for name in names for number in record.lines.get(name, [])}
    fields = [numbers[0] for numbers in record.lines.values()]
    if beside := replaced or record.lines.get("recorded") or fields:
        place = min(beside) - 1
    else:
        own = range(record.line - 1, record.end)
        place = next((at for at in own if lines[at].startswith("#")), own[0]) + 1
    is_in_front_matter = record.line == 1 and lines[0] == "---" and "---" not in lines[1:place]
    if is_in_front_matter:
        new = [line[2].lower() + line[3:] for line in new]
    below = [line for number, line in enumerate(lines[place:], place + 1) if number not in replaced]
    return "\n".join(lines[:place] + ([] if fields else [""]) + new + below)


def _find_again(project: Project, record: Record) -> Record:
    """The same record among those that are loaded now."""
    identity = record.id, record.uid, record.path, record.title
    for found in store.load(project).of(record.kind):
        if (found.id, found.uid, found.path, found.title) == identity:
            return found
    raise Refusal(f"{record.id} has just been changed by someone else. Try again.")


def _as_lists(fields: Given) -> Fields:
    return {name: [one] if isinstance(one, str) else list(one) for name, one in fields.items()}


def _lock_across_worktrees(project: Project, name: str) -> files.Locked | nullcontext[None]:
    """Other worktrees write the personal file too, each under a write lock of its own."""
    if name == PERSONAL:
        return files.Locked(project.shared(".cache/personal.lock"), 30)
    return nullcontext()


def _save(project: Project, name: str, change: Callable[[str], str]) -> str:
    path = os.path.realpath(project.shared(name) if name == PERSONAL else project.path(name))
    before = files.read_text(path)
    if store.line_not_utf8(before):
        raise Refusal(f"{project.memory_dir}/{name} is not UTF-8. Save it as UTF-8 and retry.")
    after = change(before)
    if not before.strip() and name.endswith(".md"):
        after = LINT_OFF + after.removeprefix(LINT_OFF).lstrip("\n")
    if size(after) > files.MAX_FILE:
        remedy = "Move older records to a file in the folder of the same kind"
        raise Refusal(f"{name} would pass the limit of {files.MAX_FILE:,} bytes. {remedy}.")
    is_crlf = files.read_from(path, 0).partition(b"\n")[0].endswith(b"\r")
    _replace(project, path, after.replace("\n", "\r\n") if is_crlf else after)
    return after


def _replace(project: Project, path: str, content: str | None) -> None:
    folder, name = os.path.split(path)
    # Under the lock, any draft of this file is one that a killed writer left behind.
    for draft in os.listdir(folder) if os.path.isdir(folder) else []:
        if draft.startswith(f".{name}.") and draft.endswith(".tmp"):
            files.remove(os.path.join(folder, draft))
    original = files.read_from(path, 0) if os.path.exists(path) else None
    _put(path, content)
    _batches.get(project, _Batch()).originals.setdefault(path, original)
    project.reload()


def _put(path: str, content: str | bytes | None) -> None:
    if content is None:
        files.remove(path)
    else:
        files.write(path, content, durable=True)
