"""The one writer. Every write is locked, atomic and cleared of secrets."""

from __future__ import annotations

import copy
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from ..base import Refusal, files, git, globs
from ..base.secrets import redact, redact_field
from ..base.text import one_line, size, slug
from ..history.transcript import Transcript
from ..project.kinds import (
    KINDS,
    LEGACY_LOG,
    PERSONAL,
    RULE_FIELDS,
    RULE_KINDS,
    Kind,
    is_legacy_log,
)
from ..project.project import Project
from ..session.state import current_id
from . import reader, store
from .codebase import tooling
from .fields import EXACT, sign_of_ending
from .markdown import (
    FENCE,
    FENCED_MARK,
    HEADING,
    LINT_OFF,
    PROSE_END,
    PROSE_START,
    as_code,
    is_fenced_mark,
    mask,
    visible,
)
from .record import IN_FORCE, LINKS, PERSONAL_OWNER, Record, unsaved

MAX_TITLE = 300
MAX_RECORD = 64_000
#: Lower-case field names, each with one value or several.
Fields = Mapping[str, Sequence[str]]

_MOST_BRANCHES = 200
#: git keeps two additions apart as long as they share no more than this many lines in a row.
_MOST_UNMARKED_LINES = 3
_UID_MARK = r"<!-- \w{6} -->"
#: Exact text that no formatter takes for Markdown, or has a reason to wrap.
_PLAIN = r"(?!.{41})(?:[^\W_]|[./:=@,+-]|(?<=[^\W_])_(?=[^\W_])|(?<=\S) (?=[\w-]))+(?<![.])"
_PERSONAL_INTRODUCTION = """# Personal rules

Yours alone: git ignores this file, and all the worktrees of this clone use it.
"""


class _Batch:
    """Several writes that stand or fall together, and ask git each thing once."""

    def __init__(self) -> None:
        #: What each file held before the first of them; None if it did not exist.
        self.originals: dict[str, bytes | None] = {}
        self.highest_elsewhere: dict[str, int] = {}
        self.head = ""
        self.uncommitted: int | None = None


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
                if content is None:
                    files.remove(path)
                else:
                    files.write(path, content, durable=True)
            project.reload()
            raise
        finally:
            del _batches[project]


def add(
    project: Project,
    kind_name: str,
    title: str,
    fields: Fields,
    body: str = "",
    name: str = "",
    personal: bool = False,
) -> Record:
    """Write a new record.

    `name` is its file's name or, for a numbered kind, an id that it already has elsewhere. A
    `recorded` field stands in for today's date, message and commit.
    """
    kind, uid = KINDS[kind_name], new_uid()
    title = one_line(redact(title))
    body = redact(body).replace("\r\n", "\n").strip("\n")
    is_active = _as_list(fields.get("status", ())) in ([], ["active"])
    if kind_name in RULE_KINDS and is_active and reader.reads_as_ended(title):
        fields = {**fields, "status": [IN_FORCE]}
    lines = field_lines({key: values for key, values in fields.items() if key != "recorded"})
    if not title:
        raise Refusal("The title is empty. Give the record a short one.")
    if len(title) > MAX_TITLE or size(body) + size("".join(lines)) > MAX_RECORD:
        limits = f"{MAX_TITLE} characters for a title and {MAX_RECORD:,} bytes for a record"
        raise Refusal(f"Too long: the limits are {limits}. Put the detail in a file, and name it.")
    stamp = recorded_line(project, fields, uid, kind_name == "decision" and not personal)

    if not kind.ledger:
        return _add_file(project, kind, slug(name or title), title, [*lines, stamp], body)
    if kind.name == "flow":
        # A flow has no marks, as it is rewritten in place.
        block = _paragraphs([_heading(title)], [*lines, stamp], contained(body))
        return _add_to_ledger(project, kind, block, stamp)
    content = _paragraphs(lines, _quoted(body), [stamp]) if body else [*lines, stamp]
    if personal:
        return _add_personal(project, kind, title, content, uid)
    if kind.prefix:
        return _add_numbered(project, kind, name, title, content, uid)
    return _add_to_ledger(project, kind, _ledger_block(title, content, uid), stamp)


def update(project: Project, record: Record, fields: Fields) -> Record:
    """Replace these fields of a record, and leave every other line as it is."""
    if record.foreign:
        raise Refusal(f"{record.id} is an ADR, which is only read. Edit {record.path} yourself.")
    if record.pack:
        raise Refusal(
            f"{record.id} belongs to the pack {record.pack}, and a refresh would undo the change. "
            f"Use `add decision … --supersedes {record.id}`."
        )
    is_set_active = _as_list(fields.get("status", ())) == ["active"]
    if is_set_active and record.kind in RULE_KINDS and _seems_ended(project, record):
        fields = {**fields, "status": [IN_FORCE]}
    new_lines = field_lines(fields)

    def change(text: str) -> str:
        is_current = store.load(project).is_current(record, text)
        current = record if is_current else _read_again(project, record)
        if size(current.text) + size("".join(new_lines)) > MAX_RECORD:
            raise Refusal(f"Too long: the limit for a record is {MAX_RECORD:,} bytes.")
        return _with_fields_replaced(text, current, list(fields), new_lines)

    with project.writing():
        rewrite(project, home_of(project, record), change)
        return _read_again(project, record)


def rewrite(project: Project, name: str, change: Callable[[str], str]) -> str:
    """Change or create a file in the memory, and return its new text.

    It keeps its line endings. The caller redacts what it adds.
    """
    is_personal = name == PERSONAL
    path = os.path.realpath(project.shared(name) if is_personal else project.path(name))
    # Other worktrees write the personal file too, each under a lock of its own.
    shared_lock = files.Locked(project.shared(".cache/personal.lock"), 30) if is_personal else None
    with project.writing(), shared_lock or nullcontext():
        before = files.read_text(path)
        if "\0" in before:
            raise Refusal(f"{project.memory_dir}/{name} is not UTF-8. Save it as UTF-8 and retry.")
        after = change(before)
        if not before.strip() and name.endswith(".md"):
            after = LINT_OFF + after.removeprefix(LINT_OFF).lstrip("\n")
        if size(after) > files.MAX_FILE:
            remedy = "Move older records to a file in the folder of the same kind"
            raise Refusal(f"{name} would pass the limit of {files.MAX_FILE:,} bytes. {remedy}.")
        line_end = _line_end(path) if before else "\n"
        _remove_drafts(path)
        with _undoable(project, path):
            files.write(path, after.replace("\n", line_end), durable=True)
    project.reload()
    return after


def remove(project: Project, name: str) -> None:
    """Delete a file of the memory."""
    with project.writing(), _undoable(project, project.path(name)):
        files.remove(project.path(name))
    project.reload()


def home_of(project: Project, record: Record) -> str:
    """A record's file, relative to the memory folder."""
    return record.path.removeprefix(f"{project.memory_dir}/")


def new_uid() -> str:
    return os.urandom(3).hex()


def field_lines(fields: Fields) -> list[str]:
    """A value takes one line, so that nothing in it can pass for another field or record."""
    lines = []
    for name, values in fields.items():
        for value in _as_list(values):
            if written := _written_value(name, redact_field(name, value)):
                lines.append(f"- {name.capitalize()}: {written}")
    return lines


def recorded_line(project: Project, fields: Fields, uid: str, for_rollback: bool = False) -> str:
    """The `Recorded` field of a record with these fields, written now."""
    if "recorded" in fields:
        return f"- Recorded: {one_line(''.join(fields['recorded']))} · uid {uid}"
    parts = [time.strftime("%Y-%m-%d")]
    transcript = Transcript(project)
    if project.keeps_transcript and (latest := transcript.latest(current_id())):
        parts.append(f"msg {latest[0].number}@{transcript.tag()}")
    batch = _batches.get(project, _Batch())
    if project.checkout and not batch.head:
        batch.head = git.head(project.root)
    if batch.head:
        parts.append(f"commit {batch.head}")
    if batch.head and for_rollback:
        if batch.uncommitted is None:
            batch.uncommitted = _count_uncommitted(project)
        if batch.uncommitted:
            parts.append(f"uncommitted {batch.uncommitted}")
    if refs := _linked_uids(project, fields):
        parts.append(f"refs {' '.join(refs)}")
    return f"- Recorded: {' · '.join(parts)} · uid {uid}"


def contained(body: str) -> list[str]:
    """Prose for a section, escaped so that no line can start another section or hide the next."""
    lines = body.split("\n") if body else []
    hidden, unclosed = mask(lines)
    while unclosed:
        lines[unclosed - 1] = "\\" + lines[unclosed - 1].lstrip()
        hidden, unclosed = mask(lines)
    for at, line in enumerate(lines):
        if HEADING.match(line) and not hidden[at]:
            lines[at] = "\\" + line.lstrip()
    return lines


def start_with_mark(lines: list[str], heading_at: int) -> int:
    """The index at which a ledger's record starts: its uid's mark if it has one, or its heading."""
    above = heading_at - 1
    if above > 0 and not lines[above]:
        above -= 1
    if above >= 0 and re.fullmatch(_UID_MARK, lines[above]):
        return above
    return heading_at


def entry(record_id: str, title: str, fields: Fields, body: str, stamp: str) -> str:
    """A record's text, for a file that is written whole and never merged."""
    prose = _quoted(redact(body)) if body else []
    lines = [*field_lines(fields), *field_lines({"recorded": [stamp]})]
    return "\n".join(
        _paragraphs([_heading(f"{record_id} — {one_line(redact(title))}")], lines, prose)
    )


def without_marks(lines: list[str], uid: str) -> list[str]:
    """A ledger's record as it would stand in a file of its own."""
    kept: list[str] = []
    for line, previous in zip(lines, ["", *lines]):
        # A mark that is a paragraph of its own brought a blank line with it.
        came_with_mark = not line and previous == _mark(uid) and not (kept and kept[-1])
        if line.strip() != _mark(uid) and not (came_with_mark or is_fenced_mark(line)):
            kept.append(line)
    return kept


def with_marks(lines: list[str], uid: str) -> list[str]:
    """The reverse of `without_marks`. A typed record has no uid, and gets none."""
    return _marked(_paragraphs([_mark(uid)], lines), uid) if uid else lines


def highest_here(project: Project, kind: Kind) -> int:
    """The highest number in this checkout. Call it under the write lock."""
    texts = [files.read_text(project.path(kind.ledger))]
    texts.append("\n".join(files.names(project.path(kind.folder), ".md")))
    if kind.name == "decision":
        # Until a legacy log is imported, it may be the only place that holds a number.
        log = files.read_text(project.path(LEGACY_LOG))
        if is_legacy_log(log):
            texts += re.findall(r'"id": ?"([^"]*)"', log)
    return _highest(kind, texts)


def highest_elsewhere(project: Project, kind: Kind) -> int:
    """The highest number in other worktrees and on branches, remote ones too. It takes no lock."""
    if not project.checkout:
        return 0
    highest = _highest(kind, _texts_on_branches(project, kind))
    for root in project.roots():
        if root == project.root:
            continue
        try:
            highest = max(highest, highest_here(Project(root), kind))
        except (OSError, ValueError, Refusal):
            # What is wrong in another worktree is no reason to refuse a record in this one.
            continue
    return highest


def _add_numbered(
    project: Project, kind: Kind, record_id: str, title: str, content: list[str], uid: str
) -> Record:
    """`content` ends with the `Recorded` line. With no `record_id`, it takes the next number."""
    # Asking git is slow, so that comes before the lock.
    known = _batches.get(project, _Batch()).highest_elsewhere
    if not record_id and kind.name not in known:
        known[kind.name] = highest_elsewhere(project, kind)
    with project.writing():
        if not record_id:
            number = max(known[kind.name], highest_here(project, kind)) + 1
            record_id = f"{kind.prefix}-{number:03}"
        title = f"{record_id} — {title}"
        if project.settings.get("record_layout") != "files":
            return _add_to_ledger(project, kind, _ledger_block(title, content, uid), content[-1])
        home = f"{kind.folder}/{record_id}-{uid}.md"
        text = rewrite(project, home, lambda _: "\n".join([_heading(title), "", *content, ""]))
    records, _ = reader.read_ledger(text, kind, f"{project.memory_dir}/{home}")
    return records[0]


def _add_personal(project: Project, kind: Kind, title: str, content: list[str], uid: str) -> Record:
    def change(text: str) -> str:
        record_id = f"{PERSONAL_OWNER}{kind.prefix}-{_highest(kind, [text]) + 1:03}"
        block = _paragraphs([_heading(f"{record_id} — {title}")], content)
        return with_record_on_top(text or _PERSONAL_INTRODUCTION, kind, block)

    rewrite(project, PERSONAL, change)
    return store.load(project).get(uid)


def _add_to_ledger(project: Project, kind: Kind, block: list[str], stamp: str) -> Record:
    """`stamp` is the block's `Recorded` line, which no other record has."""
    text = rewrite(project, kind.ledger, lambda before: with_record_on_top(before, kind, block))
    # Only the new record is parsed, and its lines are then counted from the top of the ledger.
    records, _ = reader.read_ledger("\n".join(block), kind, f"{project.memory_dir}/{kind.ledger}")
    record = records[0]
    lines_above = text.count("\n", 0, text.index(stamp)) - block.index(stamp)
    record.line += lines_above
    record.end += lines_above
    return record


def _add_file(
    project: Project, kind: Kind, name: str, title: str, lines: list[str], body: str
) -> Record:
    if not name:
        raise Refusal("The name has no letter or digit to make a file name from. Choose another.")
    home = f"{kind.folder}/{name}.md"
    path = f"{project.memory_dir}/{home}"
    content = _paragraphs([f"# {title}"], lines, [body] if body else [])
    with project.writing():
        if os.path.lexists(project.path(home)):
            raise Refusal(f"{path} exists. Edit it, or choose another name.")
        text = rewrite(project, home, lambda _: "\n".join(content) + "\n")
    records, _ = reader.read_file(text, kind, path)
    return records[0]


def with_record_on_top(text: str, kind: Kind, block: list[str]) -> str:
    if not text.strip():
        text = "# " + kind.ledger.removesuffix(".md").replace("_", " ").capitalize()
    lines = text.rstrip("\n").split("\n")
    hidden, _ = mask(lines)
    first = len(lines)
    for head in reader.headings(lines, hidden):
        # Below `## Rejected`, the new record would cut that heading off from its own.
        if head.certain or reader.status_of_group(head) or (head.level > 1 and not kind.prefix):
            first = start_with_mark(lines, head.at)
            break
    introduction, older = lines[:first], lines[first:]
    if introduction and not introduction[-1].strip():
        introduction.pop()
    return "\n".join(_paragraphs(introduction, block, older)) + "\n"


def _with_fields_replaced(text: str, record: Record, names: list[str], new: list[str]) -> str:
    """The file's text, with the lines of the fields `names` giving way to the lines `new`."""
    lines = text.split("\n")
    replaced = {number - 1 for name in names for number in record.lines.get(name, [])}
    if replaced:
        place = min(replaced)
    elif "recorded" in record.lines:
        place = record.lines["recorded"][0] - 1
    elif record.lines:
        place = min(numbers[0] for numbers in record.lines.values()) - 1
    else:
        own = range(record.line - 1, record.end)
        place = next((at for at in own if lines[at].startswith("#")), own[0]) + 1

    is_in_front_matter = record.line == 1 and lines[0] == "---" and "---" not in lines[1:place]
    if is_in_front_matter:
        new = [_as_yaml(line) for line in new]
    if not record.lines:
        new = ["", *new]
    start = start_with_mark(lines, record.line - 1)
    below = [lines[at] for at in range(place, record.end) if at not in replaced]
    block = lines[start:place] + new + below
    if lines[start] == _mark(record.uid):
        block = _marked(block, record.uid)
    return "\n".join(lines[:start] + block + lines[record.end :])


def _seems_ended(project: Project, rule: Record) -> bool:
    """Whether anything but its `Status` says so."""
    bare = copy.copy(rule)
    bare.fields = {name: values for name, values in rule.fields.items() if name != "status"}
    return rule.is_marked_as_ended or bool(sign_of_ending(bare, store.load(project).comments(rule)))


def _as_yaml(field_line: str) -> str:
    line = field_line.removeprefix("- ")
    return line[0].lower() + line[1:]


def _read_again(project: Project, record: Record) -> Record:
    """The same record as it stands now: another writer may have moved it."""

    def identity(one: Record) -> tuple[str, ...]:
        return one.id, one.uid, one.path, one.title

    project.reload()
    for found in store.load(project).of(record.kind):
        if identity(found) == identity(record):
            return found
    raise Refusal(f"{record.id} has just been changed by someone else. Try again.")


def _as_list(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _written_value(name: str, value: str) -> str:
    if name in RULE_FIELDS and (not value.strip() or value.splitlines() != [value]):
        raise Refusal(f"A `{name.capitalize()}` rule must be one line, and not empty.")
    if name not in EXACT or "\n" in value or "\r" in value:
        return one_line(value)
    if not value.strip():
        return ""
    return value if re.fullmatch(_PLAIN, value) else as_code(value)


def _count_uncommitted(project: Project) -> int:
    """How many files of code differ from the commit. A rollback to it takes their changes too."""
    try:
        paths = git.uncommitted(project.root, project.prefix)
    except git.GitError:
        # `git.head` has already noted the failure.
        return 0
    anchored = [f"/{pattern}" for pattern in tooling()]
    return sum(not (project.in_memory(path) or globs.covers(anchored, path)) for path in paths)


def _linked_uids(project: Project, fields: Fields) -> list[str]:
    """The uids of the numbered records that these fields link to."""
    draft = unsaved("", {name: _as_list(values) for name, values in fields.items()})
    targets = [target for name in LINKS for target in store.load(project).targets(draft, name)]
    return list(dict.fromkeys(target.uid for target in targets if target.uid and target.number))


def _heading(title: str) -> str:
    # Markdown drops the hashes that end a heading, so a title's own need another behind them.
    return f"## {title} #" if title.endswith("#") else f"## {title}"


def _quoted(body: str) -> list[str]:
    """Prose as a quotation, in which no line can pass for a heading or a field."""
    lines = [f"> {line}".rstrip() for line in body.splitlines()]
    return [PROSE_START, *lines, PROSE_END]


def _paragraphs(*groups: list[str]) -> list[str]:
    """The lines of the groups that have any, with a blank line between each two."""
    lines: list[str] = []
    for group in groups:
        if lines and group:
            lines.append("")
        lines += group
    return lines


def _mark(uid: str) -> str:
    return f"<!-- {uid} -->"


def _ledger_block(title: str, content: list[str], uid: str) -> list[str]:
    return with_marks(_paragraphs([_heading(title)], content), uid)


def _marked(block: list[str], uid: str) -> list[str]:
    """Add marks to a ledger's record, so that a union merge cannot weave it into another.

    git interleaves two additions that share four lines in a row, and keeps only one copy of the
    lines that both begin or end with. So the first line, the last and every fourth hold the uid.
    The marks are laid out as Prettier would have them.
    """
    last_with_uid = max(at for at, line in enumerate(block) if uid in line)
    fences = _quoted_fences(block)
    lines: list[str] = []
    for at, line in enumerate(block[:last_with_uid]):
        recent = [*lines[-_MOST_UNMARKED_LINES:], line]
        if not any(uid in near for near in recent):
            if at in fences:
                lines.append(f"{fences[at]}{FENCED_MARK}{uid} -->")
            elif not lines[-1]:
                lines += [_mark(uid), ""]
            elif lines[-1].startswith(("- ", " ")):
                # Indented, it belongs to the item above and does not end the list.
                lines.append(f"  {_mark(uid)}")
            else:
                lines.append(_mark(uid))
        lines.append(line)
    return lines + block[last_with_uid:]


def _quoted_fences(block: list[str]) -> dict[int, str]:
    """For each line that continues a code fence in a quotation, what stands before that fence."""
    quoted = [line[2:] if line.startswith("> ") else "" for line in block]
    hidden, _ = mask(quoted)
    found, margin = {}, ""
    for at, line in enumerate(quoted):
        if hidden[at] != FENCE:
            margin = ""
        elif margin:
            found[at] = margin
        else:
            margin = "> " + line.removesuffix(line.lstrip())
    return found


@contextmanager
def _undoable(project: Project, path: str) -> Iterator[None]:
    """Within `all_or_none`, keep what the file held before the block, once that has changed it."""
    batch, original = _batches.get(project), None
    if batch and path not in batch.originals and os.path.exists(path):
        with open(path, "rb") as file:
            original = file.read()
    yield
    if batch:
        batch.originals.setdefault(path, original)


def _line_end(path: str) -> str:
    with open(path, "rb") as file:
        return "\r\n" if file.readline().endswith(b"\r\n") else "\n"


def _remove_drafts(path: str) -> None:
    """Under the lock, any draft of a file is one that a killed writer left behind."""
    folder, name = os.path.split(path)
    if not os.path.isdir(folder):
        return
    for entry in os.listdir(folder):
        if entry.startswith(f".{name}.") and entry.endswith(".tmp"):
            files.remove(os.path.join(folder, entry))


def _texts_on_branches(project: Project, kind: Kind) -> list[str]:
    """Each version of the kind's ledger, and of its folder's listing, on the latest branches."""
    listing = ("for-each-ref", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
    tips = git.ask(project.root, *listing, "--format=%(objectname)", "refs/heads", "refs/remotes")
    if not tips:
        return []
    memory = project.prefix + project.memory_dir
    wanted = "".join(
        f"{tip}:{memory}/{home}\n" for tip in tips.split() for home in (kind.ledger, kind.folder)
    )
    objects = git.ask(project.root, "cat-file", "--batch-check", stdin=wanted)
    texts = []
    for name, object_type in set(re.findall(r"(?m)^(\w+) (blob|tree) \d+$", objects)):
        if object_type == "blob":
            texts.append(git.ask(project.root, "cat-file", "blob", name))
        else:
            texts.append(git.ask(project.root, "ls-tree", "--full-tree", "--name-only", name))
    return texts


def _highest(kind: Kind, texts: list[str]) -> int:
    """The highest number of an id that opens a line or stands near the start of a heading."""
    pattern = re.compile(
        rf"(?i)(?: {{0,3}}#.{{0,30}}?|[*_]*)\b{kind.prefix}[-_ ‐‑–—]?(\d{{1,9}})\b"
    )
    matches = (pattern.match(line) for text in texts for line in visible(text) if line)
    return max((int(match[1]) for match in matches if match), default=0)
